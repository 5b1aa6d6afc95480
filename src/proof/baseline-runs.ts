// Whether a test that fails now is an old failure, where the baseline ran in a copy. Pure.
import type { EarlierRuns, Experiment } from './experiments.ts';
import { withOnly } from './isolation.ts';
import { planRecheck } from './old-code-passes.ts';
import { refusalIn, surelyPassed } from './verdict/copy-bounds.ts';
import { failingAlike } from './verdict/test-history.ts';
import { statusIn, type TestRun, testsOf, withSkipped } from './verdict/test-run.ts';

/** The baseline's run, in which a pass of such a test counts as a skip until it is sure, and the run that is due. */
export function planBaseline(
  baseline: Experiment,
  base: TestRun | undefined,
  final: TestRun,
  earlier: EarlierRuns,
): { base?: TestRun; next?: Experiment } {
  if (!base?.scratch) return { base };
  const passes = testsOf(final, 'failed').filter((test) => statusIn(base, test) === 'passed');
  const recheck = passes.length > 0 ? planRecheck(base, withOnly(baseline, passes, final), earlier, base) : {};
  const believed = withSkipped(
    base,
    passes.filter((test) => !surelyPassed(recheck.run, test, base)),
  );

  const failures = refusalIn(base) && !base.isUnwatched ? failingAlike(final, base) : [];
  if (failures.length === 0) return { base: believed, next: recheck.next };
  const experiment = withOnly(baseline, failures, final);
  const alone = earlier.inScratch(experiment);
  return { base: { ...believed, alone }, next: alone ? recheck.next : experiment };
}
