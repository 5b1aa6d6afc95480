import type { Protocol } from '../hosts/host.ts';
import type { Actor, Owner } from '../loop/contract.ts';

/** Who asks, from where, and about which loop. */
export interface Caller {
  actor: Actor;
  cwd: string;
  /** The host whose agent or hook this is. */
  host?: Protocol;
  session?: string;
  id?: string;
}

export function ownerOf(session: string, host: Protocol | undefined, hooked: boolean): Owner {
  return {
    session,
    host: host?.id,
    hooked,
    hearsUser: hooked && Boolean(host?.read.prompt),
    witnessesReview: hooked && Boolean(host?.witnessesReview),
    invocation: host?.invocation ?? '/ralph',
    needsLoopId: !host?.shell.sessionVariable,
    needsVariedCommands: Boolean(host?.endsRepeatingRuns),
  };
}
