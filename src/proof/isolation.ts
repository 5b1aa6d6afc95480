// A result is not believed from a run that the copy refused a server or a folder. Other tests may have met that
// refusal, so those that matter are run again alone. Pure, as the rest of the planning is.
import { passed } from '../loop/check-status.ts';
import type { TestResult } from '../loop/test-result.ts';
import type { EarlierRuns, Experiment, Plan } from './experiments.ts';
import { refusalIn } from './verdict/copy-bounds.ts';
import { type CrossRuns, confirmedFailures } from './verdict/cross-runs.ts';
import { statusIn, type TestRun, testsOf } from './verdict/test-run.ts';

/** The run that tells a tool's reads and writes from the project's, and whether it is due. */
export function planToolsAlone(
  { oldTests, newTests }: CrossRuns,
  experiment: Experiment,
  earlier: EarlierRuns,
): { toolsAlone?: TestRun; next?: Experiment } {
  if (![oldTests, newTests].some((run) => run?.deniedFolders || run?.missingFiles)) return {};
  const run = earlier.inScratch(experiment);
  if (!run) return { next: experiment };
  // A check that passes with nothing to run has given up, perhaps at that very refusal.
  return { toolsAlone: passed(run) ? { ...run, deniedFolders: undefined, missingFiles: undefined } : run };
}

/** The second run of the tests that are to be the proof. Where they run alone, they get a control of their own. */
export function planRepeat(runs: CrossRuns, repeat: Experiment, control: Experiment, earlier: EarlierRuns): Plan {
  const { newTests } = runs;
  if (!refusalIn(newTests, runs.toolsAlone)) return { runs, next: runs.repeat ? undefined : repeat };

  const only = newTests?.isUnwatched ? [] : confirmedFailures(runs, newTests);
  const withRepeat = (run?: TestRun): CrossRuns => ({ ...runs, repeat: run });
  if (only.length === 0) return { runs: withRepeat() };
  const alone = (it: Experiment): Experiment => withOnly(it, only, runs.final);
  const [ownControl, ownRepeat] = [control, repeat].map((it) => earlier.inScratch(alone(it)));
  if (!ownControl) return { runs, next: alone(control) };
  if (!only.every((test) => statusIn(ownControl, test) === 'passed')) return { runs: withRepeat() };
  return { runs: withRepeat(ownRepeat), next: ownRepeat ? undefined : alone(repeat) };
}

export function withOnly(experiment: Experiment, only: TestResult[], all: TestRun): Experiment {
  const files = new Set(only.map(({ file }) => file));
  const omit = [...new Set(testsOf(all).flatMap(({ file }) => (file && !files.has(file) ? file : [])))];
  return { ...experiment, omit, only };
}
