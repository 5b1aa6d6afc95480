import { spawn } from 'node:child_process';
import { closeSync, fstatSync, futimesSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OpenLoop } from '../actions/open-loop.ts';
import { runChecks, type VerifyOptions } from '../actions/run-checks.ts';
import type { Outcome } from '../cli/command.ts';
import { interruption } from '../cli/terminal.ts';
import type { CheckOutcome } from '../loop/check-status.ts';
import type { LoopRef } from '../store/layout.ts';
import { Ledger } from '../store/ledger.ts';
import { createVerifyFile, readVerifyFile } from '../store/verify-file.ts';
import { digest } from '../support/digest.ts';
import { type ExitCode, Refusal } from '../support/refusal.ts';
import { activityListeners } from './heartbeat.ts';

// Some hosts end any command after two minutes. There a process of its own runs the checks, and `verify` follows it.

const POLL_MS = 50;
const RENEW_MS = 1000;

/** What the loop was like before the checks ran, so that nothing is said twice. */
export interface StateBeforeRun {
  /** The agent has been advised to add a test. */
  hadUnproven: boolean;
  /** The keys of the surviving mutants that the agent has been asked about. */
  survivors?: string[];
  /** The detail of the next step, which the agent has read. */
  detail?: string;
}

/** The fields of the verify file. The first line is `verify`'s, and the rest are the worker's. */
interface DetachedRun {
  pid: number;
  isAlive: boolean;
  startedAt: number;
  /** The flags that it was given, as JSON. */
  request: string;
  before: StateBeforeRun;
  doing?: string;
  /** Set by the last line, which is the worker's `--json` output. */
  ok?: boolean;
  outcomes?: CheckOutcome[];
  subject?: string;
  error?: string;
  exit_code?: ExitCode;
}

/** A digest of the tree and the checks. The outcomes go stale when it changes. */
function subjectOf({ seen, loop }: OpenLoop): string {
  return digest(JSON.stringify([seen.tree, loop.contract.checks]));
}

/** The run that an earlier `verify` left going, or whose outcome nobody has read. Other flags ask for another run. */
export function resumableRun(open: OpenLoop, request: string): DetachedRun | undefined {
  const run = readVerifyFile<DetachedRun>(open.ledger.ref);
  if (!run) return undefined;
  const isWhole = run.subject === subjectOf(open) && run.outcomes?.every(({ kind }) => kind !== 'killed');
  const isRunning = run.isAlive && run.ok === undefined && !open.loop.ending;
  return (isWhole || isRunning) && (request === '{}' || request === run.request) ? run : undefined;
}

/** Starts this same command again, out of reach of the host's shell. */
export function detach(ref: LoopRef, request: string, before: StateBeforeRun): DetachedRun {
  const file = createVerifyFile(ref);
  const args = [...process.argv.slice(1).filter((word) => word !== '--'), '--worker', '--json', '--id', ref.id];
  const child = spawn(process.execPath, args, { detached: true, windowsHide: true, stdio: ['ignore', file, 'ignore'] });
  child.unref();
  const run = { pid: child.pid as number, startedAt: Date.now(), request, before };
  writeSync(file, `${JSON.stringify(run)}\n`);
  closeSync(file);
  return { ...run, isAlive: true };
}

/** Waits for the run to end, or until this process is `forMs` old. It throws what the worker threw. */
export async function follow(
  ref: LoopRef,
  { pid }: DetachedRun,
  forMs: number,
  onActivity: (doing: string) => void,
): Promise<DetachedRun> {
  for (let misses = 0; misses < (2 * RENEW_MS) / POLL_MS; await sleep(POLL_MS)) {
    const run = readVerifyFile<DetachedRun>(ref);
    if (run?.pid === pid && run.ok !== undefined) {
      if (run.ok) return run;
      throw Object.assign(new Refusal(run.error), { exitCode: run.exit_code });
    }
    // After a laptop's sleep, a live worker's file looks stale for a moment.
    misses = run?.pid === pid && run.isAlive ? 0 : misses + 1;
    if (run?.doing) onActivity(run.doing);
    if (run && misses === 0 && performance.now() >= forMs) return run;
  }
  throw new Refusal('The run of the checks was ended from outside, so it does not count. Run `verify` again.');
}

/** The detached process. It gives up when the loop ends, as by `cancel`, or when another run takes its file away. */
export async function runWorker(open: OpenLoop, options: VerifyOptions): Promise<Outcome> {
  const unwanted = new AbortController();
  const isWanted = (): boolean => fstatSync(1).nlink > 0 && !Ledger.peek(open.ledger.ref).loop.ending;
  const timer = setInterval(() => {
    try {
      futimesSync(1, new Date(), new Date());
      if (!isWanted()) unwanted.abort();
    } catch {
      // A ledger that cannot be read just now has not ended.
    }
  }, RENEW_MS);
  interruption().addEventListener('abort', () => unwanted.abort());
  const listeners = activityListeners((doing) => writeSync(1, `${JSON.stringify({ doing })}\n`));
  const outcomes = await runChecks(open, { ...options, ...listeners, signal: unwanted.signal }).finally(() =>
    clearInterval(timer),
  );
  return { json: { ok: true, outcomes, subject: subjectOf(open) } };
}
