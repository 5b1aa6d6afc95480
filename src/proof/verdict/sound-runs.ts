import { passed, statusOf } from '../../loop/check-status.ts';
import { copyHint, deniedOnlyIn, withheldOnlyIn } from './copy-bounds.ts';
import { type CrossRuns, isRed, isRedBesideTests } from './cross-runs.ts';
import { type TestRun, testsOf, unloadedFiles } from './test-run.ts';

/** Leaves out the scratch runs that say nothing, and gives the reason as `fault`. */
export function withSoundRuns<Runs extends CrossRuns>(runs: Runs): Runs {
  const { command, base, oldTests, newTests, final, control, repeat } = runs;
  const without = (isUnsound: (run: TestRun) => boolean, fault: string): Runs => {
    const kept = (run: TestRun | undefined): TestRun | undefined => (run?.scratch && isUnsound(run) ? undefined : run);
    return {
      ...runs,
      fault,
      base: kept(base),
      oldTests: kept(oldTests),
      newTests: kept(newTests),
      repeat: kept(repeat),
    };
  };
  const timedOut = (run: TestRun): boolean => statusOf(run) === 'timed-out';
  if (runs.fault) return without(() => true, runs.fault);
  if (control && control.exitCode !== final.exitCode && testsOf(control, 'passed').length === 0)
    return without(() => true, `\`${command}\` does not pass in the scratch copy for old code${copyHint(runs)}`);
  const denied = (run: TestRun | undefined): string | undefined =>
    control && isRed(run) ? deniedOnlyIn(run, control) : undefined;
  const denial = [newTests, repeat, base, oldTests].map(denied).find(Boolean);
  if (denial) return without((run) => Boolean(denied(run)), `old code ${denial}`);
  // The baseline may have run more tests than the control, so it is compared only where no test is what failed.
  const oldCode = [newTests, repeat, isRedBesideTests(base) ? base : undefined].filter(isRed);
  const withheld = oldCode.map((run) => control && withheldOnlyIn(run, control));
  // One failure that has no such excuse is enough.
  if (withheld[0] && withheld.every(Boolean)) return without((run) => oldCode.includes(run), `old code ${withheld[0]}`);
  // A script that goes to the worktree by its full path has tested the wrong tree.
  if (final.tests && newTests?.scratch && passed(newTests) && !newTests.tests)
    return without(() => true, `\`${command}\` ran no test in a scratch checkout`);
  const { dropped } = runs.dependencies ?? {};
  const mayLackIt = (run: TestRun | undefined): boolean =>
    run !== oldTests && Boolean(run?.scratch) && (isRedBesideTests(run) || unloadedFiles(run).size > 0);
  if (dropped && [base, newTests].some(mayLackIt))
    return without(mayLackIt, `the old code does not load, perhaps for lack of ${dropped}, which the change drops`);
  if ([base, oldTests, newTests, control, repeat].some((run) => run?.scratch && timedOut(run)))
    return without(timedOut, `\`${command}\` ran out of time on the other tree`);
  return runs;
}
