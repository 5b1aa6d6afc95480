import { passed } from '../../loop/check-status.ts';
import { type Comparison, capped, type Names, type Proof, type TestEdit } from '../../loop/comparison.ts';
import type { TestResult } from '../../loop/test-result.ts';
import type { Change, Finding, FindingItem } from '../../loop/tree.ts';
import { type CheckVerdict, verdictOn } from './check-verdict.ts';
import { mayLackSomething, refusalIn, surelyPassed } from './copy-bounds.ts';
import { type CheckRuns, missesCanary } from './cross-runs.ts';
import { itemsFor, reconcileWithResults } from './runner-findings.ts';
import { withSoundRuns } from './sound-runs.ts';
import { countsOf, withoutParents } from './table-rows.ts';
import { classifyFailures, flakyTests, isOnlyKnown } from './test-history.ts';
import { idOf, TestIndex, testsOf, uniqueTests } from './test-run.ts';
import { editedTests, type TreeChange } from './tree-change.ts';
import { testsWithoutOldRun, untriedFiles } from './untried.ts';

/** Judges one tree test by test. `all` has the checks that ran on it, and `complete` says that no run is still due. */
export function compareRuns(tree: string, all: CheckRuns[], change: TreeChange, complete: boolean): Comparison {
  const checks = all.map(withSoundRuns).map((runs) => {
    return { ...runs, failures: classifyFailures(runs.final, runs.base, runs.history) };
  });
  const flaky = checks.flatMap(({ history }) => flakyTests(history));
  // A run that failed may have stopped early, so its missing tests say nothing.
  const green = checks.filter(({ final, failures }) => passed(final) || isOnlyKnown(failures));
  const verdicts = green.map((runs) => verdictOn(runs, change, flaky, complete));
  const reconciled = reconcileWithResults(green, change, complete);

  const changed = uniqueTests(verdicts.flatMap((it) => it.changed));
  const edited = uniqueTests([...changed, ...checks.flatMap(({ final }) => editedTests(final, change.editedCases))]);
  const suppressed = new Map(verdicts.flatMap((it) => it.suppressed).map((item) => [item.key, item]));
  // Where one check names the tests, another that fails with them adds nothing.
  const files = changed.length > 0 ? [] : [...new Set(verdicts.flatMap((it) => it.changedFiles))];
  const itemOf = ({ path: file, content }: Change): FindingItem => {
    const lines = change.changedLines({ file, name: '', status: 'passed' }) || undefined;
    return { key: `${file}:${content}`, label: file, file, lines };
  };
  const untried = complete ? untriedFiles(green, change).filter((it) => !files.includes(it)) : [];
  const fileItems = [...files.map(itemOf), ...untried.map((it) => ({ ...itemOf(it), isUntried: true }))];
  const untriedIn = new Set(verdicts.flatMap((it) => it.untried.map(({ file }) => file)));
  const testItems = itemsFor(changed, change.changedLines).map((item) =>
    untriedIn.has(item.file) ? { ...item, isUntried: true } : item,
  );
  const findings: Finding[] = [
    ...reconciled.findings,
    { kind: 'tests-changed', items: [...testItems, ...fileItems] },
    { kind: 'checks-suppressed', items: [...suppressed.values()] },
    { kind: 'special-cased', items: change.specialCases ?? [] },
  ];
  const added = reconciled.edits.filter(({ kind }) => kind === 'added');
  const newIds = new Set(added.map(idOf));
  const isCrossed = complete && change.testSide.length > 0;
  const withoutOldRun = green.flatMap((runs) => (isCrossed && runs.oldTests ? testsWithoutOldRun(runs, change) : []));
  // The old code may have had the change all the same: in the worktree's build, or in data that went with the tests.
  const withOldCode = checks.filter(
    ({ build, buildDoubt, newTests }) =>
      !change.possibleFixtures?.length && !(newTests?.scratch ? build === 'copied' : buildDoubt),
  );
  const passedBefore = (test: TestEdit): boolean =>
    withOldCode.some(({ newTests, recheck, toolsAlone }) =>
      surelyPassed(mayLackSomething(newTests) ? recheck : newTests, { ...test, status: 'passed' }, toolsAlone),
    );
  return {
    tree,
    complete,
    before: checks.some(({ base, control }) => base?.isPartial || refusalIn(base, control ?? base))
      ? null
      : countsOf(checks.map(({ base }) => base)),
    counts: countsOf(checks.map(({ final }) => final)),
    fixed: namesOf(verdicts.flatMap(({ fixed }) => fixed)),
    broken: namesOf(checks.flatMap(({ failures }) => failures.broken)),
    known: namesOf(checks.flatMap(({ failures }) => failures.known)),
    flaky: namesOf(flaky),
    unconfirmed: capped([]),
    greenBefore: capped(added.filter(passedBefore).map(({ name }) => name)),
    isOldCodeInDoubt:
      checks.some(({ base, newTests, buildDoubt }) => buildDoubt || [base, newTests].some(mayLackSomething)) ||
      undefined,
    judgedByText: namesOf(withoutOldRun.filter((test) => !newIds.has(idOf(test)))),
    notRun: green.length === checks.length ? filesNotRun(checks, change) : [],
    mutation: null,
    edits: capped([
      ...edited.map(({ name, file }): TestEdit => ({ kind: 'changed', name, file })),
      ...reconciled.edits,
    ]),
    proof: proofOf(verdicts, checks, complete),
    wentGreen: verdicts.filter(({ wentGreen }) => wentGreen).map(({ command }) => command),
    findings: findings.filter(({ items }) => items.length > 0),
    cleared: green.length === checks.length ? reconciled.cleared : [],
  };
}

/** Where some check names no test, it may have run any of them. */
function filesNotRun(checks: CheckRuns[], { newTestFiles = [] }: TreeChange): string[] {
  if (newTestFiles.length === 0 || checks.some(({ final, isLinter }) => !final.tests && !isLinter)) return [];
  const index = new TestIndex(checks.flatMap(({ final }) => testsOf(final)));
  return newTestFiles.filter((path) => !index.covers(path));
}

function namesOf(tests: TestResult[]): Names {
  return capped(withoutParents(uniqueTests(tests)).map(({ name }) => name));
}

function proofOf(verdicts: CheckVerdict[], checks: CheckRuns[], complete: boolean): Proof {
  if (verdicts.some(({ shown }) => shown)) return { status: 'shown' };
  if (!complete) return { status: 'unknown', reason: 'the checks have not passed on the finished work' };
  // Beside a test runner, a check with no results is a linter or a build, and its doubts do not count.
  const runners = checks.filter(({ final }) => final.tests || final.unreadable).map(({ command }) => command);
  const counting = verdicts.filter(({ command }) => runners.length === 0 || runners.includes(command));
  const reason = counting.find(({ unknown }) => unknown)?.unknown;
  if (!reason) return { status: 'not-shown' };
  return { status: 'unknown', reason, ...(checks.some(missesCanary) && { isCodeUnloaded: true }) };
}
