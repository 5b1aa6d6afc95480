import type { Entry } from '../loop/events.ts';
import { advance } from '../loop/judge.ts';
import { Refusal } from '../loop/refusal.ts';
import { oneLine } from '../loop/text.ts';
import { markRunner } from '../store/runner-mark.ts';
import { iterationPrompt } from '../views/agent/runner-prompt.ts';
import { betweenTurns } from './between-turns.ts';
import type { Run } from './run.ts';
import { takeTurn, withinBudget } from './turn.ts';

const FOLLOW_MS = 250;

/** Takes turns until the judge, the agent or the user ends the loop. */
export async function drive(run: Run, interruption: AbortSignal): Promise<void> {
  const unmark = markRunner(run.open.ledger.ref);
  interruption.addEventListener('abort', () => run.interrupt());
  const follower = setInterval(() => follow(run), FOLLOW_MS);
  try {
    while (run.goesOn) await iterate(run);
  } catch (error) {
    // A loop that ended under one of our steps refuses that step, and keeps its own ending.
    run.end({ status: 'paused', reason: `the runner failed: ${oneLine((error as Error).message, 600)}` });
    if (!(error instanceof Refusal || 'syscall' in (error as Error))) throw error;
  } finally {
    clearInterval(follower);
    unmark();
  }
  run.end({ status: 'paused', reason: 'interrupted', by: 'user' });
}

/** A ledger that cannot be read just now is met again by the next step, which can end the run properly. */
function follow(run: Run): void {
  try {
    run.follow();
  } catch {}
}

async function iterate(run: Run): Promise<void> {
  const { open } = run;
  await betweenTurns(run);
  if (!run.goesOn) return;

  const { proven } = open.situation;
  if (!proven && !withinBudget(run)) return;
  if (open.seen.wrongCheckout) return run.end({ status: 'paused', reason: open.seen.wrongCheckout.detail });
  const mustJudge = proven || open.seen.tree === null;
  if (mustJudge || !wasInterrupted(open.ledger.entries)) run.add((loop) => [advance(loop, open.seen)]);

  const remarks = [...handover(open.ledger.entries), ...run.remarks.splice(0)];
  const turn = await takeTurn(run, 'agent', () => iterationPrompt(open.situation, remarks));
  if (!turn) return;
  const failure = turn.failure && oneLine(turn.failure.text, 300);
  run.add(() => [{ type: 'turn-ended', message: oneLine(turn.message.slice(-2000), 600), failure, log: turn.log }]);
}

/** The ledger line on which the present iteration began, or was taken up again. */
export function iterationStart(entries: readonly Entry[]): number {
  return entries.findLast(({ type }) => type === 'advanced' || type === 'resumed')?.n ?? 0;
}

/** A turn that was cut short (by Ctrl-C, a question, a failing host) is taken again, and costs no second iteration. */
export function wasInterrupted(entries: readonly Entry[]): boolean {
  return entries.findLast(({ type }) => type === 'advanced' || type === 'turn-ended')?.type === 'advanced';
}

/** What the turn before this one left for it. */
export function handover(entries: readonly Entry[]): string[] {
  const last = entries.findLast((entry) => entry.type === 'turn-ended');
  if (last?.failure) return [`The last turn failed: ${last.failure}`];
  return last?.message ? [`The last turn said (unverified): ${last.message}`] : [];
}
