import { notRunAfterFailure } from '../checks/check-steps.ts';
import { howToIgnore } from '../git/check-output.ts';
import { changesBetween, type Snapshot, takeSnapshot } from '../git/snapshot.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import {
  type CheckOutcome,
  checkPasses,
  greenRuns,
  isPass,
  lastRunOf,
  nothingNewFails,
  passed,
  quickChecks,
  runOn,
  statusOf,
} from '../loop/check-status.ts';
import type { Comparison } from '../loop/comparison.ts';
import { type Check, checksBefore, inRunOrder, isLenient } from '../loop/contract.ts';
import type { CheckRun } from '../loop/evidence.ts';
import type { TreeScan } from '../loop/tree.ts';
import type { ScratchFolder } from '../scratch/folder.ts';
import { isExpected } from '../support/refusal.ts';
import { planBaseline } from './baseline-runs.ts';
import { folderOfCheck } from './check-folder.ts';
import type { Executed, RunOptions } from './check-runner.ts';
import { compareTrees, type Effort } from './compare-trees.ts';
import { activeEnvironment, installedDependencies } from './dependencies.ts';
import type { Experiment } from './experiments.ts';
import type { RunLog } from './run-log.ts';
import { Runs } from './runs.ts';
import { judgeFailure } from './verdict/failed-run.ts';
import { judgeOtherFailure } from './verdict/old-failures.ts';
import { flakyTests } from './verdict/test-history.ts';
import { statusIn, type TestRun, testsOf } from './verdict/test-run.ts';

const MAX_FILES_KEPT = 20;

export interface ProofOptions extends RunOptions {
  /** Run the checks of the final tree in a scratch checkout too, so that nothing writes in the worktree. */
  inScratch?: boolean;
  /** Run a check that has passed on this tree, too. */
  force?: boolean;
  /** Green runs in a row to ask of each check, where the contract asks for fewer. */
  repeat?: number;
  /** Run no further check after one has failed. */
  failFast?: boolean;
  /** When the final checks run. By default, once the others pass. */
  finalChecks?: 'now' | 'later';
  /** Whether a check's failure on this tree is recent enough not to be run again. */
  keepsFailure?: (command: string, tree: string) => boolean;
  /** Waivers that the log has yet to be given. */
  waivers?: { finding: string }[];
  /** Called as each check ends: a suite can take a quarter of an hour. */
  onOutcome?: (outcome: CheckOutcome) => void;
}

/**
 * What the checks say of the change between two trees: the stored baseline and the worktree.
 * `verify`, `prove` and a merge each call `runChecks`, and then `compare` if they want the verdict.
 */
export class Proof {
  private readonly runs: Runs;

  /** `openBase` throws a Refusal when the baseline is not stored. `snapshot` follows a check that edits the worktree. */
  constructor(
    openBase: () => StoredTree,
    public snapshot: Snapshot,
    private readonly log: RunLog,
    scratch: ScratchFolder,
    private readonly options: ProofOptions,
  ) {
    let base: StoredTree | undefined;
    const openFinal = (): StoredTree => scratch.save(this.snapshot, this.runs.openBase().repository.folder);
    this.runs = new Runs(log, () => (base ??= openBase()), openFinal, scratch, options);
  }

  /** The check whose run on another tree was ended by the signal. */
  get interrupted(): Check | undefined {
    return this.runs.interrupted;
  }

  async runChecks(checks = this.log.record.contract.checks): Promise<CheckOutcome[]> {
    const outcomes: CheckOutcome[] = [];
    for (const check of inRunOrder(checks)) {
      const outcome = { ...(await this.outcomeOf(check)), folder: check.folder };
      outcomes.push(outcome);
      this.options.onOutcome?.(outcome);
      if (outcome.kind === 'killed' || (this.options.failFast && !isPass(outcome))) break;
    }
    return outcomes;
  }

  compare(scan: TreeScan, effort: Effort): Promise<Comparison | undefined> {
    return compareTrees(this.runs, this.snapshot, scan, effort);
  }

  private async outcomeOf(check: Check): Promise<CheckOutcome> {
    const { command } = check;
    const { force, finalChecks, keepsFailure, repeat = 1 } = this.options;
    const [{ record }, { tree }] = [this.log, this.snapshot];
    const allPass = (checks: Check[]): boolean => checks.every((it) => checkPasses(record, it, tree));
    const isDue = finalChecks ? finalChecks === 'now' : allPass(quickChecks(record));
    if (check.final && !isDue) return { kind: 'held', command };
    const wanted = Math.max(repeat, record.contract.repeat ?? 1);
    const earlier = runOn(record, command, tree);
    // After a build of another tree, a check that is still to pass would test that one.
    const isOverwritten = earlier !== lastRunOf(record, command) && !allPass(this.checksThatNeed(check));
    let lacking = force || isOverwritten || !passed(earlier) ? wanted : wanted - greenRuns(record, command, tree);
    // It may have been installed since.
    if (earlier && !earlier.cannotRun && (lacking <= 0 || (!passed(earlier) && keepsFailure?.(command, tree))))
      return { kind: 'reused', command, run: earlier };
    let outcome = await this.run(check);
    // Only a second run tells a flake.
    if (record.contract.lenient && outcome.kind === 'ran' && !passed(outcome.run) && outcome.run.newFailures?.count)
      outcome = await this.run(check);
    while (outcome.kind === 'ran' && nothingNewFails(record, outcome.run) && --lacking > 0)
      outcome = await this.run(check);
    return outcome;
  }

