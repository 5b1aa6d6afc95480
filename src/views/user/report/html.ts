import Mustache from 'mustache';
import style from '../../../../templates/report.css';
import template from '../../../../templates/report.html';
import { runningMs } from '../../../loop/limits.ts';
import { traitsOf } from '../../../loop/mode.ts';
import type { Loop } from '../../../loop/state.ts';
import { clip, oneLine, printable } from '../../../loop/text.ts';
import { dollars, duration } from '../../format.ts';
import { toneOf } from '../screen.ts';
import type { Moment } from '../timeline.ts';
import { resultGrid, scoreCurve } from './pictures.ts';
import type { Report } from './report.ts';

const TITLE_BYTES = 140;

/** One file, with no script and nothing to fetch. */
export function htmlReport(report: Report, loop: Loop, moments: Moment[], now: number): string {
  const title = oneLine(report.task, TITLE_BYTES);
  const values = {
    ...report,
    style,
    title,
    wholeTask: title !== report.task.trim() && clip(report.task, 20_000),
    tone: toneOf(report.status),
    reason: report.status !== 'passed' && report.reason,
    began: `${new Date(loop.startedAt).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
    figures: figuresOf(report, loop, now),
    grid: resultGrid(report, loop.iteration),
    curve: scoreCurve(report),
    moreFiles: report.changed_file_count - report.changed_files.length,
    moments: moments.map((moment) => ({ ...moment, time: moment.at.slice(11, 19) })),
    /** `{{&prose}}` shows the text in hand, with its `code` set as code. */
    prose(this: string): string {
      return asText(this).replace(/&#x60;(.+?)&#x60;/g, '<code>$1</code>');
    },
  };
  return Mustache.render(template, values, {}, { escape: asText });
}

function asText(value: unknown): string {
  return Mustache.escape(printable(String(value)));
}

function figuresOf({ stories, changed_file_count }: Report, loop: Loop, now: number): object[] {
  const { maxIterations } = loop.contract;
  const done = stories.filter((story) => story.passes).length;
  return [
    { name: traitsOf(loop).unit === 'round' ? 'Rounds' : 'Iterations', value: loop.iteration, of: maxIterations },
    stories.length > 0 && { name: 'Stories', value: done, of: stories.length },
    { name: 'Time', value: duration(runningMs(loop, now)) },
    loop.dollars !== undefined && { name: 'Cost', value: dollars(loop.dollars) },
    { name: 'Files changed', value: changed_file_count },
  ].filter((figure) => figure !== false);
}
