import { OpenLoop } from '../actions/open-loop.ts';
import type { Reply, StopEvent } from '../hosts/host.ts';
import { lines, oneLine } from '../loop/text.ts';
import { catchUpTrees } from '../store/trees.ts';
import { forgetTurn, readTurnStart, turnLoopId } from '../store/turn-starts.ts';
import { ownsTurn } from '../store/turns.ts';
import { continuation, wordingCorrection } from '../views/agent/continuation.ts';
import { receipt } from '../views/user/receipt.ts';
import { type HookContext, sessionLoop, takeNotices } from './context.ts';
import { decide } from './decide.ts';
import { judgeTurn } from './turn-stop.ts';

export function onStop(event: StopEvent, context: HookContext): Reply {
  const { session, registration, cwd } = context;
  const ledger = sessionLoop(context);
  const start = readTurnStart(turnLoopId(session));
  const needsDecision = ledger?.loop.mode === 'hook' && (ledger.loop.status === 'running' || !ledger.loop.announced);
  if (!(needsDecision || start) || !ownsTurn(session, registration)) return { kind: 'allow' };
  if (!ledger || !needsDecision) return start ? judgeTurn(start, event, context) : { kind: 'allow' };
  // The user's own loop takes over.
  if (start) forgetTurn(start.ref.id);

  // A sandboxed agent's commands could not copy their trees to the home folder.
  catchUpTrees(ledger.ref.root);
  const open = OpenLoop.of(ledger, cwd);
  // Another session may have adopted the loop while we looked at the tree.
  const { kind, events, situation } = decide(open, event, context, ({ owner }) => owner?.session === session);
  const notices = takeNotices(ledger);
  const { loop } = open;
  if (kind === 'continue') return { kind: 'continue', text: continuation(situation), notice: notices };
  if (kind === 'correct')
    return { kind: 'continue', text: wordingCorrection(situation, event.finalMessage), notice: notices };
  const [first] = events;
  const waiting =
    first?.type === 'stop-excused' && `Ralph: waiting for ${oneLine(first.reason)}. The loop goes on when that ends.`;
  const ending = kind === 'announce' && loop.ending && receipt(loop, loop.ending).trimEnd();
  return { kind: 'allow', notice: lines(waiting, ending, notices) || undefined };
}
