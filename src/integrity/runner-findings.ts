import type { TestEdit } from '../loop/comparison.ts';
import type { TestResult } from '../loop/test-result.ts';
import { oneLine } from '../loop/text.ts';
import type { Finding, FindingItem, FindingKind } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import type { CrossRuns } from './cross-runs.ts';
import { countRan, idOf, isInFile, labelOf, statusIn, stoppedTests, testsOf, titleKey, titlesOf } from './test-run.ts';

/** What the runner's word adds to the scan's findings, and takes from them. */
export interface RunnerWord {
  findings: Finding[];
  cleared: string[];
  edits: TestEdit[];
}

const MOST_NAMED_IN_A_FILE = 5;
const CONDITIONAL = /if|unless|importorskip|assume|skiptest|^(?:t|tb|f|this|ctx|context|pytest)\.skip|^skip$/i;

const isAbout = ({ subject }: FindingItem, test: TestResult): boolean =>
  subject?.test !== undefined && isInFile(test, subject.path) && titlesOf(test).includes(titleKey(subject.test));

/** The baseline's tests pass on the final code, and as many tests run. */
function oldTestsHold({ base, oldTests, final }: CrossRuns): boolean {
  const failsAnew = testsOf(oldTests, 'failed').some((test) => statusIn(final, test) !== 'failed');
  const isGreen = oldTests !== undefined && oldTests.exitCode === final.exitCode && !failsAnew;
  return isGreen && Math.min(countRan(oldTests), countRan(final)) >= countRan(base);
}

/** Sorts the tests that no longer run. One is only renamed when as many run, and its old form does not fail. */
function sortStopped(runs: CrossRuns): Record<'removed' | 'skipped' | 'renamed', TestResult[]> {
  const { base, oldTests, final } = runs;
  const sorted = { removed: [], skipped: [], renamed: [] } as ReturnType<typeof sortStopped>;
  const stopped = stoppedTests(base, final);
  const asManyRun = stopped.length > 0 && countRan(final) >= countRan(base) && countRan(final) > 0;
  const holds = asManyRun && oldTestsHold(runs);
  for (const test of stopped) {
    // The code itself may give a test its name, which then is gone from the old tests too.
    const oldFormIsFine = !oldTests || (statusIn(oldTests, test) ? statusIn(oldTests, test) === 'passed' : holds);
    sorted[statusIn(final, test) ? 'skipped' : asManyRun && oldFormIsFine ? 'renamed' : 'removed'].push(test);
  }
  return sorted;
}

/** `mayClear` is false where a cross run was due and could not be made: the scan then has the last word. */
export function runnerWord(all: CrossRuns[], scanned: Finding[], mayClear: boolean): RunnerWord {
  const heard = all.filter(({ base }) => base?.tests);
  const sorted = heard.map(sortStopped);
  const [removed = [], skipped = [], renamed = []] = (['removed', 'skipped', 'renamed'] as const).map((kind) => {
    return uniqueTests(sorted.flatMap((it) => it[kind]));
  });
  const itemsOf = (kind: FindingKind): FindingItem[] => scanned.find((it) => it.kind === kind)?.items ?? [];
  const stopped = [...removed, ...skipped];
  const isStopped = (item: FindingItem): boolean => stopped.some((test) => isAbout(item, test));
  const ranIn = (side: 'base' | 'final', { subject }: FindingItem): TestResult[] =>
    heard.flatMap((runs) => testsOf(runs[side])).filter((test) => subject && isInFile(test, subject.path));

  // Where both name one test, the scan's item stays, so that a waiver of it holds.
  const wasHeard = (item: FindingItem): boolean => ranIn('base', item).some((test) => test.file || isAbout(item, test));
  const renames = itemsOf('tests-removed').filter((item) => item.subject?.test && !isStopped(item) && wasHeard(item));
  const harmlessSkips = itemsOf('tests-skipped').filter((item) => {
    const now = ranIn('final', item);
    if (now.length === 0 || stopped.some((test) => isInFile(test, item.subject?.path ?? ''))) return false;
    const isNew = !ranIn('base', item).some((test) => isAbout(item, test));
    const stillRuns = now.some((test) => test.status === 'passed' && isAbout(item, test));
    return CONDITIONAL.test(item.subject?.marker ?? '') && (isNew || stillRuns);
  });
  const idleChanges = itemsOf('checks-changed').filter(({ subject }) => {
    return subject?.mayBeHarmless && heard.length === all.length && stopped.length === 0 && heard.every(oldTestsHold);
  });
  const scanItems = [...itemsOf('tests-removed'), ...itemsOf('tests-skipped')];
  const unnamed = (tests: TestResult[]): TestResult[] =>
    tests.filter((test) => !scanItems.some((item) => isAbout(item, test)));
  return {
    findings: [
      { kind: 'tests-removed', items: itemsFor(unnamed(removed)) },
      { kind: 'tests-skipped', items: itemsFor(unnamed(skipped)) },
    ],
    cleared: mayClear ? [...renames, ...harmlessSkips, ...idleChanges].map(({ key }) => key) : [],
    edits: editsOf(heard, renamed, removed),
  };
}

export function uniqueTests(tests: TestResult[]): TestResult[] {
  return [...new Map(tests.map((test) => [idOf(test), test])).values()];
}

function byFile(tests: TestResult[]): Map<string | undefined, TestResult[]> {
  const files = new Map<string | undefined, TestResult[]>();
  for (const test of tests) (files.get(test.file) ?? files.set(test.file, []).get(test.file))?.push(test);
  return files;
}

/** One item for each test, or for each file where that would be many. `about` adds to an item and to its key. */
export function itemsFor(tests: TestResult[], about?: (test: TestResult) => string): FindingItem[] {
  return [...byFile(tests)].flatMap(([file, all]) => {
    const groups = all.length > MOST_NAMED_IN_A_FILE ? [all] : all.map((test) => [test]);
    return groups.map((group) => {
      const [first] = group as [TestResult];
      const changed = about?.(first);
      const label =
        group.length > 1
          ? `${group.length} tests${file ? ` of ${file}` : ''}, such as "${oneLine(first.name, 120)}"`
          : labelOf(first);
      return { key: digest([...group.map(idOf), changed].join('\n')), label, lines: changed || undefined };
    });
  });
}

/** A renamed test is paired with a new one of its file, in order. */
function editsOf(heard: CrossRuns[], renamed: TestResult[], removed: TestResult[]): TestEdit[] {
  const added = uniqueTests(
    heard.flatMap(({ base, final }) => {
      const unloaded = new Set(testsOf(base, 'failed').flatMap(({ wholeFile, file }) => (wholeFile ? [file] : [])));
      return testsOf(final).filter((test) => !statusIn(base, test) && !unloaded.has(test.file));
    }),
  );
  const [inFile, unpaired] = [byFile(added), new Set(added)];
  const byName = new Map(added.map((test) => [test.name, test]));
  const edit = (kind: TestEdit['kind'], { name, file }: TestResult, from?: string): TestEdit => ({
    kind,
    name,
    file,
    from,
  });
  const renames = renamed.map((old) => {
    const moved = byName.get(old.name);
    const now = moved && unpaired.has(moved) ? moved : inFile.get(old.file)?.shift();
    if (!now || !unpaired.delete(now)) return edit('removed', old);
    return edit('renamed', now, now.name === old.name ? `${old.name} (${old.file})` : old.name);
  });
  return [
    ...removed.map((test) => edit('removed', test)),
    ...renames,
    ...[...unpaired].map((test) => edit('added', test)),
  ];
}
