import { onlyLints } from '../checks/check-steps.ts';
import { Folder, filesOnDisk } from '../checks/toolchains/folder.ts';
import { scriptCommand } from '../checks/toolchains/package-scripts.ts';
import type { RawPath } from '../git/raw-path.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { lastRunOf } from '../loop/check-status.ts';
import { type Check, checksBefore } from '../loop/contract.ts';
import { ignoredFilesOf } from '../scratch/ignored-files.ts';
import { portableRelative } from '../support/paths.ts';
import { folderOfCheck } from './check-folder.ts';
import type { Build } from './experiments.ts';
import type { RunLog } from './run-log.ts';

/** A check with no tests that has one of these names makes what later checks need, even when it finds nothing to do. */
const BUILD = /\b(?:build|compile(?:messages)?|bundle)\b|\btsc\b(?!.*--noEmit)|^make(?: all)?$/;

/** Which commands make the build that a check needs. */
export class Builds {
  private output?: RawPath[];

  constructor(private readonly log: RunLog) {}

  isBuild({ command }: Check): boolean {
    return BUILD.test(command) && lastRunOf(this.log.record, command)?.results === undefined;
  }

  /** The worktree's ignored builds. */
  outputIn(real: Snapshot): RawPath[] {
    this.output ??= ignoredFilesOf(real).flatMap(({ path, kind }) => (kind === 'output' ? path : []));
    return this.output;
  }

  /** What may stand in for the worktree's build in a copy, in the order to try. */
  toTry(check: Check, real: Snapshot): Build[] {
    const hasOutput = this.outputIn(real).length > 0;
    const earlier = this.earlierBuilds(check);
    const mayRebuild = earlier.length > 0 || (hasOutput && this.projectBuild(check) !== undefined);
    // A build that needs the user's database leaves all in doubt, so we first see whether the tests can do without it.
    const isRefused = this.log.record.scratchRuns.some((run) => run.command === check.command && run.isBuildRefused);
    const isDue = earlier.some((it) => this.isBuild(it)) && !isRefused;
    const own: Build[] = isDue ? ['rebuilt'] : mayRebuild ? ['none', 'rebuilt'] : ['none'];
    return hasOutput ? [...own, 'copied'] : own;
  }

  /** What to run in a copy before the check. */
  before(check: Check, build: Build): Check[] {
    if (build === 'none' || build === 'as-is') return [];
    const earlier = this.earlierBuilds(check);
    if (build === 'copied' || (build === 'rebuilt' && earlier.some((it) => this.isBuild(it)))) return earlier;
    const own = this.projectBuild(check);
    return own && !earlier.some(({ command }) => command === own.command) ? [own, ...earlier] : earlier;
  }

  canBuildMore(check: Check): boolean {
    return this.before(check, 'rebuilt-all').length > this.before(check, 'rebuilt').length;
  }

  /** A run in the worktree may have made a build, or removed one. */
  forgetOutput(): void {
    this.output = undefined;
  }

  /** The checks before this one that may make what it needs. */
  private earlierBuilds(check: Check): Check[] {
    const { record } = this.log;
    const mayBuild = (it: Check): boolean => {
      const run = lastRunOf(record, it.command);
      return run !== undefined && !run.results && !onlyLints(it.command, folderOfCheck(record, it));
    };
    return checksBefore(check, record.contract.checks).filter((it) => this.isBuild(it) || mayBuild(it));
  }

  /** That of the whole workspace, if it has one. */
  private projectBuild(check: Check): Check | undefined {
    const { worktree } = this.log.record.place;
    const own = [worktree, folderOfCheck(this.log.record, check)].flatMap((folder): Check[] => {
      const path = portableRelative(worktree, folder) || '.';
      const command = scriptCommand(new Folder(filesOnDisk(worktree), path), 'build');
      return command ? [{ command, by: 'found', folder: path }] : [];
    });
    return own[0];
  }
}
