import type { Protocol } from '../hosts/host.ts';
import type { Actor, Owner } from '../loop/contract.ts';
import { isFinal, isOpen } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import { dormancy } from '../loop/limits.ts';
import type { Loop } from '../loop/state.ts';
import { someOf } from '../loop/text.ts';
import { type LoopListing, loopById, loopsAround, nearestRoot, otherWorktrees } from '../store/find.ts';
import { Ledger, ledgerExists } from '../store/ledger.ts';
import { loopOfSession } from '../store/sessions.ts';
import { readTurnStart, turnLoopId } from '../store/turn-starts.ts';
import { commandName, isInside } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { neighbourNotice } from '../views/agent/agent-prompt.ts';
import { existingTurnLoop, turnLoop } from './turn-loop.ts';

interface Search {
  /** The caller only reads, so any session's loop will do, and the latest of several. */
  looking?: boolean;
  /** A ledger that cannot be read is skipped, rather than refused. */
  lenient?: boolean;
  /** Which loop is meant when several are open. By default, the running one. */
  prefer?: (loop: Loop) => boolean;
}

export function locate(caller: Caller, search: Search = {}): Ledger {
  const ledger = find(caller, search);
  if (ledger) return ledger;
  const neighbour = mentionNeighbour(caller);
  if (neighbour) throw new Refusal(neighbour);
  const where = caller.session ? 'for this session' : 'here';
  throw new Refusal(`There is no loop ${where}. Name one with --id, or begin one: ${commandName()} start "<task>"`);
}

/** A cleared context is a new session, and its user still thinks of the old loop as theirs. */
export function mentionNeighbour({ cwd, session, host }: Caller): string | undefined {
  if (session === undefined) return undefined;
  const { loop } = loopsAround(cwd).ledgers.find((ledger) => isOpen(ledger.loop.status)) ?? {};
  return loop && neighbourNotice(loop, host?.invocation ?? '/ralph');
}

/** The loop that `--id` names, else the session's latest, else the one meant in this workspace. */
export function find(caller: Caller, search: Search = {}): Ledger | undefined {
  const ledger = caller.id ? (ofTurn(caller.id, search) ?? byId(caller.id, caller.cwd)) : withoutId(caller, search);
  if (ledger && !search.looking && belongsToAnother(ledger.loop, caller)) {
    const { id, owner } = ledger.loop;
    throw new Refusal(
      `Loop ${id} belongs to another session. To move it here, the user types: ${owner?.invocation} resume ${id}`,
    );
  }
  return ledger;
}

function withoutId(caller: Caller, search: Search): Ledger | undefined {
  const own = ofSession(caller);
  if (own && (search.looking || !isFinal(own.loop.status))) return own;
  const meant = own ?? inWorkspace(caller, search);
  if (caller.session === undefined || (meant && !own)) return meant;
  return ofTurn(turnLoopId(caller.session), search) ?? meant;
}

/** Under `install --always`, the agent may `verify` before its first stop. */
function ofTurn(id: string, { looking }: Search): Ledger | undefined {
  const start = readTurnStart(id);
  return start && (looking ? existingTurnLoop(start) : turnLoop(start));
}

function belongsToAnother({ mode, owner }: Loop, { actor, session }: Caller): boolean {
  return actor === 'agent' && mode === 'hook' && session !== undefined && owner?.session !== session;
}

function byId(id: string, cwd: string): Ledger {
  const ref = loopById(id, cwd);
  if (!ref) throw new Refusal(`There is no loop named "${id}" here. See them all with: ${commandName()} list`);
  return Ledger.open(ref);
}

/** Not one that another session has adopted since. */
export function ofSession({ session, cwd }: Pick<Caller, 'session' | 'cwd'>): Ledger | undefined {
  const ref = session === undefined ? undefined : loopOfSession(session, cwd);
  const ledger = ref && ledgerExists(ref) ? Ledger.open(ref) : undefined;
  return ledger?.loop.owner?.session === session ? ledger : undefined;
}

function inWorkspace(caller: Caller, search: Search): Ledger | undefined {
  const { looking, lenient, prefer = (loop) => loop.status === 'running' } = search;
  const { ledgers, unreadable } = loopsAround(caller.cwd);
  const isReboundHere = ({ loop }: Ledger): boolean => isInside(loop.place.worktree, caller.cwd);
  const near = ledgers.length > 0 ? ledgers : inOtherWorktrees(caller.cwd).filter(isReboundHere);
  const candidates = near.filter(({ loop }) => isVisibleTo(loop, caller));
  const open = candidates.filter(({ loop }) => isOpen(loop.status));
  if (open.length === 0 && unreadable[0] && !lenient) throw new Refusal(unreadable[0].cause);

  const preferred = (looking ? open : candidates).filter(({ loop }) => prefer(loop));
  const choices = [preferred.filter((ledger) => open.includes(ledger)), preferred.slice(0, 1), open];
  const meant = choices.find((it) => it.length > 0);
  if (meant && meant.length > 1 && !looking) {
    const ids = meant.map(({ loop }) => loop.id);
    throw new Refusal(`Several loops are open here: ${someOf(ids, 6)}. Name one with --id.`);
  }
  const [ledger] = meant?.length === 1 ? meant : candidates;
  return ledger && Ledger.open(ledger.ref);
}

/** A session sees the open loops that nobody owns. An agent that does not know its session sees its host's. */
function isVisibleTo({ owner, status, mode }: Loop, { actor, session, host }: Caller): boolean {
  if (session !== undefined) return !owner && mode !== 'runner' && isOpen(status);
  return actor === 'user' || !owner || !host || owner.host === host.id;
}

export function inOtherWorktrees(cwd: string): Ledger[] {
  return otherWorktrees(cwd).flatMap((worktree) => loopsAround(worktree).ledgers);
}

/** The folder whose `.ralph-hooks/` holds the documents: the loop's, else the nearest that has one, else this one. */
export function documentsRoot(caller: Caller): string {
  return find(caller, { looking: true, lenient: true })?.ref.root ?? nearestRoot(caller.cwd);
}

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

/** Pauses dormant loops on the way: yesterday's must not look as if it were still running. */
export function listLoops(cwd: string): LoopListing {
  const listing = loopsAround(cwd);
  const pause = (loop: Loop): LoopEvent[] => {
    const ending = dormancy(loop, Date.now());
    return ending ? [{ type: 'ended', ending }] : [];
  };
  for (const ledger of listing.ledgers) if (pause(ledger.loop).length > 0) ledger.update(pause);
  return listing;
}
