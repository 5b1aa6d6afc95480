import { blockedByKnownFailures } from '../loop/check-status.ts';
import { type Ending, isFinal } from '../loop/ending.ts';
import { spentBudgets } from '../loop/limits.ts';
import { agentMayGoOn, resumeCommand } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import { lines, sentence, wholeWords } from '../loop/text.ts';
import { agentCommand } from './format.ts';

const OPTIONS =
  'what you tried, why it failed and what is missing. Offer two or three different strategies to pick from';

const REPORTS: Record<Ending['status'], string> = {
  passed: 'report the outcome with its evidence.',
  waiting: 'put the question to the user, and end your turn.',
  paused: 'end your turn, and say that the task is not finished.',
  exhausted:
    'tell the user that it is not finished. Sum up each round, name the closest to green, and ask whether to raise the bound, change approach or stop.',
  stalled: `tell the user that it is not finished. Show the failure that repeats, ${OPTIONS}.`,
  plateaued: `tell the user that it is not finished. Show the best score, ${OPTIONS}.`,
  blocked: 'tell the user that it is not finished, what blocks it and what you need.',
  failed: 'tell the user that it is not finished, and why it cannot be done as asked.',
  cancelled: 'stop working on it, and say that it is not finished.',
};

/** Left to itself after an ending, an agent would work on or claim success. */
export function adviceAfterEnding(loop: Loop): string {
  if (!loop.ending) return '';
  if (wasDeclined(loop)) return 'end your turn. Your answer stands.';
  const report = REPORTS[loop.ending.status];
  if (isFinal(loop.status) || !agentMayGoOn(loop)) return report;
  const resume = `\`${agentCommand(loop, `resume${budgetFlags(loop)}`)}\``;
  return loop.userSpoke
    ? `only if the user asks to go on, run ${resume}.`
    : `${report} If they then want to go on: ${resume}`;
}

/** The agent ended a turn's loop without verifying, as when the change is not its own. */
export function wasDeclined({ mode, status, ending, runs }: Loop): boolean {
  return mode === 'always' && status === 'blocked' && ending?.by === 'agent' && runs.length === 0;
}

/** `stalled: the same failure 3 times in a row.` */
export function endingSummary({ status, by, reason }: Ending): string {
  const who = by && (status === 'cancelled' || status === 'paused') ? ` by the ${by}` : '';
  return sentence(`${status}${who}${reason ? `: ${wholeWords(reason, 600)}` : ''}`);
}

/** What an exhausted loop needs before it can go on. */
export function budgetFlags(loop: Loop): string {
  const { iterations, time } = spentBudgets(loop);
  return (iterations ? ' --add 10' : '') + (time ? ' --add-minutes 60' : '');
}

/** Tells the user how to resume the loop. */
export function resumeAdvice(loop: Loop): string | undefined {
  if (loop.status === 'running' || isFinal(loop.status)) return undefined;
  const isBlocked = blockedByKnownFailures(loop, loop.ending?.standing?.tree ?? null);
  const hasAsked = loop.status === 'waiting' || loop.stories.some(({ setAside }) => setAside === 'question');
  const answer = hasAsked && loop.mode === 'runner' ? ' -- "<answer>"' : '';
  const resume = resumeCommand(loop) + budgetFlags(loop);
  return lines(
    loop.status === 'waiting' && loop.owner?.hearsUser
      ? 'Your next message is taken as the answer, and the loop goes on.'
      : `To go on: ${resume}${answer}`,
    isBlocked &&
      !loop.ending?.reason.includes(`${resume} --allow-known-failures`) &&
      `To accept the tests that failed before: ${resume} --allow-known-failures`,
  );
}

/** Why the agent may neither resume nor start again. */
export function userMustResumeText(loop: Loop): string {
  return `${endedLine(loop)} Going on is the user's call.\nNext: tell the user where it stands, and end your turn.`;
}

export function endedLine({ id, ending }: Loop): string {
  return `Loop ${id} is ${ending ? endingSummary(ending) : 'running.'}`;
}
