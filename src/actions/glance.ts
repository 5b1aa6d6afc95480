import { isOpen } from '../loop/ending.ts';
import type { Loop } from '../loop/state.ts';
import { loopById, loopsAround } from '../store/find.ts';
import { Ledger, ledgerExists } from '../store/ledger.ts';
import { loopOfSession } from '../store/sessions.ts';
import type { Caller } from './locate.ts';

const ENDING_IS_NEWS_MS = 60 * 60_000;

/** The loop that a status bar should show. A host asks several times a second, so no tree is looked at. */
export function glance({ id, session, cwd }: Pick<Caller, 'id' | 'session' | 'cwd'>): Loop | undefined {
  const ref = id ? loopById(id, cwd) : session && loopOfSession(session, cwd);
  const named = ref && ledgerExists(ref) ? Ledger.peek(ref).loop : undefined;
  if (id || (named && named.owner?.session === session && isNews(named))) return named;

  // Another session's loop in this session's bar would look as if it held this one.
  const near = loopsAround(cwd)
    .ledgers.map(({ loop }) => loop)
    .filter((loop) => isNews(loop) && !(session && loop.owner));
  return near.find(({ status }) => status === 'running') ?? near[0];
}

function isNews({ status, lastEventAt }: Loop): boolean {
  return isOpen(status) || Date.now() - lastEventAt < ENDING_IS_NEWS_MS;
}
