import { languageOf } from '../../checks/toolchains/table.ts';
import { passed, statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { someOf } from '../../loop/text.ts';
import type { Change, FindingItem } from '../../loop/tree.ts';
import { digest } from '../../support/digest.ts';
import { copyHint, mayLackSomething, NEEDS_ADDRESS, pathRefusalIn, refusalIn } from './copy-bounds.ts';
import {
  type CheckRuns,
  changedTests,
  failuresIn,
  fixedTests,
  isRed,
  isRedBesideTests,
  lackedFile,
  missesCanary,
  wasRedBesideTests,
} from './cross-runs.ts';
import { changedByExitCode, isShownByExitCode } from './exit-codes.ts';
import { isFlaky } from './test-history.ts';
import { countRan, idOf, labelOf, statusIn, type TestRun, testsOf } from './test-run.ts';
import { testsInCode, testsOfExamples } from './tests-in-code.ts';
import { editedTests, type TreeChange } from './tree-change.ts';
import { untriedTests } from './untried.ts';

/** What one green check says of the change. */
export interface CheckVerdict {
  command: string;
  fixed: TestResult[];
  /** They pass only in their new form. */
  changed: TestResult[];
  /** Those of them that could not be run in their old form. */
  untried: TestResult[];
  /** The same for a check that names no test: the test files that were edited. */
  changedFiles: Change[];
  shown: boolean;
  /** It failed on the baseline, and the change is what made it pass. */
  wentGreen: boolean;
  /** Why it might have shown the change, and could not. */
  unknown?: string;
  /** The items of `checks-suppressed`. */
  suppressed: FindingItem[];
}

export function verdictOn(runs: CheckRuns, change: TreeChange, flaky: TestResult[], complete: boolean): CheckVerdict {
  const { command, base, final } = runs;
  const edited = new Set(editedTests(final, change.editedCases));
  const wasEdited = (test: TestResult): boolean => edited.has(test);
  const flakyIds = new Set(flaky.map(idOf));
  const isSteady = (test: TestResult): boolean => !flakyIds.has(idOf(test));
  const inline = new Set([...testsInCode(runs, edited), ...testsOfExamples(final, change.editedExamples)]);

  const candidates = change.changes.length > 0 ? fixedTests(runs, wasEdited, complete) : [];
  const fixed = (change.isCosmetic ? [] : candidates).filter((test) => isSteady(test) && !inline.has(test));
  // The old form of a doc test cannot be run. If it was red, the edit may be what made it pass.
  const changedDocs = candidates.filter((test) => inline.has(test) && statusIn(base, test) === 'failed');
  const shown =
    fixed.length > 0 ||
    (final.tests || runs.isLinter ? isPlainFix(runs, change) : isShownByExitCode(runs, change, complete));
  const untried = complete ? untriedTests(runs, change) : [];
  return {
    command,
    fixed,
    changed: [...changedTests(runs, wasEdited), ...changedDocs, ...untried].filter(isSteady),
    untried,
    changedFiles: changedByExitCode(runs, change, complete),
    shown,
    wentGreen:
      shown && base !== undefined && statusOf(base) === 'failed' && !refusalIn(base, runs.control) && passed(final),
    unknown: whyUnknown(runs, change, inline, isSteady, wasEdited),
    suppressed: [...addedSuppressionsOf(runs, change), ...hiddenFailure(runs), ...staleBuild(runs)],
  };
}

/** A linter or a build went from red to green, with nothing behind it changed. A new test file is not behind it. */
function isPlainFix(runs: CheckRuns, { changes, testSide, suppressions }: TreeChange): boolean {
  if (!passed(runs.final) || !wasRedBesideTests(runs) || lackedFile(runs, changes) || isFlaky(runs.history))
    return false;
  // A check also turns green when tests stop running, or when a runner that found no test is given one.
  const isByTestsAlone = changes.length === testSide.length || passed(runs.newTests);
  if (isByTestsAlone || countRan(runs.final) < countRan(runs.base)) return false;
  return testSide.every(({ kind, path }) => kind === 'added' && languageOf(path)) && suppressions.length === 0;
}

function whyUnknown(
  runs: CheckRuns,
  { testSide, isCosmetic, isOnlyDocs, possibleFixtures = [], addedCases = [] }: TreeChange,
  inline: Set<TestResult>,
  isSteady: (test: TestResult) => boolean,
  wasEdited: (test: TestResult) => boolean,
): string | undefined {
  const { command, base, newTests, final, repeat, fault, buildDoubt } = runs;
  // No test that needs the database is about the README.
  if (isOnlyDocs && mayLackSomething(runs.control ?? base)) return undefined;
  if (fault) return fault;
  const placeholder = base?.placeholder ?? newTests?.placeholder;
  if (placeholder) return `${placeholder} could not be had as it was on the base`;
  if (inline.size > 0) return 'doc tests, and the tests inside a new module, cannot be run on the old code';
  const unreadable = [final, base, newTests].find((run) => run?.unreadable);
  if (unreadable) return `\`${command}\`: ${unreadable.noResultsReason}`;
  const allUntried = (newTests?.scratch ? testsOf(final, 'passed') : failuresIn(newTests, final)).filter(
    (test) => isSteady(test) && (statusIn(newTests, test) ?? (passed(newTests) ? 'passed' : 'failed')) !== 'passed',
  );
  const isOwn = (test: TestResult): boolean => testSide.some(({ path }) => path === test.file);
  const added = new Set(editedTests(final, addedCases));
  const likeliestFirst = [
    ...allUntried.filter((test) => wasEdited(test) || added.has(test)),
    ...allUntried.filter((test) => isOwn(test) && !statusIn(base, test)),
    ...allUntried.filter(isOwn),
  ];
  const untried = likeliestFirst[0] ?? allUntried[0];
  const subject = untried ? labelOf(untried) : `\`${command}\``;
  if (buildDoubt?.isStale) return `\`${command}\` fails on a fresh build of this tree`;
  if (runs.build === 'copied') return needsBuild(subject, buildDoubt?.failedBuild);
  if (isCosmetic) return undefined;
  if (buildDoubt) return needsBuild(buildDoubt.label, buildDoubt.failedBuild);
  if (missesCanary(runs))
    return `\`${command}\` passes in a copy whose code is broken, so it tests other code: an installed package, a running server, or none`;
  if (runs.dependencies?.bumped && [newTests, repeat].some((run) => run?.scratch && passed(run)))
    return `the old code could be run only with the new version of ${runs.dependencies.bumped}`;
  if (repeat && (untried ? statusIn(repeat, untried) === 'passed' : passed(repeat)))
    return `${subject} passed on the old code when it ran again, so it is flaky or rests on an ignored file`;
  if (newTests?.neededBuild) return `old code ${pathRefusalIn(newTests, undefined)}`;
  if (untried && statusIn(runs.control, untried) === 'failed')
    return `${subject} could not be tried on the old code: even the new code fails it in the copy${copyHint(runs)}`;
  const isCopyFine = untried && statusIn(runs.control, untried) === 'passed' && !refusalIn(newTests);
  if (untried || (!newTests && !runs.isLinter))
    return `${subject} could not be tried on the old code${isCopyFine ? '' : copyHint(runs)}`;
  // Old code may also pass only because it was refused something.
  const hasOldCode = !runs.isLinter && newTests !== final;
  const refusal = hasOldCode && (refusalIn(newTests, runs.toolsAlone ?? newTests) ?? refusalIn(base, base));
  if (refusal) return `old code ${refusal}`;
  const doubt = doubtOffline(runs, isSteady);
  if (doubt) return doubt;
  if (possibleFixtures.length > 0)
    return `only tests are seen to use ${someOf(possibleFixtures)}, so it may be a fixture or the change itself. \`testSide\` in the config says which`;
  // It is red on the old code, and without names nothing tells whether the change or its tests turned it green.
  return !final.tests && !runs.isLinter && testSide.length > 0 && isRed(newTests) && newTests !== final
    ? `${subject}: ${final.noResultsReason}`
    : undefined;
}

function needsBuild(subject: string, failedBuild: string | undefined): string {
  const cause = failedBuild ? `\`${failedBuild}\` fails in the copy` : 'no known command makes it';
  return `${subject} needs an ignored build, and ${cause}. Build it in a check`;
}

/** The old code passed with the copy's stand-ins, and does not with the user's own addresses. */
function doubtOffline(
  { command, newTests, offline, final }: CheckRuns,
  isSteady: (test: TestResult) => boolean,
): string | undefined {
  if (!offline) return undefined;
  const refusal = refusalIn(offline, offline);
  if (refusal) return `a test ${refusal}`;
  if (!final.tests) return passed(offline) ? undefined : `\`${command}\` ${NEEDS_ADDRESS}`;
  // One that neither run has is made by the new code, as from a table.
  const exists = (test: TestResult): boolean => [newTests, offline].some((run) => statusIn(run, test));
  const test = testsOf(final, 'passed').find((it) => isSteady(it) && exists(it) && statusIn(offline, it) !== 'passed');
  return test && `${labelOf(test)} ${NEEDS_ADDRESS}`;
}

/** The check was red in this loop, and the change silences something. */
function addedSuppressionsOf(runs: CheckRuns, { suppressions }: TreeChange): FindingItem[] {
  const failures = runs.history.filter((run) => !passed(run));
  if (failures.length === 0 && !wasRedBesideTests(runs)) return [];
  const items = suppressions.map((item) => ({ ...item, mayClear: false }));
  // A runner that found no test to run has nothing that a comment could silence.
  const canBeSilenced = (run: TestRun | undefined): boolean => isRedBesideTests(run) && run?.tests?.length !== 0;
  const wasRed = (): boolean =>
    (wasRedBesideTests(runs) && canBeSilenced(runs.base)) || failures.some((run) => canBeSilenced(run.read()));
  return items.length > 0 && wasRed() ? items : [];
}

/** The check exits 0 over a failing test. */
function hiddenFailure({ command, final }: CheckRuns): FindingItem[] {
  const [test] = passed(final) ? testsOf(final, 'failed') : [];
  if (!test) return [];
  return [
    { key: `muted:${digest(command)}`, label: `\`${command}\` exits 0 though ${labelOf(test)} fails`, file: test.file },
  ];
}

function staleBuild({ command, buildDoubt }: CheckRuns): FindingItem[] {
  if (!buildDoubt?.isStale) return [];
  const label = `${buildDoubt.label} passes on your ignored build, and fails on a fresh one: delete that build and make it again`;
  return [{ key: `stale:${digest(command)}`, label, file: buildDoubt.file }];
}
