import type { TestResult } from '../../loop/test-result.ts';
import type { Change, Finding, FindingItem } from '../../loop/tree.ts';
import { type EditedCase, editedRows, withoutParents } from './table-rows.ts';
import { TestIndex, type TestRun, testsOf } from './test-run.ts';

/** A helper or a fixture whose edit may make a test easier to pass. */
export interface EditedSupport {
  change: Change;
  /** The files of those tests. Undefined when it may be any. */
  usedBy?: string[];
}

/** The old cases that are as they were, but perhaps for a title or a file's name, and the files that have only such. */
export interface KeptTests {
  cases: EditedCase[];
  files: string[];
}

/** How the tree differs from the baseline. */
export interface TreeChange {
  changes: Change[];
  testSide: Change[];
  /** Both trees could be read. Otherwise only `changes` and `scanned` say anything. */
  isKnown?: boolean;
  /** The code differs only in comments and layout. */
  isCosmetic?: boolean;
  isOnlyDocs?: boolean;
  /** The data on the test side that may as well be the change itself. */
  possibleFixtures?: string[];
  /** The findings of the pattern scan. */
  scanned: Finding[];
  editedCases: EditedCase[];
  /** The new cases of old files. Their text tells of them even where the baseline's run named no test of that file. */
  addedCases?: EditedCase[];
  kept?: KeptTests;
  editedSupport?: EditedSupport[];
  /** The files on the code side whose examples were edited. */
  editedExamples?: string[];
  suppressions: FindingItem[];
  specialCases?: FindingItem[];
  newTestFiles?: string[];
  changedLines(test: TestResult): string;
}

/** The tests of a run whose source was edited. */
export function editedTests(run: TestRun, cases: EditedCase[]): TestResult[] {
  const index = new TestIndex(cases.length > 0 ? testsOf(run) : []);
  const edited = cases.flatMap(({ path, name, edit }) => {
    const results = index.find(path, name);
    return edit ? editedRows(results, edit) : results;
  });
  return withoutParents(edited);
}

/** Those that may now be easier to pass. A case of a file that has no result is shared, and may run in any other. */
export function rewrittenTests(run: TestRun, { editedCases }: TreeChange): TestResult[] {
  const cases = editedCases.filter(({ mayBeWeaker }) => mayBeWeaker);
  const tests = cases.length > 0 ? testsOf(run) : [];
  const [index, files] = [new TestIndex(tests), [...new Set(tests.flatMap(({ file }) => file ?? []))]];
  const placesOf = ({ path, heirs = [] }: EditedCase): string[] => (index.covers(path) ? [path, ...heirs] : files);
  return editedTests(
    run,
    cases.flatMap((it) => placesOf(it).map((path) => ({ ...it, path }))),
  );
}

export function usesSupport({ usedBy }: EditedSupport): (test: TestResult) => boolean {
  return ({ file }) => !usedBy || !file || usedBy.includes(file);
}

/** The runners' configs and scripts whose edit the old tests' run may excuse. Any test may rest on them. */
export function editedConfigs({ scanned, changes }: TreeChange): EditedSupport[] {
  const items = scanned.flatMap(({ kind, items }) => (kind === 'checks-changed' ? items : []));
  return changes.flatMap((change) => (items.some((it) => it.mayClear && it.file === change.path) ? { change } : []));
}
