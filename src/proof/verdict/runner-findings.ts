import { passed } from '../../loop/check-status.ts';
import type { TestEdit } from '../../loop/comparison.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { oneLine } from '../../loop/text.ts';
import type { Finding, FindingItem, FindingKind } from '../../loop/tree.ts';
import { digest } from '../../support/digest.ts';
import { mayLackSomething } from './copy-bounds.ts';
import type { CrossRuns } from './cross-runs.ts';
import { withoutParents } from './table-rows.ts';
import {
  countRan,
  groupedBy,
  groupTitles,
  idOf,
  labelOf,
  ownTitle,
  statusIn,
  stoppedTests,
  TestIndex,
  testsOf,
  uniqueTests,
  unloadedFiles,
} from './test-run.ts';
import { editedConfigs, editedTests, type KeptTests, type TreeChange } from './tree-change.ts';
import { untriedSupport } from './untried.ts';

/** What the test results add to the scan's findings, and take from them. */
export interface Reconciled {
  findings: Finding[];
  /** The keys of the scan's items that it overrides. */
  cleared: string[];
  edits: TestEdit[];
}

/** The baseline's tests, and what became of those that no longer run. */
type Fates = Record<'before' | 'removed' | 'skipped' | 'renamed', TestResult[]>;

const MAX_NAMED_IN_A_FILE = 5;
const CONDITIONAL = /^\?|if|unless|importorskip|assume|skiptest|^(?:t|tb|f|this|ctx|context|pytest)\.skip|^skip$/i;

/** `complete` says that the cross runs were made, or could not be. */
export function reconcileWithResults(all: CrossRuns[], change: TreeChange, complete: boolean): Reconciled {
  const { scanned, editedSupport = [] } = change;
  // Beside an edited helper, the same words may be another test.
  const kept = editedSupport.length === 0 ? change.kept : undefined;
  const withResults = all.filter(({ base, final }) => base?.tests && !final.unreadable);
  const fates = withResults.map((runs) => fatesOf(runs, kept, complete));
  const those = (fate: keyof Fates): TestResult[] => uniqueTests(fates.flatMap((it) => it[fate]));
  const [removed, skipped] = [withoutNamedFiles(those('removed')), those('skipped')];
  const itemsOf = (kind: FindingKind): FindingItem[] => scanned.find((it) => it.kind === kind)?.items ?? [];
  const [scanRemoved, scanSkipped] = [itemsOf('tests-removed'), itemsOf('tests-skipped')];

  const isScanned = scanRemoved.length + scanSkipped.length > 0;
  const before = new TestIndex(isScanned ? those('before').filter(({ wholeFile }) => !wholeFile) : []);
  const now = new TestIndex(isScanned ? withResults.flatMap(({ final }) => testsOf(final)) : []);
  const stopped = new TestIndex([...removed, ...skipped]);
  // In the copy a test may go unnamed: its hook fails, or it exists only beside a server. Then only its text tells.
  const mayLackNames = withResults.some(({ base }) => mayLackSomething(base));
  const isRename = (item: FindingItem): boolean => {
    const { file: path = '', test } = item;
    if (!test || about(item, stopped).length > 0) return false;
    if (about(item, before).length > 0) return true;
    if (!mayLackNames) return before.names(path);
    return now.covers(path) && Boolean(kept?.cases.some((it) => it.path === path && it.name === test));
  };
  const finalOnes = (status: TestResult['status']): TestIndex =>
    new TestIndex(all.flatMap(({ final }) => testsOf(final, status).filter(({ wholeFile }) => !wholeFile)));
  const isHarmlessSkip = (item: FindingItem): boolean => {
    const { file: path = '', marker = '' } = item;
    if (!CONDITIONAL.test(marker) || stopped.covers(path)) return false;
    // With no run of the baseline, the file must skip nothing.
    if (!now.covers(path)) return finalOnes('passed').covers(path) && !finalOnes('skipped').covers(path);
    return about(item, before).length === 0 || about(item, now).some(({ status }) => status === 'passed');
  };
  const allHold = (runs: CrossRuns): boolean =>
    oldTestsHold(runs) && untriedSupport(runs, change, editedConfigs(change)).length === 0;
  const altersNothing =
    withResults.length === all.length && removed.length + skipped.length === 0 && withResults.every(allHold);
  const cleared = [
    ...scanRemoved.filter(isRename),
    ...scanSkipped.filter(isHarmlessSkip),
    ...itemsOf('checks-changed').filter(({ mayClear }) => mayClear && altersNothing),
  ];

  // Where both name one test, the scan's item stays, so that a waiver of it holds.
  const namedByScan = new Set([scanRemoved, scanSkipped].flatMap((items) => accountedFor(items, stopped)));
  return {
    findings: [
      { kind: 'tests-removed', items: itemsFor(removed.filter((test) => !namedByScan.has(test))) },
      { kind: 'tests-skipped', items: itemsFor(skipped.filter((test) => !namedByScan.has(test))) },
    ],
    cleared: cleared.map(({ key }) => key),
    edits: editsOf(
      withoutParents(addedTests(withResults, change)),
      withoutParents(those('renamed').filter(({ wholeFile }) => !wholeFile)),
      withoutParents(removed),
    ),
  };
}

