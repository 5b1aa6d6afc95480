import { storeOf } from '../../actions/checkpoints.ts';
import { fromRaw } from '../../git/raw-path.ts';
import type { CheckOutcome } from '../../loop/check-status.ts';
import { remainingMs } from '../../loop/limits.ts';
import { CheckRunner } from '../../proof/check-runner.ts';
import { memoryLog } from '../../proof/run-log.ts';
import { ScratchFolder } from '../../scratch/folder.ts';
import { isExpected } from '../../support/refusal.ts';
import type { Run } from '../run.ts';
import { claimEdits, ownTree } from './own-work.ts';

/**
 * Files changed while a check ran: it may be a formatter, or the user may have saved one. Those that the check also
 * changes in a copy are its own, and go with the story. Returns whether there were any.
 */
export async function claimCheckEdits(run: Run, outcome: CheckOutcome): Promise<boolean> {
  const { open, loop, signal, settings } = run;
  const check = loop.contract.checks.find(({ command }) => command === outcome.command);
  if (!check) return false;
  const scratch = new ScratchFolder(loop.place.worktree);
  const { contract, place, folder, baseline } = loop;
  const runner = new CheckRunner(memoryLog({ contract, place, folder, baseline }, scratch.path), scratch, {
    ...{ signal, timeout: settings.timeout },
    msLeft: () => remainingMs(run.loop, Date.now()),
  });
  try {
    await runner.inScratch(check, storeOf(open).open(ownTree(open)), { build: 'copied', of: 'control' });
    const written = new Set(runner.written());
    claimEdits(open, (path) => written.has(fromRaw(path)));
    return written.size > 0;
  } catch (error) {
    if (!isExpected(error)) throw error;
    return false;
  } finally {
    scratch.remove();
  }
}
