import { OpenLoop } from '../actions/open-loop.ts';
import { existingTurnLoop, turnLoop } from '../actions/turn-loop.ts';
import { mayDefineChecks } from '../checks/definitions.ts';
import { hasCommitsFrom } from '../git/place.ts';
import { changesBetween, takeSnapshot } from '../git/snapshot.ts';
import type { Reply, StopEvent } from '../hosts/host.ts';
import { isCodeOrTest } from '../proof/code-files.ts';
import { forgetTurn, readTurnStart, type TurnStart, writeTurnStart } from '../store/turn-starts.ts';
import { portableRelative } from '../support/paths.ts';
import { turnContinuation } from '../views/agent/continuation.ts';
import { notProven, turnVerdict } from '../views/user/turn-verdict.ts';
import type { HookContext } from './context.ts';
import { decide } from './decide.ts';

/** Under `install --always`, judges what has changed since the prompt. With nothing new to judge, it says nothing. */
export function judgeTurn(start: TurnStart, event: StopEvent, context: HookContext): Reply {
  const reply = replyTo(event, start, context);
  const hasStopped = reply.kind === 'allow';
  if (hasStopped !== Boolean(start.hasStopped) && readTurnStart(start.ref.id)) writeTurnStart({ ...start, hasStopped });
  return reply;
}

function replyTo(event: StopEvent, start: TurnStart, context: HookContext): Reply {
  const { ref, place, sketch, contract } = start;
  // We did not see this turn begin, so the changes may be the user's.
  if (event.turn !== start.turn) return { kind: 'allow' };
  const snapshot = takeSnapshot(place.worktree, sketch.rules);
  const { announced, ending } = existingTurnLoop(start)?.loop ?? {};
  const isJudged = announced && ending?.standing?.tree === snapshot.tree;
  const paths = changesBetween(sketch, snapshot).map(({ path }) => path);
  const hasCode = paths.some(isCodeOrTest);
  if (isJudged || !(hasCode || paths.some(mayDefineChecks))) return { kind: 'allow' };
  if (isOthersWork(event, start)) return { kind: 'allow' };

  const obstacle =
    (contract.checks.length === 0 && 'no check was found. Name one under `checks` in .ralph-hooksrc.json') ||
    (hasCommitsFrom(place, snapshot.place, start.at) && 'this turn moved to commits that it did not make');
  if (obstacle) {
    forgetTurn(ref.id);
    return { kind: 'allow', notice: hasCode ? notProven(obstacle) : undefined };
  }

  const open = OpenLoop.of(turnLoop(start, snapshot), ref.root, snapshot);
  // A manifest is mostly edited for other reasons than its scripts.
  if (!hasCode && open.seen.findings.every(({ items }) => items.length === 0)) return { kind: 'allow' };
  const { kind, situation } = decide(open, event, context);
  if (kind === 'continue') return { kind: 'continue', text: turnContinuation(situation) };
  return { kind: 'allow', notice: kind === 'announce' ? turnVerdict(open.loop) : undefined };
}

/** The user or another session may edit while this agent only reads. Few hosts can tell. */
function isOthersWork({ filesWritten }: StopEvent, { at, hasEarlierWork, place }: TurnStart): boolean {
  const written = hasEarlierWork ? undefined : filesWritten?.(at);
  const paths = written?.map((path) => portableRelative(place.worktree, path));
  return paths !== undefined && !paths.some((path) => isCodeOrTest(path) || mayDefineChecks(path));
}
