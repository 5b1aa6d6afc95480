import { rollBack, saveTree } from '../actions/checkpoints.ts';
import { passed, runOn } from '../loop/check-status.ts';
import { brokenCheck, checkpointEvent, lastGood, storyBase } from '../loop/checkpoints.ts';
import type { LoopEvent } from '../loop/events.ts';
import { ended, type Situation } from '../loop/judge.ts';
import { isWrappingUp, type SetAside, storiesSetAside } from '../loop/run-state.ts';
import type { Loop } from '../loop/state.ts';
import { nextStory, storiesLeft } from '../loop/story.ts';
import { present, someOf } from '../loop/text.ts';
import { storyFailed } from '../loop/what-broke.ts';
import { finishRollback, separateStory } from './own-work/set-aside.ts';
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
    const isBroken = isWrappingUp(loop) && brokenCheck(loop, open.seen.tree);
    if (isBroken && separateStory(open).tangled.length === 0) rollBack(open, lastGood(open.loop), 'runner');
    return false;
  }

  const isFromPrd = stuck.id && !open.ledger.entries.some((it) => it.type === 'story-blocked' && it.id === id);
  const { commits = [], tangled = [] } = isFromPrd ? {} : separateStory(open);
  if (tangled.length > 0) {
    const cause = `its edits to ${someOf(tangled)} cannot be told from commit ${someOf(commits)}`;
    const exit = { status: 'blocked', reason: `${id} was not set aside, as ${cause}. ${id}: ${reason}` } as const;
    run.record((latest) => [ended(latest, open.seen, { ...exit, needs: 'those files as you want them' })]);
    return false;
  }
  const [base, tree] = [storyBase(open.loop), saveTree(open)];
  run.record((latest) => {
    if (!stuckStory(latest)) return [];
    const setAside: LoopEvent[] = [...storyFailed(latest, id), { type: 'story-set-aside', id, why, reason }];
    if (commits.length > 0) setAside.push({ type: 'commits-kept', story: id, commits });
    if (tree === base.tree || isFromPrd) return setAside;
    // With the rollback announced in the same write, a run that is killed here finishes it when it is resumed.
    const attempt = checkpointEvent(latest, { tree, cause: 'attempt', story: id });
    return [attempt, ...setAside, { type: 'rollback-began', to: base.number }];
  });
  finishRollback(open);
  return run.isActive;
}

/** A commit that stayed may hold the very work that was set aside, and the next story must not build on that. */
export function stopIfKeptCommitsFail(run: Run): void {
  const { loop, open } = run;
  // Only right after they were kept: a later turn or a resume may have dealt with them.
  const types: LoopEvent['type'][] = ['commits-kept', 'turn-began', 'resumed'];
  const kept = open.ledger.entries.findLast(({ type }) => types.includes(type));
  const broken = kept?.type === 'commits-kept' && brokenCheck(loop, open.seen.tree);
  if (!broken) return;
  const commits = `commit ${someOf(kept.commits)}, made meanwhile, may be its work or yours`;
  run.end({
    status: 'blocked',
    reason: `${kept.story} was set aside, but \`${broken.command}\` still fails: ${commits}`,
    needs: 'that commit mended or reverted',
  });
}

/** A resumed run first ends the story in hand, whose edits are in the tree. Then it tries the others again. */
export function retrySetAside(run: Run): void {
  if (!isWrappingUp(run.loop)) return;
  const { entries } = run.open.ledger;
  const sinceResume = entries.slice(entries.findLastIndex(({ type }) => type === 'resumed') + 1);
  const isRecent = (id: string): boolean => sinceResume.some((it) => it.type === 'story-set-aside' && it.id === id);
  const older = storiesSetAside(run.loop).filter(({ id }) => !isRecent(id));
  if (older.length > 0)
    run.add(() => older.map(({ id }) => ({ type: 'story-reopened', id, reason: 'the run was resumed' })));
}

/** The work that is done has been reviewed, or what it lacks is the stories that were set aside. */
export function hasWrappedUp({ loop, seen, step }: Situation): boolean {
  if (!isWrappingUp(loop)) return false;
  const runs = loop.contract.checks.flatMap(({ command }) => runOn(loop, command, seen.tree) ?? []);
  const hasFailed = runs.some((run) => !passed(run));
  const failsWithoutThem = hasFailed && !brokenCheck(loop, seen.tree);
  return loop.history.passes.length === 0 || failsWithoutThem || step.stage === 'complete' || step.stage === 'finish';
}
