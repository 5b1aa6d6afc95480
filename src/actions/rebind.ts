import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isFinal, isOpen } from '../loop/ending.ts';
import type { Situation } from '../loop/judge.ts';
import { Refusal } from '../loop/refusal.ts';
import type { Ledger } from '../store/ledger.ts';
import { isInside } from '../support/paths.ts';
import { placeOf } from '../tree/place.ts';
import { endedLine } from '../views/ending.ts';
import { type Caller, find, inOtherWorktrees, locate } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

/** Moves a loop to the caller's worktree and branch. The baseline stays, so nothing that was done is hidden. */
export function rebind(caller: Caller): Situation {
  const ledger = find(caller) ?? locate({ ...caller, id: onlyOpenElsewhere(caller.cwd)?.loop.id });
  const { root } = ledger.ref;
  const here = placeOf(caller.cwd);
  // Outside git there is no top but the folder that holds the state.
  const place = here.repository === null && isInside(root, caller.cwd) ? placeOf(root) : here;
  const moved = !existsSync(ledger.loop.place.worktree) || isInside(place.worktree, root);
  ledger.update((loop) => {
    if (isFinal(loop.status)) throw new Refusal(`${endedLine(loop)} Start a new loop here instead.`);
    if (
      !moved &&
      caller.actor === 'agent' &&
      (place.repository === null || place.repository !== loop.place.repository)
    ) {
      throw new Refusal(`This folder is no worktree of the loop's repository. Go back to ${loop.place.worktree}.`);
    }
    const sameSubfolder = join(place.worktree, relative(loop.place.worktree, loop.folder));
    return [
      { type: 'rebound', place, folder: existsSync(sameSubfolder) ? sameSubfolder : place.worktree, by: caller.actor },
    ];
  });
  return new OpenLoop(ledger, caller.cwd).situation;
}

function onlyOpenElsewhere(cwd: string): Ledger | undefined {
  const open = inOtherWorktrees(cwd).filter(({ loop }) => isOpen(loop.status));
  return open.length === 1 ? open[0] : undefined;
}
