import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Host, type Scope, userFolder } from '../hosts/setup.ts';
import { HOSTS, hostById } from '../hosts/table.ts';
import { readIfPresent } from '../support/files.ts';
import { ancestorsOf, dataFolder, findOnPath } from '../support/paths.ts';
import { UsageError } from '../support/refusal.ts';
import { parseManifest, readProjectFile } from '../support/tree-reader.ts';

/** Every hook command that we write, or that an older version wrote, names the runtime's folder. */
export const HOOK_MARK = '.local/share/ralph-hooks/';

/** One host in one scope. `root` is the home folder or the project, and `folder` is the host's own. */
export interface Target {
  host: Host;
  scope: Scope;
  root: string;
  folder: string;
}

export function userTarget(host: Host): Target {
  return { host, scope: 'user', root: homedir(), folder: userFolder(host.setup.folders, process.env) };
}

export function projectTarget(host: Host, root: string): Target {
  return { host, scope: 'project', root, folder: join(root, host.setup.folders.project) };
}

export function projectRoot(cwd: string): string {
  return ancestorsOf(cwd).find((folder) => folder !== homedir() && existsSync(join(folder, '.git'))) ?? cwd;
}

/** The user's settings, and those of the project that holds `cwd`. */
export function targetsAround(host: Host, cwd: string): Target[] {
  const root = projectRoot(cwd);
  return root === homedir() ? [userTarget(host)] : [userTarget(host), projectTarget(host, root)];
}

export const PROJECT_COPY = 'node_modules/ralph-hooks';

/** The project lists us as a dependency, so its hooks can work on a machine where nobody ran `install`. */
export function hasOwnCopy({ scope, root }: Target): boolean {
  const { devDependencies, dependencies } = parseManifest(readProjectFile(join(root, 'package.json'))).fields;
  return scope === 'project' && 'ralph-hooks' in { ...Object(devDependencies), ...Object(dependencies) };
}

/** The user's own runtime comes first: hooks run outside the sandbox, and the agent can edit the project's copy. */
export function runtimeOf(target: Target): string {
  const usesCopy = hasOwnCopy(target) && !existsSync(join(dataFolder(), 'hooks', 'launch.sh'));
  return usesCopy ? join(target.root, PROJECT_COPY) : dataFolder();
}

export function hooksPath({ host, folder }: Target): string {
  return join(folder, host.setup.hooksFile);
}

export function isRegistered(target: Target): boolean {
  return callsRuntime(hooksPath(target));
}

export function callsRuntime(hookFile: string): boolean {
  return Boolean(readIfPresent(hookFile)?.includes(HOOK_MARK));
}

export function hasPlugin(target: Target): boolean {
  return Boolean(target.host.setup.plugin?.test(readIfPresent(hooksPath(target)) ?? ''));
}

/** The user's settings, and those of every folder from `cwd` up, since the host may have been started in any. */
export function targetsAbove(host: Host, cwd: string): Target[] {
  return [userTarget(host), ...ancestorsOf(cwd).map((root) => projectTarget(host, root))];
}

export function isInstalled(host: Host, cwd: string): boolean {
  return targetsAbove(host, cwd).some((target) => isRegistered(target) || hasPlugin(target));
}

export const HOST_IDS = HOSTS.map(({ id }) => id).join(', ');

export function isPresent(host: Host): boolean {
  return (
    existsSync(join(userTarget(host).folder, host.setup.markerFile ?? '')) ||
    host.setup.programs.some((name) => findOnPath(name))
  );
}

/** Reads the values of `--host`, each of which may be a list with commas. */
export function namedHosts(lists: string[]): Host[] {
  const names = lists.flatMap((list) => list.split(','));
  const hosts = names.map((word) => {
    const host = hostById(word.trim());
    if (!host)
      throw new UsageError(`--host: there is no host "${word}". Choose from ${HOST_IDS}. Example: --host claude,codex`);
    return host;
  });
  return [...new Set(hosts)];
}
