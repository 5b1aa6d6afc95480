import { comparisonOn } from './comparison.ts';
import { type Check, isAgentsCheck, isLenient } from './contract.ts';
import type { AgentRecord, CheckRun, Waiver } from './evidence.ts';
import type { ProofRecord } from './proof-record.ts';
import type { Dated, Loop } from './state.ts';

interface Result {
  exitCode: number | null;
  /** It failed, but only for tests that failed on the baseline, and the contract allows that. */
  excused?: boolean;
}

/** A run that was cut short by its time limit was seen neither to pass nor to fail. */
export function statusOf({ exitCode, excused }: Result): 'passed' | 'failed' | 'timed-out' {
  if (exitCode === 0 || excused) return 'passed';
  return exitCode === null ? 'timed-out' : 'failed';
}

export function passed(run: Result | undefined): boolean {
  return run !== undefined && statusOf(run) === 'passed';
}

/** What one `verify` made of a check. */
export type CheckOutcome = Pick<Check, 'command' | 'folder'> &
  (
    | { kind: 'ran' | 'reused'; run: CheckRun }
    /** The tree changed while it ran, so it proves nothing. */
    | { kind: 'void'; run: CheckRun; files: string[]; ignoreLines: string[]; tracked: string[] }
    | { kind: 'killed'; isOnOtherTree?: true }
    /** A final check, while something else is not green. */
    | { kind: 'held' }
  );

export function isPass(outcome: CheckOutcome): boolean {
  return (outcome.kind === 'ran' || outcome.kind === 'reused') && passed(outcome.run);
}

/** It passed, or it would if known failures were allowed. On the baseline itself every failure is a known one. */
export function nothingNewFails(record: ProofRecord, run: CheckRun | undefined): boolean {
  return passed(run) || Boolean(run?.onlyKnown && run.tree !== record.baseline.tree);
}

export function resultOf(run: Pick<CheckRun, 'exitCode' | 'watching'>): string {
  if (run.watching) return 'is in watch mode, so it never ends';
  return run.exitCode === null ? 'ran out of time' : `exited ${run.exitCode}`;
}

/** A red check's problems could not be told apart, so only their number was compared with the baseline's. */
export function wasOnlyCounted({ results, problems, problemIds }: CheckRun): boolean {
  return !results && Boolean(problems) && !problemIds?.length;
}

/** The user may allow known failures for every check. The agent may waive them for checks that it chose. */
function allowsKnownFailures({ contract, waivers }: ProofRecord, command: string): boolean {
  const isWaived = ({ finding, items }: Waiver): boolean =>
    finding === 'known-failures' && items.some(({ key }) => key === command);
  if (contract.allowKnownFailures || isLenient(contract, command)) return true;
  return isAgentsCheck(contract, command) && waivers.some(isWaived);
}

export function excuseKnownFailures(record: ProofRecord, runs: CheckRun[]): void {
  for (const run of runs) if (run.onlyKnown) run.excused = allowsKnownFailures(record, run.command);
}

export function runOn<Run extends CheckRun>(
  record: ProofRecord<Run>,
  command: string,
  tree: string | null,
): Run | undefined {
  return record.runsByCheck.get(command)?.findLast((run) => run.tree === tree);
}

export function lastRunOf<Run extends CheckRun>(record: ProofRecord<Run>, command: string): Run | undefined {
  return record.runsByCheck.get(command)?.at(-1);
}

/** Of every check that the loop has had, dropped ones included. */
export function everyCommand({ contract, droppedChecks, droppedBy, runsByCheck }: Loop): string[] {
  const kept = contract.checks.map(({ command }) => command);
  return [...new Set([...kept, ...droppedChecks, ...droppedBy.keys(), ...runsByCheck.keys()])];
}

/** How many runs in a row, up to the latest, have shown no new failure on this tree. */
export function greenRuns(record: ProofRecord, command: string, tree: string | null): number {
  const runs = record.runsByCheck.get(command)?.filter((run) => run.tree === tree) ?? [];
  return runs.length - 1 - runs.findLastIndex((run) => !nothingNewFails(record, run));
}

export function showsNothingNew(record: ProofRecord, { command }: Check, tree: string | null): boolean {
  const { repeat = 1 } = record.contract;
  return repeat === 1
    ? nothingNewFails(record, runOn(record, command, tree))
    : greenRuns(record, command, tree) >= repeat;
}

/** Passed, as often as the contract asks. */
export function checkPasses(record: ProofRecord, check: Check, tree: string | null): boolean {
  return showsNothingNew(record, check, tree) && passed(runOn(record, check.command, tree));
}

/** The checks that are not `final`. */
export function quickChecks({ contract }: ProofRecord): Check[] {
  return contract.checks.filter((check) => !check.final);
}

/** A run that fails only for tests that failed before, which the contract does not allow. */
export function blockedByKnownFailures(record: ProofRecord, tree: string | null): CheckRun | undefined {
  const runs = record.contract.checks.flatMap(({ command }) => runOn(record, command, tree) ?? []);
  return runs.find((run) => !passed(run) && nothingNewFails(record, run));
}

/** The latest failure that no later run of that check has put right, and no rollback has taken away. */
export function lastFailure(loop: Loop): Dated<CheckRun> | undefined {
  return loop.contract.checks
    .flatMap(({ command }) => lastRunOf(loop, command) ?? [])
    .filter((run) => !passed(run) && run.n > loop.history.restoredAt)
    .sort((a, b) => b.n - a.n)[0];
}

/** It failed on the baseline, and this change made it pass. */
export function wentGreen(record: ProofRecord, command: string, tree: string | null): boolean {
  if (record.baseline.stored) return Boolean(comparisonOn(record, tree)?.wentGreen.includes(command));
  const before = runOn(record, command, record.baseline.tree);
  return before !== undefined && statusOf(before) === 'failed' && passed(runOn(record, command, tree));
}

/** A check that is excused whole, with no test passing, has shown nothing. */
export function hasWitnessedCheck(record: ProofRecord, tree: string | null): boolean {
  const hasPassingTest = Boolean(comparisonOn(record, tree)?.counts?.passed);
  return record.contract.checks.some(({ command }) => {
    const run = runOn(record, command, tree);
    return passed(run) && (run?.exitCode === 0 || hasPassingTest || !isLenient(record.contract, command));
  });
}

/** The checks that could not run here when they were last tried, each with the cause. */
export function unrunnableChecks(record: ProofRecord): (Check & { cause: string })[] {
  return record.contract.checks.flatMap((check) => {
    const cause = lastRunOf(record, check.command)?.cannotRun;
    return cause ? { ...check, cause } : [];
  });
}

export function runnableChecks(record: ProofRecord): Check[] {
  return record.contract.checks.filter(({ command }) => !lastRunOf(record, command)?.cannotRun);
}

export function reportedVerification(loop: Loop, tree: string | null): Dated<AgentRecord> | undefined {
  return loop.records.findLast((it) => it.kind === 'verification' && it.status !== 'info' && it.tree === tree);
}
