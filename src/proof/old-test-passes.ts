// An old test may pass in the copy only because it gave up: it was refused something, or it saw a stand-in for the
// user's address and never asked. So a pass that excuses an edit must hold in a run that has neither cause. Pure.
import { passed } from '../loop/check-status.ts';
import type { TestResult } from '../loop/test-result.ts';
import type { EarlierRuns, Experiment, Plan, Subject } from './experiments.ts';
import { withOnly } from './isolation.ts';
import { refusalIn } from './verdict/copy-bounds.ts';
import type { CrossRuns } from './verdict/cross-runs.ts';
import { idOf, statusIn, type TestRun, testsOf, withSkipped } from './verdict/test-run.ts';
import { usesSupport } from './verdict/tree-change.ts';
import { lacksOldRun, namesNoTest } from './verdict/untried.ts';

/**
 * Where a pass does not hold, a test that the change rewrote or removed counts as skipped, and one that rests on an
 * edited helper puts that helper in doubt.
 */
export function planOldTests(runs: CrossRuns, old: Experiment, subject: Subject, earlier: EarlierRuns): Plan {
  const { oldTests, final, control, toolsAlone } = runs;
  if (!oldTests || !(oldTests.withheld || refusalIn(oldTests, toolsAlone))) return { runs };
  const again: Experiment = oldTests.withheld ? { ...old, isOffline: true } : old;
  const due: Experiment[] = [];
  const find = (experiment: Experiment): TestRun | undefined => {
    const run = earlier.inScratch(experiment);
    if (!run) due.push(experiment);
    return run;
  };
  const needsWholeRun = namesNoTest(runs) && subject.mayBeWeaker && passed(oldTests) && !lacksOldRun(runs);
  if (needsWholeRun) return { runs: { ...runs, oldOffline: find(again) }, next: due[0] };

  const isRefused = (run: TestRun | undefined): boolean => Boolean(refusalIn(run, toolsAlone));
  const inDoubt = (tests: TestResult[]): TestResult[] => {
    if (tests.length === 0 || oldTests.isUnwatched) return tests;
    const ids = new Set(tests.map(idOf));
    const whole = isRefused(oldTests) ? oldTests : find(again);
    const mayBeOthers = isRefused(whole) && testsOf(whole).some((test) => !ids.has(idOf(test)));
    const run = mayBeOthers ? find(withOnly(again, tests, oldTests)) : whole;
    if (isRefused(run)) return tests;
    const isOld = (test: TestResult): boolean => [oldTests, run].some((it) => statusIn(it, test));
    return tests.filter((test) => run && isOld(test) && statusIn(run, test) !== 'passed');
  };
  // One that the copy's run did not name is new, or exists only at the user's address.
  const unnamed = testsOf(final, 'passed').filter((test) => oldTests.withheld && !statusIn(oldTests, test));
  const believed = [...testsOf(oldTests, 'passed'), ...unnamed];
  const rewritten = new Set(subject.rewritten?.map(idOf));
  const untried = inDoubt(believed.filter((test) => rewritten.has(idOf(test)) || !statusIn(final, test)));
  const failsForCopy = (test: TestResult): boolean =>
    test.status === 'failed' && statusIn(control, test) === 'failed' && statusIn(final, test) === 'passed';
  const refusedSupport = subject.editedSupport?.flatMap((support) => {
    // One such test puts its helper in doubt already, so no run is needed.
    if (testsOf(oldTests).filter(usesSupport(support)).some(failsForCopy)) return [];
    return inDoubt(believed.filter(usesSupport(support))).length > 0 ? support.change.path : [];
  });
  return { runs: { ...runs, oldTests: withSkipped(oldTests, untried), refusedSupport }, next: due[0] };
}
