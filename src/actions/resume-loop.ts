import type { ResumeFlags } from '../config/loop-flags.ts';
import type { Actor } from '../loop/contract.ts';
import { isFinal } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import { spentBudgets } from '../loop/limits.ts';
import { agentMayGoOn, storedMode } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import type { Ledger } from '../store/ledger.ts';
import { bindSession } from '../store/sessions.ts';
import { Refusal } from '../support/refusal.ts';
import { budgetFlags, endedLine, userMustResumeText } from '../views/ending.ts';
import { amendContract } from './contract.ts';
import { type Caller, locate } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

interface Resumption {
  flags: ResumeFlags;
  answer?: string;
  /** Who drives the loop from now on, when the user moves it. */
  holder?: Pick<Loop, 'mode' | 'owner'>;
}

export function isResumable({ status }: Loop): boolean {
  return status !== 'running' && !isFinal(status);
}

export function resumeLoop(caller: Caller, { flags, answer, holder }: Resumption, found?: Ledger): OpenLoop {
  const ledger = found ?? locate(caller, { prefer: isResumable });
  const by = caller.actor;
  ledger.update((loop) => {
    refuseResume(loop, by, flags);
    const events = amendContract(loop, by, flags);
    // The user's resume clears the stall windows of a running loop too. The agent's must not.
    if (loop.status !== 'running' || by === 'user') events.unshift({ type: 'resumed', by, answer });
    return [...events, ...adoption(loop, holder)];
  });
  if (holder?.owner) bindSession(holder.owner.session, ledger.ref);
  return OpenLoop.of(ledger, caller.cwd);
}

function adoption(loop: Loop, holder: Resumption['holder']): LoopEvent[] {
  if (!holder || (holder.owner?.session === loop.owner?.session && holder.mode === loop.mode)) return [];
  // A verifier loop's rounds stay with `next`.
  return [{ type: 'adopted', owner: holder.owner, ...storedMode(loop.mode === 'verifier' ? loop.mode : holder.mode) }];
}

function refuseResume(loop: Loop, by: Actor, flags: ResumeFlags): void {
  if (loop.mode === 'always') throw new Refusal('This loop judges one turn. For a task, type: /ralph <task>');
  if (isFinal(loop.status)) throw new Refusal(`${endedLine(loop)} It cannot go on. Start a new loop instead.`);
  if (by === 'agent' && loop.ending && !agentMayGoOn(loop)) throw new Refusal(userMustResumeText(loop));

  const spent = spentBudgets(loop);
  if ((spent.iterations && !flags.add) || (spent.time && !flags.addMinutes)) {
    throw new Refusal(`${endedLine(loop)} Give it more: resume ${loop.id}${budgetFlags(loop)}`);
  }
}
