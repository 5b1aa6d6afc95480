import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { turnContract } from '../actions/contract.ts';
import { ofSession, ownerOf } from '../actions/locate.ts';
import { existingTurnLoop, goOn } from '../actions/turn-loop.ts';
import { loadConfig } from '../config/config-file.ts';
import { placeOf } from '../git/place.ts';
import { changesBetween, firstSnapshot } from '../git/snapshot.ts';
import { sketchOf } from '../git/trees/sketch.ts';
import type { PromptEvent } from '../hosts/host.ts';
import { isCodeOrTest } from '../proof/code-files.ts';
import { alwaysProjects } from '../store/always.ts';
import {
  forgetOldTurns,
  forgetTurn,
  readTurnStart,
  removeTurnLoop,
  type TurnStart,
  turnFolder,
  turnLoopId,
  writeTurnStart,
} from '../store/turn-starts.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { notProven } from '../views/user/turn-verdict.ts';
import { rootFor } from './arm.ts';
import type { HookContext } from './context.ts';

/** Under `install --always`, notes the tree that this turn's work will be compared with. It may return a notice. */
export function noteTurnStart(event: PromptEvent, context: HookContext): string | undefined {
  const id = turnLoopId(context.session);
  const last = readTurnStart(id);
  if (event.isToolCall && (last?.turn === event.turn || ofSession(context)?.loop.status === 'running'))
    return undefined;
  const worktree = judgedWorktree(context.cwd);
  try {
    if (worktree) return begin(event, context, worktree, last);
  } catch (error) {
    // With an earlier start, the user's edits would pass for the agent's.
    forgetTurn(id);
    throw error;
  }
  forgetTurn(id);
  return undefined;
}

function begin(
  event: PromptEvent,
  { session, host, cwd }: HookContext,
  worktree: string,
  last?: TurnStart,
): string | undefined {
  const { turn, isToolCall } = event;
  const ref = { root: rootFor(cwd, event.launchFolder), id: turnLoopId(session) };
  const config = loadConfig(ref.root, worktree);
  const snapshot = firstSnapshot(worktree, { ignore: config.ignore ?? [], leaveOut: [] });
  const ledger = last?.place.worktree === worktree ? existingTurnLoop(last) : undefined;
  // An answer to a question carries the work on, and so does a goal's next turn.
  const isWaiting = ledger?.loop.status === 'waiting';
  const work = isWaiting || (isToolCall && last?.isGoal) ? ledger?.loop.ending?.standing : undefined;
  if (last && work?.tree === snapshot.tree) {
    if (isWaiting) ledger.update(goOn);
    writeTurnStart({ ...last, turn, hasStopped: false });
    return undefined;
  }
  if (last && last.ref.root !== ref.root) removeTurnLoop(last.ref);
  writeTurnStart({
    ref,
    at: Date.now(),
    turn,
    isGoal: isToolCall,
    hasEarlierWork: Boolean(work),
    owner: ownerOf(session, host, true),
    place: snapshot.place,
    contract: turnContract(config, { folder: ref.root, worktree }),
    sketch: sketchOf(
      snapshot,
      turnFolder(ref.id),
      last && work && { sketch: last.sketch, paths: work.changes.map(({ path }) => path) },
    ),
  });
  if (!last) forgetOldTurns();
  // Esc fires no hook, so nothing tells the agent's edits from those that the user made afterwards.
  const isUnjudged =
    last &&
    !last.hasStopped &&
    !work &&
    last.place.worktree === worktree &&
    changesBetween(last.sketch, snapshot).some(({ path }) => isCodeOrTest(path));
  return isUnjudged ? notProven('the last turn was interrupted, so what changed in it was not judged') : undefined;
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
