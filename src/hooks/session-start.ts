import { listLoops } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import type { Reply, SessionEvent } from '../hosts/host.ts';
import { isFinal } from '../loop/ending.ts';
import { lines } from '../loop/text.ts';
import type { Ledger } from '../store/ledger.ts';
import { claimTurn, forgetOldSessions } from '../store/turns.ts';
import { endedText, neighbourNotice, restoredText, runningOpening } from '../views/agent/agent-prompt.ts';
import { taskText } from '../views/agent/continuation.ts';
import { resumeAdvice } from '../views/ending.ts';
import { verdictLine } from '../views/user/receipt.ts';
import { type HookContext, sessionLoop, takeNotices } from './context.ts';
import { provideCommand } from './project-copy.ts';

const MENTION_WITHIN_MS = 7 * 24 * 60 * 60_000;

/** Gives the session id, and after a resume or compaction puts the loop back into the agent's context. */
export function onSessionStart(_event: SessionEvent, context: HookContext): Reply {
  if (!claimTurn(context.session, context.registration, 'session-start')) return { kind: 'allow' };
  provideCommand(context);
  forgetOldSessions();
  const ledger = sessionLoop(context);
  const { text, notice } =
    ledger && !isFinal(ledger.loop.status) ? restoreContext(ledger, context.cwd) : mentionOtherLoop(context);
  return { kind: 'context', text: lines(`ralph-hooks session id: ${context.session}`, text), notice };
}

interface Messages {
  text?: string;
  notice?: string;
}

function restoreContext(ledger: Ledger, cwd: string): Messages {
  const { situation, loop } = OpenLoop.of(ledger, cwd);
  // This also renews the session's marker.
  ledger.update();
  const notices = takeNotices(ledger);
  if (!loop.ending) return { text: restoredText(situation, runningOpening(loop)), notice: notices };
  return {
    text: lines(endedText(loop), `Task: ${taskText(loop)}`),
    notice: lines(verdictLine(loop, loop.ending), resumeAdvice(loop), notices),
  };
}

/** Tells of another session's unfinished loop, without adopting it. */
function mentionOtherLoop({ cwd, host }: HookContext): Messages {
  const neighbour = listLoops(cwd).ledgers.find(
    ({ loop }) => !isFinal(loop.status) && Date.now() - loop.lastEventAt < MENTION_WITHIN_MS,
  );
  const notice = neighbour && neighbourNotice(neighbour.loop, host.invocation);
  return { text: notice, notice };
}
