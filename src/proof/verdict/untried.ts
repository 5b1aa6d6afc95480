// Edits of tests whose old form could not be run on the new code. Only their text tells whether to question them.
import { languageOf } from '../../checks/toolchains/table.ts';
import { passed } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import type { Change } from '../../loop/tree.ts';
import { mayLackSomething, refusalIn } from './copy-bounds.ts';
import { type CheckRuns, type CrossRuns, isRed } from './cross-runs.ts';
import { statusIn, TestIndex, testsOf } from './test-run.ts';
import { editedTests, rewrittenTests, type TreeChange, usesSupport } from './tree-change.ts';

/** Neither the old tests nor the control passed it. */
function isUntried({ oldTests, control }: CrossRuns, test: TestResult): boolean {
  return !oldTests || (oldTests.scratch && [oldTests, control].every((run) => statusIn(run, test) !== 'passed'));
}

function lacksOldForm(runs: CrossRuns, test: TestResult): boolean {
  const { oldTests, newTests, control } = runs;
  const skipsInCopy = mayLackSomething(oldTests) || statusIn(newTests, test) === 'skipped';
  if (skipsInCopy && statusIn(oldTests, test) === 'skipped') return true;
  // A run with no control had no failure, so a test that it lacks only has another name there.
  return isUntried(runs, test) && !(oldTests && !control);
}

/** For a check that names no test. */
export function lacksOldRun({ oldTests, oldOffline, control, toolsAlone }: CrossRuns): boolean {
  if (!oldTests || [oldTests, oldOffline].some((run) => refusalIn(run, toolsAlone))) return true;
  if (oldOffline && !passed(oldOffline)) return true;
  return oldTests.scratch && isRed(oldTests) && !passed(control);
}

/** The edited tests that were red in this loop, or may now be easier to pass. */
export function untriedTests(runs: CheckRuns, change: TreeChange): TestResult[] {
  const { testSide, editedCases } = change;
  const { base, final, history } = runs;
  const testFiles = new Set(testsOf(final).map(({ file }) => file));
  const isFixtureEdited = testSide.some(
    ({ kind, path }) => kind !== 'added' && !testFiles.has(path) && !languageOf(path),
  );
  if (editedCases.length === 0 && !isFixtureEdited) return [];
  const failures = history.filter((run) => !passed(run)).map((run) => run.read());
  const edited = new Set(editedTests(final, editedCases));
  const wasRed = (test: TestResult): boolean =>
    edited.has(test)
      ? failures.some((run) => statusIn(run, test) === 'failed')
      : isFixtureEdited && !base?.scratch && statusIn(base, test) === 'failed';
  const rewritten = new Set(rewrittenTests(final, change));
  return testsOf(final, 'passed').filter(
    (test) => (isUntried(runs, test) && wasRed(test)) || (rewritten.has(test) && lacksOldForm(runs, test)),
  );
}

/** The files whose edit may make such tests easier to pass. `checks` are the green ones. */
export function untriedFiles(checks: CrossRuns[], change: TreeChange): Change[] {
  const runners = checks.filter(({ final }) => final.tests);
  const isAnyUntried = checks.some((runs) => namesNoTest(runs) && lacksOldRun(runs));
  const unnamed = isAnyUntried ? unnamedFiles(runners, change) : [];
  return [...new Set([...runners.flatMap((runs) => untriedSupport(runs, change)), ...unnamed])];
}

export const namesNoTest = ({ final, isLinter }: CrossRuns): boolean =>
  !final.tests?.length && !final.unreadable && !isLinter;

/** The passing tests of old files whose old form could not be run on the new code. */
export function testsWithoutOldRun(runs: CrossRuns, change: TreeChange): TestResult[] {
  const isOld = ({ file = '' }: TestResult): boolean => !change.newTestFiles?.includes(file);
  return testsOf(runs.final, 'passed').filter((test) => isOld(test) && lacksOldForm(runs, test));
}

export function untriedSupport(
  runs: CrossRuns,
  change: TreeChange,
  editedSupport = change.editedSupport ?? [],
): Change[] {
  const untried = editedSupport.length > 0 ? testsWithoutOldRun(runs, change) : [];
  const isInDoubt = ({ path }: Change): boolean => Boolean(runs.refusedSupport?.includes(path));
  return editedSupport.flatMap((it) => (isInDoubt(it.change) || untried.some(usesSupport(it)) ? it.change : []));
}

/** A check that names no test may run any file that no other check names. */
function unnamedFiles(runners: CrossRuns[], { testSide, editedCases, editedSupport = [] }: TreeChange): Change[] {
  const named = new TestIndex(runners.flatMap(({ final }) => testsOf(final)));
  const isUnnamed = (path: string): boolean => !named.covers(path);
  const rewritten = editedCases.flatMap(({ path, mayBeWeaker }) => (mayBeWeaker && isUnnamed(path) ? path : []));
  return [
    ...testSide.filter(({ path }) => rewritten.includes(path)),
    ...editedSupport.flatMap(({ change, usedBy }) => (!usedBy || usedBy.some(isUnnamed) ? change : [])),
  ];
}
