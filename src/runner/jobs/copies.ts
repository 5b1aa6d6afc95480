import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Git } from '../../git/git.ts';
import { changesBetween, type Snapshot, takeSnapshot } from '../../git/snapshot.ts';
import type { StoredTree } from '../../git/trees/stored-tree.ts';
import { oneLine, someOf } from '../../loop/text.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../../proof/check-runner.ts';
import { ScratchCheckout } from '../../scratch/checkout.ts';
import { copyFile, forgetRoot, type LoopRef, loopFile, registeredRoots, stateFolder } from '../../store/layout.ts';
import { makePrivateFolder, namesIn } from '../../support/files.ts';
import { dataFolder, isInside } from '../../support/paths.ts';
import { Refusal } from '../../support/refusal.ts';
import { launch } from '../launch.ts';
import type { Run } from '../run.ts';

// A job works in a copy of the project that leads nowhere back, with a repository of its own. It lies under the home
// folder, where the project's tools do not find it. It is scratch: what matters goes to the run's ledger and store.

export interface Copy {
  /** The name of its folder. */
  folder: string;
  /** Its files before any work. */
  start: Snapshot;
  /** Where checks and the agent run, and with what. */
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** A copy is used again once it is free, so the dependencies are copied once for each job that runs at a time. */
export class Copies {
  private readonly free: string[] = [];

  constructor(private readonly run: Run) {}

  async with<T>(tree: StoredTree, story: string, use: (copy: Copy) => Promise<T>): Promise<T> {
    const folder = this.free.pop() ?? `job-${randomBytes(3).toString('hex')}`;
    this.run.display.doing('copying the project', story);
    const result = await use(this.make(tree, folder));
    this.free.push(folder);
    return result;
  }

  private make(tree: StoredTree, folder: string): Copy {
    const { open, loop } = this.run;
    const home = join(copiesHome(open.ledger.ref), folder);
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const { root, env } = new ScratchCheckout(tree, open.requireSnapshot(), home, {
      commands: loop.contract.checks.map(({ command }) => command),
      withServers: loop.contract.shareServices,
      sharedPaths: loop.contract.sharePaths,
      forEditing: true,
    });
    // The index has the times of the user's files, so git would read every file at each look.
    Git.in(root).attempt(['update-index', '-q', '--refresh']);
    const cwd = join(root, relative(loop.place.worktree, loop.folder));
    return { folder, start: takeSnapshot(root, loop.baseline), cwd, env };
  }
}

export function copiesHome(ref: LoopRef): string {
  mkdirSync(copyFile(ref), { recursive: true });
  return join(realpathSync(copyFile(ref)), 'jobs');
}

/** `root` is where the loop began, in a copy. */
export function removeJobLoop(root: string): void {
  rmSync(stateFolder(root), { recursive: true, force: true });
  forgetRoot(root);
}

/** A kill may have come before the run's ledger named a job's loop, or before a finished one was removed. */
function removeJobLoopsIn(folder: string): void {
  for (const root of registeredRoots()) if (isInside(folder, root)) removeJobLoop(root);
}

/** They are gone a moment later, since an ending must not wait for 100,000 files. */
export function removeCopies(ref: LoopRef): void {
  const [home, trash] = [copyFile(ref, 'jobs'), join(dataFolder(), 'trash')];
  const names = namesIn(home);
  if (names.length > 0) removeJobLoopsIn(copiesHome(ref));
  for (const name of names) {
    makePrivateFolder(trash);
    renameSync(join(home, name), join(trash, randomBytes(6).toString('hex')));
  }
  const doomed = namesIn(trash).map((name) => join(trash, name));
  if (doomed.length === 0) return;
  const options = { cwd: '/', detached: true, stdio: 'ignore' } as const;
  spawn('/bin/sh', ['-c', 'chmod -R u+rwx "$@"; rm -rf "$@"', 'sh', ...doomed], options)
    .on('error', () => {})
    .unref();
}

/** Runs `--setup` in a copy. Returns how it failed, which may be the fault of a story's code. */
export async function setUp(
  run: Run,
  story: string,
  { folder, start, cwd, env: base }: Copy,
): Promise<string | undefined> {
  const { settings, loop, open, signal, display } = run;
  const { setup, timeout = DEFAULT_TIMEOUT_SECONDS } = settings;
  if (!setup) return undefined;
  const look = (): Snapshot => takeSnapshot(start.root, start.rules);
  const before = look();
  const logStem = loopFile(open.ledger.ref, `logs/${folder}-setup`);
  const env = { ...base, PWD: cwd, RALPH_HOOKS_ROOT: loop.folder, RALPH_HOOKS_STORY: story };
  display.doing('running the setup', story);
  const command = { program: setup, args: [], shell: true, folder: cwd, env };
  const { exitCode, stderr } = await launch({ ...command, logStem, timeoutMs: timeout * 1000, signal });
  if (signal.aborted) return undefined;
  if (exitCode !== 0) return `--setup exited ${exitCode} (${logStem}.log): ${oneLine(stderr.slice(-300), 300)}`;
  const written = changesBetween(before, look()).map(({ path }) => path);
  if (written.length > 0)
    throw new Refusal(`--setup changed ${someOf(written)}, which would be merged. It may write only ignored files`);
  return undefined;
}
