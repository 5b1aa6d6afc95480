import { OpenLoop } from '../actions/open-loop.ts';
import { existingTurnLoop, turnLoop } from '../actions/turn-loop.ts';
import { hasCommitsFrom } from '../git/place.ts';
import { changesBetween, takeSnapshot } from '../git/snapshot.ts';
import type { Reply, StopEvent } from '../hosts/host.ts';
import { decideStop, type StopDecision } from '../loop/stop.ts';
import { isCodeOrTest } from '../proof/code-files.ts';
import { forgetTurn, type TurnStart } from '../store/turn-starts.ts';
import { isVerifying } from '../store/verify-file.ts';
import { turnContinuation } from '../views/agent/continuation.ts';
import { whileVerifying } from '../views/agent/step.ts';
import { notProven, turnVerdict } from '../views/user/turn-verdict.ts';
import type { HookContext } from './context.ts';

/** Under `install --always`, judges what has changed since the prompt. With nothing new to judge, it says nothing. */
export function judgeTurn(start: TurnStart, event: StopEvent, { host, env, cwd }: HookContext): Reply {
  const { ref, place, sketch, contract } = start;
  // We did not see this turn begin, so the changes may be the user's.
  if (event.turn !== start.turn) return { kind: 'allow' };
  const snapshot = takeSnapshot(place.worktree, sketch.rules);
  const { announced, ending } = existingTurnLoop(start)?.loop ?? {};
  const isJudged = announced && ending?.standing?.tree === snapshot.tree;
  if (isJudged || !changesBetween(sketch, snapshot).some(({ path }) => isCodeOrTest(path))) return { kind: 'allow' };

  const obstacle =
    (contract.checks.length === 0 && 'no check was found. Name one under `checks` in .ralph-hooksrc.json') ||
    (hasCommitsFrom(place, snapshot.place, start.at) && 'this turn moved to commits that it did not make');
  if (obstacle) {
    forgetTurn(ref.id);
    return { kind: 'allow', notice: notProven(obstacle) };
  }

  const open = OpenLoop.of(turnLoop(start, snapshot), ref.root, snapshot);
  const stop = { ...event, blockCap: host.blockCap?.(env, cwd), isVerifying: isVerifying(ref) };
  let decision = { kind: 'ignore', events: [] } as StopDecision;
  const { loop, situation } = open.update((latest, seen) => {
    decision = decideStop(latest, seen, stop);
    return decision.events;
  });
  if (decision.kind === 'continue')
    return { kind: 'continue', text: turnContinuation(stop.isVerifying ? whileVerifying(situation) : situation) };
  return { kind: 'allow', notice: decision.kind === 'announce' ? turnVerdict(loop) : undefined };
}
