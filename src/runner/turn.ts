import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, OutputReader, readAnswer } from '../hosts/answer.ts';
import { remainingMs } from '../loop/limits.ts';
import { counted, oneLine } from '../loop/text.ts';
import { loopFile } from '../store/layout.ts';
import { portableRelative } from '../support/paths.ts';
import { clockTime, dollars, duration } from '../views/format.ts';
import { denialOf, type Role } from './agent.ts';
import { agentEnvironment } from './agent-env.ts';
import { launch } from './launch.ts';
import { beginTurn, endTurn, turnEndMark } from './own-work/own-work.ts';
import type { Run } from './run.ts';
import { RUN_DEFAULTS } from './settings.ts';

const MAX_WAIT_MS = 15 * 60_000;
/** An agent that has ended the loop itself gets this long for its final message. */
const FINAL_MESSAGE_MS = 120_000;
/** A host that has printed its result gets this long to exit. */
const EXIT_GRACE_MS = 30_000;

interface Turn extends Answer {
  /** Relative to the folder where the loop began. */
  log: string;
  timedOut: boolean;
}

/** One turn in a fresh context, retried after API errors. Undefined when the run is over. */
export async function takeTurn(run: Run, role: Role, prompt: () => string): Promise<Turn | undefined> {
  const { maxRetries = RUN_DEFAULTS.maxRetries, retryWait = RUN_DEFAULTS.retryWait } = run.settings;
  const firstWaitMs = retryWait * 1000;
  const { topLevel } = run;
  const { name, isSecondHost } = run.agent.workers[role];
  // All that happens in a job's copy is its story's, and nothing that a reviewer does.
  const sharesCheckout = role === 'agent' && !run.parent;
  for (let retries = 0; withinBudget(run) && run.isActive; retries++) {
    if (sharesCheckout) beginTurn(run.open);
    const before = run.open.seen.tree;
    const turn = await launchOnce(run, role, prompt());
    run.open.refresh();
    if (sharesCheckout) endTurn(run.open);
    const { failure } = turn;
    const hasEdited = run.open.seen.tree !== before;
    topLevel.hasWorked ||= !failure || hasEdited;
    if (!run.isActive) break;
    if (!failure || (failure.kind === 'unknown' && (topLevel.hasWorked || turn.timedOut))) return turn;
    // Its final message may be about the task, such as a login page. If it was logged out, the next turn shows it.
    if (failure.kind === 'blocked' && hasEdited) return turn;
    if (!withinBudget(run)) break;

    const cause = oneLine(failure.text, 600);
    const waitCause = isSecondHost ? `${name}: ${cause}` : cause;
    // Our clock may be a little ahead of the service's.
    if (failure.kind === 'limit' && retries < maxRetries)
      await sleepUntil(run, failure.resetsAt + firstWaitMs, waitCause);
    else if (failure.kind === 'retry' && retries < maxRetries) await backOff(run, firstWaitMs, retries, waitCause);
    else {
      const after = retries > 0 ? ` after ${counted(retries, 'retry', 'retries')}` : '';
      run.end({ status: 'blocked', reason: `${name} failed${after}: ${cause}` });
    }
  }
  return undefined;
}

/** Whether money is left under `--max-cost`. If not, it ends the whole run. */
export function withinBudget({ topLevel, maxCost }: Run): boolean {
  if (maxCost === undefined || (topLevel.loop.dollars ?? 0) < maxCost) return true;
  topLevel.end({ status: 'exhausted', reason: `the budget of ${dollars(maxCost)} is spent (--max-cost raises it)` });
  return false;
}

async function launchOnce(run: Run, role: Role, prompt: string): Promise<Turn> {
  const { loop, agent, settings, signal, topLevel, parent } = run;
  const { name, host, isSecondHost } = agent.workers[role];
  const { ref, entries } = topLevel.open.ledger;
  const { turnMinutes = RUN_DEFAULTS.turnMinutes } = settings;
  const timeoutMs = Math.max(1, Math.min(turnMinutes * 60_000, remainingMs(loop, Date.now())));
  const logStem = loopFile(ref, `logs/${parent ? loop.id : role}-${topLevel.loop.iteration}-${entries.length}`);

  run.doing(role === 'agent' ? `${name} is working` : `${isSecondHost ? name : 'the architect'} is reviewing`);
  const commandLine = agent.commandLine(role, loop.contract, {
    maxDollars: dollarsForTurn(run),
    copyOf: parent?.loop.folder,
  });
  const reader = host && new OutputReader(host);
  let finishedAt: number | undefined;
  const onLine = (line: string): void => {
    for (const { label } of reader?.read(line) ?? []) run.display.used(label);
    finishedAt = reader?.finished ? (finishedAt ?? Date.now()) : undefined;
  };
  const { timedOut, ...output } = await launch({
    ...commandLine,
    folder: loop.folder,
    env: { ...agentEnvironment(run, role), ...commandLine.env },
    ...{ prompt, logStem, timeoutMs, signal },
    endMark: role === 'agent' && !parent ? turnEndMark(ref) : undefined,
    onLine: reader && onLine,
    shouldStop: () =>
      Date.now() - (finishedAt ?? Infinity) > EXIT_GRACE_MS ||
      (run.loop.ending !== undefined && Date.now() - run.loop.lastEventAt > FINAL_MESSAGE_MS),
  });
  const answer = reader?.answer(output) ?? readAnswer(undefined, output);
  // The architect is meant to be denied edits, and no flag should change that.
  const denials = role === 'agent' ? answer.denied.map((call) => denialOf(host, call)) : [];
  topLevel.record(() => [
    ...(answer.dollars ? [{ type: 'spent', dollars: answer.dollars } as const] : []),
    ...denials.map((denial) => ({ type: 'denied', denial }) as const),
  ]);
  if (timedOut) answer.failure = { kind: 'unknown', text: `it was ended at its time limit of ${duration(timeoutMs)}` };
  return { ...answer, timedOut, log: portableRelative(ref.root, `${logStem}.log`) };
}

/** Jobs work side by side, so each gets an equal part of what is left. */
function dollarsForTurn({ maxCost, topLevel, parent }: Run): number | undefined {
  return maxCost && (maxCost - (topLevel.loop.dollars ?? 0)) / (parent?.settings.jobs ?? 1);
}

async function backOff(run: Run, firstWaitMs: number, retries: number, cause: string): Promise<void> {
  const wanted = Math.min(firstWaitMs * 2 ** retries, Math.max(MAX_WAIT_MS, firstWaitMs));
  const waitMs = Math.ceil(Math.max(0, Math.min(wanted, remainingMs(run.loop, Date.now()))));
  run.add(() => [{ type: 'backed-off', cause, waitMs }]);
  await wait(run, Date.now() + waitMs, `waiting ${duration(waitMs)} after an API error`);
}

async function sleepUntil(run: Run, until: number, cause: string): Promise<void> {
  for (const each of new Set([run, run.topLevel])) each.add(() => [{ type: 'slept', cause, until }]);
  await wait(run, until, `sleeping until ${clockTime(until)}, when the usage limit resets`);
}

async function wait(run: Run, until: number, activity: string): Promise<void> {
  run.doing(activity);
  // In short steps by the clock, because a timer stands still while a laptop sleeps.
  while (Date.now() < until && run.isActive) await sleep(Math.min(until - Date.now(), 250));
  run.open.refresh();
}
