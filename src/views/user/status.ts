import { createColors } from 'picocolors';
import { lastFailure, resultOf } from '../../loop/check-status.ts';
import type { Gate } from '../../loop/ending.ts';
import { folderOf, inFolder } from '../../loop/gates/checks.ts';
import type { Situation } from '../../loop/judge.ts';
import { bestScore, runningMs } from '../../loop/limits.ts';
import { resumeCommand } from '../../loop/mode.ts';
import { storiesInJobs } from '../../loop/run-state.ts';
import type { Loop } from '../../loop/state.ts';
import { nextStory } from '../../loop/story.ts';
import { present, printable } from '../../loop/text.ts';
import { gistOf } from '../../support/failure-line.ts';
import { stepText } from '../agent/step.ts';
import { resumeAdvice } from '../ending.ts';
import { ago, clockTime, duration } from '../format.ts';
import { type BreakageText, breakageJson, breakageTexts } from './breakage.ts';
import { verdictLine } from './receipt.ts';
import { usage } from './receipt-lines.ts';
import { cut, paint, type Screen, storyBar, toneOf, wrap } from './screen.ts';

/** For the agent, and for a host that wraps lines itself. */
export const PLAIN: Screen = { colors: createColors(false), columns: 4000 };

const LABEL = 9;
const GATE_NAME = 10;
const FAILURE_LINES = 4;
const BAR_CELLS = 20;

/** One screen. `abandoned`: the loop is unattended, and its runner is gone. */
export function statusText(situation: Situation, screen: Screen = PLAIN, abandoned = false): string {
  const { loop, gates } = situation;
  const broke = breakageTexts(breakageJson(loop));
  const parts = [
    [...heading(loop, screen), ...broke.flatMap((it) => breakageLines(it, screen))],
    facts(situation, screen),
    // An ended loop is shown as it ended, whatever has happened to the tree since.
    (loop.ending?.standing?.gates ?? gates).flatMap((gate) => gateLines(gate, screen)),
    failure(loop, broke, screen),
    abandoned ? [`Its runner is gone. To go on: ${resumeCommand(loop)}`] : whatNext(situation, screen),
  ];
  return parts
    .filter((part) => part.length > 0)
    .map((part) => part.join('\n'))
    .join('\n\n');
}

function heading(loop: Loop, screen: Screen): string[] {
  const title = wrap(loop.ending ? verdictLine(loop, loop.ending) : 'Ralph: running.', screen.columns, 9);
  return [
    ...loop.pendingNotices.flatMap((notice) => wrap(notice, screen.columns)),
    ...title.map((line) => screen.colors.bold(paint(screen, toneOf(loop.status), line))),
  ];
}

function breakageLines({ title, summary, details, log }: BreakageText, screen: Screen): string[] {
  return [
    ...wrap(`${title} ${summary}`, screen.columns, 2).map((line) => paint(screen, 'bad', line)),
    ...details.map((line) => `  ${cut(line, screen.columns - 2)}`),
    paint(screen, 'quiet', `  ${printable(log)}`),
  ];
}

function facts({ loop, seen }: Situation, screen: Screen): string[] {
  const row = (label: string, lines: string[]): string[] =>
    lines.map((line, index) => paint(screen, 'quiet', (index === 0 ? label : '').padEnd(LABEL)) + line);
  const words = (text: string | undefined, most: number): string[] => wrap(text ?? '', screen.columns - LABEL, most);
  const best = bestScore(loop);
  const limit = duration(loop.contract.maxMinutes * 60_000);
  return [
    ...row('Loop', words(`${loop.id}, last active ${ago(seen.now - loop.lastEventAt)}`, 2)),
    ...row('Task', words(loop.contract.task.slice(0, 300), 2)),
    ...row('Budget', words(usage(loop, runningMs(loop, seen.now), ` of ${limit}`), 2)),
    ...row('Waiting', words(loop.awaited && `for ${loop.awaited}`, 2)),
    ...row('Stories', loop.stories.length > 0 ? [stories(loop, screen)] : []),
    ...row('Score', words(best && `best ${best.score}, in round ${best.round}`, 1)),
  ];
}

function stories(loop: Loop, screen: Screen): string {
  const blocked = loop.stories.filter((story) => story.blockedBy).length;
  const next = nextStory(loop.stories);
  const inJobs = storiesInJobs(loop);
  const now = inJobs.length > 0 ? `working on ${inJobs.join(', ')}` : next && `next: ${next.id}`;
  const remark = present(blocked > 0 && `${blocked} blocked`, now).join(', ');
  const room = Math.max(1, screen.columns - LABEL - BAR_CELLS - 10);
  return `${storyBar(loop, screen, BAR_CELLS)}  ${cut(remark, room)}`.trimEnd();
}

function gateLines({ name, ok, detail }: Gate, screen: Screen): string[] {
  const label = `${paint(screen, ok ? 'good' : 'warn', ok ? '✓' : '○')} ${name.replace('_', '-').padEnd(GATE_NAME)}`;
  return wrap(detail, screen.columns - GATE_NAME - 3, 2).map((line, index) => {
    return `${index === 0 ? label : ' '.repeat(GATE_NAME + 2)} ${paint(screen, ok ? 'quiet' : 'plain', line)}`;
  });
}

function failure(loop: Loop, shownAbove: BreakageText[], screen: Screen): string[] {
  const run = lastFailure(loop);
  if (!run || shownAbove.some(({ log }) => log === run.log)) return [];
  const where = inFolder(folderOf(loop, run.command));
  const command = cut(run.command, Math.max(12, screen.columns - 33 - where.length));
  return [
    `${paint(screen, 'bad', 'Last failure:')} \`${command}\`${printable(where)} ${resultOf(run)}`,
    ...gistOf(run.excerpt, FAILURE_LINES).map((line) => `  ${cut(line, screen.columns - 2)}`),
    paint(screen, 'quiet', `  ${printable(run.log)}`),
  ];
}

function whatNext(situation: Situation, screen: Screen): string[] {
  const { loop, seen } = situation;
  const stale = loop.status === 'passed' && loop.ending?.standing?.tree !== seen.tree;
  if (stale) return [paint(screen, 'warn', 'The tree has changed since it passed.')];
  // A command for the user stays on one line, so that it can be copied.
  if (loop.ending) return present(resumeAdvice(loop));
  if (loop.sleepsUntil > seen.now)
    return [`It sleeps until ${clockTime(loop.sleepsUntil)}, when a usage limit resets.`];
  if (storiesInJobs(loop).length > 0) return ['Next: the runner merges each story once its checks pass.'];
  if (loop.mode === 'runner' && situation.step.stage === 'review') return ['Next: the runner gets the review.'];
  return stepText(situation)
    .split('\n')
    .flatMap((line) => {
      const margin = line.startsWith(' ') ? '  ' : '';
      return wrap(line, screen.columns - 2).map((part, index) => (index === 0 ? margin : '  ') + part);
    });
}
