import { homedir } from 'node:os';
import type { Host } from '../hosts/setup.ts';
import { HOSTS } from '../hosts/table.ts';
import { INSTALLED_COMMAND } from '../support/paths.ts';
import { isSystemError, Refusal } from '../support/refusal.ts';
import { alwaysChanges, forgetUnjudgedTurns, projectsAfter } from './always.ts';
import { applyChange, type FileChange, requireWritable } from './file-change.ts';
import { selfTest } from './hook-command.ts';
import { type InstallOptions, installChanges, uninstallChanges } from './host-changes.ts';
import { Manifest } from './manifest.ts';
import { installRuntime, newerInstalled, removeRuntime } from './runtime.ts';
import {
  callsRuntime,
  HOST_IDS,
  hooksPath,
  isPresent,
  projectRoot,
  projectTarget,
  type Target,
  targetsAround,
  userTarget,
} from './targets.ts';

export interface InstallRequest extends InstallOptions {
  cwd: string;
  /** Left out: every host that is present, or for an uninstall, every host. */
  hosts?: Host[];
  project?: boolean;
  /** Undefined keeps the earlier choice. */
  always?: boolean;
}

/** What is to change for one host. With a `problem`, nothing does, and the other hosts go ahead. */
export interface HostPlan {
  target: Target;
  changes: FileChange[];
  problem?: string;
}

/** Worked out in full before anything is written, so a dry run shows exactly what a real one does. */
export interface InstallPlan {
  hosts: HostPlan[];
  runtime: FileChange[];
  manifest: Manifest;
}

export function installTargets(request: InstallRequest): Target[] {
  const hosts = request.hosts ?? HOSTS.filter(isPresent);
  if (hosts.length === 0)
    throw new Refusal(`No coding agent was found. Install one, or name it with --host (${HOST_IDS}).`);
  return targetsOf(hosts, request);
}

export function planInstall(request: InstallRequest): InstallPlan {
  const newer = !request.force && newerInstalled();
  if (newer) throw new Refusal(`${newer} Run \`${INSTALLED_COMMAND} install\`, or add --force to downgrade.`);
  const manifest = new Manifest();
  const projects = projectsAfter(request.cwd, request.always);
  const hosts = installTargets(request).map((target) =>
    planHost(target, () => installChanges(target, { ...request, judgesTurns: projects.length > 0 }, manifest)),
  );
  const runtime = hosts.some(({ problem }) => !problem)
    ? [...installRuntime(request.force ?? false), ...alwaysChanges(projects)]
    : [];
  return { hosts, runtime, manifest };
}

export function planUninstall(request: InstallRequest): InstallPlan {
  const manifest = new Manifest();
  const hosts = targetsOf(request.hosts ?? HOSTS, request)
    .map((target) => planHost(target, () => uninstallChanges(target, request, manifest)))
    .filter(({ changes, problem }) => problem || changes.length > 0);
  const leaving = hosts.filter(({ problem }) => !problem).map(({ target }) => hooksPath(target));
  const isNeeded = runtimeUsers(request.cwd, manifest).some((path) => !leaving.includes(path));
  return { hosts, runtime: isNeeded ? [] : [...removeRuntime(), ...alwaysChanges([])], manifest };
}

/** Every file that we know of whose hooks call the runtime. */
export function runtimeUsers(cwd: string, manifest: Manifest): string[] {
  const near = HOSTS.flatMap((host) => targetsAround(host, cwd)).map(hooksPath);
  return [...new Set([...near, ...manifest.hookFiles])].filter((path) => attempt(() => callsRuntime(path)).result);
}

/** Turns a `Refusal` or a file system error into a problem to report. */
export function attempt<Result>(work: () => Result): { result?: Result; problem?: string } {
  try {
    return { result: work() };
  } catch (error) {
    if (error instanceof Refusal) return { problem: error.message };
    if (isSystemError(error)) return { problem: `${error.message}. Fix that path and try again.` };
    throw error;
  }
}

function targetsOf(hosts: readonly Host[], { project, cwd }: InstallRequest): Target[] {
  const root = projectRoot(cwd);
  if (project && root === homedir())
    throw new Refusal('The home folder is not a project. Run this in one, or leave out --project.');
  return hosts.map((host) => (project ? projectTarget(host, root) : userTarget(host)));
}

function planHost(target: Target, changes: () => FileChange[]): HostPlan {
  const { result = [], problem } = attempt(changes);
  return { target, changes: result, problem };
}

/** Returns the plan, with a `problem` for each host whose files could not be written or whose hooks do not run. */
export function applyInstall({ hosts, runtime, manifest }: InstallPlan): InstallPlan {
  if (hosts.every(({ problem }) => problem)) return { hosts, runtime, manifest };
  applyRuntime(runtime, manifest);
  const written = hosts.map((host) => applyHost(host, manifest));
  for (const { target } of written) manifest.hookFiles.add(hooksPath(target));
  manifest.save();
  const tested = written.map((host) => ({ ...host, problem: host.problem ?? selfTest(host.target) }));
  return { hosts: tested, runtime, manifest };
}

export function applyUninstall({ hosts, runtime, manifest }: InstallPlan): InstallPlan {
  const removed = hosts.map((host) => applyHost(host, manifest));
  if (runtime.length === 0 || removed.some(({ problem }) => problem)) return { hosts: removed, runtime: [], manifest };
  manifest.erase();
  applyRuntime(runtime, manifest);
  return { hosts: removed, runtime, manifest };
}

function applyRuntime(changes: FileChange[], manifest: Manifest): void {
  const problem = applyAll(changes, homedir(), manifest);
  if (problem) throw new Refusal(problem);
  forgetUnjudgedTurns();
}

function applyHost(host: HostPlan, manifest: Manifest): HostPlan {
  const problem = host.problem ?? applyAll(host.changes, host.target.root, manifest);
  return problem ? { target: host.target, changes: [], problem } : host;
}

function applyAll(changes: FileChange[], root: string, manifest: Manifest): string | undefined {
  return attempt(() => {
    for (const change of changes) requireWritable(change);
    for (const change of changes) applyChange(change, root, manifest);
  }).problem;
}
