// Tests that have rows: subtests, or parameters.
import type { TestCounts } from '../../loop/comparison.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { idOf, type TestRun, testsOf } from './test-run.ts';

/** How the source of a test case was edited. */
export interface CaseEdit {
  /** The old lines that are gone. */
  removed: string;
  /** Each run of changed lines, old and new together. */
  hunks: string[];
}

/** A test case whose source was edited. */
export interface EditedCase {
  path: string;
  name: string;
  edit?: CaseEdit;
  /** It did not only gain assertions. */
  mayBeWeaker?: boolean;
  /** The test files that may inherit it. */
  heirs?: string[];
}

/** A parent passes or fails with its subtests, so beside one of them it would count twice. */
export function withoutParents(tests: TestResult[]): TestResult[] {
  const parents = new Set(tests.flatMap(parentIds));
  return tests.filter((test) => !parents.has(idOf(test)));
}

/** A parent counts only for a failure that none of its subtests has. */
export function countsOf(runs: (TestRun | undefined)[]): TestCounts | null {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const run of runs) {
    counts.failed += withoutParents(testsOf(run, 'failed')).length;
    for (const { status } of withoutParents(testsOf(run))) if (status !== 'failed') counts[status] += 1;
  }
  return runs.some((run) => run?.tests) ? counts : null;
}

function parentIds(test: TestResult): string[] {
  return [...test.name.matchAll(/ > /g)].map(({ index }) => idOf({ ...test, name: test.name.slice(0, index) }));
}

/** Of one case's results, those that an edit is about: the old rows that it names, or else the case as a whole. */
export function editedRows(results: TestResult[], edit: CaseEdit): TestResult[] {
  const ids = new Set(results.map(idOf));
  const whole = results.filter((test) => !parentIds(test).some((id) => ids.has(id)));
  const rows = withoutParents(results).flatMap((test) => {
    const label = whole.includes(test) ? /\[(.*)\]$/.exec(test.name)?.[1] : test.name.split(' > ').at(-1);
    return label ? [{ test, words: wordsOf(label) }] : [];
  });
  const named = edit.hunks.map(wordsOf).map((hunk) => rows.filter(({ words }) => hunk.includes(words)));
  if (named.some(({ length }) => length === 0)) return whole;
  // The longest name is taken out first, so that a line of the row "minus one" is not one of the row "one".
  let removed = wordsOf(edit.removed);
  const longestFirst = [...new Set(named.flat().map(({ words }) => words))].sort((a, b) => b.length - a.length);
  const edited = new Set<string>();
  for (const words of longestFirst) {
    if (removed.includes(words)) edited.add(words);
    removed = removed.replaceAll(words, ' \0 ');
  }
  return rows.flatMap(({ test, words }) => (edited.has(words) ? test : []));
}

/** Runners respell a row's name: Go with underscores, pytest with hyphens. */
function wordsOf(text: string): string {
  return ` ${text.match(/[\p{L}\p{N}]+/gu)?.join(' ') ?? ''} `;
}
