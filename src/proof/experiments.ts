import { passed } from '../loop/check-status.ts';
import type { ScratchRun } from '../loop/evidence.ts';
import type { TestResult } from '../loop/test-result.ts';
import { planBaseline } from './baseline-runs.ts';
import { planFreshBuild } from './fresh-build.ts';
import { planRepeat, planToolsAlone } from './isolation.ts';
import { planNewTests } from './old-code-passes.ts';
import { planOldTests } from './old-test-passes.ts';
import { hasUnloaded, isSound, lacksServer, namesNoHost, reachedAllTests } from './verdict/control-run.ts';
import { type CrossRuns, failuresIn, isRedBesideTests, missesCanary } from './verdict/cross-runs.ts';
import { statusIn, type TestRun, testsOf } from './verdict/test-run.ts';
import type { EditedSupport } from './verdict/tree-change.ts';

// Which runs a verdict needs. Pure: the runs are made elsewhere, and a new kind of run begins here.

/** What stands in a copy for the worktree's ignored build. */
export type Build =
  | 'none'
  /** A build of that tree: by the checks, or if none builds, by the project's own command. */
  | 'rebuilt'
  /** By both. */
  | 'rebuilt-all'
  /** The worktree's, over which the checks build. */
  | 'copied'
  /** The worktree's, with no build over it, as that could undo an edit which the worktree has kept. */
  | 'as-is';

/** A run of one check on one tree, in a scratch checkout. */
export interface Experiment {
  of: ScratchRun['of'];
  isOffline?: true;
  command: string;
  tree: string;
  build: Build;
  /** Test files that are taken out of the checkout, as the change does not concern them. */
  omit: string[];
  /** If given, every other test is taken out too. */
  only?: TestResult[];
}

/** The fingerprint of the tree for each kind of run. Where a side is untouched, two are the same tree. */
export type TreeIds = Record<Experiment['of'], string>;

/** A check that has run on the final tree. */
export interface Subject {
  command: string;
  final: TestRun;
  /** It runs only linters and type checks, so it has no tests to cross. */
  isLinter?: boolean;
  /** In the order to try them. */
  builds: Build[];
  /** `rebuilt-all` runs a command that `rebuilt` does not. */
  canBuildMore?: boolean;
  /** It may have tested an ignored build that is not this tree's. */
  mayBeStale?: boolean;
  /** The files of its results that the change did not touch. Empty when a helper, fixture or config changed. */
  untouched: string[];
  /** Those of them that the baseline's run can do without. */
  untouchedOnBase: string[];
  /** Its tests that may now be easier to pass. */
  rewritten?: TestResult[];
  editedSupport?: EditedSupport[];
  /** Some test may now be easier to pass, whether or not this check names it. */
  mayBeWeaker?: boolean;
}

export interface EarlierRuns {
  inWorktree(command: string, tree: string): TestRun | undefined;
  inScratch(experiment: Experiment, options?: { exactly?: boolean }): TestRun | undefined;
}

/** What is known of a check, and the run to make next. */
export interface Plan {
  runs: CrossRuns;
  next?: Experiment;
  /** One more, which is due only if no check shows the change. */
  beforeNotShown?: Experiment;
  /** One that is due only to call a new test green on the old code. */
  beforeGreen?: Experiment;
  /** The old tests do not work with files left out, as when none is left. The control run cannot tell that. */
  isTooNarrow?: boolean;
}

export type Due = 'next' | 'beforeNotShown' | 'beforeGreen';

interface SettingToTry {
  /** The untouched test files are left out. */
  selects: boolean;
  build: Build;
  /** No other is left to try. */
  isLast?: boolean;
}

export function planRuns(subject: Subject, trees: TreeIds, earlier: EarlierRuns): Plan {
  const plan = planCrossRuns(subject, trees, earlier);
  if (!subject.mayBeStale && plan.runs.build !== 'copied') return plan;
  const { buildDoubt, next = plan.next } = planFreshBuild(subject, trees, earlier);
  return { ...plan, next, runs: { ...plan.runs, buildDoubt } };
}

