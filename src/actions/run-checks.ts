import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { runCheck } from '../checks/run-check.ts';
import { suggestChecks } from '../checks/toolchains/table.ts';
import { passed, runOn, statusOf } from '../loop/check-status.ts';
import type { CheckRun } from '../loop/evidence.ts';
import { passAtCheck } from '../loop/judge.ts';
import { remainingMs } from '../loop/limits.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { loopFile } from '../store/layout.ts';
import { portableRelative } from '../support/paths.ts';
import { ignoreLinesFor, trackedOutput } from '../tree/check-output.ts';
import { changesBetween, type Snapshot } from '../tree/snapshot.ts';
import type { CheckOutcome } from '../views/agent/verify.ts';
import { agentCommand } from '../views/format.ts';
import { checkpointIfGreen } from './checkpoints.ts';
import { snapshotOf } from './observe.ts';
import { type OpenLoop, stillRunning } from './open-loop.ts';
import { updateLedger } from './update-ledger.ts';

export const DEFAULT_TIMEOUT_SECONDS = 1800;

export interface VerifyOptions {
  only?: string[];
  force?: boolean;
  timeout?: number;
  signal?: AbortSignal;
  /** Called as each check ends: a suite can take a quarter of an hour. */
  onOutcome?: (outcome: CheckOutcome) => void;
}

/** Runs the checks, and sees their exit codes for itself. */
export async function runChecks(open: OpenLoop, options: VerifyOptions = {}): Promise<CheckOutcome[]> {
  open.requireTree();
  const outcomes: CheckOutcome[] = [];
  let snapshot = snapshotOf(open.loop.baseline, open.loop.place.worktree);
  for (const command of select(open.loop, options.only)) {
    const earlier = runOn(open.loop, command, snapshot.tree);
    let outcome: CheckOutcome;
    if (earlier && passed(earlier) && !options.force) outcome = { kind: 'reused', command, run: earlier };
    else ({ outcome, snapshot } = await attempt(open, command, snapshot, options));
    outcomes.push(outcome);
    options.onOutcome?.(outcome);
    if (outcome.kind === 'killed') break;
  }
  checkpointIfGreen(open.refresh(snapshot));
  if (open.loop.status === 'running') open.add(passAtCheck);
  return outcomes;
}

async function attempt(
  open: OpenLoop,
  command: string,
  before: Snapshot,
  { timeout = DEFAULT_TIMEOUT_SECONDS, signal }: VerifyOptions,
): Promise<{ outcome: CheckOutcome; snapshot: Snapshot }> {
  const { loop, ref } = open.ledger;
  const logPath = loopFile(ref, `logs/${loop.runs.length + 1}-${randomBytes(2).toString('hex')}.log`);
  mkdirSync(dirname(logPath), { recursive: true });
  const timeoutMs = Math.min(timeout * 1000, Math.max(1000, remainingMs(loop, Date.now())));
  const result = await runCheck({
    command,
    folder: loop.folder,
    root: loop.place.worktree,
    logPath,
    timeoutMs,
    signal,
  });
  if (result.ending === 'killed') return { outcome: { kind: 'killed', command }, snapshot: before };

  const snapshot = snapshotOf(loop.baseline, loop.place.worktree);
  const { excerpt, signature, durationMs, score } = result;
  const exitCode = result.ending === 'exited' ? result.exitCode : null;
  const run: CheckRun = {
    command,
    tree: before.tree,
    exitCode,
    signature: statusOf({ exitCode }) === 'failed' ? signature : '',
    excerpt: passed({ exitCode }) ? '' : excerpt,
    log: portableRelative(ref.root, logPath),
    durationMs: Math.round(durationMs),
    score,
  };
  if (snapshot.tree !== before.tree) {
    const changes = changesBetween(before, snapshot);
    const files = changes.map(({ path }) => path);
    const advice = { ignoreLines: ignoreLinesFor(changes), tracked: trackedOutput(changes, snapshot) };
    return { outcome: { kind: 'void', command, run, files, ...advice }, snapshot };
  }
  // A stall is judged on all the checks of a tree, so no limit is weighed until the last has run.
  updateLedger(open.ledger, (latest) => stillRunning(latest, [{ type: 'check-ran', run }]));
  return { outcome: { kind: 'ran', command, run }, snapshot };
}

/** `--only` takes a check's whole command, its number, or a part that only it has. */
function select(loop: Loop, only: string[] | undefined): string[] {
  const commands = loop.contract.checks.map(({ command }) => command);
  if (commands.length === 0) {
    const [suggestion = '<command>'] = suggestChecks(loop.folder);
    throw new Refusal(`This loop has no check. Add one: ${agentCommand(loop, `start --verify "${suggestion}"`)}`);
  }
  const named = (name: string): string => {
    const partly = commands.filter((command) => command.includes(name));
    const command =
      commands.find((it) => it === name) ?? commands[Number(name) - 1] ?? (partly.length === 1 && partly[0]);
    if (command) return command;
    const choices = commands.map((it, index) => `${index + 1}. ${it}`).join('; ');
    throw new UsageError(`--only "${name}" does not name one check (${choices}). Example: --only 1`);
  };
  return only ? [...new Set(only.map(named))] : commands;
}
