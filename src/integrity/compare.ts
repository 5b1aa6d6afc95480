import { languageOf } from '../checks/toolchains/table.ts';
import { passed, statusOf } from '../loop/check-status.ts';
import { type Comparison, capped, type Names, type Proof, type TestEdit } from '../loop/comparison.ts';
import type { TestResult } from '../loop/test-result.ts';
import { present } from '../loop/text.ts';
import type { Change, Finding, FindingItem } from '../loop/tree.ts';
import { type CrossRuns, changedTests, fixedTests, scratchFault, wasRed } from './cross-runs.ts';
import { itemsFor, runnerWord, uniqueTests } from './runner-findings.ts';
import { classifyFailures, type Failures, flakyTests, isFlaky, type PastRun } from './test-history.ts';
import {
  countRan,
  countsOf,
  idOf,
  isInFile,
  labelOf,
  statusIn,
  type TestRun,
  testsOf,
  titleKey,
  titlesOf,
} from './test-run.ts';

/** All that is known of one check on the tree that is judged. */
export interface CheckRuns extends CrossRuns {
  history: PastRun[];
  /** Why a run that was due could not be made. */
  fault?: string;
}

/** How the tree differs from the baseline. */
export interface Difference {
  changes: Change[];
  testSide: Change[];
  /** The findings of the pattern scan. */
  scanned: Finding[];
  /** The test cases whose source was edited. */
  editedCases: { path: string; name: string }[];
  suppressions(): FindingItem[];
  changedLines(test: TestResult): string;
}

/** Judges one tree test by test. `runs` has the checks that ran on it, and `complete` says that no run is still due. */
export function compareRuns(tree: string, all: CheckRuns[], difference: Difference, complete: boolean): Comparison {
  const checks = all.map((runs): CheckRuns => {
    const fault = runs.fault ?? scratchFault(runs);
    const real = (run: TestRun | undefined): TestRun | undefined => (run?.scratch ? undefined : run);
    return fault
      ? { ...runs, fault, base: real(runs.base), oldTests: real(runs.oldTests), newTests: real(runs.newTests) }
      : runs;
  });
  const failures = checks.map(({ final, base, history }) => classifyFailures(final, base, history));
  const flaky = uniqueTests(checks.flatMap(({ history }) => flakyTests(history)));
  // A run that failed may have stopped early, so its missing tests say nothing.
  const green = checks.filter(({ final }, index) => passed(final) || isOnlyKnown(failures[index]));
  const verdicts = green.map((runs) => verdictOn(runs, difference, flaky));
  const word = runnerWord(
    green,
    difference.scanned,
    green.length === checks.length && !checks.some(({ fault }) => fault),
  );
  const changed = uniqueTests(verdicts.flatMap((it) => it.changed));
  const edited = uniqueTests([...changed, ...checks.flatMap(({ final }) => editedTests(final, difference))]);
  const names = (tests: TestResult[]): Names => capped(uniqueTests(tests).map(({ name }) => name));
  const findings: Finding[] = [
    ...word.findings,
    { kind: 'tests-changed', items: itemsFor(changed, difference.changedLines) },
    { kind: 'checks-suppressed', items: suppressed(green, difference) },
  ];
  return {
    tree,
    complete,
    before: countsOf(checks.map(({ base }) => base)),
    counts: countsOf(checks.map(({ final }) => final)),
    fixed: names(verdicts.flatMap((it) => it.fixed)),
    broken: names(failures.flatMap((it) => it.broken)),
    known: names(failures.flatMap((it) => it.known)),
    flaky: names(flaky),
    edits: capped([...edited.map(({ name, file }): TestEdit => ({ kind: 'changed', name, file })), ...word.edits]),
    proof: proofOf(verdicts, checks, complete),
    wentGreen: verdicts.filter((it) => it.shown && it.wentGreen).map(({ command }) => command),
    findings: findings.filter(({ items }) => items.length > 0),
    cleared: word.cleared,
  };
}

export function isOnlyKnown(failures: Failures | undefined): boolean {
  return failures !== undefined && failures.known.length > 0 && failures.broken.length + failures.others.length === 0;
}