/**
 * Tries the cheapest setting first: the touched test files, and no build. The control run judges it. If the final
 * tree does not pass in that setting, the next is tried. Where it passes in none, the best serves for the tests that do.
 */
function planCrossRuns(subject: Subject, trees: TreeIds, earlier: EarlierRuns): Plan {
  const planFor = (setting: SettingToTry): Plan => {
    const { selects } = setting;
    const narrow = planIn(
      selects ? subject : { ...subject, untouched: [], untouchedOnBase: [] },
      setting,
      trees,
      earlier,
    );
    // The test that shows the change may be one that was not touched.
    const isShort = narrow.runs.base?.isPartial && !narrow.next && !narrow.runs.repeat;
    return isShort ? planIn({ ...subject, untouchedOnBase: [] }, setting, trees, earlier) : narrow;
  };
  const tried: { setting: SettingToTry; runs: CrossRuns }[] = [];
  for (const selects of [true, false]) {
    for (const build of buildsLeft(subject, trees.baseline, earlier)) {
      const plan = planFor({ selects, build });
      if (plan.isTooNarrow) break;
      if (plan.next || isSound(plan.runs)) return plan;
      if (lacksServer(plan.runs)) return planFor({ selects, build, isLast: true });
      tried.push({ setting: { selects, build }, runs: plan.runs });
    }
    // Where the tests were reached and failed, the missing files were not the cause.
    if (tried.some(({ runs }) => reachedAllTests(runs))) break;
  }
  const passesOf = ({ runs }: Plan): number => testsOf(runs.control, 'passed').length;
  const { setting } = tried.reduce((best, it) => (passesOf(it) > passesOf(best) ? it : best));
  return planFor({ ...setting, isLast: true });
}

/** To judge a failure, the baseline has been run with each build until its tests loaded. */
function buildsLeft({ command, final, builds }: Subject, tree: string, earlier: EarlierRuns): Build[] {
  const loads = (build: Build): boolean => {
    const base = earlier.inScratch({ of: 'baseline', command, tree, build, omit: [] });
    return build !== 'copied' && testsOf(final, 'failed').some((test) => statusIn(base, test));
  };
  return builds.slice(Math.max(0, builds.findIndex(loads)));
}

