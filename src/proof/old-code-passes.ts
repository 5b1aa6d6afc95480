// Old code may pass a test only because it is in the copy: it was refused something, or the test gave up at the
// stand-in for the user's address. So a pass that we report must hold in a run that has neither cause. Pure.
import type { EarlierRuns, Experiment, Plan } from './experiments.ts';
import { withOnly } from './isolation.ts';
import { refusalIn } from './verdict/copy-bounds.ts';
import type { CrossRuns } from './verdict/cross-runs.ts';
import { statusIn, type TestRun, testsOf } from './verdict/test-run.ts';

type ScratchRuns = Pick<EarlierRuns, 'inScratch'>;

/** The runs that `not-shown` and `green_before` rest on. `fresh` is the new tests on the old code. */
export function planNewTests(runs: CrossRuns, fresh: Experiment, earlier: ScratchRuns): Plan {
  const { base, oldTests, newTests, final, toolsAlone } = runs;
  if (!newTests) return { runs };
  // After a refusal, proof cannot be `not-shown`.
  const needsOffline = newTests.withheld && ![base, newTests].some((run) => refusalIn(run, run));
  const whole = needsOffline ? planOffline(fresh, earlier) : {};
  const green = testsOf(newTests, 'passed').filter((test) => ![base, oldTests].some((run) => statusIn(run, test)));
  const needsOwnRun = green.length > 0 && (!whole.run || refusalIn(whole.run, toolsAlone));
  const own = needsOwnRun ? planRecheck(newTests, withOnly(fresh, green, final), earlier, toolsAlone) : whole;
  return {
    runs: { ...runs, offline: whole.run, recheck: own.run },
    beforeNotShown: whole.next,
    beforeGreen: needsOwnRun ? own.next : undefined,
  };
}

/**
 * The run that tells whether some passes in `run` are real. `some` is the experiment of just those tests. A folder that
 * `other` was refused too does not count.
 */
export function planRecheck(
  run: TestRun,
  some: Experiment,
  earlier: ScratchRuns,
  other?: TestRun,
): { run?: TestRun; next?: Experiment } {
  if (run.isUnwatched) return {};
  const alone = refusalIn(run, other) ? earlier.inScratch(some) : run;
  if (!alone) return { next: some };
  // Code that has asked for a server is never given its address.
  return alone.withheld && !refusalIn(alone, other) ? planOffline(some, earlier) : { run: alone };
}

function planOffline(experiment: Experiment, earlier: ScratchRuns): { run?: TestRun; next?: Experiment } {
  const offline: Experiment = { ...experiment, isOffline: true };
  const run = earlier.inScratch(offline);
  return run ? { run } : { next: offline };
}
