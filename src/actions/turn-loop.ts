import { type Snapshot, takeSnapshot } from '../git/snapshot.ts';
import { sketchedTree } from '../git/trees/sketch.ts';
import { type LoopEvent, started } from '../loop/events.ts';
import { TURN_TERMS } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import { captureBaseline } from '../proof/scan/baseline.ts';
import { ensureStateFolder } from '../store/layout.ts';
import { Ledger, ledgerExists } from '../store/ledger.ts';
import { treeStoreOf } from '../store/trees.ts';
import { removeTurnLoop, type TurnStart, turnFolder } from '../store/turn-starts.ts';
import { digest } from '../support/digest.ts';

/** The loop of an earlier turn stays until a later one needs its place, which keeps that work out of the prompt. */
export function existingTurnLoop({ ref, at }: TurnStart): Ledger | undefined {
  const ledger = ledgerExists(ref) ? Ledger.open(ref) : undefined;
  return ledger?.loop.baseline.takenAt === at ? ledger : undefined;
}

/**
 * The loop that judges a turn, made on first use. After its verdict it goes on from the same baseline, since a host's
 * `/goal` keeps the agent working with no new prompt.
 */
export function turnLoop(start: TurnStart, snapshot?: Snapshot): Ledger {
  const ledger = existingTurnLoop(start);
  if (ledger?.loop.announced) ledger.update((loop) => (loop.announced ? goOn(loop) : []));
  return ledger ?? begin(start, snapshot ?? takeSnapshot(start.place.worktree, start.sketch.rules));
}

export function goOn({ iteration }: Loop): LoopEvent[] {
  return [
    { type: 'resumed', by: 'user' },
    { type: 'amended', by: 'user', changes: { maxIterations: iteration + TURN_TERMS.maxIterations } },
  ];
}

function begin({ ref, at, owner, contract, place, sketch }: TurnStart, snapshot: Snapshot): Ledger {
  removeTurnLoop(ref);
  ensureStateFolder(ref.root);
  const store = treeStoreOf(ref, place);
  const base = sketchedTree(sketch, turnFolder(ref.id), store.save(snapshot));
  const content = captureBaseline(base);
  const baseline = {
    ...sketch.rules,
    tree: sketch.tree,
    head: place.head,
    digest: digest(content),
    stored: true,
    takenAt: at,
  };
  const event = started('always', { id: ref.id, by: 'user', contract, owner, place, folder: ref.root, baseline });
  const ledger = Ledger.create(ref, [event], content);
  // Creating a ledger empties its copy's folder, and with it the store's mirror.
  store.add(base);
  return ledger;
}
