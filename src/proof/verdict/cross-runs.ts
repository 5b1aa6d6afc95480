import { posix } from 'node:path';
import { passed, statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import type { Change } from '../../loop/tree.ts';
import type { DependencyEdits } from '../dependency-edits.ts';
import type { Build } from '../experiments.ts';
import type { PastRun } from './test-history.ts';
import { statusIn, stoppedTests, type TestRun, testsOf, unloadedFiles } from './test-run.ts';

/** What one check did on each pairing of code and test side. One run stands for another when a side is untouched. */
export interface CrossRuns {
  command: string;
  base?: TestRun;
  /** The baseline's test side on the final code. */
  oldTests?: TestRun;
  /** The final test side on the baseline's code. */
  newTests?: TestRun;
  final: TestRun;
  /** The final tree in a scratch checkout, to tell a red that is real from one that the checkout caused. */
  control?: TestRun;
  /** A second run of `newTests`, where that failed. */
  repeat?: TestRun;
  /** The same for `oldTests`, where a test that passed on the baseline failed there. */
  oldRepeat?: TestRun;
  /** Where a server is withheld: `newTests` with the user's addresses and no network. */
  offline?: TestRun;
  /** The same for `oldTests`, of a check that names no test. */
  oldOffline?: TestRun;
  /** Where a pass in `newTests` may be owed to the copy: the run that tells for the new tests. */
  recheck?: TestRun;
  /** The final tests on code that is broken throughout. */
  canary?: TestRun;
  /** Broken code and broken tests, where a run was refused a folder. What this one is refused, a tool wanted. */
  toolsAlone?: TestRun;
  /** The edited helpers and fixtures whose tests passed in their old form, but are not believed. */
  refusedSupport?: string[];
  /** What stood in for the worktree's build in the scratch runs. */
  build?: Build;
  buildDoubt?: BuildDoubt;
  isLinter?: boolean;
  dependencies?: DependencyEdits;
  /** Why a run that was due could not be made, or says nothing. */
  fault?: string;
}

/** A test, or a check that names none, passes only with the user's ignored build. */
export interface BuildDoubt {
  label: string;
  file?: string;
  /** It fails on a fresh build. Otherwise, we could not make the one that it needs. */
  isStale: boolean;
  failedBuild?: string;
}

/** All that is known of one check on the tree that is judged. */
export interface CheckRuns extends CrossRuns {
  history: PastRun[];
}

type TestFilter = (test: TestResult) => boolean;

export const NOT_THERE =
  /No such file or directory|Cannot find module|can't open file|Missing script|No rule to make target|: (?:command )?not found|\bENOENT\b/i;
const COULD_NOT_START = [126, 127];

export const isRed = (run: TestRun | undefined): run is TestRun => run !== undefined && statusOf(run) === 'failed';

/** It failed, and no test did: a linter, a build or a crash. */
export function isRedBesideTests(run: TestRun | undefined): boolean {
  return isRed(run) && testsOf(run, 'failed').length === 0 && !COULD_NOT_START.includes(run.exitCode ?? 0);
}

/**
 * The tests that pass now and were red in `run`: they failed, or its failure kept them from running.
 * Of those that did not run, only the ones that `mayBeCause` accepts are counted.
 */
export function failuresIn(
  run: TestRun | undefined,
  final: TestRun,
  mayBeCause: TestFilter = () => true,
): TestResult[] {
  if (!isRed(run) || run === final || run.unreadable || run.placeholder) return [];
  const passing = testsOf(final, 'passed');
  const failed = passing.filter((test) => statusIn(run, test) === 'failed');
  const absent = passing.filter((test) => !statusIn(run, test) && mayBeCause(test));
  const unloaded = unloadedFiles(run);
  if (unloaded.has(undefined) || testsOf(run).length === 0) return [...failed, ...absent];
  // A runner that crashes does not name the test that it was in. It is the first one that is missing.
  if (isRedBesideTests(run)) return absent.slice(0, 1);
  return [...failed, ...absent.filter(({ file }) => unloaded.has(file))];
}

/** A failure in a scratch checkout counts only if the control run passes that test. */
export function confirmedFailures(
  { control, final }: CrossRuns,
  run: TestRun | undefined,
  mayBeCause?: TestFilter,
): TestResult[] {
  return failuresIn(run, final, mayBeCause).filter((test) => !run?.scratch || statusIn(control, test) === 'passed');
}

/** The same for a check that names no test. */
export function isConfirmedRed({ control, final }: CrossRuns, run: TestRun | undefined): boolean {
  return run !== final && isRedBesideTests(run) && !run?.placeholder && (!run?.scratch || passed(control));
}

/** The check fares no worse on broken code, so the code in the checkout is not what it tests. */
export function missesCanary({ canary, final }: CrossRuns): boolean {
  if (!canary || canary.exitCode !== final.exitCode) return false;
  const passing = testsOf(final, 'passed');
  return (passed(final) || passing.length > 0) && passing.every((test) => statusIn(canary, test) === 'passed');
}

/**
 * The tests that fail on the baseline's code and pass on the final code, with the same test side. Each must fail a
 * second time, beside a control that passes. Until those runs are due, a failure in the worktree is taken at its word.
 */
export function fixedTests(runs: CrossRuns, wasEdited: TestFilter, complete: boolean): TestResult[] {
  const { base, newTests, repeat } = runs;
  // A chain that fails before it reaches the runner, at a linter say, tells nothing of any test.
  if (isRed(base) && !base.tests && !newTests?.tests) return [];
  // A baseline that stopped at a failing test did not reach the rest. The run of the old tests names them.
  const rest = unloadedFiles(base).size === 0 && !isRedBesideTests(base) ? runs.oldTests : undefined;
  const isNewOrEdited: TestFilter = (test) =>
    (statusIn(base, test) ?? statusIn(rest, test)) !== 'passed' || wasEdited(test);
  const red = confirmedFailures(runs, newTests, isNewOrEdited);
  const redAgain = new Set(confirmedFailures(runs, repeat, isNewOrEdited));
  return complete || repeat ? red.filter((test) => redAgain.has(test)) : red;
}

/** The baseline's tests that pass now, but fail in their baseline form on the final code. */
export function changedTests(runs: CrossRuns, wasEdited: TestFilter): TestResult[] {
  const { base, oldTests, oldRepeat } = runs;
  const isFlake: TestFilter = (test) => [base, oldRepeat].every((run) => statusIn(run, test) === 'passed');
  // The baseline's run could not name the tests of a file that did not load, though they were there.
  const unloaded = unloadedFiles(base);
  const wasThere: TestFilter = (test) =>
    statusIn(base, test) !== undefined || unloaded.has(test.file) || (unloaded.has(undefined) && wasEdited(test));
  const red = confirmedFailures(runs, oldTests, wasThere).filter((test) => !isFlake(test));
  // Of a file that does not load in its old form, the tests that were edited or removed are the ones to look at.
  const ranNone = unloadedFiles(oldTests).has(undefined);
  const unitOf = ({ file }: TestResult): string | undefined => (ranNone ? '' : file);
  const explained = new Set([...red.filter(wasEdited), ...stoppedTests(testsOf(base), runs.final)].map(unitOf));
  return red.filter((test) => statusIn(oldTests, test) || wasEdited(test) || !explained.has(unitOf(test)));
}

/** The check failed on the baseline though no test did, and not for being in a scratch checkout. */
export function wasRedBesideTests({ base, control, final }: CrossRuns): boolean {
  return isRedBesideTests(base) && !base?.placeholder && (!base?.scratch || control?.exitCode === final.exitCode);
}

/** A check that lacked a file was not red: adding an empty one would make it green. */
export function lackedFile({ command, base }: CrossRuns, changes: Change[]): boolean {
  const namesNewFile = changes.some(({ kind, path }) => kind === 'added' && command.includes(posix.basename(path)));
  return namesNewFile || NOT_THERE.test(base?.excerpt ?? '');
}
