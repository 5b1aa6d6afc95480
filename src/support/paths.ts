import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, relative, sep } from 'node:path';

export const STATE_FOLDER = '.ralph-hooks';

export const SCRATCH_PREFIX = 'ralph-hooks-scratch-';

/** Holds the runtime, and for each session where its loop is and a copy of the ledger. */
export function dataFolder(): string {
  return join(homedir(), '.local', 'share', 'ralph-hooks');
}

/** The command that `install` writes. */
export function installedCommandPath(): string {
  return join(homedir(), '.local', 'bin', 'ralph-hooks');
}

/** Hosts' allow rules match spelling, so every text for the agent spells the installed command this way. */
export const INSTALLED_COMMAND = '~/.local/bin/ralph-hooks';

export function commandName(): string {
  return existsSync(installedCommandPath()) ? INSTALLED_COMMAND : 'ralph-hooks';
}

export const expandHome = (path: string): string => (path.startsWith('~') ? join(homedir(), path.slice(1)) : path);

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** The folder itself, then each one above it. */
export function ancestorsOf(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

export function portableRelative(from: string, to: string): string {
  return relative(from, to).split(sep).join('/');
}

/** Where a shell would find this program. */
export function findOnPath(program: string, env = process.env, platform = process.platform): string | undefined {
  const endings = platform === 'win32' ? ['.exe', '.cmd', ''] : [''];
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders
    .flatMap((folder) => endings.map((ending) => join(folder, program + ending)))
    .find((path) => existsSync(path));
}
