import { advance, judge } from '../loop/judge.ts';
import { Refusal } from '../loop/refusal.ts';
import { markRunner } from '../store/runner-mark.ts';
import { iterationPrompt } from '../views/agent/runner-prompt.ts';
import { oneLine } from '../views/text.ts';
import { handover, isTurnOwed } from './iterations.ts';
import { prove } from './prove.ts';
import type { Run } from './run.ts';
import { hasMoney, takeTurn } from './turn.ts';

const FOLLOW_MS = 250;

/** Takes turns until the judge, the agent or the user ends the loop. */
export async function drive(run: Run, interruption: AbortSignal): Promise<void> {
  const unmark = markRunner(run.work.ledger.ref);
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
  const { work } = run;
  await prove(run);
  if (!run.goesOn) return;

  const { proven, limit } = judge(run.loop, work.seen);
  if (!proven && !hasMoney(run)) return;
  if (work.seen.displaced) return run.end({ status: 'paused', reason: work.seen.displaced.detail });
  const mustJudge = proven || limit || work.seen.tree === null;
  if (mustJudge || !isTurnOwed(work.ledger.entries)) run.add((loop) => [advance(loop, work.seen)]);

  const remarks = [...handover(work.ledger.entries), ...run.remarks.splice(0)];
  const turn = await takeTurn(run, 'agent', () => iterationPrompt(work.situation, remarks));
  if (!turn) return;
  const failure = turn.failure && oneLine(turn.failure.text, 300);
  run.add(() => [{ type: 'turn-ended', message: oneLine(turn.message.slice(-2000), 600), failure, log: turn.log }]);
}
