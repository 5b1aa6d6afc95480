import { passed } from '../../loop/check-status.ts';
import type { Change } from '../../loop/tree.ts';
import { type CheckRuns, isConfirmedRed, lackedFile } from './cross-runs.ts';
import { isFlaky } from './test-history.ts';
import type { TreeChange } from './tree-change.ts';
import { lacksOldRun, namesNoTest } from './untried.ts';

// The verdict on a check that names no test, such as `make check`.

/** It fails twice on the old code, and the old tests do not explain that: they pass on one code or the other. */
export function isShownByExitCode(runs: CheckRuns, change: TreeChange, complete: boolean): boolean {
  const { base, oldTests, newTests, repeat, final, history } = runs;
  const isRedTwice = isConfirmedRed(runs, newTests) && ((!complete && !repeat) || isConfirmedRed(runs, repeat));
  if (!passed(final) || !isRedTwice || isFlaky(history) || change.isCosmetic) return false;
  if (passed(base)) return true;
  const hasOnlyNewTests = change.testSide.every(({ kind }) => kind === 'added');
  return (passed(oldTests) || hasOnlyNewTests) && !lackedFile(runs, change.changes) && change.suppressions.length === 0;
}

/** The edited test files, if the old tests fail on the new code, or were red and could not be run on it. */
export function changedByExitCode(runs: CheckRuns, { testSide, scanned }: TreeChange, complete: boolean): Change[] {
  const { oldTests, oldRepeat, final, history } = runs;
  if (!namesNoTest(runs) || !passed(final) || passed(oldRepeat)) return [];
  const isUntried = complete && lacksOldRun(runs);
  if (!isConfirmedRed(runs, oldTests) && !(isUntried && history.some((run) => !passed(run)))) return [];
  const namedAlready = new Set(
    scanned.flatMap(({ kind, items }) => (kind === 'checks-changed' ? items.map(({ file }) => file) : [])),
  );
  return testSide.filter(({ kind, path }) => kind !== 'added' && !namedAlready.has(path));
}
