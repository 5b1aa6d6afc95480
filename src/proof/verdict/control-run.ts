// What the control run says of a setting in which the other trees were run.
import { passed, statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { NO_HOST } from '../../support/confinement/no-host.ts';
import { type CrossRuns, failuresIn, NOT_THERE } from './cross-runs.ts';
import { resultIn, statusIn, type TestRun, testsOf, unloadedFiles } from './test-run.ts';

/** The control run passes all that fails on another tree. */
export function isSound({ base, oldTests, newTests, final, control }: CrossRuns): boolean {
  if (!control || statusOf(control) === 'timed-out') return true;
  if (!final.tests || !control.tests) return passed(control) && !final.tests;
  if (hasUnloaded(control, final)) return false;
  const red = [base, oldTests, newTests].flatMap((run) => failuresIn(run, final));
  return red.every((test) => statusIn(control, test) === 'passed');
}

/** The control run fails for want of a database alone, which no other build would mend. */
export function lacksServer(runs: Pick<CrossRuns, 'control' | 'final'>): boolean {
  const { control } = runs;
  const messages = testsOf(control, 'failed').map(({ message }) => message);
  const texts = messages.length > 0 ? messages : [control?.excerpt];
  if (texts.every((text) => text?.includes(NO_HOST))) return true;
  // A driver may hide the address. A test that lacked a build would not have loaded, or would name a missing file.
  return Boolean(control?.askedForServer) && reachedAllTests(runs) && !texts.some((text) => NOT_THERE.test(text ?? ''));
}

export const namesNoHost = (run: TestRun | undefined, test: TestResult): boolean =>
  Boolean(resultIn(run, test)?.message?.includes(NO_HOST));

/** A test file that loads on the final tree did not load in this run. */
export function hasUnloaded(run: TestRun | undefined, final: TestRun): boolean {
  const loaded = new Set(testsOf(final).flatMap(({ file, wholeFile }) => (wholeFile ? [] : [file])));
  return [...unloadedFiles(run)].some((file) => loaded.has(file));
}

export function reachedAllTests({ final, control }: Pick<CrossRuns, 'control' | 'final'>): boolean {
  if (hasUnloaded(control, final)) return false;
  return Boolean(control?.tests) && testsOf(final, 'passed').every((test) => statusIn(control, test));
}
