import { setTimeout as sleep } from 'node:timers/promises';
import { updateLedger } from '../actions/update-ledger.ts';
import { type Answer, readAnswer } from '../hosts/answer.ts';
import { remainingMs } from '../loop/limits.ts';
import { counted, oneLine } from '../loop/text.ts';
import { loopFile } from '../store/layout.ts';
import { portableRelative } from '../support/paths.ts';
import { dollars, duration } from '../views/format.ts';
import { agentEnvironment, type Role } from './agent.ts';
import { launch } from './launch.ts';
import type { Run } from './run.ts';
import { RUN_DEFAULTS } from './settings.ts';

const LONGEST_WAIT_MS = 15 * 60_000;

export interface Turn extends Answer {
  /** Relative to the folder where the loop began. */
  log: string;
}

/** One fresh context, with API errors ridden out. Undefined when the run is over. */
export async function takeTurn(run: Run, role: Role, prompt: () => string): Promise<Turn | undefined> {
  const { maxRetries = RUN_DEFAULTS.maxRetries } = run.settings;
  for (let retries = 0; withinBudget(run) && run.goesOn; retries++) {
    const before = run.open.seen.tree;
    const turn = await launchOnce(run, role, prompt());
    run.open.refresh();
    const { failure } = turn;
    const hasEdited = run.open.seen.tree !== before;
    run.hasWorked ||= !failure || hasEdited;
    if (!run.goesOn) break;
    if (!failure || (failure.kind === 'unknown' && (run.hasWorked || turn.timedOut))) return turn;
    // Its last words may be about the task, such as a login page. If it was logged out, the next turn shows it.
    if (failure.kind === 'blocked' && hasEdited) return turn;
    if (!withinBudget(run)) break;

    const cause = oneLine(failure.text, 600);
    if ((failure.kind === 'retry' || failure.kind === 'limit') && retries < maxRetries)
      await backOff(run, retries, cause);
    else {
      const after = retries > 0 ? ` after ${counted(retries, 'retry', 'retries')}` : '';
      run.end({ status: 'blocked', reason: `${run.agent.name} failed${after}: ${cause}` });
    }
  }
  return undefined;
}

/** Ends the loop when it has none. */
export function withinBudget(run: Run): boolean {
  const { maxCost } = run.settings;
  if (maxCost === undefined || (run.loop.dollars ?? 0) < maxCost) return true;
  run.end({ status: 'exhausted', reason: `the budget of ${dollars(maxCost)} is spent (--max-cost raises it)` });
  return false;
}

async function launchOnce(run: Run, role: Role, prompt: string): Promise<Turn & { timedOut: boolean }> {
  const { loop, agent, settings, signal } = run;
  const { ledger } = run.open;
  const { maxCost, turnMinutes = RUN_DEFAULTS.turnMinutes } = settings;
  const timeoutMs = Math.max(1, Math.min(turnMinutes * 60_000, remainingMs(loop, Date.now())));
  const logStem = loopFile(ledger.ref, `logs/${role}-${loop.iteration}-${ledger.entries.length}`);

  run.doing(role === 'agent' ? `${agent.name} is working` : 'the architect is reviewing');
  const commandLine = agent.commandLine(role, maxCost && maxCost - (loop.dollars ?? 0));
  const { timedOut, ...output } = await launch({
    ...commandLine,
    folder: loop.folder,
    env: { ...agentEnvironment(ledger, role), ...commandLine.env },
    prompt,
    logStem,
    timeoutMs,
    signal,
  });
  const answer = readAnswer(agent.host, output);
  // Money is spent even when the loop has ended meanwhile.
  updateLedger(ledger, () => (answer.dollars ? [{ type: 'spent', dollars: answer.dollars }] : []));
  if (timedOut) answer.failure = { kind: 'unknown', text: `it was ended at its time limit of ${duration(timeoutMs)}` };
  return { ...answer, timedOut, log: portableRelative(ledger.ref.root, `${logStem}.log`) };
}

async function backOff(run: Run, retries: number, cause: string): Promise<void> {
  const { retryWait = RUN_DEFAULTS.retryWait } = run.settings;
  const wanted = Math.min(retryWait * 1000 * 2 ** retries, Math.max(LONGEST_WAIT_MS, retryWait * 1000));
  const waitMs = Math.ceil(Math.max(0, Math.min(wanted, remainingMs(run.loop, Date.now()))));
  run.add(() => [{ type: 'backed-off', cause, waitMs }]);
  run.doing(`waiting ${duration(waitMs)} after an API error`);
  // An interruption only cuts the wait short.
  await sleep(waitMs, undefined, { signal: run.signal }).catch(() => {});
  run.open.refresh();
}
