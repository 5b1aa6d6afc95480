// Tests that read the user's ignored build may pass only because it is stale, or was edited. The change may have
// broken any of them, so the whole check is run without that build. Pure, as the rest of the planning is.
import { passed } from '../loop/check-status.ts';
import type { TestResult } from '../loop/test-result.ts';
import type { Build, EarlierRuns, Experiment, Subject, TreeIds } from './experiments.ts';
import { withOnly } from './isolation.ts';
import { lacksServer, namesNoHost } from './verdict/control-run.ts';
import { refusalIn } from './verdict/copy-bounds.ts';
import { type BuildDoubt, failuresIn, isRed } from './verdict/cross-runs.ts';
import { labelOf, statusIn, type TestRun, testsOf } from './verdict/test-run.ts';

/** What must pass: a test, or with `undefined`, a check that names none. */
type Case = TestResult | undefined;

const passesIn = (run: TestRun, it: Case): boolean => (it ? statusIn(run, it) === 'passed' : passed(run));

export function planFreshBuild(
  subject: Subject,
  trees: TreeIds,
  earlier: EarlierRuns,
): { buildDoubt?: BuildDoubt; next?: Experiment } {
  const { command, final, builds, canBuildMore } = subject;
  const control = (build: Build): Experiment => ({ of: 'control', command, tree: trees.control, build, omit: [] });
  const cases: Case[] = final.tests ? testsOf(final, 'passed') : [undefined];
  const blamesServer = (run: TestRun): boolean => !run.lackedBuild && lacksServer({ control: run, final });
  const own = builds.filter((it) => it !== 'copied');
  let last: { build: Build; run: TestRun } | undefined;
  for (const build of [...own, 'rebuilt-all'] as const) {
    // The checks may build only a part of what the tests load.
    if (build === 'rebuilt-all' && !(canBuildMore && last?.run.lackedBuild)) break;
    const run = earlier.inScratch(control(build));
    if (!run) return { next: control(build) };
    if (cases.every((it) => passesIn(run, it) || (it && namesNoHost(run, it)))) return {};
    if (build === 'none' && blamesServer(run)) return {};
    last = { build, run };
  }
  const asIs = earlier.inScratch(control('as-is'));
  if (!last || !asIs) return { next: control('as-is') };

  const { build, run: fresh } = last;
  const { stale = [], next } =
    build === 'none' ? {} : planStale({ final, fresh, asIs }, control(build), trees.baseline, earlier);
  const unexplained = blamesServer(fresh) ? [] : cases.filter((it) => passesIn(asIs, it) && !passesIn(fresh, it));
  const doubted = [...stale, ...unexplained];
  if (next || doubted.length === 0) return { next };
  const [test] = doubted;
  const label = test ? labelOf(test) : `\`${command}\``;
  return { buildDoubt: { label, file: test?.file, isStale: stale.length > 0, failedBuild: fresh.failedBuilds?.[0] } };
}

/** What fails twice on a fresh build, where the copy is not to blame. */
function planStale(
  { final, fresh, asIs }: Record<'final' | 'fresh' | 'asIs', TestRun>,
  control: Experiment,
  baselineTree: string,
  earlier: EarlierRuns,
): { stale?: Case[]; next?: Experiment } {
  const red: Case[] = final.tests ? failuresIn(fresh, final) : isRed(fresh) && passed(final) ? [undefined] : [];
  if (red.length === 0) return {};
  // A refused write does not count: npm alone makes one, to its log.
  const lackedInput = fresh.isBuildRefused && (fresh.askedForServer || fresh.missingFiles);
  const isWhole = !fresh.failedBuilds && !fresh.lackedBuild && !lackedInput;
  // Our build may not be the one that a test needs, or the user's was made again since. Then the old code tells.
  const needsBaseline = !isWhole || !red.some((it) => passesIn(asIs, it));
  const baseline: Experiment = { ...control, of: 'baseline', tree: baselineTree };
  const witness = needsBaseline ? earlier.inScratch(baseline) : asIs;
  if (!witness) return { next: baseline };
  const suspects = red.filter((it) => passesIn(witness, it));
  if (suspects.length === 0) return {};

  const tests = suspects.filter((it) => it !== undefined);
  const alone = withOnly(control, tests, final);
  const repeat = earlier.inScratch(alone);
  if (!repeat) return { next: alone };
  const needsServer = repeat.askedForServer || lacksServer({ control: repeat, final });
  if (needsServer || (needsBaseline && refusalIn(repeat, witness))) return {};
  return { stale: suspects.filter((it) => !passesIn(repeat, it)) };
}
