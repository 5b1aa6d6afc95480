import { rmSync } from 'node:fs';
import { isOpen } from '../loop/ending.ts';
import { Refusal } from '../loop/refusal.ts';
import { copyFile, loopFile } from '../store/layout.ts';
import type { Ledger } from '../store/ledger.ts';
import { loopOfSession, setMarker, unbindSession } from '../store/sessions.ts';
import { listLoops } from './inspect.ts';
import type { Caller } from './locate.ts';

export const PRUNE_AFTER_DAYS = 7;
const DAY_MS = 24 * 60 * 60_000;

/** Removes the loops that ended long enough ago, and returns their ids. A paused or waiting loop has not ended. */
export function prune({ actor, cwd }: Caller, days = PRUNE_AFTER_DAYS): string[] {
  // With its record gone, an ending would no longer bind the agent.
  if (actor === 'agent') throw new Refusal('Only the user can remove loops. For a new loop, choose another --id.');
  const old = listLoops(cwd).ledgers.filter(({ loop }) => {
    return !isOpen(loop.status) && Date.now() - loop.lastEventAt >= days * DAY_MS;
  });
  old.forEach(remove);
  return old.map(({ loop }) => loop.id);
}

function remove({ ref, loop: { owner } }: Ledger): void {
  const bound = owner && loopOfSession(owner.session, ref.root);
  if (owner && bound?.id === ref.id && bound.root === ref.root) unbindSession(owner.session, ref);
  else setMarker(ref, undefined);
  for (const folder of [copyFile(ref), loopFile(ref)]) rmSync(folder, { recursive: true, force: true });
}
