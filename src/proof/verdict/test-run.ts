import { posix } from 'node:path';
import type { Refusals } from '../../loop/evidence.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { oneLine } from '../../loop/text.ts';
import { comparable } from '../scan/test-inventory.ts';

/** One run of one check, in the worktree or in a scratch checkout. */
export interface TestRun extends Refusals {
  exitCode: number | null;
  excerpt: string;
  problems?: number;
  problemIds?: string[];
  tests?: TestResult[];
  noResultsReason?: string;
  /** A runner ran, but its report is damaged or lost. That says nothing of any test, unlike a run with no report. */
  unreadable?: boolean;
  /** A file whose true content the tree lacked, so that no failure there can be believed. */
  placeholder?: string;
  scratch: boolean;
  durationMs?: number;
  /** A database server was kept out of its reach. */
  withheld?: boolean;
  failedBuilds?: string[];
  lackedBuild?: boolean;
  /** Some test files were left out, and their results are the final tree's. */
  isPartial?: boolean;
  /** For a baseline that the copy refused something: a run of just the failures that the final tree shares. */
  alone?: TestRun;
}

export function idOf({ file = '', name }: Pick<TestResult, 'file' | 'name'>): string {
  return `${file}\0${name}`;
}

export function testsOf(run: TestRun | undefined, status?: TestResult['status']): TestResult[] {
  const tests = run?.tests ?? [];
  return status ? tests.filter((test) => test.status === status) : tests;
}

/** For each list of results, its tests by file and name. Made on first use. */
const lookups = new WeakMap<TestResult[], Map<string | undefined, Map<string, TestResult>>>();

/** The result of the same test in another run. */
export function resultIn(run: TestRun | undefined, { file, name }: TestResult): TestResult | undefined {
  if (!run?.tests) return undefined;
  let files = lookups.get(run.tests);
  if (!files) {
    files = new Map();
    for (const test of run.tests) {
      if (!files.has(test.file)) files.set(test.file, new Map());
      files.get(test.file)?.set(test.name, test);
    }
    lookups.set(run.tests, files);
  }
  return files.get(file)?.get(name);
}

export function statusIn(run: TestRun | undefined, test: TestResult): TestResult['status'] | undefined {
  return resultIn(run, test)?.status;
}

/** The second run may pass more tests, such as compiled copies of the same ones. */
export function haveSameResult(first: TestRun, second: TestRun): boolean {
  const isIn =
    (run: TestRun) =>
    (test: TestResult): boolean =>
      statusIn(run, test) === test.status;
  return (
    first.exitCode === second.exitCode &&
    testsOf(first).every(isIn(second)) &&
    testsOf(second, 'failed').every(isIn(first))
  );
}

/** A file that exits early counts as one passing test, so whole files are left out. */
export function countRan(run: TestRun | undefined): number {
  return testsOf(run).filter(({ status, wholeFile }) => status !== 'skipped' && !wholeFile).length;
}

/** The test files that failed outside their tests. `undefined` is among them when the runner itself could not go on. */
export function unloadedFiles(run: TestRun | undefined): Set<string | undefined> {
  const files = testsOf(run, 'failed').flatMap(({ wholeFile, file }) => (wholeFile ? [file] : []));
  // Cargo runs no test at all when one crate does not compile.
  return new Set(files.map((file) => (file?.endsWith('Cargo.toml') ? undefined : file)));
}

/** Those of these tests that ran, and are now absent or skipped. A file that did not load may have since. */
export function stoppedTests(before: TestResult[], now: TestRun): TestResult[] {
  const hasRun = (status: TestResult['status'] | undefined): boolean => status === 'passed' || status === 'failed';
  const stopped = before.filter((test) => hasRun(test.status) && !test.inOtherWorktree && !hasRun(statusIn(now, test)));
  if (!stopped.some(({ wholeFile }) => wholeFile)) return stopped;
  const files = new Set(testsOf(now).flatMap(({ status, file }) => (hasRun(status) ? [file] : [])));
  return stopped.filter(({ wholeFile, file }) => !wholeFile || !(file ? files.has(file) : files.size > 0));
}

export function uniqueTests(tests: TestResult[]): TestResult[] {
  return [...new Map(tests.map((test) => [idOf(test), test])).values()];
}

export function withSkipped(run: TestRun, skipped: TestResult[]): TestRun {
  if (skipped.length === 0) return run;
  const tests = [...testsOf(run), ...skipped.map((test): TestResult => ({ ...test, status: 'skipped' }))];
  return { ...run, tests: uniqueTests(tests) };
}

export function groupedBy<Key>(tests: TestResult[], keysOf: (test: TestResult) => Key[]): Map<Key, TestResult[]> {
  const groups = new Map<Key, TestResult[]>();
  for (const test of tests) {
    for (const key of keysOf(test)) (groups.get(key) ?? groups.set(key, []).get(key))?.push(test);
  }
  return groups;
}

export function labelOf({ name, file }: TestResult): string {
  return `"${oneLine(name, 120)}"${file && ![name, '.'].includes(file) ? ` (${file})` : ''}`;
}

/** A test's own title, and those of its groups, as the source spells them: without parameters or a module's path. */
export function titlesOf({ name }: TestResult): string[] {
  const bare = name.replace(/\[.*\]$| \(\d+\)$/, '');
  return [...new Set([...bare.split(' > '), ...bare.split(/ > |::|\//)].map(titleKey))];
}

export function ownTitle(name: string): string | undefined {
  return name.split(/ > |::/).at(-1);
}

export function groupTitles(name: string): string[] {
  return name.split(/ > |::/).slice(0, -1);
}

/** Go writes a subtest's spaces as underscores. */
export function titleKey(title: string): string {
  return comparable(title).replaceAll('_', '');
}

/** Finds the results of the tests that a source file declares. */
export class TestIndex {
  private readonly byFile: Map<string | undefined, TestResult[]>;
  private readonly byTitle = new Map<TestResult[], Map<string, TestResult[]>>();
  private readonly crates: TestResult[][];

  constructor(tests: TestResult[]) {
    this.byFile = groupedBy(tests, ({ file }) => [file]);
    this.crates = [...this.byFile].flatMap(([file, group]) => (file?.endsWith('.rs') ? [group] : []));
  }

  /** Whether the runner named this file, or a test that may be in it. */
  covers(path: string): boolean {
    return this.groupsFor(path).length > 0;
  }

  /** Whether the runner named this very file, or its package. */
  names(path: string): boolean {
    return this.groupsFor(path).some(([test]) => test?.file);
  }

  find(path: string, title: string): TestResult[] {
    return this.groupsFor(path).flatMap((group) => {
      if (!this.byTitle.has(group)) this.byTitle.set(group, groupedBy(group, titlesOf));
      return this.byTitle.get(group)?.get(titleKey(title)) ?? [];
    });
  }

  /** TAP names no file, Go names a test's folder, and Cargo the top file of its crate. */
  private groupsFor(path: string): TestResult[][] {
    const groups = [undefined, path, posix.dirname(path)].map((file) => this.byFile.get(file) ?? []);
    return [...new Set([...groups, ...(path.endsWith('.rs') ? this.crates : [])])].filter(({ length }) => length > 0);
  }
}
