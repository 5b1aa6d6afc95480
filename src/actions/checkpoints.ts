import { ignoredByAny } from '../git/patterns.ts';
import { type Restored, restoreTree } from '../git/trees/restore.ts';
import type { DiffOptions, TreeStore } from '../git/trees/tree-store.ts';
import { type Checkpoint, checkpointEvent, spansOf, storyBase } from '../loop/checkpoints.ts';
import { survivorsOn } from '../loop/comparison.ts';
import type { Actor } from '../loop/contract.ts';
import type { LoopEvent } from '../loop/events.ts';
import { ended } from '../loop/judge.ts';
import type { Loop } from '../loop/state.ts';
import { nextStory } from '../loop/story.ts';
import { treeStoreOf } from '../store/trees.ts';
import { Refusal } from '../support/refusal.ts';
import type { OpenLoop } from './open-loop.ts';

export function storeOf({ ledger, loop }: OpenLoop): TreeStore {
  return treeStoreOf(ledger.ref, loop.place);
}

/** Saves the tree as it was last seen, and returns its fingerprint. */
export function saveTree(open: OpenLoop): string {
  const snapshot = open.requireSnapshot();
  storeOf(open).save(snapshot);
  return snapshot.tree;
}

/** The change from the baseline to the tree as it is. */
export function loopDiff(open: OpenLoop, options?: DiffOptions): Buffer {
  requireStored(open, open.loop.baseline.tree);
  return storeOf(open).diff(open.loop.baseline.tree, saveTree(open), withoutIgnored(open.loop, options));
}

/** What a story changed, or its attempt so far. Undefined when no work on it is known, or its trees are not stored. */
export function storyDiff(open: OpenLoop, storyId: string, options?: DiffOptions): Buffer | undefined {
  const { loop, seen } = open;
  const store = storeOf(open);
  const from = storyBase(loop).tree;
  const isCurrent = nextStory(loop.stories)?.id === storyId && !loop.jobs.has(storyId);
  const hasEdits = seen.tree && !seen.wrongCheckout && seen.tree !== from;
  const spans = isCurrent && hasEdits ? [{ from, tree: saveTree(open) }] : spansOf(loop, storyId);
  if (spans.length === 0 || !spans.every((span) => store.has(span.from) && store.has(span.tree))) return undefined;
  return Buffer.concat(spans.map((span) => store.diff(span.from, span.tree, withoutIgnored(loop, options))));
}

/** The change from the baseline to this tree, in the files that have a survivor. */
export function survivorsDiff(open: OpenLoop, tree: string | null): Buffer | undefined {
  const { loop } = open;
  const paths = survivorsOn(loop, tree).map(({ file }) => file);
  if (!tree || paths.length === 0 || !storeOf(open).has(tree)) return undefined;
  return storeOf(open).diff(loop.baseline.tree, tree, withoutIgnored(loop, { paths }));
}

/** An agent that rewrites `.gitignore` must not bring the user's `.env` into a diff or a report. */
function withoutIgnored({ work }: Loop, options?: DiffOptions): DiffOptions {
  return { ...options, hides: ignoredByAny(work.ignoreRules) };
}

/**
 * Restores a checkpoint, and the stories as they were then. The tree that it replaces becomes a checkpoint before
 * the first file is touched, so after a kill it can be run again or undone.
 */
export function rollBack(open: OpenLoop, target: Checkpoint, by: Actor | 'runner', isUndo = false): Restored {
  requireStored(open, target.tree);
  const current = open.requireSnapshot();
  const to = target.number;
  const begin = (loop: Loop): LoopEvent[] => {
    const { restoring, checkpoints } = loop.history;
    if (restoring === to && checkpoints.at(-1)?.tree === current.tree) return [];
    return [
      checkpointEvent(loop, { tree: current.tree, cause: 'before-rollback' }),
      { type: 'rollback-began', to, undoTo: isUndo ? undefined : checkpoints.length },
    ];
  };
  const changesNothing = current.tree === target.tree && open.loop.history.passes === target.passes;
  if (changesNothing && open.loop.history.restoring === undefined) return { changes: [], skipped: [] };

  const restored = restoreTree(storeOf(open), target.tree, current, () => open.ledger.update(begin));
  open.ledger.update(() => [{ type: 'rolled-back', to, by }]);
  open.refresh().update((loop, seen) => {
    if (!loop.ending) return [];
    // The receipt must describe the tree that is there now, and a pass was for another.
    const { status } = loop.ending;
    if (status !== 'passed') return [ended(loop, seen, { ...loop.ending, status })];
    const reason = 'rolled back after it passed';
    return [ended(loop, seen, { status: 'paused', by: 'user', reason })];
  });
  return restored;
}

function requireStored(open: OpenLoop, tree: string): void {
  if (storeOf(open).has(tree)) return;
  const { id, baseline } = open.loop;
  const instead = baseline.head ? ` It began at commit ${baseline.head.slice(0, 12)}, which git can compare with.` : '';
  throw new Refusal(
    tree === baseline.tree
      ? `The tree on which loop ${id} began is not stored: an older ralph-hooks started it, or the store was deleted.${instead}`
      : `The tree ${tree} is no longer stored. \`progress\` lists the other checkpoints.`,
  );
}
