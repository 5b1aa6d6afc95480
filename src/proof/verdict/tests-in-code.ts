// Rust tests that no cross run can part from their code: doc tests, and those of a module that only one tree has.
import type { TestResult } from '../../loop/test-result.ts';
import type { CrossRuns } from './cross-runs.ts';
import { ownTitle, statusIn, stoppedTests, testsOf, unloadedFiles } from './test-run.ts';

const isDocTest = ({ name }: TestResult): boolean => name.includes('(doc test)');

/** The new and edited ones. What they do on the old code is not known. */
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