  private async run(check: Check): Promise<CheckOutcome> {
    const { command } = check;
    const { runner, scratch } = this.runs;
    const { inScratch, onRun } = this.options;
    const before = this.snapshot;
    onRun?.(command);
    const watched = before.tree === this.log.record.baseline.tree ? [] : runner.builds.outputIn(before);
    const result = await (inScratch
      ? runner.inScratch(check, scratch.save(before), { build: 'copied', watched })
      : runner.inWorktree(check, watched));
    if (result.ending === 'killed') return { kind: 'killed', command };
    const { kept, score, watching } = result;
    const run: CheckRun = {
      command,
      tree: before.tree,
      ...kept,
      score,
      watching,
      signature: statusOf(kept) === 'failed' ? result.signature : '',
      excerpt: passed(kept) ? '' : kept.excerpt,
      durationMs: Math.round(result.durationMs),
      dependencies: installedDependencies(this.log.record, activeEnvironment()),
      environment: activeEnvironment(),
    };

    // A check that edits the code before it tests it says nothing of the code.
    if (!inScratch) this.snapshot = takeSnapshot(before.root, before.rules);
    const changes = inScratch ? runner.rewritten() : changesBetween(before, this.snapshot);
    if (inScratch ? changes.length > 0 : this.snapshot.tree !== before.tree) {
      const files = changes.map(({ path }) => path);
      this.log.add({ type: 'check-voided', command, files: files.slice(0, MAX_FILES_KEPT) });
      return { kind: 'void', command, run, files, ...howToIgnore(changes, this.snapshot) };
    }
    const failure = (statusOf(run) === 'failed' || watching) && (await this.failureOf(check, run, result));
    this.log.add({ type: 'check-ran', run: { ...run, ...failure, outdates: this.outdatedBy(check, run) } });
    return { kind: 'ran', command, run: runOn(this.log.record, command, run.tree) ?? run };
  }

  private async failureOf(check: Check, run: CheckRun, { tests, otherFailure }: Executed): Promise<Partial<CheckRun>> {
    const now = this.runs.read(run);
    const lenient = isLenient(this.log.record.contract, check.command);
    const hasFailedTests = 'results' in tests && testsOf(now, 'failed').length > 0 && !run.watching;
    if (!hasFailedTests && !lenient) return {};
    const base = run.tree === this.log.record.baseline.tree ? now : await this.onBaseline(check, now, run.durationMs);
    if (!hasFailedTests) return judgeOtherFailure(now, base, run.watching);
    const { record } = this.log;
    const history = [...this.runs.history(check.command), { ...run, read: () => now }];
    const waivers = [...record.waivers, ...(this.options.waivers ?? [])];
    return judgeFailure({
      run: now,
      base,
      signature: run.signature,
      partial: tests.partial,
      otherFailure,
      history,
      isLenient: lenient,
      forgiven: record.contract.lenient ? flakyTests(history.filter(({ tree }) => tree === run.tree)) : [],
      isInCopy: this.options.inScratch,
      cutShort: notRunAfterFailure(check.command, folderOfCheck(record, check), tests.runners),
      isLossWaived: waivers.some(({ finding }) => finding === 'tests-removed' || finding === 'tests-skipped'),
    });
  }

  /** Only the baseline's run tells an old failure from a new one. Undefined when it cannot be made. */
  private async onBaseline(check: Check, now: TestRun, usualMs: number): Promise<TestRun | undefined> {
    const { runs } = this;
    const { tree } = this.log.record.baseline;
    let base = runs.inWorktree(check.command, tree);
    // With the worktree's own build, a failure that the change brought would look like an old one.
    const builds = base ? [] : runs.runner.builds.toTry(check, this.snapshot).filter((it) => it !== 'copied');
    try {
      for (const build of builds) {
        const experiment: Experiment = { of: 'baseline', command: check.command, tree, build, omit: [] };
        if (!runs.inScratch(experiment)) await runs.make(experiment, runs.openBase(), usualMs);
        for (;;) {
          const plan = planBaseline(experiment, runs.inScratch(experiment), now, runs);
          base = plan.base;
          if (!plan.next) break;
          await runs.make(plan.next, runs.openBase(), usualMs);
        }
        if (passed(base) || testsOf(now, 'failed').some((test) => statusIn(base, test))) break;
      }
    } catch (error) {
      if (!isExpected(error)) throw error;
    }
    // That has changed the builds to try.
    return base?.isBuildRefused && builds[0] === 'rebuilt' ? this.onBaseline(check, now, usualMs) : base;
  }

  /** The later checks, if this one is a build. */
  private checksThatNeed(check: Check): Check[] {
    const { checks } = this.log.record.contract;
    return this.runs.runner.builds.isBuild(check)
      ? inRunOrder(checks).slice(checksBefore(check, checks).length + 1)
      : [];
  }

  private outdatedBy(check: Check, run: CheckRun): string[] | undefined {
    const { record } = this.log;
    const hasPassedBefore = record.runsByCheck.get(check.command)?.some((it) => it.tree === run.tree && passed(it));
    const later = passed(run) && !hasPassedBefore ? this.checksThatNeed(check) : [];
    const outdated = later.map(({ command }) => command).filter((command) => runOn(record, command, run.tree));
    return outdated.length > 0 ? outdated : undefined;
  }
}
