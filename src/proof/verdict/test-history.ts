import { passed, statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { clip, firstOf, indent, lines, oneLine } from '../../loop/text.ts';
import { refusalIn } from './copy-bounds.ts';
import { idOf, resultIn, statusIn, type TestRun, testsOf } from './test-run.ts';

/** The failing tests of one run, each in one class. */
export interface Failures {
  /** They passed earlier in this loop. */
  broken: TestResult[];
  /** They failed on the baseline, and have passed on no other tree since. */
  known: TestResult[];
  others: TestResult[];
}

/** One earlier run of a check. Its results are read only when they are needed. */
export interface PastRun {
  tree: string;
  exitCode: number | null;
  /** Equal for runs with equal results. */
  results?: string;
  read(): TestRun;
}

const distinct = (runs: PastRun[]): PastRun[] => [...new Map(runs.map((run) => [run.results, run])).values()];

/** The tests that were seen both red and green on one tree. */
export function flakyTests(history: PastRun[]): TestResult[] {
  const flaky = new Map<string, TestResult>();
  for (const tree of new Set(history.map((run) => run.tree))) {
    const onTree = distinct(history.filter((run) => run.tree === tree));
    const runs = onTree.length > 1 ? onTree.map((run) => run.read()) : [];
    for (const test of runs.flatMap((run) => testsOf(run, 'failed'))) {
      if (runs.some((run) => statusIn(run, test) === 'passed')) flaky.set(idOf(test), test);
    }
  }
  return [...flaky.values()];
}

/** The same for a check with no results, which has only its exit code. */
export function isFlaky(history: PastRun[]): boolean {
  const green = new Set(history.filter(passed).map(({ tree }) => tree));
  return history.some((run) => statusOf(run) === 'failed' && green.has(run.tree));
}

export function classifyFailures(
  now: TestRun,
  base: TestRun | undefined,
  history: PastRun[],
  forgiven: TestResult[] = [],
): Failures {
  const failing = testsOf(now, 'failed');
  const failures: Failures = { broken: [], known: [], others: [] };
  if (failing.length === 0) return failures;
  const flaky = new Set(flakyTests(history).map(idOf));
  const neverPassed = new Set(thatNeverPassed(failing, base, history));
  // Where nothing passes in a scratch checkout though tests pass here, the checkout is at fault.
  const isBaseSound =
    !base?.placeholder && (!base?.scratch || testsOf(base, 'passed').length > 0 || testsOf(now, 'passed').length === 0);
  const old = new Set(failingAlike(now, unlessRefused(base) ?? unlessRefused(base?.alone)));
  for (const test of failing) {
    if (!neverPassed.has(test) && !flaky.has(idOf(test))) failures.broken.push(test);
    else if ((isBaseSound && old.has(test)) || forgiven.some((it) => idOf(it) === idOf(test)))
      failures.known.push(test);
    else failures.others.push(test);
  }
  return failures;
}

/** The tests that fail in both. In a copy a test may fail for what the copy lacks, so there the cause must be the same. */
export function failingAlike(now: TestRun, base: TestRun | undefined): TestResult[] {
  const causeOf = (test?: TestResult): string | undefined => test?.message?.split('\n')[0];
  return testsOf(now, 'failed').filter(
    (test) => statusIn(base, test) === 'failed' && (!base?.scratch || causeOf(resultIn(base, test)) === causeOf(test)),
  );
}

/** A status of 500 reads the same, whether the change or the withheld database is the cause. */
const unlessRefused = (run: TestRun | undefined): TestRun | undefined => (refusalIn(run) ? undefined : run);

/** A file that does not load now has passed if a test of it has, unless it failed like that on the baseline too. */
function thatNeverPassed(failing: TestResult[], base: TestRun | undefined, history: PastRun[]): TestResult[] {
  let left = failing;
  for (const read of [() => base, ...distinct(history).map((run) => run.read)]) {
    if (left.length === 0) break;
    const run = read();
    const files = new Set(left.some((test) => test.wholeFile) ? testsOf(run, 'passed').map(({ file }) => file) : []);
    const hadLoaded = (test: TestResult): boolean => (test.file ? files.has(test.file) : files.size > 0);
    left = left.filter(
      (test) => statusIn(run, test) !== 'passed' && !(test.wholeFile && hadLoaded(test) && !statusIn(base, test)),
    );
  }
  return left;
}

export function isOnlyKnown({ known, broken, others }: Failures): boolean {
  return known.length > 0 && broken.length + others.length === 0;
}

const MAX_LISTED = 5;
const MAX_BYTES = 1800;

/** Each failure by name, place and message. New ones come first, and old ones are marked. */
export function failuresText({ broken, known, others }: Failures, isBaseline: boolean): string {
  const all = [
    ...broken.map((test) => ({ test, mark: ' [passed before]' })),
    ...others.map((test) => ({ test, mark: '' })),
    ...known.map((test) => ({ test, mark: isBaseline ? '' : ' [failed before your edit]' })),
  ];
  let room = MAX_BYTES;
  const listed = all.slice(0, MAX_LISTED).map(({ test, mark }, index) => {
    const isOldNews = index > 0 && known.includes(test) && known.length < all.length;
    const message = isOldNews || room < 100 ? '' : indent(clip(test.message ?? '', room));
    const place = test.place ?? test.file;
    room -= Buffer.byteLength(message);
    return lines(`✗ ${oneLine(test.name, 200)}${place && place !== test.name ? ` (${place})` : ''}${mark}`, message);
  });
  return lines(...firstOf(listed, MAX_LISTED, all.length));
}
