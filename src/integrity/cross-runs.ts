import { posix } from 'node:path';
import { statusOf } from '../loop/check-status.ts';
import type { TestResult } from '../loop/test-result.ts';
import type { Change } from '../loop/tree.ts';
import { idOf, statusIn, type TestRun, testsOf } from './test-run.ts';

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
}

/** Whether the source of a test was edited. */
export type WasEdited = (test: TestResult) => boolean;

/** A test that passes now and did not in this run: it failed, or it never ran since its file did not load. */
function redIn(run: TestRun | undefined, final: TestRun): TestResult[] {
  if (!run || run === final || statusOf(run) !== 'failed') return [];
  const unloaded = new Set(testsOf(run, 'failed').flatMap(({ wholeFile, file }) => (wholeFile ? [file] : [])));
  const nothingRan = unloaded.has(undefined) || testsOf(run).length === 0;
  return testsOf(final, 'passed').filter((test) => {
    const status = statusIn(run, test);
    return status ? status === 'failed' : nothingRan || unloaded.has(test.file);
  });
}

function failsAlike({ oldTests, newTests }: CrossRuns, test: TestResult): boolean {
  const [one, other] = [oldTests, newTests].map((run) => (run?.scratch ? run.tests?.get(idOf(test)) : undefined));
  return one?.status === 'failed' && other?.status === 'failed' && one.message === other.message;
}

/** Red must be red for the right reason. Other tests that pass in the same run are the control, when there are any. */
function doubtful(runs: CrossRuns, run: TestRun | undefined): TestResult[] {
  if (!run?.scratch) return [];
  const elsewhere = [runs.base, runs.oldTests, runs.newTests].filter((other) => other?.scratch);
  const hasControl = testsOf(run, 'passed').length > 0;
  return redIn(run, runs.final).filter((test) => {
    if (hasControl) return failsAlike(runs, test);
    return !statusIn(run, test) || !elsewhere.some((other) => statusIn(other, test) === 'passed');
  });
}

export function needsControl(runs: CrossRuns): boolean {
  const { base, final, oldTests, newTests } = runs;
  if (!final.tests) return Boolean(base?.scratch && statusOf(base) === 'failed');
  const suspects = [oldTests, newTests].some((run) => doubtful(runs, run).length > 0);
  return suspects || (Boolean(base?.scratch) && testsOf(base).length === 0 && statusOf(base ?? final) === 'failed');
}

/** Why the scratch runs say nothing, when they do not. */
export function scratchFault({ command, control, final, base, oldTests, newTests }: CrossRuns): string | undefined {
  const runs = [base, oldTests, newTests, control];
  if (runs.some((run) => run?.scratch && statusOf(run) === 'timed-out'))
    return `\`${command}\` ran out of time on the other tree`;
  const works = !control || control.exitCode === final.exitCode || testsOf(control, 'passed').length > 0;
  return works ? undefined : `\`${command}\` does not pass in a scratch checkout of this tree`;
}

function trulyRedIn(runs: CrossRuns, run: TestRun | undefined): TestResult[] {
  const doubted = new Set(runs.control ? [] : doubtful(runs, run));
  const isReal = (test: TestResult): boolean =>
    !run?.scratch || !runs.control || statusIn(runs.control, test) === 'passed';
  return redIn(run, runs.final).filter((test) => isReal(test) && !doubted.has(test));
}

/** The tests that fail on the baseline's code and pass on the final code, with the same test side. */
export function fixedTests(runs: CrossRuns, wasEdited: WasEdited): TestResult[] {
  const { base, oldTests, newTests } = runs;
  // A chain that failed before it reached the runner, at a linter say, tells nothing of any test.
  if (base && !base.tests && statusOf(base) === 'failed') return [];
  // When a file did not load, only its new and edited tests can be what needs the change.
  const needsChange = (test: TestResult): boolean =>
    statusIn(newTests, test) === 'failed' || statusIn(base, test) !== 'passed' || wasEdited(test);
  const withOldTests = trulyRedIn(runs, base).filter((test) => statusIn(oldTests, test) === 'passed');
  return [...new Set([...withOldTests, ...trulyRedIn(runs, newTests).filter(needsChange)])];
}

/** The baseline's tests that pass now, but fail in their baseline form on the final code. */
export function changedTests(runs: CrossRuns): TestResult[] {
  const { base, oldTests } = runs;
  return trulyRedIn(runs, oldTests).filter((test) => statusIn(oldTests, test) ?? statusIn(base, test));
}

const NOT_THERE =
  /No such file or directory|Cannot find module|can't open file|Missing script|No rule to make target|: (?:command )?not found|\bENOENT\b/i;
const COULD_NOT_START = [126, 127];

/** A check that lacked its program or a file was not red: adding an empty one would make it green. */
export function wasRed({ command, base }: CrossRuns, changes: Change[]): boolean {
  if (!base || statusOf(base) !== 'failed' || COULD_NOT_START.includes(base.exitCode ?? 0)) return false;
  const namesNewFile = changes.some(({ kind, path }) => kind === 'added' && command.includes(posix.basename(path)));
  return !namesNewFile && !NOT_THERE.test(base.excerpt);
}
