import { ownerOf } from '../actions/locate.ts';
import type { Environment, Protocol } from '../hosts/host.ts';
import { Refusal } from '../loop/refusal.ts';
import { Ledger, ledgerExists } from '../store/ledger.ts';
import { loopOfSession, unbindSession } from '../store/sessions.ts';
import { repairNotice } from '../views/agent/agent-prompt.ts';

/** What every hook knows, beside its event. */
export interface HookContext {
  host: Protocol;
  /** Which of our entries the host ran: user settings, project settings or the plugin. */
  registration: string;
  env: Environment;
  session: string;
  cwd: string;
}

/** The session's latest loop, ended or not. Meeting it proves which host holds it, and that hooks run there. */
export function heldLoop({ session, cwd, host }: HookContext): Ledger | undefined {
  const ref = loopOfSession(session, cwd);
  if (!ref) return undefined;
  if (!ledgerExists(ref)) {
    unbindSession(session, ref);
    throw new Refusal(`loop ${ref.id} is gone from ${ref.root}, with no copy to restore it from`);
  }
  const ledger = Ledger.open(ref);
  const { owner, driver, unattended, status } = ledger.loop;
  if (owner?.session !== session) return undefined;
  if (status === 'running' && (!owner.hooked || owner.host !== host.id)) {
    ledger.update(() => [{ type: 'adopted', driver, unattended, owner: ownerOf(session, host, true) }]);
  }
  return ledger;
}

/** Whoever restored the ledger, the user hears of it from the next hook, once. */
export function takeRepairNotice(ledger: Ledger): string | undefined {
  const notice = repairNotice(ledger.loop);
  if (notice) ledger.update(() => [{ type: 'repair-told' }]);
  return notice;
}
