import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { placeOf, worktreesOf } from '../git/place.ts';
import { isOpen } from '../loop/ending.ts';
import { needsHooks } from '../loop/stop.ts';
import { namesIn } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { copiesFolder, type LoopRef, loopFile, registeredRoots, stateFolder, TURN_LOOP_ID } from './layout.ts';
import { LEDGER, Ledger, ledgerExists } from './ledger.ts';
import { LOOP_ID } from './sessions.ts';

export interface LoopListing {
  ledgers: Ledger[];
  unreadable: { ref: LoopRef; cause: string }[];
}

/** Every loop of the workspace that holds this folder, the latest first. It writes nothing. */
export function loopsAround(cwd: string): LoopListing {
  const listing = peekAll(rootsAround(cwd).flatMap(refsIn));
  listing.ledgers.sort((a, b) => b.loop.startedAt - a.loop.startedAt);
  return listing;
}

export function peekAll(refs: LoopRef[]): LoopListing {
  const listing: LoopListing = { ledgers: [], unreadable: [] };
  for (const ref of refs) {
    try {
      listing.ledgers.push(Ledger.peek(ref));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      listing.unreadable.push({ ref, cause: error.message });
    }
  }
  return listing;
}

/** Looks in this workspace first, then above it and in the repository's other worktrees. */
export function loopById(id: string, cwd: string): LoopRef | undefined {
  // Where the disk ignores case, the id as typed would open the loop under a name that is not its own.
  const refIn = (root: string): LoopRef[] => {
    const ids = idsIn(root);
    const own = ids.includes(id) ? id : ids.find((it) => it.toLowerCase() === id.toLowerCase());
    return own ? [{ root, id: own }] : [];
  };
  const among = (roots: string[]): LoopRef | undefined => roots.flatMap(refIn).find(isPresent);
  if (!LOOP_ID.test(id)) return undefined;
  return among([...rootsAround(cwd), ...ancestorsOf(cwd)]) ?? among(otherWorktrees(cwd).flatMap(rootsAround));
}

/** The nearest folder of this repository that has a state folder, else this one. */
export function nearestRoot(cwd: string): string {
  const top = repositoryTop(cwd) ?? cwd;
  return ancestorsOf(cwd).find((folder) => isInside(top, folder) && existsSync(stateFolder(folder))) ?? cwd;
}

export function otherWorktrees(cwd: string): string[] {
  return repositoryTop(cwd) ? worktreesOf(placeOf(cwd)).filter((worktree) => worktree !== repositoryTop(cwd)) : [];
}

function repositoryTop(folder: string): string | undefined {
  return ancestorsOf(folder).find((ancestor) => existsSync(join(ancestor, '.git')));
}

/** In git, any folder of the worktree where a loop began. Outside git, the nearest such folder above. */
function rootsAround(cwd: string): string[] {
  const top = repositoryTop(cwd);
  const above = ancestorsOf(cwd);
  if (!top) return above.filter((root) => refsIn(root).length > 0).slice(0, 1);
  return [...new Set([...above, ...registeredRoots()])].filter((root) => repositoryTop(root) === top);
}

function idsIn(root: string): string[] {
  return [...new Set([stateFolder(root), copiesFolder(root)].flatMap((folder) => namesIn(join(folder, 'loops'))))];
}

function refsIn(root: string): LoopRef[] {
  return idsIn(root)
    .map((id) => ({ root, id }))
    .filter((ref) => LOOP_ID.test(ref.id) && !TURN_LOOP_ID.test(ref.id) && isPresent(ref));
}

/** Deleting the state folder clears away loops that are over, but is no way out of one that is not. */
function isPresent(ref: LoopRef): boolean {
  if (existsSync(loopFile(ref, LEDGER))) return true;
  if (!ledgerExists(ref)) return false;
  try {
    const { loop } = Ledger.peek(ref);
    return isOpen(loop.status) || (Boolean(loop.owner?.hooked) && needsHooks(loop));
  } catch {
    return false;
  }
}
