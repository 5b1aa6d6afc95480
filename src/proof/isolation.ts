// A result is not believed from a run that the copy refused a server or a folder. Other tests may have met that
// refusal, so those that matter are run again alone. Pure, as the rest of the planning is.
import type { TestResult } from '../loop/test-result.ts';
import type { EarlierRuns, Experiment, Plan } from './experiments.ts';
import { refusalIn } from './verdict/copy-bounds.ts';
import { type CrossRuns, confirmedFailures } from './verdict/cross-runs.ts';
import { failingAlike } from './verdict/test-history.ts';
import { idOf, statusIn, type TestRun, testsOf } from './verdict/test-run.ts';

/** The second run of the tests that are to be the proof. Where they run alone, they get a control of their own. */
export function planRepeat(
  found: CrossRuns,
  { repeat, control, canary }: Record<'repeat' | 'control' | 'canary', Experiment>,
  earlier: EarlierRuns,
): Plan {
  const { newTests } = found;
  const runs = newTests?.deniedFolders ? { ...found, withoutCode: earlier.inScratch(canary) } : found;
  if (newTests?.deniedFolders && !runs.withoutCode) return { runs, next: canary };
  if (!refusalIn(newTests, runs.withoutCode)) return { runs, next: runs.repeat ? undefined : repeat };

  const only = confirmedFailures(runs, newTests);
  const withRepeat = (run?: TestRun): CrossRuns => ({ ...runs, repeat: run });
  if (only.length === 0) return { runs: withRepeat() };
  const alone = (it: Experiment): Experiment => withOnly(it, only, runs.final);
  const [ownControl, ownRepeat] = [control, repeat].map((it) => earlier.inScratch(alone(it)));
  if (!ownControl) return { runs, next: alone(control) };
  if (!only.every((test) => statusIn(ownControl, test) === 'passed')) return { runs: withRepeat() };
  return { runs: withRepeat(ownRepeat), next: ownRepeat ? undefined : alone(repeat) };
}

/** The baseline's run, and one that is due if the copy refused it something and a failure of `final` may be old. */
export function planBaseline(
  baseline: Experiment,
  base: TestRun | undefined,
  final: TestRun,
  earlier: EarlierRuns,
): { base?: TestRun; next?: Experiment } {
  const only = refusalIn(base) ? failingAlike(final, base) : [];
  if (!base || only.length === 0) return { base };
  const experiment = withOnly(baseline, only, final);
  const alone = earlier.inScratch(experiment);
  return { base: { ...base, alone }, next: alone ? undefined : experiment };
}

/** An old test may also pass only for lack of the server. Those that the change rewrote or removed then count as skipped. */
export function planOldTests(runs: CrossRuns, old: Experiment, rewritten: TestResult[], earlier: EarlierRuns): Plan {
  const { oldTests, final } = runs;
  const ids = new Set(rewritten.map(idOf));
  const only = testsOf(oldTests, 'passed').filter((test) => ids.has(idOf(test)) || !statusIn(final, test));
  if (!oldTests?.askedForServer || only.length === 0) return { runs };
  const experiment = withOnly(old, only, oldTests);
  const alone = earlier.inScratch(experiment);
  if (!alone) return { runs, next: experiment };
  const untried = new Set(only.filter((test) => alone.askedForServer || statusIn(alone, test) !== 'passed'));
  const tests = testsOf(oldTests).map(
    (test): TestResult => (untried.has(test) ? { ...test, status: 'skipped' } : test),
  );
  return { runs: { ...runs, oldTests: { ...oldTests, tests } } };
}

function withOnly(experiment: Experiment, only: TestResult[], all: TestRun): Experiment {
  const files = new Set(only.map(({ file }) => file));
  const omit = [...new Set(testsOf(all).flatMap(({ file }) => (file && !files.has(file) ? file : [])))];
  return { ...experiment, omit, only };
}
