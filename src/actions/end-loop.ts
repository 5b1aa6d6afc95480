import { type Exit, isFinal } from '../loop/ending.ts';
import { ended, type Situation } from '../loop/judge.ts';
import { Refusal } from '../loop/refusal.ts';
import type { Ledger } from '../store/ledger.ts';
import { endedLine } from '../views/ending.ts';
import { type Caller, locate } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

/** `ask`, `block`, `fail`, `pause` and `cancel`. They need no fingerprint, so they always work. */
export function end(caller: Caller, exit: Omit<Exit, 'by'>, ledger: Ledger = locate(caller)): Situation {
  const open = new OpenLoop(ledger, caller.cwd);
  ledger.update((loop) => {
    if (loop.status === exit.status) return [];
    const mayOverride = exit.status === 'cancelled' || (exit.status === 'paused' && loop.status === 'waiting');
    if (loop.ending && (isFinal(loop.status) || !mayOverride)) {
      throw new Refusal(`${endedLine(loop)} It has ended already; \`status\` says how to go on.`);
    }
    return [ended(loop, open.seen, { ...exit, by: caller.actor })];
  });
  return open.situation;
}
