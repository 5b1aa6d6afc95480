import { rollBack, saveTree } from '../actions/checkpoints.ts';
import { isFinal } from '../loop/ending.ts';
import { storiesSetAside } from '../loop/run-state.ts';
import { nextStory } from '../loop/story.ts';
import { oneLine } from '../loop/text.ts';
import { markRunner } from '../store/runner-mark.ts';
import { isExpected } from '../support/refusal.ts';
import { setAsideLine } from '../views/user/run-notes.ts';
import { commitAtEnding, commitRest, commitStories } from './commits/commit.ts';
import { agentTurn, verify } from './iteration.ts';
import { closeLeftoverJobs } from './jobs/copies.ts';
import { mergeFinishedJobs, runJobs } from './jobs/jobs.ts';
import { hasWrappedUp, setAsideIfStuck } from './keep-going.ts';
import { confirmPasses } from './passes.ts';
import { reviewAndAudit } from './review.ts';
import type { Run } from './run.ts';

/** Takes turns until the judge, the agent or the user ends the loop. Returns what went wrong after the ending. */
export async function drive(run: Run, interruption: AbortSignal): Promise<string | undefined> {
  interruption.addEventListener('abort', () => run.interrupt());
  const unmark = markRunner(run.open.ledger.ref);
  try {
    await run.following(async () => {
      recoverFromKill(run);
      while (setAsideIfStuck(run) || run.isActive) await step(run);
      await commitAtEnding(run);
    });
    run.end({ status: 'paused', reason: 'interrupted', by: 'user' });
    // A resumed run tells the user's edits from the agent's by this tree.
    const { tree, wrongCheckout } = run.open.seen;
    if (tree !== null && !wrongCheckout && !isFinal(run.loop.status)) saveTree(run.open.refresh());
    return undefined;
  } catch (error) {
    // A loop that ended under one of our steps refuses that step, and keeps its own ending.
    const hasPassed = run.loop.status === 'passed';
    run.end({ status: 'paused', reason: `the runner failed: ${oneLine((error as Error).message, 600)}` });
    if (!isExpected(error)) throw error;
    return hasPassed ? (error as Error).message : undefined;
  } finally {
    unmark();
  }
}

function recoverFromKill(run: Run): void {
  const { restoring, checkpoints } = run.loop.history;
  const target = restoring === undefined ? undefined : checkpoints[restoring];
  if (target) rollBack(run.open, target, 'runner');
  closeLeftoverJobs(run.open.ledger);
}

/** One iteration: checks, commits and merges, then the review and the agent's turn. */
async function step(run: Run): Promise<void> {
  const { open, settings } = run;
  if (open.seen.tree === null || open.seen.wrongCheckout) return agentTurn(run);
  await verify(run);
  // A merge or a git hook may change the tree. The next step then begins with its checks.
  const { tree } = open.seen;
  const mayProceed = (): boolean => run.isActive && open.seen.tree === tree;
  if (mayProceed() && (settings.commit || settings.keepGoing)) confirmPasses(run);
  if (mayProceed()) await commitStories(run);
  if (mayProceed()) await mergeFinishedJobs(run);
  if (mayProceed() && (settings.jobs ?? 1) > 1 && nextStory(run.loop.stories)) return runJobs(run);
  if (!mayProceed()) return;

  await reviewAndAudit(run);
  // A reviewer that edits the files must cost an iteration, or it could be asked without end.
  if (run.isActive && !mayProceed()) return agentTurn(run);

  const isWrappedUp = hasWrappedUp(open.situation);
  if (mayProceed() && (isWrappedUp || open.situation.proven)) await commitRest(run);
  if (mayProceed() && isWrappedUp)
    return run.end({ status: 'blocked', reason: storiesSetAside(run.loop).map(setAsideLine).join('; ') });
  if (mayProceed()) await agentTurn(run);
}
