import { constants, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../package.json';
import { readIfPresent } from '../support/files.ts';
import { dataFolder, installedCommandPath } from '../support/paths.ts';
import {
  differs,
  encodingOf,
  FILE_MARK,
  type FileChange,
  filesBelow,
  isLink,
  removeOwnFile,
  writeOwnFile,
} from './file-change.ts';
import { readPackageFile, runtimeFiles } from './package-files.ts';
import { HOOK_MARK } from './targets.ts';

const NODE_PATH = 'node-path';
const VERSION = join('dist', 'version');
/** The rest of the data folder belongs to the loops. */
const FOLDERS = ['dist', 'hooks', 'skills', 'templates'];

const COMMAND = `#!/bin/sh
# ${FILE_MARK}.
runtime="$HOME/${HOOK_MARK.slice(0, -1)}"
{ read -r node <"$runtime/${NODE_PATH}"; } 2>/dev/null && [ -x "$node" ] || node=node
command -v "$node" >/dev/null && exec "$node" "$runtime/dist/cli.cjs" "$@"
echo 'ralph-hooks cannot find Node. Install Node 20 or later, then run: npx ralph-hooks install' >&2
exit 3
`;

const WINDOWS_COMMAND = `@rem ${FILE_MARK}.\r\n@node "%~dp0..\\share\\ralph-hooks\\dist\\cli.cjs" %*\r\n`;

/** A message that names both versions, if the installed one is newer than this copy. */
export function newerInstalled(): string | undefined {
  const installed = readIfPresent(join(dataFolder(), VERSION))?.trim();
  const release = (text: string) => text.replace(/[-+].*/, '');
  return installed && release(installed).localeCompare(release(version), 'en', { numeric: true }) > 0
    ? `Version ${installed} is installed, and this copy is the older ${version}.`
    : undefined;
}

/** A hook keeps its compiled code beside its bundle. It does not make an install outdated. */
export function isCodeCache(path: string): boolean {
  return path.endsWith('.cache');
}

/** Hooks run this copy, so they outlive the npx cache and the checkout that it came from. */
export function installRuntime(force: boolean): FileChange[] {
  const wanted = new Map(runtimeFiles().map((name) => [name, readPackageFile(name)]));
  wanted.set(NODE_PATH, `${process.execPath}\n`).set(VERSION, `${version}\n`);
  const names = [...new Set([...wanted.keys(), ...presentFiles()])];
  const changes = names.map((name) => copy(name, wanted.get(name))).filter(differs);
  const copies = changes.every(({ path }) => isCodeCache(path)) ? [] : changes;
  return [...copies, ...commandFiles().flatMap(({ path, text }) => writeCommand(path, text, force))];
}

function writeCommand(path: string, text: string, force: boolean): FileChange[] {
  const changes = writeOwnFile(path, text, force);
  // A backup or a dotfiles manager may have dropped the mode.
  const cannotRun = changes.length === 0 && process.platform !== 'win32' && !(statSync(path).mode & constants.S_IXUSR);
  return (cannotRun ? [{ path, before: text, after: text }] : changes).map((change) => ({ ...change, mode: 0o755 }));
}

export function removeRuntime(): FileChange[] {
  const commands = commandFiles().flatMap(({ path }) => removeOwnFile(path));
  return [...commands, ...presentFiles().map((name) => copy(name, undefined))].filter(differs);
}

function commandFiles(): { path: string; text: string }[] {
  const path = installedCommandPath();
  // With ~/.local as its prefix, npm links the command there itself.
  if (isLink(path) && existsSync(path)) return [];
  const script = { path, text: COMMAND };
  return process.platform === 'win32' ? [script, { path: `${path}.cmd`, text: WINDOWS_COMMAND }] : [script];
}

function presentFiles(): string[] {
  return [NODE_PATH, ...FOLDERS.flatMap((folder) => filesBelow(dataFolder(), folder))];
}

function copy(name: string, after: string | undefined): FileChange {
  const path = join(dataFolder(), name);
  return { path, before: readIfPresent(path, encodingOf(path)), after, isCopy: true };
}
