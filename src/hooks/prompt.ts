import { OpenLoop } from '../actions/open-loop.ts';
import type { PromptEvent, Reply } from '../hosts/host.ts';
import { isFinal } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Loop } from '../loop/state.ts';
import { isWakeUp } from '../loop/stop.ts';
import { clip, lines, printable } from '../loop/text.ts';
import type { Ledger } from '../store/ledger.ts';
import { claimTurn } from '../store/turns.ts';
import { LIMITS } from '../support/limits.ts';
import { Refusal } from '../support/refusal.ts';
import { endedText, interruptedText } from '../views/agent/agent-prompt.ts';
import { stepText } from '../views/agent/step.ts';
import { resumeAdvice } from '../views/ending.ts';
import { verdictLine } from '../views/user/receipt.ts';
import { arm } from './arm.ts';
import { type HookContext, sessionLoop, takeNotices } from './context.ts';
import { control } from './control.ts';
import { provideCommand } from './project-copy.ts';
import { parseRalphLine } from './ralph-line.ts';
import { noteTurnStart } from './turn-start.ts';

export function onPrompt(event: PromptEvent, context: HookContext): Reply {
  const { typed } = event;
  if (event.isToolCall) {
    noteTurnStart(event, context);
    return { kind: 'allow' };
  }
  provideCommand(context);
  // Some hosts fire this hook for our own block reasons.
  if (typed.startsWith('[RALPH') || !claimTurn(context.session, context.registration, 'prompt', typed))
    return { kind: 'allow' };
  try {
    const line = parseRalphLine(typed);
    if (line?.kind === 'task') return arm(line, event, context);
    if (line) return control(line, context);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { kind: 'answer', notice: printable(`Ralph: nothing was armed or changed. ${error.message}`) };
  }
  const ledger = sessionLoop(context);
  const isForLoop = ledger && ledger.loop.status !== 'passed' && !isWakeUp(ledger.loop, typed);
  const reply: Reply = isForLoop ? onMessage(ledger, typed, context.cwd) : { kind: 'allow' };
  const notice = ledger?.loop.status === 'running' ? undefined : noteTurnStart(event, context);
  return notice ? { ...reply, notice: lines(reply.notice, notice) } : reply;
}

/** An ordinary prompt answers a question, interrupts a running loop, or lets the agent go on after an ending. */
function onMessage(ledger: Ledger, typed: string, cwd: string): Reply {
  if (ledger.loop.status !== 'running' && ledger.loop.status !== 'waiting' && ledger.loop.userSpoke)
    return { kind: 'allow' };
  const open = OpenLoop.of(ledger, cwd);
  const before = open.loop;
  open.update((loop, { tree }) => eventsFor(loop, typed, tree));

  const { loop } = open;
  const unseen = !before.announced && loop.ending && lines(verdictLine(loop, loop.ending), resumeAdvice(loop));
  const notice = lines(unseen, takeNotices(ledger)) || undefined;
  if (before.status === 'waiting')
    return { kind: 'context', text: `[RALPH] With this answer the loop goes on.\n${stepText(open.situation)}`, notice };
  if (loop.mode !== 'hook' || isFinal(loop.status)) return { kind: 'allow', notice };
  return { kind: 'context', text: loop.ending ? endedText(loop) : interruptedText(loop), notice };
}

function eventsFor(loop: Loop, typed: string, tree: string | null): LoopEvent[] {
  const text = clip(typed, LIMITS.messageBytes);
  if (loop.status === 'waiting') return [{ type: 'resumed', by: 'user', answer: text }];
  if (loop.status === 'running') return [{ type: 'prompted', tree, text }];
  return [{ type: 'prompted', text: isFinal(loop.status) ? undefined : text }, { type: 'announced' }];
}
