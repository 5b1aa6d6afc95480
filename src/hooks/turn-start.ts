import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { turnContract } from '../actions/contract.ts';
import { ofSession, ownerOf } from '../actions/locate.ts';
import { existingTurnLoop, goOn } from '../actions/turn-loop.ts';
import { loadConfig } from '../config/config-file.ts';
import { placeOf } from '../git/place.ts';
import { firstSnapshot } from '../git/snapshot.ts';
import { sketchOf } from '../git/trees/sketch.ts';
import type { PromptEvent } from '../hosts/host.ts';
import { alwaysProjects } from '../store/always.ts';
import {
  forgetOldTurns,
  forgetTurn,
  readTurnStart,
  removeTurnLoop,
  turnFolder,
  turnLoopId,
  writeTurnStart,
} from '../store/turn-starts.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { rootFor } from './arm.ts';
import type { HookContext } from './context.ts';

/** Under `install --always`, notes the tree that this turn's work will be compared with. */
export function noteTurnStart(
  { launchFolder, turn, isToolCall }: PromptEvent,
  { session, host, cwd }: HookContext,
): void {
  const id = turnLoopId(session);
  const last = readTurnStart(id);
  if (isToolCall && (last?.turn === turn || ofSession({ session, cwd })?.loop.status === 'running')) return;
  const worktree = judgedWorktree(cwd);
  if (!worktree) {
    forgetTurn(id);
    return;
  }
  try {
    const root = rootFor(cwd, launchFolder);
    const config = loadConfig(root, worktree);
    const snapshot = firstSnapshot(worktree, { ignore: config.ignore ?? [], leaveOut: [] });
    const ledger = last && existingTurnLoop(last);
    // An answer to a question carries the work on, and so does a goal's next turn, unless the user has edited.
    const goesOn = ledger?.loop.status === 'waiting' || (isToolCall && last?.isGoal);
    if (last && goesOn && ledger?.loop.ending?.standing?.tree === snapshot.tree) {
      if (ledger.loop.status === 'waiting') ledger.update(goOn);
      writeTurnStart({ ...last, turn });
      return;
    }
    if (last && last.ref.root !== root) removeTurnLoop(last.ref);
    const contract = turnContract(config, { folder: root, worktree });
    const [owner, sketch] = [ownerOf(session, host, true), sketchOf(snapshot, turnFolder(id))];
    writeTurnStart({
      ref: { root, id },
      at: Date.now(),
      owner,
      contract,
      place: snapshot.place,
      sketch,
      turn,
      isGoal: isToolCall,
    });
    if (!last) forgetOldTurns();
  } catch (error) {
    // With an earlier start, the user's edits would pass for the agent's.
    forgetTurn(id);
    throw error;
  }
}

/** The project, or a worktree of it. Another repository inside it was not switched on. */
function judgedWorktree(cwd: string): string | undefined {
  const projects = alwaysProjects().filter((project) => isInside(project, cwd));
  const top = projects.length > 0 && ancestorsOf(cwd).find((folder) => existsSync(join(folder, '.git')));
  if (!top) return undefined;
  return projects.includes(top) || projects.some((it) => placeOf(top).repository === join(it, '.git'))
    ? top
    : undefined;
}
