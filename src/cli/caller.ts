import { realpathSync } from 'node:fs';
import { type Caller, ownerOf } from '../actions/locate.ts';
import { agentShell, HOSTS } from '../hosts/table.ts';
import { isHooked } from '../install/targets.ts';
import type { Owner } from '../loop/contract.ts';
import { Refusal } from '../loop/refusal.ts';
import { wasHeard } from '../store/turns.ts';

/** A command that runs in an agent's shell is the agent's. Any other is the user's. */
export function callerOf(flags: { id?: string; sessionId?: string }): Caller {
  const cwd = realpathSync(process.cwd());
  const unattended = process.env.RALPH_HOOKS_LOOP;
  if (unattended) return { actor: 'agent', cwd, id: flags.id ?? unattended };
  const shell = agentShell(process.env);
  const session = flags.sessionId ?? shell?.session;
  return { actor: shell ? 'agent' : 'user', cwd, host: shell?.host, session, id: flags.id };
}

/** Who holds a loop that this caller starts or adopts, and whether a hook will meet it there. */
export function ownerFor({ session, host, cwd }: Caller): Owner | undefined {
  if (session === undefined) return undefined;
  if (session !== (agentShell(process.env)?.session ?? session)) {
    throw new Refusal(`${session} is not this session. Run it again without --session-id.`);
  }
  const installed = HOSTS.find((it) => it.id === (host ?? it).id && isHooked(it, cwd));
  // A plugin leaves no trace in the settings, but its hooks have heard the session start.
  const hooked = process.env.RALPH_HOOKS !== '0' && (installed !== undefined || wasHeard(session));
  return ownerOf(session, host ?? installed, hooked);
}
