import { existsSync, realpathSync } from 'node:fs';
import { createLoop } from '../actions/create-loop.ts';
import { ofSession, ownerOf } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { placeOf } from '../git/place.ts';
import type { PromptEvent, Reply } from '../hosts/host.ts';
import { isFinal } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import { ended } from '../loop/judge.ts';
import { lines, printable } from '../loop/text.ts';
import type { Ledger } from '../store/ledger.ts';
import { isInside } from '../support/paths.ts';
import { UsageError } from '../support/refusal.ts';
import { armedText, contractText } from '../views/agent/agent-prompt.ts';
import { type HookContext, takeNotices } from './context.ts';
import { commandWordIn, type RalphLine } from './ralph-line.ts';

/** `/ralph <task>`: creates the loop and binds it to this session before the model sees the prompt. */
export function arm({ task, flags }: RalphLine & { kind: 'task' }, event: PromptEvent, context: HookContext): Reply {
  const { session, host, env, cwd } = context;
  const previous = ofSession(context);
  const word = previous && !isFinal(previous.loop.status) && commandWordIn(event.typed);
  if (word) {
    const commands = ['status', 'pause', 'resume [--add 10]', 'cancel'].map((it) => `${host.invocation} ${it}`);
    throw new UsageError(
      `"${word}" with more words would start a new task, and this session has an unfinished loop. For that loop, type a plain message or one of: ${commands.join(', ')}. For a new task, put -- before it.`,
    );
  }
  const root = rootFor(cwd, event.launchFolder);
  const owner = ownerOf(session, host, true);
  const { open, remarks } = createLoop({ task, flags, mode: 'hook', by: 'user', cwd, root, owner });
  const { situation, loop } = open;

  const cap = host.blockCap?.(env, cwd);
  const capped = cap !== undefined && cap < loop.contract.maxIterations;
  const notice = lines(
    `Ralph: armed loop ${loop.id}.`,
    contractText(situation),
    ...remarks,
    takeNotices(open.ledger),
    capped &&
      `${host.name} honours only ${cap} continuations in a row. The loop then pauses, until you type: ${host.invocation} resume`,
    previous && releasePrevious(previous, loop.id, cwd),
  );
  return { kind: 'context', text: armedText(situation, remarks), notice: printable(notice) };
}

/** The agent may have gone into a subfolder, and a sandbox is rooted where the host was started. */
export function rootFor(cwd: string, launchFolder: string | undefined): string {
  const launch = launchFolder && existsSync(launchFolder) ? realpathSync.native(launchFolder) : cwd;
  if (launch === cwd || !isInside(launch, cwd)) return cwd;
  const { repository, worktree } = placeOf(cwd);
  return repository === null || isInside(worktree, launch) ? launch : cwd;
}

/** A session has one loop. The previous one is paused rather than cancelled, so that nothing is lost. */
export function releasePrevious(previous: Ledger, successor: string, cwd: string): string | undefined {
  const { id, status } = previous.loop;
  const released: LoopEvent[] = [{ type: 'prompted' }, { type: 'announced' }];
  if (status !== 'running' && status !== 'waiting') {
    if (status !== 'passed') previous.update(() => released);
    return undefined;
  }
  const exit = { status: 'paused', by: 'user', reason: `set aside for ${successor}` } as const;
  OpenLoop.of(previous, cwd).update((loop, seen) =>
    loop.status === status ? [ended(loop, seen, exit), ...released] : released,
  );
  return `The earlier loop ${id} is paused.`;
}
