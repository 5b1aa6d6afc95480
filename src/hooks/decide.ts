import type { OpenLoop } from '../actions/open-loop.ts';
import type { StopEvent } from '../hosts/host.ts';
import type { Loop } from '../loop/state.ts';
import { decideStop, type StopDecision } from '../loop/stop.ts';
import { isVerifying } from '../store/verify-file.ts';
import { whileVerifying } from '../views/agent/step.ts';
import type { HookContext } from './context.ts';

/** Decides on a stop and records that. `isOurs` is asked under the ledger's lock. */
export function decide(
  open: OpenLoop,
  event: StopEvent,
  { host, env, cwd }: HookContext,
  isOurs: (loop: Loop) => boolean = () => true,
): StopDecision & Pick<OpenLoop, 'situation'> {
  const stop = { ...event, blockCap: host.blockCap?.(env, cwd), isVerifying: isVerifying(open.ledger.ref) };
  let decision = { kind: 'ignore', events: [] } as StopDecision;
  const { situation } = open.update((loop, seen) => {
    if (isOurs(loop)) decision = decideStop(loop, seen, stop);
    return decision.events;
  });
  const isWaiting = decision.kind === 'continue' && stop.isVerifying;
  return { ...decision, situation: isWaiting ? whileVerifying(situation) : situation };
}
