import type { Entry } from '../loop/events.ts';
import { advance } from '../loop/judge.ts';
import type { Loop } from '../loop/state.ts';
import { oneLine } from '../loop/text.ts';
import { iterationPrompt } from '../views/agent/runner-prompt.ts';
import type { Run } from './run.ts';
import { takeTurn, withinBudget } from './turn.ts';

const FOLLOW_MS = 250;

/** Keeps the run in step with its ledger, and the display with both, while this work goes on. */
export async function following<T>(run: Run, work: () => Promise<T>): Promise<T> {
  const follower = setInterval(() => {
    // A ledger that cannot be read just now is met again by the next step, which can end the run properly.
    try {
      run.follow();
    } catch {}
  }, FOLLOW_MS);
  try {
    return await work();
  } finally {
    clearInterval(follower);
  }
}

/** Has the judge pass the loop, end it or count an iteration, and then gives the agent its turn. */
export async function agentTurn(run: Run): Promise<void> {
  const { open, parent } = run;
  const { proven } = open.situation;
  if (!proven && !withinBudget(run)) return;
  if (open.seen.wrongCheckout) return run.end({ status: 'paused', reason: open.seen.wrongCheckout.detail });
  if (!proven && parent && !hasIterationsLeft(parent.loop))
    return run.end({ status: 'exhausted', reason: 'the run has no iteration left' });
  const mustJudge = proven || open.seen.tree === null;
  if (mustJudge || !wasInterrupted(open.ledger.entries)) run.add((loop) => [advance(loop, open.seen)]);
  // A job's turn is paid from the whole run's budget. Whether it is idle is for the job's own loop to say.
  if (run.goesOn) parent?.add(({ marks }) => marks.slice(-1).map((mark) => ({ type: 'advanced', mark, idle: false })));

  const answers = (parent?.loop.answers ?? []).map((it) => `${oneLine(it.question, 600)} The user said: ${it.answer}`);
  const remarks = [...answers, ...handover(open.ledger.entries), ...run.remarks.splice(0)];
  const turn = await takeTurn(run, 'agent', () => iterationPrompt(open.situation, remarks, run.whole.settings));
  if (!turn) return;
  const failure = turn.failure && oneLine(turn.failure.text, 300);
  run.add(() => [{ type: 'turn-ended', message: oneLine(turn.message.slice(-2000), 600), failure, log: turn.log }]);
}

export function hasIterationsLeft({ iteration, contract }: Loop): boolean {
  return iteration < contract.maxIterations;
}

/** A turn that was cut short (by Ctrl-C, a question, a failing host) is taken again, and costs no second iteration. */
function wasInterrupted(entries: readonly Entry[]): boolean {
  const TURNS: Entry['type'][] = ['advanced', 'turn-ended', 'story-set-aside', 'job'];
  return entries.findLast(({ type }) => TURNS.includes(type))?.type === 'advanced';
}

/** What the turn before this one left for it. */
function handover(entries: readonly Entry[]): string[] {
  const last = entries.findLast((entry) => entry.type === 'turn-ended' || entry.type === 'story-set-aside');
  if (last?.type === 'story-set-aside') return [`${last.id} was set aside and its edits taken out. Leave it alone.`];
  if (last?.failure) return [`The last turn failed: ${last.failure}`];
  return last?.message ? [`The last turn said (unverified): ${last.message}`] : [];
}
