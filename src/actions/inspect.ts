import type { Situation } from '../loop/judge.ts';
import { dormancy } from '../loop/limits.ts';
import { Refusal } from '../loop/refusal.ts';
import { type Listing, loopsAround } from '../store/find.ts';
import type { Ledger } from '../store/ledger.ts';
import { isInside } from '../support/paths.ts';
import { placeOf } from '../tree/place.ts';
import { type Caller, find, locate } from './locate.ts';
import { snapshotOf } from './observe.ts';
import { OpenLoop } from './open-loop.ts';

/** The judge's word on a loop as things stand. Undefined when there is none. */
export function inspect(caller: Caller, { allowWorktreeChange = false } = {}): OpenLoop | undefined {
  const ledger = find(caller, { looking: true });
  if (!ledger) return undefined;
  const open = new OpenLoop(ledger, caller.cwd);
  const { wrongCheckout } = open.seen;
  if (!wrongCheckout) return open.enforceLimits();
  if (open.loop.contract.goal && open.loop.status === 'running' && !allowWorktreeChange) {
    throw new Refusal(
      `Refused here: ${wrongCheckout.detail}. Look anyway with --allow-worktree-change, or move it with rebind-worktree.`,
    );
  }
  return open;
}

/** On some hosts a subagent's shell has a session id of its own, so the reviewer may have to do without. */
export function forReview(caller: Caller): Situation {
  const ledger = find(caller, { looking: true }) ?? locate({ ...caller, session: undefined }, { looking: true });
  const open = new OpenLoop(ledger, caller.cwd);
  open.requireTree();
  return open.situation;
}

export interface Audit {
  situation: Situation;
  /** The tree where the caller stands, which may be a copy or another worktree. */
  tree: string | null;
  passed: boolean;
}

/** Passes only for a loop that passed, on the tree as it is now. */
export function audit(caller: Caller): Audit {
  const ledger = locate(caller, { looking: true });
  const { situation } = new OpenLoop(ledger, caller.cwd).enforceLimits();
  const { loop, seen } = situation;
  const { root } = ledger.ref;
  const elsewhere = seen.wrongCheckout?.from === 'worktree' || !isInside(loop.place.worktree, root);
  const here = (): string => placeOf(placeOf(caller.cwd).repository ? caller.cwd : root).worktree;
  const tree = elsewhere ? snapshotOf(loop.baseline, here()).tree : seen.tree;
  return { situation, tree, passed: loop.status === 'passed' && tree !== null && loop.ending?.standing?.tree === tree };
}

/** Yesterday's loop must not look as if it were still running. */
export function listLoops(cwd: string): Listing {
  const listing = loopsAround(cwd);
  for (const ledger of listing.ledgers) pauseIfDormant(ledger);
  return listing;
}

function pauseIfDormant(ledger: Ledger): void {
  if (!dormancy(ledger.loop, Date.now())) return;
  ledger.update((loop) => {
    const ending = dormancy(loop, Date.now());
    return ending ? [{ type: 'ended', ending }] : [];
  });
}
