import { existsSync, realpathSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { type Caller, find, mentionNeighbour } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { command, type Outcome } from '../cli/command.ts';
import { show } from '../cli/output.ts';
import { isTerminal, LiveLines, screen } from '../cli/terminal.ts';
import { flag } from '../config/flags.ts';
import { isOpen } from '../loop/ending.ts';
import type { Loop } from '../loop/state.ts';
import { loopById, loopsAround } from '../store/find.ts';
import { Ledger, ledgerExists } from '../store/ledger.ts';
import { liveRunner } from '../store/runner-mark.ts';
import { loopOfSession } from '../store/sessions.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { statusJson, summaryJson } from '../views/json.ts';
import { PLAIN, statusText } from '../views/user/status.ts';
import { statusLine } from '../views/user/status-line.ts';

const WATCH_MS = 1000;
const PAYLOAD_TIMEOUT_MS = 200;
const NO_LOOP = { screen: 'There is no loop here. Begin one with: /ralph <task>', json: { exists: false } };

export const status = command({
  name: 'status',
  summary: 'show the gates, the budget and the next step',
  flags: {
    watch: flag('--watch', 'follow the loop until it ends'),
    line: flag('--line', "one short line, for a host's status bar"),
    allowWorktreeChange: flag('--allow-worktree-change', 'look from another worktree or branch'),
  },
  access: 'reads',
  examples: ['status', 'status --watch', 'status --line'],
  run({ flags, caller, json }) {
    if (flags.watch && flags.line) throw new UsageError('Give --watch or --line, not both. Example: status --watch');
    if (flags.line) return line(caller);
    return flags.watch ? watch(caller, flags, json) : outcomeOf(openForStatus(caller, flags), caller);
  },
});

/** Undefined when there is no loop. */
export function openForStatus(caller: Caller, { allowWorktreeChange = false } = {}): OpenLoop | undefined {
  const ledger = find(caller, { looking: true });
  const open = ledger && OpenLoop.of(ledger, caller.cwd);
  const away = open?.seen.wrongCheckout;
  if (!away || open.loop.mode !== 'verifier' || open.loop.ending || allowWorktreeChange) return open;
  throw new Refusal(
    `Refused here: ${away.detail}. Look anyway with --allow-worktree-change, or move it with rebind-worktree.`,
  );
}

function outcomeOf(open: OpenLoop | undefined, caller: Caller): Outcome {
  if (!open) return { ...NO_LOOP, screen: mentionNeighbour(caller) ?? NO_LOOP.screen };
  const { actor } = caller;
  const { situation, loop, ledger } = open;
  const abandoned = actor === 'user' && loop.mode === 'runner' && loop.status === 'running' && !liveRunner(ledger.ref);
  // The agent copies commands from it, so none may be broken across lines.
  return { screen: statusText(situation, actor === 'user' ? screen() : PLAIN, abandoned), json: statusJson(situation) };
}

/** A terminal is drawn again in place. A pipe gets one more screen, or object, for each change. */
async function watch(caller: Caller, flags: { allowWorktreeChange?: true }, json: boolean): Promise<Outcome> {
  const live = !json && isTerminal() ? new LiveLines() : undefined;
  let id = caller.id;
  let shown: string | undefined;
  let hasReader = true;
  process.stdout.once('error', () => {
    hasReader = false;
  });
  while (hasReader) {
    const startedAt = Date.now();
    const open = openForStatus({ ...caller, id }, flags);
    const outcome = outcomeOf(open, caller);
    if (open && !isOpen(open.loop.status) && !liveRunner(open.ledger.ref)) {
      live?.draw([]);
      return outcome;
    }
    const version = `${open?.ledger.entries.length} ${open?.seen.tree}`;
    if (live) live.draw(outcome.screen?.split('\n') ?? []);
    else if (version !== shown) show(outcome, json);
    [id, shown] = [open?.loop.id, version];
    // In a large repository a fingerprint takes a while, and watching should stay cheap.
    await sleep(Math.max(WATCH_MS, (Date.now() - startedAt) * 10));
  }
  return {};
}

const StatusLinePayload = z.object({ session_id: z.optional(z.string()), cwd: z.optional(z.string()) });

/** With no loop to show it prints nothing. */
async function line(caller: Caller): Promise<Outcome> {
  const payload = await hostPayload();
  const loop = loopForLine({
    id: caller.id,
    session: payload.session_id ?? caller.session,
    cwd: payload.cwd && existsSync(payload.cwd) ? realpathSync.native(payload.cwd) : (payload.cwd ?? caller.cwd),
  });
  if (!loop) return { json: NO_LOOP.json };
  return { screen: statusLine(loop, Date.now(), screen()), json: summaryJson(loop, Date.now()) };
}

/** A host says on stdin which session asks. Anything else may leave stdin open, or send something else. */
async function hostPayload(): Promise<z.infer<typeof StatusLinePayload>> {
  if (process.stdin.isTTY) return {};
  const timeout = setTimeout(() => process.stdin.destroy(), PAYLOAD_TIMEOUT_MS);
  try {
    return StatusLinePayload.parse(JSON.parse(await text(process.stdin)));
  } catch {
    return {};
  } finally {
    clearTimeout(timeout);
  }
}

const RECENT_MS = 60 * 60_000;

/** The loop that a status bar should show. A host asks several times a second, so no tree is looked at. */
function loopForLine({ id, session, cwd }: Pick<Caller, 'id' | 'session' | 'cwd'>): Loop | undefined {
  const ref = id ? loopById(id, cwd) : session && loopOfSession(session, cwd);
  const named = ref && ledgerExists(ref) ? Ledger.peek(ref).loop : undefined;
  if (id || (named && named.owner?.session === session && isRecent(named))) return named;

  // Another session's loop in this session's bar would look as if it blocked this one.
  const near = loopsAround(cwd)
    .ledgers.map(({ loop }) => loop)
    .filter((loop) => isRecent(loop) && !(session && loop.owner));
  return near.find(({ status }) => status === 'running') ?? near[0];
}

function isRecent({ status, lastEventAt }: Loop): boolean {
  return isOpen(status) || Date.now() - lastEventAt < RECENT_MS;
}
