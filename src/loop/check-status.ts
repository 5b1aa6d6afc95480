import type { AgentRecord, CheckRun } from './evidence.ts';
import type { Dated, Loop } from './state.ts';

/** A run that was cut short by its time limit was seen neither to pass nor to fail. */
export function statusOf({ exitCode }: { exitCode: number | null }): 'passed' | 'failed' | 'timed-out' {
  if (exitCode === null) return 'timed-out';
  return exitCode === 0 ? 'passed' : 'failed';
}

export function passed(run: { exitCode: number | null } | undefined): boolean {
  return run !== undefined && statusOf(run) === 'passed';
}

export function resultOf(run: CheckRun): string {
  return statusOf(run) === 'timed-out' ? 'ran out of time' : `exited ${run.exitCode}`;
}

export function runOn(loop: Loop, command: string, tree: string | null): Dated<CheckRun> | undefined {
  return loop.runsByCheck.get(command)?.findLast((run) => run.tree === tree);
}

export function lastRunOf(loop: Loop, command: string): Dated<CheckRun> | undefined {
  return loop.runsByCheck.get(command)?.at(-1);
}

/** The latest failure that no later run of that check has put right. */
export function lastFailure(loop: Loop): Dated<CheckRun> | undefined {
  return loop.contract.checks
    .flatMap(({ command }) => lastRunOf(loop, command) ?? [])
    .filter((run) => !passed(run))
    .sort((a, b) => b.n - a.n)[0];
}

/** It failed on the baseline, and passes on this tree. */
export function wentGreen(loop: Loop, command: string, tree: string | null): boolean {
  const before = loop.runsByCheck.get(command)?.find((run) => run.tree === loop.baseline.tree);
  return before !== undefined && statusOf(before) === 'failed' && passed(runOn(loop, command, tree));
}

export function hasWitnessedCheck(loop: Loop, tree: string | null): boolean {
  return loop.contract.checks.some(({ command }) => passed(runOn(loop, command, tree)));
}

export function reportedVerification(loop: Loop, tree: string | null): Dated<AgentRecord> | undefined {
  return loop.records.findLast((it) => it.kind === 'verification' && it.status !== 'info' && it.tree === tree);
}
