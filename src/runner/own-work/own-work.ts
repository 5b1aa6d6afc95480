import { statSync } from 'node:fs';
import { saveTree, storeOf } from '../../actions/checkpoints.ts';
import type { OpenLoop } from '../../actions/open-loop.ts';
import { ignoreLineFor, isLitter } from '../../git/file-kinds.ts';
import { valueAt } from '../../git/path-table.ts';
import { ignoredByAny, isAmong } from '../../git/patterns.ts';
import { foldersAbove, fromRaw, type RawPath, statAt, toRaw } from '../../git/raw-path.ts';
import type { Snapshot, Tree } from '../../git/snapshot.ts';
import { gitStatus, type StatusEntry } from '../../git/status.ts';
import { changedPaths } from '../../git/trees/files.ts';
import { mergeTrees } from '../../git/trees/merge-trees.ts';
import { type StoredTree, withPathsOf } from '../../git/trees/stored-tree.ts';
import { checkpointEvent, storyBase } from '../../loop/checkpoints.ts';
import type { Loop } from '../../loop/state.ts';
import type { UnlistedFile } from '../../loop/work-record.ts';
import { isDependencyFolder } from '../../scratch/ignored-files.ts';
import { copyFile, type LoopRef } from '../../store/layout.ts';
import { looksLikeSecret } from '../../support/secret-files.ts';
import { ignoresSeen } from './ignored.ts';

// What belongs to a story: what changed during an agent's turn, and what its checks and git hooks then made of that.
// Every other change goes into the story's base, so that it is neither committed with the story nor set aside with it.

export const MAX_FILES_NAMED = 200;

export const turnEndMark = (ref: LoopRef): string => copyFile(ref, 'turn-end');

/** Why a new file belongs to no story, whoever wrote it. */
export function whyWithheld(
  loop: Loop,
  { reader }: Pick<Tree, 'reader'>,
): (path: string) => 'ignored' | 'secret' | undefined {
  const wasIgnored = ignoredByAny(loop.work.ignoreRules);
  return (path) => (wasIgnored(path) ? 'ignored' : looksLikeSecret(path, reader.read(path)) ? 'secret' : undefined);
}

/** The tree as our own work left it, without what others have done since. */
export function ownTree(open: OpenLoop): string {
  const { tree } = open.loop.work;
  return tree && tree !== open.seen.tree && storeOf(open).has(tree) ? tree : saveTree(open);
}

export function beginTurn(open: OpenLoop): void {
  if (!canSee(open.refresh())) return;
  keepOthersEdits(open);
  const [snapshot, tree] = [open.requireSnapshot(), saveTree(open)];
  const status = statusOf(snapshot);
  const { head } = snapshot.place;
  open.ledger.update((loop) => [...ignoresSeen(loop, snapshot, status), { type: 'turn-began', tree, head }]);
}

/** `open` has just looked at the tree. */
export function endTurn(open: OpenLoop): void {
  const { turnBeganAt } = open.loop.work;
  if (!canSee(open) || turnBeganAt === undefined) return;
  const [snapshot, tree] = [open.requireSnapshot(), saveTree(open)];
  const status = statusOf(snapshot);
  const unlisted = unlistedWork(snapshot, status, turnBeganAt).flatMap(({ path, state }): UnlistedFile[] =>
    state === 'untracked' ? [] : [{ path, kind: state }],
  );
  open.ledger.update((loop) => [...ignoresSeen(loop, snapshot, status), { type: 'work-seen', tree, unlisted }]);
}

/** The agent has ended unseen, as when it died with the runner. What was written after that is not its work. */
export function endKilledTurn(open: OpenLoop): void {
  if (!canSee(open) || open.loop.work.turnBeganAt === undefined) return;
  const endedAt = statSync(turnEndMark(open.ledger.ref), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const { root } = open.requireSnapshot();
  const writtenAt = (path: RawPath): number =>
    [path, ...foldersAbove(path).reverse(), '.'].map((it) => statAt(root, it)).find(Boolean)?.ctimeMs ?? Infinity;
  claimEdits(open, (path) => writtenAt(path) <= endedAt);
}

/** Counts those of the edits since our own work as more of it. */
export function claimEdits(open: OpenLoop, isOurs: (path: RawPath) => boolean): void {
  const store = storeOf(open);
  const [own, now] = [store.open(ownTree(open)), store.open(saveTree(open))];
  const claimed = withPathsOf(own, now, changedPaths(own.files, now.files).filter(isOurs));
  store.add(claimed);
  open.ledger.update(() => [{ type: 'work-seen', tree: claimed.tree }]);
}

/** Moves what has changed since our own work into the story's base. */
export function keepOthersEdits(open: OpenLoop): void {
  if (ownTree(open) === open.seen.tree) return;
  const store = storeOf(open);
  const [own, now] = [store.open(ownTree(open)), store.open(saveTree(open))];
  const { tree, conflicts } = mergeTrees(own, store.open(storyBase(open.loop).tree), now);
  // An edit on top of the story's own lines cannot be had without them.
  rebaseStory(open, withPathsOf(tree, now, conflicts));
  const files = changedPaths(own.files, now.files).slice(0, MAX_FILES_NAMED).map(fromRaw);
  open.ledger.update(() => [{ type: 'others-edited', tree: now.tree, files }]);
}

export function rebaseStory(open: OpenLoop, base: StoredTree): void {
  if (base.tree === storyBase(open.loop).tree) return;
  storeOf(open).add(base);
  open.ledger.update((loop) => [checkpointEvent(loop, { tree: base.tree, cause: 'resume' })]);
}

/** What was written since then, and is in no tree. Caches, builds and installed packages can be made again. */
export function unlistedWork(
  { root, listing, leftOut }: Snapshot,
  status: StatusEntry[],
  since: number,
): StatusEntry[] {
  const canBeRemade = (path: string): boolean =>
    ignoreLineFor(path) !== undefined || isDependencyFolder(root, toRaw(path.replace(/\/$/, '')));
  return status
    .filter(({ path }) => (statAt(root, toRaw(path))?.ctimeMs ?? 0) >= since && valueAt(listing, path) === undefined)
    .filter(
      ({ path, state }) => !isAmong(path, leftOut) && !isLitter(path) && !(state === 'ignored' && canBeRemade(path)),
    )
    .slice(0, MAX_FILES_NAMED);
}

function canSee({ seen, loop }: OpenLoop): boolean {
  return seen.tree !== null && !seen.wrongCheckout && loop.baseline.stored === true;
}

function statusOf({ root, place }: Snapshot): StatusEntry[] {
  return place.repository ? gitStatus(root) : [];
}
