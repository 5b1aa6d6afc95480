import { rmSync } from 'node:fs';
import { type Caller, listLoops } from '../actions/locate.ts';
import { command } from '../cli/command.ts';
import { screen } from '../cli/terminal.ts';
import { flag, option, wholeNumber } from '../config/flags.ts';
import { treesOf } from '../loop/checkpoints.ts';
import { isOpen } from '../loop/ending.ts';
import { counted, lines, someOf } from '../loop/text.ts';
import { closeJobs } from '../runner/jobs/save-work.ts';
import { copyFile, loopFile } from '../store/layout.ts';
import type { Ledger } from '../store/ledger.ts';
import { loopOfSession, setMarker, unbindSession } from '../store/sessions.ts';
import { treeStoreOf } from '../store/trees.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { summaryJson } from '../views/json.ts';
import { loopTable } from '../views/user/status-line.ts';

const PRUNE_AFTER_DAYS = 7;
const DAY_MS = 24 * 60 * 60_000;

export const list = command({
  name: 'list',
  summary: 'show every loop in the workspace',
  access: 'records',
  loopless: true,
  flags: {
    prune: flag('--prune', 'remove old ended loops, with their logs and checkpoints'),
    olderThan: option(
      '--older-than',
      `days after which an ended loop is old (default ${PRUNE_AFTER_DAYS})`,
      wholeNumber('30', 0),
    ),
  },
  examples: ['list', 'list --prune --older-than 30'],
  run({ flags, caller }) {
    if (flags.olderThan !== undefined && !flags.prune) {
      throw new UsageError('--older-than goes with --prune. Example: list --prune --older-than 30');
    }
    const days = flags.olderThan ?? PRUNE_AFTER_DAYS;
    const pruned = flags.prune && prune(caller, days);
    const { ledgers, unreadable } = listLoops(caller.cwd);
    const loops = ledgers.map(({ loop }) => loop);
    const table = loops.length > 0 ? loopTable(loops, Date.now(), screen()) : 'There is no loop here.';
    return {
      screen: lines(pruned && prunedText(pruned, days), table),
      json: { loops: loops.map((loop) => summaryJson(loop, Date.now())), pruned },
      warning: lines(...unreadable.map(({ cause }) => cause)),
    };
  },
});

/** Removes the loops that ended long enough ago, and returns their ids. A paused or waiting loop has not ended. */
function prune({ actor, cwd }: Caller, days: number): string[] {
  // With its record gone, an ending would no longer bind the agent.
  if (actor === 'agent') throw new Refusal('Only the user can remove loops. For a new loop, choose another --id.');
  const isOld = ({ loop }: Ledger): boolean => !isOpen(loop.status) && Date.now() - loop.lastEventAt >= days * DAY_MS;
  const { ledgers, unreadable } = listLoops(cwd);
  const old = ledgers.filter(isOld);
  for (const ledger of old) {
    closeJobs(ledger);
    remove(ledger);
  }
  for (const [root, { place }] of new Map(ledgers.map(({ ref, loop }) => [ref.root, loop]))) {
    // A ledger that cannot be read may need any tree.
    if (unreadable.some(({ ref }) => ref.root === root)) continue;
    const kept = ledgers.filter((ledger) => ledger.ref.root === root && !old.includes(ledger));
    treeStoreOf({ root }, place).keepOnly(kept.flatMap(({ loop }) => treesOf(loop)));
  }
  return old.map(({ loop }) => loop.id);
}

function remove({ ref, loop: { owner } }: Ledger): void {
  const bound = owner && loopOfSession(owner.session, ref.root);
  if (owner && bound?.id === ref.id && bound.root === ref.root) unbindSession(owner.session, ref);
  else setMarker(ref, undefined);
  for (const folder of [copyFile(ref), loopFile(ref)]) rmSync(folder, { recursive: true, force: true });
}

function prunedText(ids: string[], days: number): string {
  if (ids.length > 0) return `Removed ${counted(ids.length, 'loop')}: ${someOf(ids, 10)}`;
  return days > 0 ? `No loop ended ${counted(days, 'day')} ago or more; --older-than sets that.` : 'No loop has ended.';
}
