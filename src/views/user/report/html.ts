import Mustache from 'mustache';
import style from '../../../../templates/report.css';
import template from '../../../../templates/report.html';
import { survivorsOn } from '../../../loop/comparison.ts';
import { isFinal } from '../../../loop/ending.ts';
import { hostsNote } from '../../../loop/gates/architect.ts';
import { inFolder } from '../../../loop/gates/checks.ts';
import { runningMs } from '../../../loop/limits.ts';
import { traitsOf } from '../../../loop/mode.ts';
import { type Survivor, survivorText } from '../../../loop/mutation.ts';
import type { Loop } from '../../../loop/state.ts';
import { storiesDone } from '../../../loop/story.ts';
import { clip, printable, wholeWords } from '../../../loop/text.ts';
import { duration } from '../../format.ts';
import { breakageTexts } from '../breakage.ts';
import { costText } from '../receipt-lines.ts';
import { toneOf } from '../screen.ts';
import type { Moment } from '../timeline.ts';
import { resultGrid, scoreCurve } from './pictures.ts';
import type { Report } from './report.ts';

const TITLE_BYTES = 140;
const DIFF_BYTES = { story: 60_000, all: 1_000_000 };

/** What the page shows beyond the report. */
interface PageExtras {
  moments: Moment[];
  /** Beside each of the report's stories. */
  diffs: (string | undefined)[];
  /** The loop's whole change to the files that have a survivor. */
  untestedDiff?: string;
  now: number;
}

/** One file, with no script and nothing to fetch. */
export function htmlReport(report: Report, loop: Loop, { moments, diffs, untestedDiff, now }: PageExtras): string {
  const diffBytes = Math.min(DIFF_BYTES.story, DIFF_BYTES.all / diffs.filter(Boolean).length);
  const title = wholeWords(report.task, TITLE_BYTES);
  const values = {
    ...report,
    style,
    title,
    wholeTask: title !== report.task.trim() && clip(report.task, 20_000),
    tone: toneOf(report.status),
    reason: report.status !== 'passed' && report.reason,
    began: `${new Date(loop.startedAt).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
    broke: breakageTexts(report.what_broke).map((it) => ({ ...it, details: it.details.join('\n') })),
    figures: figuresOf(report, loop, now),
    gates: report.gates.map((gate) => ({ ...gate, name: gate.name.replace('_', '-') })),
    stories: report.stories.map((story, index) => ({ ...story, diff: diffView(diffs[index], diffBytes) })),
    untestedDiff: diffView(untestedDiff, DIFF_BYTES.all, survivorsOn(loop, report.tree)),
    evidence: report.evidence.map(({ source, text, plain }) => ({ source, text: plain ?? text })),
    reviews: report.reviews.map((review) => ({ ...review, hostsNote: hostsNote(review) })),
    notes: [
      ...report.waivers.map((text) => ({ name: 'waiver', text })),
      ...report.dropped_checks.map((text) => ({ name: 'dropped', text })),
      ...report.changed_stories.map((text) => ({ name: 'story', text })),
      ...report.gaps.map((text) => ({ name: 'gap', text })),
    ],
    last_failure: report.last_failure && { ...report.last_failure, where: inFolder(report.last_failure.folder) },
    grid: resultGrid(report, loop.iteration),
    curve: scoreCurve(report),
    moreFiles: report.changed_file_count - report.changed_files.length,
    moments: moments.map((moment) => ({ ...moment, time: moment.at.slice(11, 19) })),
    /** `{{&prose}}` shows the current value, with its `code` set as code. */
    prose(this: string): string {
      return asText(this).replace(/&#x60;(.+?)&#x60;/g, '<code>$1</code>');
    },
  };
  return Mustache.render(template, values, {}, { escape: asText });
}

function asText(value: unknown): string {
  return Mustache.escape(printable(String(value)));
}

function diffView(diff: string | undefined, maxBytes: number, survivors: Survivor[] = []): object | null {
  if (!diff) return null;
  let [isHeader, file, line] = [false, '', 0];
  const all = diff
    .trimEnd()
    .split('\n')
    .flatMap((text) => {
      isHeader = text.startsWith('diff --git ') || (isHeader && !text.startsWith('@@'));
      if (isHeader && /^(index|---|\+\+\+) /.test(text)) return [];
      const kind = isHeader ? 'file' : ({ '+': 'added', '-': 'removed', '@': 'quiet' }[text.charAt(0)] ?? 'same');
      const shown = isHeader ? text.replace(/^diff --git "?a\/.* "?b\//, '') : text;
      if (text.startsWith('diff --git ')) file = shown;
      if (kind === 'quiet') line = Number(/\+(\d+)/.exec(text)?.[1]) - 1;
      const isInFile = kind === 'added' || (kind === 'same' && !text.startsWith('\\'));
      if (isInFile) line++;
      const marks = survivors.filter((it) => isInFile && it.file === file && it.line === line);
      return [
        { kind, text: clip(shown, 500) },
        ...marks.map((it) => ({ kind: 'survivor', text: `▲ ${survivorText(it)}` })),
      ];
    });
  let room = maxBytes;
  const shown = all.filter(({ text }) => {
    room -= text.length + 1;
    return room >= 0;
  });
  const count = (kind: string): number => all.filter((line) => line.kind === kind).length;
  return { lines: shown, added: count('added'), removed: count('removed'), more: all.length - shown.length };
}

function figuresOf({ stories, changed_file_count }: Report, loop: Loop, now: number): object[] {
  const of = !isFinal(loop.status) && loop.contract.maxIterations;
  const kept = stories.filter((story) => !story.dropped_by).length;
  const done = storiesDone(stories).length;
  return [
    (of !== false || loop.iteration > 0) && {
      name: traitsOf(loop).unit === 'round' ? 'Rounds' : 'Iterations',
      value: loop.iteration,
      of,
    },
    kept > 0 && { name: 'Stories', value: done, of: kept },
    { name: 'Time', value: duration(runningMs(loop, now)) },
    loop.dollars !== undefined && { name: 'Cost', value: costText(loop) },
    { name: 'Files changed', value: changed_file_count },
  ].filter((figure) => figure !== false);
}
