import { passed, statusOf } from '../../loop/check-status.ts';
import { copyHint, pathRefusalIn, refusalIn } from './copy-bounds.ts';
import { type CrossRuns, confirmedFailures, isConfirmedRed, isRed, isRedBesideTests } from './cross-runs.ts';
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
  const { toolsAlone = control } = runs;
  const oldCode = [newTests, repeat].filter(
    (run) => confirmedFailures(runs, run).length > 0 || isConfirmedRed(runs, run),
  );
  const [refusal, ...others] = oldCode.map((run) => refusalIn(run, toolsAlone));
  // One failure that has no such excuse is enough.
  if (refusal && others.every(Boolean)) return without((run) => oldCode.includes(run), `old code ${refusal}`);
  const excuseOf = (run: TestRun | undefined): string | undefined => {
    if (!control || !isRed(run) || oldCode.includes(run)) return undefined;
    return run === base && isRedBesideTests(run) ? refusalIn(run, control) : pathRefusalIn(run, control);
  };
  const excuse = [base, oldTests].map(excuseOf).find(Boolean);
  if (excuse) return without((run) => Boolean(excuseOf(run)), `old code ${excuse}`);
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
