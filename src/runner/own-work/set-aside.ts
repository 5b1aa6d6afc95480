import { rollBack, saveTree, storeOf } from '../../actions/checkpoints.ts';
import type { OpenLoop } from '../../actions/open-loop.ts';
import { Git } from '../../git/git.ts';
import { fromRaw, type RawPath } from '../../git/raw-path.ts';
import { commitTree } from '../../git/trees/commit-tree.ts';
import { changedPaths, identityOf } from '../../git/trees/files.ts';
import { mergeTrees } from '../../git/trees/merge-trees.ts';
import { type StoredTree, withPathsOf } from '../../git/trees/stored-tree.ts';
import { storyBase } from '../../loop/checkpoints.ts';
import { present } from '../../loop/text.ts';
import { keepOthersEdits, rebaseStory, whyWithheld } from './own-work.ts';

interface Separated {
  /** Made since the story began, and not by the runner. Whoever made them, they stay. */
  commits: string[];
  /** Files in which those commits cannot be told from the story's edits. */
  tangled: string[];
}

/** Moves all that is not the story's into its base. Unless files are tangled, going back there drops only its work. */
export function separateStory(open: OpenLoop): Separated {
  keepOthersEdits(open);
  const store = storeOf(open);
  const [now, base] = [store.open(saveTree(open)), store.open(storyBase(open.loop).tree)];
  const { tree, commits, tangled } = withCommits(open, base, now);
  if (tangled.length > 0) return { commits, tangled };
  const why = whyWithheld(open.loop, now);
  const withheld = changedPaths(tree.files, now.files).filter((path) => !tree.files.has(path) && why(fromRaw(path)));
  rebaseStory(open, withPathsOf(tree, now, withheld));
  return { commits, tangled };
}

function withCommits(open: OpenLoop, base: StoredTree, now: StoredTree): Separated & { tree: StoredTree } {
  const [then, { head, worktree }] = [open.loop.work.storyStart?.head, open.requireSnapshot().place];
  if (!then || !head || then === head) return { tree: base, commits: [], tangled: [] };
  const ours = new Set(open.ledger.entries.map((entry) => entry.type === 'committed' && entry.commit));
  const made = present(
    ...Git.in(worktree)
      .run(['rev-list', head, `^${then}`, '--'])
      .toString()
      .split('\n'),
  );
  const [before, after] = [commitTree(then, now), commitTree(head, now)];
  const { tree, conflicts } = mergeTrees(before, base, after);
  // No commit has the true content of a filtered file, so only the worktree's will do.
  const doubtful = [
    ...conflicts,
    ...changedPaths(before.files, after.files).filter((it) => after.files.get(it)?.placeholder),
  ];
  const isAsCommitted = (path: RawPath): boolean =>
    identityOf(now.files.get(path)) === identityOf(after.files.get(path));
  return {
    tree: withPathsOf(tree, now, doubtful),
    commits: made.filter((commit) => !ours.has(commit)).map((commit) => commit.slice(0, 7)),
    tangled: [...new Set(doubtful)].filter((path) => !isAsCommitted(path)).map(fromRaw),
  };
}

/** Makes the rollback that the ledger announces. A file that was edited meanwhile, as after a kill, stays. */
export function finishRollback(open: OpenLoop): void {
  const { restoring, checkpoints, passes } = open.loop.history;
  const target = restoring === undefined ? undefined : checkpoints[restoring];
  if (!target) return;
  const store = storeOf(open);
  const saved = checkpoints.findLast(({ cause }) => cause === 'attempt' || cause === 'before-rollback') ?? target;
  const [now, wanted] = [store.open(saveTree(open.refresh())), store.open(target.tree)];
  const unlikeSaved = new Set(changedPaths(store.open(saved.tree).files, now.files));
  const edited = changedPaths(wanted.files, now.files).filter((path) => unlikeSaved.has(path));
  const keepsEdits = edited.length > 0 && target.passes.at(-1) === passes.at(-1);
  if (keepsEdits) rebaseStory(open, withPathsOf(wanted, now, edited));
  rollBack(open, keepsEdits ? storyBase(open.loop) : target, 'runner');
}
