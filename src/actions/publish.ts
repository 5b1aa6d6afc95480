import { Git } from '../git/git.ts';
import { gitTreeId } from '../git/git-tree-id.ts';
import { toRaw } from '../git/raw-path.ts';
import { changesBetween } from '../git/snapshot.ts';
import { commitTree } from '../git/trees/commit-tree.ts';
import { everyCommand } from '../loop/check-status.ts';
import type { Ledger } from '../store/ledger.ts';
import { publicMask } from '../support/public-mask.ts';
import type { Mask } from '../support/secrets.ts';
import { storeOf } from './checkpoints.ts';
import type { OpenLoop } from './open-loop.ts';

export function maskOf({ loop, entries }: Ledger): Mask {
  const worktrees = entries.flatMap((entry) => ('place' in entry ? entry.place.worktree : []));
  return publicMask({ worktrees, folder: loop.folder, commands: everyCommand(loop), secrets: loop.secrets });
}

/** Git's id of a tree that the loop has seen, which may no longer be the one on the disk. */
export function gitTreeOf(open: OpenLoop, tree: string | null): string | null {
  const now = open.snapshot;
  if (tree === null || !now) return null;
  if (tree === now.tree) return gitTreeId(now);
  const store = storeOf(open);
  if (!store.has(tree)) return null;
  const then = store.open(tree);
  const paths = changesBetween(then, now).map(({ path }) => path);
  // Git knows a submodule only by its commit.
  if (paths.some((path) => [...then.nested, ...now.nested].some((it) => path.startsWith(`${it}/`)))) return null;
  return gitTreeId(now, new Map(paths.map(toRaw).map((path) => [path, then.files.get(path)])));
}

/** Whether the loop began on uncommitted edits. Undefined when its first tree or its commit is no longer stored. */
export function baseHadEdits(open: OpenLoop): boolean | undefined {
  const { baseline, place } = open.loop;
  const store = storeOf(open);
  if (!baseline.head || !open.snapshot || !store.has(baseline.tree)) return undefined;
  if (Git.in(place.worktree).attempt(['cat-file', '-e', baseline.head]).status !== 0) return undefined;
  const start = store.open(baseline.tree);
  return commitTree(baseline.head, start).tree !== start.tree;
}
