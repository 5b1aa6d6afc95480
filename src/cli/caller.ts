import { realpathSync } from 'node:fs';
import { type Caller, ownerOf } from '../actions/locate.ts';
import { agentShell, HOSTS } from '../hosts/table.ts';
import { type Problem, whyHooksWillNotRun } from '../install/hook-problems.ts';
import { isInstalled } from '../install/targets.ts';
import type { Owner } from '../loop/contract.ts';
import { hookHasRun } from '../store/turns.ts';
import { Refusal } from '../support/refusal.ts';

/** A command that runs in an agent's shell is the agent's. Any other is the user's. */
export function callerOf(flags: { id?: string; sessionId?: string }): Caller {
  const cwd = realpathSync.native(process.cwd());
  const unattended = process.env.RALPH_HOOKS_LOOP;
  if (unattended) return { actor: 'agent', cwd, id: flags.id ?? unattended };
  const shell = agentShell(process.env);
  const session = flags.sessionId ?? shell?.session;
  return { actor: shell ? 'agent' : 'user', cwd, host: shell?.host, session, id: flags.id };
}

/** The owner of a loop that this caller starts or adopts, and whether hooks run in its session. */
export function ownerFor({ session, host, cwd }: Caller): Owner | undefined {
  if (session === undefined) return undefined;
  if (session !== (agentShell(process.env)?.session ?? session)) {
    throw new Refusal(`${session} is not this session. Run it again without --session-id.`);
  }
  const hooked = hookProblems({ session, host, cwd })?.length === 0;
  return ownerOf(session, host ?? HOSTS.find((it) => isInstalled(it, cwd)), hooked);
}

/** Why no hook would block this caller's stops. Empty if one would, and undefined if we cannot tell. */
export function hookProblems({ session, host, cwd }: Pick<Caller, 'session' | 'host' | 'cwd'>): Problem[] | undefined {
  const hasRun = session !== undefined && hookHasRun(session);
  const hosts = HOSTS.filter((it) => (host ? it.id === host.id : isInstalled(it, cwd)));
  if (hosts.length === 0) return hasRun && process.env.RALPH_HOOKS !== '0' ? [] : undefined;
  const each = hosts.map((it) => whyHooksWillNotRun(it, cwd, hasRun));
  return each.find((problems) => problems.length === 0) ?? each[0];
}
