import type { AgentRecord, CheckRun } from './evidence.ts';
import type { Dated, Loop } from './state.ts';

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
    .filter((run) => run.exitCode !== 0)
    .sort((a, b) => b.n - a.n)[0];
}

/** It failed on the baseline, and passes on this tree. */
export function wentGreen(loop: Loop, command: string, tree: string | null): boolean {
  const before = loop.runsByCheck.get(command)?.find((run) => run.tree === loop.baseline.tree);
  // A run that was only cut short by its time limit was never seen to fail.
  return Boolean(before?.exitCode) && runOn(loop, command, tree)?.exitCode === 0;
}

export function reportedVerification(loop: Loop, tree: string | null): Dated<AgentRecord> | undefined {
  return loop.reports.findLast((it) => it.kind === 'verification' && it.status !== 'info' && it.tree === tree);
}

export function resultOf(run: CheckRun): string {
  return run.exitCode === null ? 'ran out of time' : `exited ${run.exitCode}`;
}