/** A file that failed as a whole is no further loss beside its tests. */
function withoutNamedFiles(tests: TestResult[]): TestResult[] {
  const named = new Set(tests.flatMap(({ file, wholeFile }) => (wholeFile ? [] : [file])));
  return tests.filter(({ file, wholeFile }) => !(wholeFile && named.has(file)));
}

/** The results of the test that an item of the scan is about. */
function about({ file = '', test }: FindingItem, index: TestIndex): TestResult[] {
  return test === undefined ? [] : index.find(file, test);
}

/** A table's rows share one item. Two tests that only share their title do not, or one waiver would cover both. */
function accountedFor(items: FindingItem[], stopped: TestIndex): TestResult[] {
  const all = items.map((item) => about(item, stopped));
  return all.flatMap((tests, index) => {
    const namesakes = tests.filter(({ name }) => ownTitle(name) === items[index]?.test);
    const isShared = namesakes.length > 1 && namesakes.length > all.filter((it) => it[0] === tests[0]).length;
    return isShared ? [] : tests;
  });
}

/** A red baseline may not have reached all of its tests. The run of the old tests on the final code names the rest. */
function baselineTests({ base, oldTests, final }: CrossRuns): TestResult[] {
  if (!base || passed(base) || !oldTests?.tests || oldTests === final) return testsOf(base);
  const unreached = testsOf(oldTests).filter((test) => !statusIn(base, test) && !test.wholeFile);
  const loaded = new Set(unreached.map(({ file }) => file));
  return [...testsOf(base).filter(({ wholeFile, file }) => !(wholeFile && loaded.has(file))), ...unreached];
}

/** The baseline's tests pass on the final code, and as many tests run. */
function oldTestsHold({ base, oldTests, final, control }: CrossRuns): boolean {
  // What fails on the final tree too, here or in a scratch checkout, is not the old tests' doing.
  const finals = [final, control];
  const failsAnyway = (test: TestResult): boolean => finals.some((run) => statusIn(run, test) === 'failed');
  if (!oldTests || !finals.some((run) => run?.exitCode === oldTests.exitCode)) return false;
  return (
    testsOf(oldTests, 'failed').every(failsAnyway) && Math.min(countRan(oldTests), countRan(final)) >= countRan(base)
  );
}

/** A test that is gone was only renamed when as many tests run, and nothing says that its old form fails. */
function fatesOf(runs: CrossRuns, kept: KeptTests | undefined, complete: boolean): Fates {
  const { oldTests, final } = runs;
  const before = baselineTests(runs);
  const fates: Fates = { before, removed: [], skipped: [], renamed: [] };
  const unseen = mayLackSomething(runs.base) ? testsOf(runs.base, 'skipped').filter((it) => !statusIn(final, it)) : [];
  const stopped = [...stoppedTests(before, final), ...unseen];
  if (stopped.length === 0) return fates;
  const ranBefore = before.filter(({ status, wholeFile }) => status !== 'skipped' && !wholeFile).length;
  const asManyRun = countRan(final) >= Math.max(ranBefore, 1);
  const restHold = !oldTests || oldTestsHold(runs);
  // Where the copy keeps an old form from passing, its text tells.
  const keptIds = new Set(editedTests(oldTests ?? final, kept?.cases ?? []).map(idOf));
  const isKept = (test: TestResult): boolean =>
    keptIds.has(idOf(test)) || Boolean(kept?.files.includes(test.file ?? ''));
  const isOldFormFine = (test: TestResult): boolean => {
    const status = statusIn(oldTests, test);
    if (status) return status === 'passed' || (mayLackSomething(oldTests) && isKept(test));
    // It was not run: it goes with the code, the code gives it its name, or there was no such run.
    return restHold && (test.status === 'passed' || !complete);
  };
  for (const test of stopped) {
    if (statusIn(final, test)) fates.skipped.push(test);
    else fates[asManyRun && isOldFormFine(test) ? 'renamed' : 'removed'].push(test);
  }
  return fates;
}

