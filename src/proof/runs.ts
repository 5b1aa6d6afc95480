import { fromRaw, type RawPath } from '../git/raw-path.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import { lastRunOf, passed, statusOf } from '../loop/check-status.ts';
import type { Check } from '../loop/contract.ts';
import type { RunResult, ScratchRun } from '../loop/evidence.ts';
import { clip } from '../loop/text.ts';
import type { ScratchFolder } from '../scratch/folder.ts';
import { digest } from '../support/digest.ts';
import { Refusal } from '../support/refusal.ts';
import { CheckRunner, type Executed, type RunOptions } from './check-runner.ts';
import type { EarlierRuns, Experiment } from './experiments.ts';
import type { RunLog } from './run-log.ts';
import { withOnlyCases, withoutTestFiles } from './selection.ts';
import { UserBuilds } from './user-builds.ts';
import type { PastRun } from './verdict/test-history.ts';
import { idOf, type TestRun } from './verdict/test-run.ts';

const LEAST_SCRATCH_MS = 120_000;

/** The runs that a proof rests on: it finds those in the log, and makes experiments. */
export class Runs implements EarlierRuns {
  readonly runner: CheckRunner;
  /** The check whose experiment was ended by the signal. */
  interrupted?: Check;
  private readonly userBuilds: UserBuilds;

  /** `openBase` throws a Refusal when the baseline's content is not stored. */
  constructor(
    readonly log: RunLog,
    readonly openBase: () => StoredTree,
    openFinal: () => StoredTree,
    readonly scratch: ScratchFolder,
    readonly options: RunOptions,
  ) {
    this.runner = new CheckRunner(log, scratch, options);
    this.userBuilds = new UserBuilds(this, openFinal);
  }

  read(run: RunResult & { durationMs?: number }, scratch = false): TestRun {
    const { exitCode, excerpt, problems, results, unheard, unreadable, placeholder, withheld, durationMs } = run;
    const tests = results === undefined ? undefined : this.log.readResults(results);
    const isLost = results !== undefined && !tests;
    const noResultsReason = isLost ? 'its results were not kept' : unheard;
    return {
      exitCode,
      excerpt,
      problems,
      problemIds: run.problemIds,
      scratch,
      tests,
      noResultsReason,
      unreadable: isLost || unreadable,
      placeholder,
      withheld,
      deniedFolders: run.deniedFolders,
      missingFiles: run.missingFiles,
      neededBuild: run.neededBuild,
      askedForServer: run.askedForServer,
      isUnwatched: run.isUnwatched,
      isBuildRefused: run.isBuildRefused,
      failedBuilds: run.failedBuilds,
      lackedBuild: run.lackedBuild,
      durationMs,
    };
  }

  history(command: string): PastRun[] {
    const runs = this.log.record.runsByCheck.get(command) ?? [];
    return runs.filter((run) => !run.cannotRun).map((run) => ({ ...run, read: () => this.read(run) }));
  }

  inWorktree(command: string, tree: string): TestRun | undefined {
    const runs = this.log.record.runsByCheck.get(command);
    return this.readWhole(
      runs?.findLast((run) => run.tree === tree && statusOf(run) !== 'timed-out' && !run.cannotRun),
      false,
    );
  }

  /** A run of all the tests serves for one of some, unless `exactly`. */
  inScratch(experiment: Experiment, { exactly = false } = {}): TestRun | undefined {
    const { command, tree, build, only } = experiment;
    const omitted = omittedKey(experiment);
    const isIt = (run: ScratchRun): boolean =>
      run.command === command && run.key === tree && run.build === build && kindOf(run) === kindOf(experiment);
    const runs = this.log.record.scratchRuns.filter(isIt);
    return this.readWhole(
      runs.findLast((run) => run.omitted === omitted) ?? runs.findLast((run) => !run.omitted && !exactly && !only),
      true,
    );
  }

  /** Throws a Refusal, or a system's error, when the run cannot be made. */
  async make(experiment: Experiment, tree: StoredTree, usualMs?: number, mostMs = Infinity): Promise<void> {
    const { of, isOffline, command, build, omit, only } = experiment;
    const { record } = this.log;
    const check = record.contract.checks.find((it) => it.command === command);
    if (!check) throw new Refusal(`\`${command}\` was dropped`);
    // A test of a fixed hang hangs on the old code.
    const limitMs = Math.max(LEAST_SCRATCH_MS, 10 * (usualMs ?? lastRunOf(record, command)?.durationMs ?? 0));
    const narrowed = only ? withOnlyCases(withoutTestFiles(tree, omit), only) : withoutTestFiles(tree, omit);
    const execute = async (supplied?: RawPath[]): Promise<Executed> => {
      const setting = { build, of, isOffline, supplied, lacksTests: omit.length > 0 };
      const result = await this.runner.inScratch(check, narrowed, setting, Math.min(limitMs, mostMs));
      if (result.ending !== 'killed') return result;
      this.interrupted ??= check;
      throw new Refusal('it was interrupted');
    };
    const first = await execute();
    // It was only cut short, and a later proof must not take it for a hang.
    if (first.ending === 'timed-out' && mostMs < limitMs) return;
    const [path] = [...tree.files].find(([, file]) => file.placeholder) ?? [];
    const placeholder = path && fromRaw(path);
    const setting = { of, isOffline, key: tree.tree, build, omitted: omittedKey(experiment), placeholder };
    const second = await this.userBuilds.recheck(experiment, first, execute);
    const run = { ...first.kept, ...second, command, durationMs: Math.round(first.durationMs), ...setting };
    if (of === 'control' && first.unbuilt?.named.length) run.lackedBuild = true;
    run.excerpt = passed(run) ? '' : clip(run.excerpt, 600);
    this.log.add({ type: 'scratch-ran', run });
    // It has failed twice, which saves its repeat.
    if (second && !second.neededBuild && !passed(run) && kindOf(experiment) === 'first')
      this.log.add({ type: 'scratch-ran', run: { ...run, of: 'repeat' } });
  }

  /** A run whose results are lost is made again. */
  private readWhole(run: RunResult | undefined, scratch: boolean): TestRun | undefined {
    const found = run && this.read(run, scratch);
    return run?.results !== undefined && !found?.tests ? undefined : found;
  }
}

/** Runs of one tree serve for each other, but a repeat is never the run that it repeats, nor is one that is offline. */
function kindOf({ of, isOffline }: Pick<Experiment, 'of' | 'isOffline'>): 'first' | 'repeat' | 'offline' {
  if (isOffline) return 'offline';
  return of === 'repeat' || of === 'old-repeat' ? 'repeat' : 'first';
}

function omittedKey({ omit, only }: Experiment): string | undefined {
  return only || omit.length > 0 ? digest([...omit, ...(only ?? []).map(idOf)].join('\0')) : undefined;
}
