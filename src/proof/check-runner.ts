import { mkdtempSync } from 'node:fs';
import { filesBehind } from '../checks/check-steps.ts';
import { withRefusalsOf } from '../checks/refusals.ts';
import { type CheckResult, runCheck } from '../checks/run-check.ts';
import type { RawPath } from '../git/raw-path.ts';
import { changesBetween, takeSnapshot } from '../git/snapshot.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import type { Check } from '../loop/contract.ts';
import type { Refusals, RunKind, RunResult } from '../loop/evidence.ts';
import type { ProofRecord } from '../loop/proof-record.ts';
import type { Change } from '../loop/tree.ts';
import { ScratchCheckout } from '../scratch/checkout.ts';
import type { ScratchFolder } from '../scratch/folder.ts';
import { soughtByTools } from '../scratch/missing-files.ts';
import type { Unbuilt } from '../scratch/unbuilt.ts';
import { canConfine, isInSandbox } from '../support/confinement/confine.ts';
import { portableRelative } from '../support/paths.ts';
import { isExpected, Refusal } from '../support/refusal.ts';
import { readProjectFile } from '../support/tree-reader.ts';
import { withBuildUse } from './build-use.ts';
import { Builds } from './builds.ts';
import { folderOfCheck } from './check-folder.ts';
import { crossCommand } from './cross-command.ts';
import type { Build } from './experiments.ts';
import { keepResult } from './kept-result.ts';
import { isTestPath } from './roles.ts';
import { memoryLog, type RunLog } from './run-log.ts';

export const DEFAULT_TIMEOUT_SECONDS = 1800;

export interface RunOptions {
  /** Seconds for each run. */
  timeout?: number;
  /** No run may take longer than this says. */
  msLeft?: () => number;
  signal?: AbortSignal;
  /** In place of our own environment, where the worktree is itself a copy. */
  env?: NodeJS.ProcessEnv;
  /** Called before a check runs on the present tree. */
  onRun?: (command: string) => void;
  /** Called before a check runs on another tree. */
  onScratchRun?: (command: string, of: RunKind, setting: Setting) => void;
}

/** `kept` is the part that the log gets. */
export type Executed = CheckResult & { kept: RunResult; hasBuildFailed?: boolean; unbuilt?: Unbuilt };

/** How a scratch checkout is made ready for a run. */
export interface Setting {
  build: Build;
  /** Undefined for the run that the user asked for. That is of their own tree, so it has their database servers and is not confined. */
  of?: RunKind;
  isOffline?: boolean;
  /** Parts of the worktree's ignored builds to copy in, before any build of this tree. */
  supplied?: RawPath[];
  /** The ignored builds whose use is to be noted. */
  watched?: RawPath[];
  /** End the run at the first test that fails. */
  stopsEarly?: boolean;
  /** Some test files are left out. */
  lacksTests?: boolean;
  /** The builds that fail with no mutant too. */
  failedBuilds?: string[];
}

/** Runs one check, in the worktree or in a scratch checkout. */
export class CheckRunner {
  private current?: {
    key: string;
    checkout: ScratchCheckout;
    madeAt: number;
    ran: Map<string, Pick<CheckResult, 'refusals' | 'looks'>>;
  };
  private readonly startedAt = Date.now();
  readonly builds: Builds;

  constructor(
    private readonly log: RunLog,
    private readonly scratch: ScratchFolder,
    private readonly options: RunOptions,
  ) {
    this.builds = new Builds(log);
  }

  inWorktree(check: Check, watched: RawPath[]): Promise<Executed> {
    // It may change the ignored files, which a checkout has copied.
    this.current = undefined;
    this.builds.forgetOutput();
    return this.execute(check, this.log.record.place.worktree, this.options.env, Infinity, { watched });
  }

  /** Checks that follow each other on one tree share a checkout, so each finds what those before it have built. */
  async inScratch(check: Check, tree: StoredTree, setting: Setting, limitMs?: number): Promise<Executed> {
    const { of, isOffline = false, supplied } = setting;
    // The control is the user's own tree.
    if (of && of !== 'control') this.requireConfinement();
    const key = `${tree.tree} ${setting.build} ${!of} ${isOffline} ${supplied}`;
    const hasRun = of && this.current?.ran.has(check.command);
    if (this.current?.key !== key || hasRun) this.current = undefined;
    this.current ??= { key, checkout: this.checkOut(tree, setting), madeAt: Date.now(), ran: new Map() };
    const { checkout, ran } = this.current;
    const execute = async (it: Check, limit?: number): Promise<Executed> => {
      ran.set(it.command, { refusals: {} });
      if (of) this.options.onScratchRun?.(it.command, of, setting);
      const folder = folderOfCheck(this.log.record, it, checkout.root);
      const command = checkout.adapted(
        of ? crossCommand(it.command, folder, folderOfCheck(this.log.record, it)) : it.command,
      );
      const result = await this.execute({ ...it, command }, checkout.root, checkout.env, limit, setting);
      if (of && of !== 'mutant') Object.assign(result.refusals, this.missedIn(checkout, result, of));
      ran.set(it.command, result);
      return result;
    };
    const builds = this.builds.before(check, setting.build);
    const failedBuilds: string[] = [];
    for (const build of builds.filter(({ command }) => !ran.has(command))) {
      const built = await execute(build);
      if (built.exitCode === 0) continue;
      if (of === 'mutant' && !setting.failedBuilds?.includes(build.command)) return { ...built, hasBuildFailed: true };
      failedBuilds.push(build.command);
    }
    const result = await execute(check, limitMs);
    if (checkout.hasWithheld) result.kept.withheld = true;
    const ofBuilds = builds.flatMap(({ command }) => ran.get(command) ?? []);
    Object.assign(
      result.kept,
      withRefusalsOf(
        ofBuilds.map(({ refusals }) => refusals),
        result.refusals,
      ),
    );
    if (failedBuilds.length > 0) result.kept.failedBuilds = failedBuilds;
    return { ...result, unbuilt: of && checkout.unbuilt([...ofBuilds, result].map(({ looks }) => looks)) };
  }