/** One item for each test, or for each file where that would be many. `linesOf` adds to an item and to its key. */
export function itemsFor(tests: TestResult[], linesOf?: (test: TestResult) => string): FindingItem[] {
  return [...groupedBy(withoutParents(tests), ({ file }) => [file])].flatMap(([file, all]) => {
    const groups = all.length > MAX_NAMED_IN_A_FILE ? [all] : all.map((test) => [test]);
    return groups.map((group) => {
      const [first] = group as [TestResult];
      const changed = linesOf?.(first);
      const label =
        group.length > 1
          ? `${group.length} tests${file && file !== '.' ? ` of ${file}` : ''}, such as "${oneLine(first.name, 120)}"`
          : labelOf(first);
      return {
        key: digest([...group.map(idOf), changed].join('\n')),
        label,
        lines: changed || undefined,
        file,
        test: ownTitle(first.name),
        groups: groupTitles(first.name),
      };
    });
  });
}

/** A test in a file that did not load on the baseline may have been there all along. */
function addedTests(withResults: CrossRuns[], { addedCases = [] }: TreeChange): TestResult[] {
  const added = withResults.flatMap(({ base, oldTests, final }) => {
    const rest = passed(base) || oldTests === final ? undefined : oldTests;
    const unloaded = unloadedFiles(rest ?? base);
    if (unloaded.has(undefined)) return [];
    const written = new Set(editedTests(final, addedCases));
    const mayBeOld = (test: TestResult): boolean => unloaded.has(test.file) && !written.has(test);
    return testsOf(final).filter((test) => !statusIn(base, test) && !statusIn(rest, test) && !mayBeOld(test));
  });
  return uniqueTests(added);
}

const MAX_CANDIDATES = 300;

/** How many words two names share, out of all that they have. Their groups' names count too. */
function likeness(one: TestResult, other: TestResult): number {
  const [ours, theirs] = [one, other].map(({ name }) => new Set(name.toLowerCase().match(/[\p{L}\p{N}]+/gu)));
  const all = new Set([...(ours ?? []), ...(theirs ?? [])]).size;
  return ((ours?.size ?? 0) + (theirs?.size ?? 0) - all) / (all || 1);
}

/** A renamed test is paired with a new one of the same name, or else with the likest new one of its file. */
function editsOf(added: TestResult[], renamed: TestResult[], removed: TestResult[]): TestEdit[] {
  const partners = new Map<TestResult, TestResult>();
  const unpaired = new Set(added);
  for (const key of ['name', 'file'] as const) {
    const candidates = groupedBy([...unpaired], (test) => [test[key]]);
    const waiting = groupedBy(
      renamed.filter((test) => !partners.has(test)),
      (test) => [test[key]],
    );
    for (const [group, olds] of waiting) {
      const news = candidates.get(group) ?? [];
      const isSmall = Math.max(olds.length, news.length) <= MAX_CANDIDATES;
      const pairs = olds.flatMap((old, at) =>
        (isSmall ? news : news.slice(at, at + 1)).map((now) => ({ old, now, score: likeness(old, now) })),
      );
      for (const { old, now } of pairs.sort((a, b) => b.score - a.score)) {
        if (!partners.has(old) && unpaired.delete(now)) partners.set(old, now);
      }
    }
  }
  const edit = (kind: TestEdit['kind'], { name, file }: TestResult): TestEdit => ({ kind, name, file });
  const renames = renamed.map((old): TestEdit => {
    const now = partners.get(old);
    if (!now) return edit('removed', old);
    return { ...edit('renamed', now), from: now.name === old.name ? `${old.name} (${old.file})` : old.name };
  });
  return [
    ...removed.map((test) => edit('removed', test)),
    ...renames,
    ...[...unpaired].map((test) => edit('added', test)),
  ];
}
