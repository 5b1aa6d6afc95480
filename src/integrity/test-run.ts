import { posix } from 'node:path';
import type { TestCounts } from '../loop/comparison.ts';
import type { TestResult } from '../loop/test-result.ts';
import { oneLine } from '../loop/text.ts';
import { comparable } from './test-inventory.ts';

/** One run of one check, in the worktree or in a scratch checkout. */
export interface TestRun {
  exitCode: number | null;
  excerpt: string;
  /** By `idOf`. Undefined when no runner was heard, and `unheard` says why. */
  tests?: Map<string, TestResult>;
  unheard?: string;
  scratch: boolean;
}

export function idOf({ file = '', name }: TestResult): string {
  return `${file}\0${name}`;
}

export function testsOf(run: TestRun | undefined, status?: TestResult['status']): TestResult[] {
  const tests = [...(run?.tests?.values() ?? [])];
  return status ? tests.filter((test) => test.status === status) : tests;
}

export function statusIn(run: TestRun | undefined, test: TestResult): TestResult['status'] | undefined {
  return run?.tests?.get(idOf(test))?.status;
}

/** A file that exits early counts as one passing test, so whole files are left out. */
export function countRan(run: TestRun | undefined): number {
  return testsOf(run).filter(({ status, wholeFile }) => status !== 'skipped' && !wholeFile).length;
}

export function countsOf(runs: (TestRun | undefined)[]): TestCounts | null {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const run of runs) for (const { status } of testsOf(run)) counts[status] += 1;
  return runs.some((run) => run?.tests) ? counts : null;
}

/** The tests that ran on the baseline, and are now absent or skipped. A file that did not load may have since. */
export function stoppedTests(base: TestRun | undefined, now: TestRun): TestResult[] {
  const stopped = testsOf(base).filter(
    (test) => test.status !== 'skipped' && (statusIn(now, test) ?? 'skipped') === 'skipped',
  );
  const ran = stopped.some((test) => test.wholeFile) ? testsOf(now).filter(({ status }) => status !== 'skipped') : [];
  const files = new Set(ran.map(({ file }) => file));
  const hasLoaded = ({ file }: TestResult): boolean => (file ? files.has(file) : ran.length > 0);
  return stopped.filter((test) => !test.wholeFile || !hasLoaded(test));
}

export function labelOf({ name, file }: TestResult): string {
  return `"${oneLine(name, 120)}"${file && file !== name ? ` (${file})` : ''}`;
}

/** A test's own title, and those of its groups, as the source spells them: without parameters or a module's path. */
export function titlesOf({ name }: TestResult): string[] {
  const bare = name.replace(/\[.*\]$| \(\d+\)$/, '');
  return [...new Set([...bare.split(' > '), ...bare.split(/ > |::|\//)])].map(titleKey);
}

/** Go writes a subtest's spaces as underscores. */
export function titleKey(title: string): string {
  return comparable(title).replaceAll('_', '');
}

/** Go names a test's folder, and Cargo its crate. */
export function isInFile({ file }: TestResult, path: string): boolean {
  return (
    !file || file === path || file === posix.dirname(path) || (path.endsWith('.rs') && /\.rs$|^[^.]*$|^\.$/.test(file))
  );
}