  /** The tree's files that the last check has changed in the checkout. The next run then starts afresh. */
  rewritten(): Change[] {
    const changes = this.current?.checkout.rewritten() ?? [];
    if (changes.length > 0) this.current = undefined;
    return changes;
  }

  /** The paths of those, and of the files that it has added. */
  written(): string[] {
    const checkout = this.current?.checkout;
    if (!checkout) return [];
    const added = changesBetween(checkout.tree, takeSnapshot(checkout.root, checkout.tree.rules));
    return [...added.filter(({ kind }) => kind === 'added'), ...this.rewritten()].map(({ path }) => path);
  }

  private missedIn(checkout: ScratchCheckout, { looks, refusals }: CheckResult, of: RunKind): Refusals {
    const missed = checkout.missingFiles(looks);
    // Mutants need only the control, which is the user's own tree.
    if (!missed) return of === 'control' ? {} : { isUnwatched: refusals.isUnwatched ?? 'reads' };
    const missingFiles = of === 'tools-alone' ? soughtByTools(missed, textOfChecks(this.log.record)) : missed;
    return missingFiles.length > 0 ? { missingFiles } : {};
  }

  private requireConfinement(): void {
    if (canConfine() || isInSandbox() || this.log.record.contract.allowUnconfined) return;
    throw new Refusal(
      'old code is not run, as this system cannot keep it from your other files. `allowUnconfined` in the config runs it',
    );
  }

  private checkOut(tree: StoredTree, { build, of, isOffline, supplied }: Setting): ScratchCheckout {
    const { record } = this.log;
    const { place, contract } = record;
    try {
      return new ScratchCheckout(tree, takeSnapshot(place.worktree, tree.rules), this.scratch.copyHome, {
        commands: contract.checks.map(({ command }) => command),
        scripts: filesBehindChecks(record).map((path) => portableRelative(place.worktree, path)),
        isTest: isTestPath,
        env: this.options.env,
        withOutput: build === 'copied' || build === 'as-is',
        supplied,
        withServers: !of || contract.shareServices,
        isOffline,
        // A tool may cache the user's address there, where a later run must not find it.
        confinedWith: of && (isOffline ? mkdtempSync(`${this.scratch.tempPath}/`) : this.scratch.tempPath),
        // Mutants are many, and their control is watched.
        watchesReads: of && of !== 'mutant',
        sharedPaths: contract.sharePaths,
      });
    } catch (error) {
      this.scratch.dropCopy();
      throw isExpected(error) ? new Refusal(`no copy could be made: ${error.message}`) : error;
    }
  }

  private async execute(
    check: Check,
    root: string,
    env?: NodeJS.ProcessEnv,
    limitMs = Infinity,
    { of, stopsEarly, lacksTests, watched = [] }: Partial<Setting> = {},
  ): Promise<Executed> {
    const { options } = this;
    // Nobody reads the output of a mutant later.
    const log = of === 'mutant' ? memoryLog(this.log.record, this.scratch.path) : this.log;
    const { timeout = DEFAULT_TIMEOUT_SECONDS, msLeft = () => Infinity, signal } = options;
    const { path: logPath, name } = log.newOutputFile();
    const timeoutMs = Math.min(timeout * 1000, limitMs, Math.max(1000, msLeft()));
    const folder = folderOfCheck(log.record, check, root);
    const since = this.current?.madeAt ?? this.startedAt;
    const [result, usedBuild] = await withBuildUse(root, { paths: watched, since }, () =>
      runCheck({ ...check, folder, root, logPath, timeoutMs, signal, env, stopsEarly, lacksTests }),
    );
    const kept = { ...keepResult(result, root, log), log: name };
    return { ...result, kept: usedBuild ? { ...kept, usedBuild } : kept };
  }
}

function filesBehindChecks(record: ProofRecord): string[] {
  return record.contract.checks.flatMap((it) => filesBehind(it.command, folderOfCheck(record, it)));
}

function textOfChecks(record: ProofRecord): string {
  const commands = record.contract.checks.map(({ command }) => command);
  return [...commands, ...filesBehindChecks(record).map(readProjectFile)].join('\n');
}
