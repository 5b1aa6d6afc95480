import { missingFolders } from '../checks/config-checks.ts';
import { searchesOurFolder } from '../checks/searches.ts';
import { type LoopFlags, type ResumeFlags, strayFlag } from '../config/loop-flags.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { isScored } from '../loop/contract.ts';
import type { Loop } from '../loop/state.ts';
import { present, someOf } from '../loop/text.ts';
import { globsThatMatchNothing } from '../proof/scan/scan.ts';
import { loopsAround } from '../store/find.ts';

/** What is worth saying of a new loop, while the user is still there to read it. */
export function startWarnings(
  loop: Loop,
  flags: LoopFlags & Pick<ResumeFlags, 'dropCheck'>,
  snapshot: Snapshot,
  skippedStories: string[],
): string[] {
  const { checks, protect, task } = loop.contract;
  const unmatchedGlobs = globsThatMatchNothing(snapshot, protect, loop.folder);
  const stray = strayFlag(task);
  const others = otherRunningLoops(loop);
  return present(
    skippedStories.length > 0 && `The PRD says to skip ${someOf(skippedStories)}.`,
    loop.predecessor &&
      `It inherits the baseline and checks of ${loop.predecessor}, and other terms. For a fresh start, the user types: ${loop.owner?.invocation} <task>`,
    stray && `Note: ${stray} was read as task text. Flags go first or last, with their values in quotes.`,
    flags.dropCheck && 'Warning: --drop-check was ignored: it takes a check out of a loop that is armed already.',
    ...flagWarnings(loop, { ...flags, verify: checks.map(({ command }) => command) }),
    ...missingFolders(checks, loop.place.worktree).map((warning) => `Warning: ${warning}`),
    unmatchedGlobs.length > 0 &&
      `Warning: --protect ${someOf(unmatchedGlobs)} matches no file. Ignored files cannot be protected.`,
    others.length > 0 &&
      `Warning: ${someOf(others)} also runs in this worktree. Each loop's edits make the other's evidence stale.`,
  );
}

/** Flags that do nothing in this loop, or less than they seem to. */
export function flagWarnings({ contract }: Loop, flags: LoopFlags): string[] {
  return present(
    flags.plateauWindow &&
      !isScored(contract) &&
      '--plateau-window does nothing without --keep-policy score_improvement.',
    flags.selfReview && contract.light && '--self-review does nothing in a light loop, which has no review.',
    (flags.reopen || flags.trustDone) && !flags.prd && '--reopen and --trust-done do nothing without --prd.',
    ...(flags.verify ?? []).map((command) => searchesOurFolder(command)),
  ).map((warning) => `Warning: ${warning}`);
}

function otherRunningLoops(loop: Loop): string[] {
  return loopsAround(loop.folder)
    .ledgers.map((ledger) => ledger.loop)
    .filter(({ id, status, place }) => id !== loop.id && status === 'running' && place.worktree === loop.place.worktree)
    .filter(({ owner }) => !owner || owner.session !== loop.owner?.session)
    .map(({ id }) => id);
}
