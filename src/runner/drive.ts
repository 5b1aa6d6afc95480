import { storiesSetAside } from '../loop/run-state.ts';
import { nextStory } from '../loop/story.ts';
import { oneLine } from '../loop/text.ts';
import { markRunner } from '../store/runner-mark.ts';
import { FilesChanging, isExpected } from '../support/refusal.ts';
import { setAsideLine } from '../views/user/run-notes.ts';
import { commitAtEnding, commitRest, commitStories } from './commits/commit.ts';
import { nameUncommitted } from './commits/uncommitted.ts';
import { agentTurn, verify } from './iteration.ts';
import { runJobs } from './jobs/jobs.ts';
import { mergeFinishedJobs } from './jobs/merge.ts';
import { closeJobs } from './jobs/save-work.ts';
import { hasWrappedUp, retrySetAside, setAsideIfStuck, stopIfKeptCommitsFail } from './keep-going.ts';
import { endKilledTurn } from './own-work/own-work.ts';
import { finishRollback } from './own-work/set-aside.ts';
import { confirmPasses } from './passes.ts';
import { reviewAndAudit } from './review.ts';
import type { Run } from './run.ts';
import { isParallel } from './settings.ts';

const MAX_RESTARTS = 20;

/** Takes turns until the judge, the agent or the user ends the loop. Returns what went wrong after the ending. */
export async function drive(run: Run, interruption: AbortSignal): Promise<string | undefined> {
  interruption.addEventListener('abort', () => run.interrupt());
  if (interruption.aborted) run.interrupt();
  const unmark = markRunner(run.open.ledger.ref);
  try {
    await run.following(() => work(run));
    run.end({ status: 'paused', reason: 'interrupted', by: 'user' });
    return undefined;
  } catch (error) {
    // A loop that ended under one of our steps refuses that step, and keeps its own ending.
    const hasPassed = run.loop.status === 'passed';
    run.end({ status: 'paused', reason: `the runner failed: ${oneLine((error as Error).message, 600)}` });
    if (!isExpected(error)) throw error;
    return hasPassed ? (error as Error).message : undefined;
  } finally {
    unmark();
    nameUncommitted(run);
  }
}

/** It first finishes whatever a kill cut short, and so can start over when the user's edit gets in the way. */
async function work(run: Run, restarts = 0): Promise<void> {
  try {
    endKilledTurn(run.open);
    finishRollback(run.open);
    closeJobs(run.open.ledger);
    await mergeFinishedJobs(run);
    while (setAsideIfStuck(run) || run.isActive) await step(run);
    await commitAtEnding(run);
  } catch (error) {
    if (!(error instanceof FilesChanging) || restarts === MAX_RESTARTS) throw error;
    run.open.refresh();
    await work(run, restarts + 1);
  }
}

/** One iteration: checks, commits and merges, then the review and the agent's turn. */
async function step(run: Run): Promise<void> {
  const { open, settings } = run;
  if (open.seen.tree === null || open.seen.wrongCheckout) return agentTurn(run);
  retrySetAside(run);
  await verify(run);
  stopIfKeptCommitsFail(run);
  // A merge or a git hook may change the tree. The next step then begins with its checks.
  const { tree } = open.seen;
  const mayProceed = (): boolean => run.isActive && open.seen.tree === tree;
  if (mayProceed() && (settings.commit || settings.keepGoing)) confirmPasses(run);
  if (mayProceed()) await commitStories(run);
  if (mayProceed() && isParallel(settings) && nextStory(run.loop.stories)) return runJobs(run);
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