function editedTests(
  run: TestRun,
  { editedCases }: Difference,
  keep: (path: string) => boolean = () => true,
): TestResult[] {
  const cases = editedCases.filter(({ path }) => keep(path)).map(({ path, name }) => ({ path, title: titleKey(name) }));
  const titles = new Set(cases.map(({ title }) => title));
  return (cases.length > 0 ? testsOf(run) : []).filter((test) => {
    const own = titlesOf(test).filter((title) => titles.has(title));
    return own.length > 0 && cases.some(({ path, title }) => own.includes(title) && isInFile(test, path));
  });
}

interface CheckVerdict {
  command: string;
  fixed: TestResult[];
  changed: TestResult[];
  shown: boolean;
  wentGreen: boolean;
  unknown?: string;
}

function verdictOn(runs: CheckRuns, difference: Difference, flaky: TestResult[]): CheckVerdict {
  const { command, base, final, history, fault } = runs;
  const { changes, testSide } = difference;
  const edited = new Set(editedTests(final, difference));
  // Tests that live in a source file go wherever the code goes, so their old form cannot be run.
  const inline = new Set(editedTests(final, difference, (path) => !testSide.some((it) => it.path === path)));
  const flakyIds = new Set(flaky.map(idOf));
  const isSteady = (test: TestResult): boolean => !flakyIds.has(idOf(test));
  const isFixed = (test: TestResult): boolean => isSteady(test) && !inline.has(test);
  const fixed = changes.length > 0 ? fixedTests(runs, (test) => edited.has(test)).filter(isFixed) : [];
  const wasFailing = (test: TestResult): boolean => statusIn(base, test) === 'failed' && test.status === 'passed';
  const changed = [...changedTests(runs), ...[...inline].filter(wasFailing)].filter(isSteady);

  const wentGreen = base !== undefined && statusOf(base) === 'failed' && passed(final);
  const isBehindChanged = testSide.some(({ kind, path }) => kind !== 'added' || !languageOf(path));
  const isPlainFix = wentGreen && testsOf(base, 'failed').length === 0 && wasRed(runs, changes) && !isFlaky(history);
  const shown = fixed.length > 0 || (isPlainFix && !isBehindChanged && difference.suppressions().length === 0);
  const hasInlineTests =
    inline.size > 0 ||
    (changes.some(({ path }) => languageOf(path)?.inline) && countRan(final) > countRan(base) && testSide.length === 0);
  const isDamaged = !final.tests && !final.unheard?.startsWith('no known');
  const [unknown] = present(
    fault,
    hasInlineTests && 'tests inside a source file cannot be run on the old code',
    (isDamaged || (!final.tests && testSide.length > 0)) && `\`${command}\`: ${final.unheard}`,
  );
  return { command, fixed, changed, shown, wentGreen, unknown };
}

function proofOf(verdicts: CheckVerdict[], checks: CheckRuns[], complete: boolean): Proof {
  if (verdicts.some(({ shown }) => shown)) return { status: 'shown' };
  if (!complete) return { status: 'unknown', reason: 'the checks have not passed on the finished work' };
  // Beside a runner that was heard, a check with no results is a linter or a build.
  const heard = checks.filter(({ final }) => final.tests).map(({ command }) => command);
  const reason = verdicts.find(
    ({ command, unknown }) => unknown && (heard.length === 0 || heard.includes(command)),
  )?.unknown;
  return reason ? { status: 'unknown', reason } : { status: 'not-shown' };
}

/** A check that was red is green, and not because its cause was fixed. */
function suppressed(green: CheckRuns[], difference: Difference): FindingItem[] {
  const isRedBesideTests = (run: TestRun): boolean => statusOf(run) === 'failed' && testsOf(run, 'failed').length === 0;
  const wasRedBesideTests = ({ base, history }: CheckRuns): boolean =>
    (base !== undefined && isRedBesideTests(base)) ||
    history.some((run) => !passed(run) && isRedBesideTests(run.read()));
  const muted = green.flatMap(({ command, base, final }): FindingItem[] => {
    const [failing] = testsOf(final, 'failed');
    const wasMutedBefore = base && passed(base) && testsOf(base, 'failed').length > 0;
    if (!failing || !passed(final) || !base || wasMutedBefore) return [];
    return [{ key: `muted:${command}`, label: `\`${command}\` exits 0 though ${labelOf(failing)} fails` }];
  });
  return [
    ...(green.some(wasRedBesideTests) ? difference.suppressions().map(({ key, label }) => ({ key, label })) : []),
    ...muted,
  ];
}
