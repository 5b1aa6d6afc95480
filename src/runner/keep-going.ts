import { rollBack, saveTree, storeOf } from '../actions/checkpoints.ts';
import type { OpenLoop } from '../actions/open-loop.ts';
import { changedPaths } from '../git/trees/files.ts';
import { withPathsOf } from '../git/trees/stored-tree.ts';
import { passed, runOn } from '../loop/check-status.ts';
import { brokenCheck, checkpointEvent, lastGood, storyBase } from '../loop/checkpoints.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Situation } from '../loop/judge.ts';
import { isWrappingUp, type SetAside } from '../loop/run-state.ts';
import type { Loop } from '../loop/state.ts';
import { nextStory, storiesLeft } from '../loop/story.ts';
import { present } from '../loop/text.ts';
import { storyFailed } from '../loop/what-broke.ts';
import type { Run } from './run.ts';

/** Whether an ending is about the current story, and not about the budget, the host or the user. */
export function stuckStory({ ending, stories }: Loop): { why: SetAside; reason: string; id?: string } | undefined {
  if (ending?.by === 'user') return undefined;
  const blocked = storiesLeft(stories).find((story) => story.blockedBy && !story.setAside);
  if (blocked?.blockedBy && (!ending || ending.status === 'blocked'))
    return { why: 'blocked', reason: blocked.blockedBy, id: blocked.id };
  if (ending?.status === 'stalled') return { why: 'stalled', reason: ending.reason };
  if (ending?.status === 'waiting') return { why: 'question', reason: ending.reason };
  const gaveUp = ending?.by === 'agent' && (ending.status === 'blocked' || ending.status === 'failed');
  return gaveUp ? { why: 'blocked', reason: present(ending.reason, ending.needs).join('; needs: ') } : undefined;
}

/** Under `--keep-going`: saves the attempt at a story that cannot go on, and restores the tree on which it began. */
export function setAsideIfStuck(run: Run): boolean {
  const { open, loop } = run;
  const stuck = run.settings.keepGoing && !run.signal.aborted && stuckStory(loop);
  if (!stuck || open.refresh().seen.tree === null || open.seen.wrongCheckout) return false;
  const { id = nextStory(loop.stories)?.id, why, reason } = stuck;
  if (id === undefined) {
    // Only the cleanup and the review were left, and what is done should still stand on a good tree.
    if (isWrappingUp(loop) && brokenCheck(loop, open.seen.tree)) rollBack(open, lastGood(loop), 'runner');
    return false;
  }

  const base = storyBase(loop);
  const tree = saveTree(open);
  const isFromPrd = stuck.id && !open.ledger.entries.some((it) => it.type === 'story-blocked' && it.id === id);
  const hasEdits = tree !== base.tree && !isFromPrd;
  run.record((latest) => {
    if (!stuckStory(latest)) return [];
    const setAside: LoopEvent[] = [...storyFailed(latest, id), { type: 'story-set-aside', id, why, reason }];
    if (!hasEdits) return setAside;
    // With the rollback announced in the same write, a run that is killed here finishes it when it is resumed.
    const attempt = checkpointEvent(latest, { tree, cause: 'attempt', story: id });
    return [attempt, ...setAside, { type: 'rollback-began', to: base.number }];
  });
  if (run.loop.history.restoring !== undefined) rollBack(open, base, 'runner');
  return run.isActive;
}

/**
 * Keeps what the user has edited or committed since the ending out of the next story's diff, and of what is set aside
 * with it.
 */
export function keepUsersEdits(open: OpenLoop, ended: { tree?: string | null; wasWrappingUp: boolean }): void {
  const { loop, seen } = open;
  const isUsable = ended.tree && seen.tree !== null && !seen.wrongCheckout && loop.history.restoring === undefined;
  if (!isUsable || !nextStory(loop.stories)) return;
  const [store, base] = [storeOf(open), storyBase(loop).tree];
  // After the last story the tree holds the cleanup, which stays too, and no attempt.
  const attempt = !ended.wasWrappingUp && ended.tree && store.has(ended.tree) ? ended.tree : base;
  if (seen.tree === attempt || !store.has(base)) return;
  const now = store.save(open.requireSnapshot());
  // Each edited file is taken whole, so none conflicts.
  const edited = withPathsOf(store.open(base), now, changedPaths(store.open(attempt).files, now.files));
  store.add(edited);
  if (edited.tree !== base) open.update((latest) => [checkpointEvent(latest, { tree: edited.tree, cause: 'resume' })]);
}

/** The work that is done has been reviewed, or what it lacks is the stories that were set aside. */
export function hasWrappedUp({ loop, seen, step }: Situation): boolean {
  if (!isWrappingUp(loop)) return false;
  const runs = loop.contract.checks.flatMap(({ command }) => runOn(loop, command, seen.tree) ?? []);
  const hasFailed = runs.some((run) => !passed(run));
  const failsWithoutThem = hasFailed && !brokenCheck(loop, seen.tree);
  return loop.history.passes.length === 0 || failsWithoutThem || step.stage === 'complete' || step.stage === 'finish';
}
