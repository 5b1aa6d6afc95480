import { resultOf } from '../loop/check-status.ts';
import { brokenCheck, checkpointEvent, isGreen, storyBase } from '../loop/checkpoints.ts';
import { counted, oneLine } from '../loop/text.ts';
import { uncommittedPasses } from '../loop/work-record.ts';
import { ownTree } from './own-work/own-work.ts';
import type { Run } from './run.ts';

/**
 * A story's pass is only reported, and may come before its last edit. Before a commit or the next story builds
 * on it, it is moved to the tree that the turn left, or taken back if that tree breaks a check.
 */
export function confirmPasses(run: Run): void {
  const { loop, open } = run;
  const last = loop.history.passes.at(-1);
  if (!last || last.iteration < loop.iteration || !uncommittedPasses(loop).includes(last)) return;
  if (loop.jobs.get(last.story.id)?.state === 'merged') return;
  const broken = brokenCheck(loop, open.seen.tree, last.story.id);
  if (!broken) extendPass(run);
  else if (!isGreen(loop, last.tree)) reopen(run, last.story.id, `\`${broken.command}\` ${resultOf(broken)} after it`);
}

/** Counts our own edits since the last pass as part of that story. */
export function extendPass(run: Run): void {
  const last = run.loop.history.passes.at(-1);
  const tree = ownTree(run.open);
  if (!last || storyBase(run.loop).tree === tree) return;
  run.add((loop) => [checkpointEvent(loop, { tree, cause: 'story', story: last.story.id })]);
}

export function reopen(run: Run, id: string, reason: string): void {
  run.add(() => [{ type: 'story-reopened', id, reason }]);
  run.remarks.push(`${id} was reopened: ${reason}. Fix that, and pass it again.`);
  // Each pass clears the judge's count of equal failures, so this kind of stall is counted here.
  const times = timesReopened(run, id);
  if (times >= run.loop.contract.stallWindow)
    run.end({ status: 'stalled', reason: `${id} was reopened ${counted(times, 'time')}: ${oneLine(reason, 300)}` });
}

export function timesReopened({ open: { ledger } }: Run, id: string): number {
  const since = ledger.entries.findLastIndex(({ type }) => type === 'resumed');
  return ledger.entries.slice(since + 1).filter((entry) => entry.type === 'story-reopened' && entry.id === id).length;
}