function planIn(subject: Subject, { build, isLast }: SettingToTry, trees: TreeIds, earlier: EarlierRuns): Plan {
  const { command, final, isLinter, untouched, untouchedOnBase } = subject;
  const experiment = (of: Experiment['of'], omit: string[]): Experiment => ({
    of,
    command,
    tree: trees[of],
    build,
    omit,
  });
  const inScratch = (it: Experiment): TestRun | undefined => withOmitted(earlier.inScratch(it), it.omit, final);
  const anywhere = (it: Experiment): TestRun | undefined =>
    it.tree === trees.control ? final : (earlier.inWorktree(command, it.tree) ?? inScratch(it));

  const baseline = experiment('baseline', untouchedOnBase);
  const { base } = planBaseline(baseline, anywhere(baseline), final, earlier);
  // What failed for the withheld server would only fail again, unless the baseline's run serves as a cross run.
  const isCrossRun = [trees['new-tests'], trees['old-tests']].includes(trees.baseline);
  const needsControl = (test: TestResult): boolean => isCrossRun || !namesNoHost(base, test);
  const redFiles = new Set(failuresIn(base, final).flatMap((test) => (needsControl(test) ? [test.file] : [])));
  const omit = untouched.filter((file) => !redFiles.has(file));
  const [old, fresh] = [experiment('old-tests', omit), experiment('new-tests', omit)];
  const [oldRepeat, repeat] = [experiment('old-repeat', omit), experiment('repeat', omit)];
  const control = experiment('control', omit);
  const [oldTests, newTests] = [old, fresh].map((it) => (it.tree === trees.baseline ? base : anywhere(it)));
  const found: CrossRuns = {
    command,
    isLinter,
    build,
    base,
    oldTests,
    newTests,
    final,
    // A run of all the tests cannot tell whether they work with files left out.
    control: withOmitted(earlier.inScratch(control, { exactly: true }), omit, final),
    repeat: inScratch(repeat),
    oldRepeat: inScratch(oldRepeat),
  };
  const { toolsAlone, next: tools } = planToolsAlone(found, experiment('tools-alone', omit), earlier);
  const { runs, next: oldAlone } = planOldTests({ ...found, toolsAlone }, old, subject, earlier);

  const hasNewFailure = (run?: TestRun): boolean =>
    run !== final && (failuresIn(run, final).length > 0 || isRedBesideTests(run) || hasUnloaded(run, final));
  const mayShow = !isLinter && hasNewFailure(newTests) && (!final.tests || failuresIn(newTests, final).length > 0);
  const hasOldTests = !final.tests || testsOf(base).length > 0;
  if (!base) return { runs, next: baseline };
  if (!runs.control && (mayShow || [base, oldTests, newTests].some((run) => run?.scratch && hasNewFailure(run))))
    return { runs, next: control };
  const servesSome = reachedAllTests(runs) || (isLast && testsOf(runs.control, 'passed').length > 0);
  if (isLinter || (runs.control && !isSound(runs) && !servesSome)) return { runs };
  const failsForOmittedFiles = (it: Experiment): boolean => {
    const run = earlier.inScratch(it);
    // A threshold of coverage fails every short run, the control too, and takes nothing from their tests' results.
    return it.omit.length > 0 && isRedBesideTests(run) && (!run?.tests?.length || !isRedBesideTests(runs.control));
  };
  if ((base.scratch && failsForOmittedFiles(baseline)) || (oldTests?.scratch && failsForOmittedFiles(old)))
    return { runs, isTooNarrow: true };
  if (!oldTests && hasOldTests) return { runs, next: old };
  if (tools || oldAlone) return { runs, next: tools ?? oldAlone };
  if (!newTests) return { runs, next: fresh };
  // A failure that is to be a finding, or the proof, may be a flake.
  if (!runs.oldRepeat && failsAnew(runs)) return { runs, next: oldRepeat };
  const plan = mayShow ? planRepeat(runs, repeat, control, earlier) : { runs };
  if (plan.next || !newTests.scratch) return plan;
  // An untouched test may show the change too, unless it passed on the baseline in the worktree.
  const wide = base.scratch ? { ...fresh, omit: untouchedOnBase.filter((it) => omit.includes(it)) } : fresh;
  const believed = planNewTests(plan.runs, wide, { inScratch });
  if (mayShow || believed.beforeNotShown || trees.canary === trees.control) return believed;
  const canaries = [experiment('canary', omit), experiment('canary', [])];
  return { ...believed, ...planCanary(believed.runs, canaries, inScratch) };
}

/**
 * The touched tests alone may have no need of the project's code, so all of them must miss the canary too. A short run
 * in which no test fails may be red only for the files that it lacks.
 */
function planCanary(
  runs: CrossRuns,
  shortThenWhole: Experiment[],
  find: (it: Experiment) => TestRun | undefined,
): Plan {
  let canary: TestRun | undefined;
  for (const it of shortThenWhole) {
    canary = find(it);
    if (!canary) return { runs, beforeNotShown: it };
    if (!missesCanary({ ...runs, canary }) && testsOf(canary, 'failed').length > 0) break;
  }
  return { runs: { ...runs, canary } };
}

/** An old test ran and failed on the new code, though it passed on the old. */
function failsAnew({ base, oldTests, final, control }: CrossRuns): boolean {
  if (!final.tests) return passed(base) && oldTests !== final && isRedBesideTests(oldTests);
  return failuresIn(oldTests, final).some(
    (it) => statusIn(oldTests, it) && statusIn(base, it) === 'passed' && statusIn(control, it) !== 'failed',
  );
}

/** The tests that were left out are taken to fare as on the final tree, so that they count for nothing either way. */
function withOmitted(run: TestRun | undefined, omit: string[], final: TestRun): TestRun | undefined {
  if (!run?.tests || omit.length === 0 || (run.tests.length === 0 && !passed(run))) return run;
  const omitted = new Set<string | undefined>(omit);
  const own = run.tests.filter(({ file }) => !omitted.has(file));
  return { ...run, isPartial: true, tests: [...own, ...testsOf(final).filter(({ file }) => omitted.has(file))] };
}
