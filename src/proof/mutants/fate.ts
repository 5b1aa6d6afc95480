import { passed, statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { statusIn, type TestRun, testsOf } from '../verdict/test-run.ts';

/** What one run says of a mutant. `by` are the tests that caught it, where the runner names them. */
export type Fate = { fate: 'caught'; by: Pick<TestResult, 'name' | 'file'>[] } | { fate: 'missed' | 'unbuilt' };

const BUILD_ERROR =
  /\[build failed\]|could not compile|\berror(?:\[E\d+\]| (?:TS|CS)\d+)|COMPILATION ERROR|Compilation failed|\.java:\d+: error|\.go:\d+:\d+: |SyntaxError|syntax error|Parse error/;

/** A failure counts only if `control`, the same run with no mutant, does not have it. */
export function fateOf(run: TestRun, control: TestRun, isCompiled = false): Fate {
  const passing = testsOf(control, 'passed');
  const failed = passing.filter((test) => statusIn(run, test) === 'failed');
  const caught: Fate = { fate: 'caught', by: failed.map(({ name, file }) => ({ name, file })) };
  if (failed.some(({ wholeFile }) => !wholeFile) || statusOf(run) === 'timed-out') return caught;
  if (passed(run)) return { fate: 'missed' };
  const output = [run.excerpt, ...testsOf(run, 'failed').map(({ message }) => message)].join('\n');
  if (BUILD_ERROR.test(output)) return { fate: 'unbuilt' };
  if (!control.tests) return caught;
  // All that fails is a threshold of coverage, a linter after the tests, or what fails anyway.
  if (passing.every((test) => statusIn(run, test) === 'passed')) return { fate: 'missed' };
  // A mutant may crash the runner, as the code loads or by an assertion that nobody awaits. Otherwise something before
  // the runner refused the code.
  return !isCompiled && (run.tests?.length || /\bmutant\b|AssertionError\b/.test(output))
    ? caught
    : { fate: 'unbuilt' };
}
