import { homedir } from 'node:os';
import type { Host } from '../hosts/host.ts';
import { HOSTS } from '../hosts/table.ts';
import { Refusal } from '../loop/refusal.ts';
import { HOST_IDS, isPresent } from './detect.ts';
import type { Change } from './file-change.ts';
import { type Choices, installChanges, uninstallChanges } from './host-changes.ts';
import { Memory } from './manifest.ts';
import { installRuntime, removeRuntime } from './runtime.ts';
import {
  callsRuntime,
  hooksPath,
  projectRoot,
  projectTarget,
  type Target,
  targetsAround,
  userTarget,
} from './targets.ts';

export interface Request extends Choices {
  cwd: string;
  /** Left out: every host that is present, or for an uninstall, every host. */
  hosts?: Host[];
  project?: boolean;
}

/** What is to change for one host. With a `problem`, nothing does, and the other hosts go ahead. */
export interface Part {
  target: Target;
  changes: Change[];
  problem?: string;
}

/** Worked out in full before anything is written, so a dry run shows exactly what a real one does. */
export interface Plan {
  parts: Part[];
  runtime: Change[];
  memory: Memory;
}

export function installTargets(request: Request): Target[] {
  const hosts = request.hosts ?? HOSTS.filter(isPresent);
  if (hosts.length === 0)
    throw new Refusal(`No coding agent was found. Install one, or name it with --host (${HOST_IDS}).`);
  return targetsOf(hosts, request);
}

export function planInstall(request: Request): Plan {
  const memory = new Memory();
  const parts = installTargets(request).map((target) => partFor(target, () => installChanges(target, request, memory)));
  const runtime = parts.some(({ problem }) => !problem) ? installRuntime(request.force ?? false) : [];
  return { parts, runtime, memory };
}

export function planUninstall(request: Request): Plan {
  const memory = new Memory();
  const parts = targetsOf(request.hosts ?? HOSTS, request)
    .map((target) => partFor(target, () => uninstallChanges(target, memory)))
    .filter(({ changes, problem }) => problem || changes.length > 0);
  const leaving = parts.filter(({ problem }) => !problem).map(({ target }) => hooksPath(target));
  const isNeeded = runtimeUsers(request.cwd, memory).some((path) => !leaving.includes(path));
  return { parts, runtime: isNeeded ? [] : removeRuntime(), memory };
}

/** Every file that we know of whose hooks call the runtime. */
export function runtimeUsers(cwd: string, memory: Memory): string[] {
  const near = HOSTS.flatMap((host) => targetsAround(host, cwd)).map(hooksPath);
  return [...new Set([...near, ...memory.hookFiles])].filter((path) => attempt(() => callsRuntime(path)).result);
}

/** A refusal, or the file system's own, becomes a problem to report. */
export function attempt<Result>(work: () => Result): { result?: Result; problem?: string } {
  try {
    return { result: work() };
  } catch (error) {
    if (error instanceof Refusal) return { problem: error.message };
    if (error instanceof Error && 'syscall' in error)
      return { problem: `${error.message}. Mend that path and try again.` };
    throw error;
  }
}

function targetsOf(hosts: readonly Host[], { project, cwd }: Request): Target[] {
  const root = projectRoot(cwd);
  if (project && root === homedir())
    throw new Refusal('The home folder is not a project. Run this in one, or leave out --project.');
  return hosts.map((host) => (project ? projectTarget(host, root) : userTarget(host)));
}

function partFor(target: Target, changes: () => Change[]): Part {
  const { result = [], problem } = attempt(changes);
  return { target, changes: result, problem };
}
