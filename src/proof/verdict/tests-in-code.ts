// Tests that no cross run can part from their code: doc tests, and those of a Rust module that only one tree has.
import type { TestResult } from '../../loop/test-result.ts';
import type { CrossRuns } from './cross-runs.ts';
import { ownTitle, statusIn, stoppedTests, type TestRun, testsOf, unloadedFiles } from './test-run.ts';

const isDocTest = ({ name }: TestResult): boolean => name.includes('(doc test)');

/** Rust's new and edited ones. What they do on the old code is not known. */
export function testsInCode({ base, newTests, final }: CrossRuns, edited: Set<TestResult>): Set<TestResult> {
  const moved = new Set(stoppedTests(testsOf(base), final).map(({ name }) => ownTitle(name)));
  const isBuilt = unloadedFiles(newTests).size === 0;
  const isLeftOut = (test: TestResult): boolean => !statusIn(base, test) && !statusIn(newTests, test);
  const isInCode = (test: TestResult): boolean =>
    isDocTest(test)
      ? edited.has(test) || isLeftOut(test)
      : isBuilt && isLeftOut(test) && !moved.has(ownTitle(test.name));
  return new Set(testsOf(final).filter((test) => test.file?.endsWith('.rs') && isInCode(test)));
}

/** The tests that these files' examples may be. Cargo does not say which page a doc test comes from. */
export function testsOfExamples(final: TestRun, paths: string[] = []): TestResult[] {
  const hasPage = paths.some((path) => path.endsWith('.md'));
  return testsOf(final).filter((test) => paths.includes(test.file ?? '') || (hasPage && isDocTest(test)));
}
