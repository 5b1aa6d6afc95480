import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { isWritable, namesIn, readIfPresent, replaceFile } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import type { Manifest } from './manifest.ts';

/** One file, before and after. Undefined: it does not exist. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
  mode?: number;
  /** A copy of a file that the package ships, so not worth a diff. */
  isCopy?: boolean;
}

/** Latin-1 carries any bytes through a string unchanged. */
export const encodingOf = (path: string): BufferEncoding => (path.endsWith('.gz') ? 'latin1' : 'utf8');

export function differs({ before, after }: FileChange): boolean {
  return before !== after;
}

export function actionOf({ before, after }: FileChange): 'create' | 'change' | 'remove' {
  if (after === undefined) return 'remove';
  return before === undefined ? 'create' : 'change';
}

export function diffOf({ path, before, after }: FileChange): string {
  const nameOf = (text: string | undefined): string => (text === undefined ? '/dev/null' : path);
  const patch = createTwoFilesPatch(nameOf(before), nameOf(after), before ?? '', after ?? '');
  return patch.replace(/^(Index: .*\n)?=+\n/, '');
}

/** Checked before the first write, so that a host is never left half installed. */
export function requireWritable({ path }: FileChange): void {
  const existing = nearestExisting(destination(path));
  if (isWritable(existing)) return;
  throw new Refusal(
    `${existing} is read-only. Make it writable, or copy the change that --dry-run shows to its source.`,
  );
}

/** Folders left empty below `root` go too, unless they were empty before the install. */
export function applyChange(change: FileChange, root: string, manifest: Manifest): void {
  const path = destination(change.path);
  if (change.after !== undefined) {
    const folder = nearestExisting(dirname(path));
    if (namesIn(folder).length === 0) manifest.markUserOwned(folder);
    replaceFile(path, Buffer.from(change.after, encodingOf(path)), { mode: change.mode, durable: !change.isCopy });
    return;
  }
  fs.rmSync(path, { force: true });
  for (const folder of ancestorsOf(dirname(path))) {
    if (isInside(folder, root) || isLink(folder) || manifest.isUserOwned(folder) || namesIn(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}

export function isLink(path: string): boolean {
  return Boolean(fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
}

/** Follows symlinks, even dangling ones, so that a link into a dotfiles repository is not replaced. */
function destination(path: string): string {
  return isLink(path) ? destination(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path))) : path;
}

function nearestExisting(path: string): string {
  return ancestorsOf(path).find((each) => fs.existsSync(each)) ?? path;
}

export const FILE_MARK = 'Written by ralph-hooks install';
const BACKUP = '.before-ralph-hooks';

export function withFileMark(path: string, text: string): string {
  const note = `${FILE_MARK}, which replaces this file.`;
  if (path.endsWith('.md')) return `${text}\n<!-- ${note} -->\n`;
  return `${path.endsWith('.js') ? '//' : '#'} ${note}\n${text}`;
}

/** With `force`, a file of the user's is backed up, and restored by the uninstall. */
export function writeOwnFile(path: string, after: string, force: boolean): FileChange[] {
  const before = readIfPresent(path);
  // Git may have checked out a project's copy with CRLF.
  if (before?.replaceAll('\r\n', '\n') === after.replaceAll('\r\n', '\n')) return [];
  if (before === undefined || before.includes(FILE_MARK)) return [{ path, before, after }];
  if (!force) throw new Refusal(`${path} is not ours. Rename it, or add --force to set it aside until you uninstall.`);
  if (fs.existsSync(path + BACKUP)) throw new Refusal(`${path + BACKUP} is in the way. Move it and try again.`);
  // The copy is made as text, which would corrupt any other bytes.
  if (!isUtf8(fs.readFileSync(path)))
    throw new Refusal(`${path} is not ours, and not UTF-8 text. Rename it and try again.`);
  return [
    { path: path + BACKUP, after: before },
    { path, before, after },
  ];
}

export function removeOwnFile(path: string): FileChange[] {
  const before = readIfPresent(path);
  if (!before?.includes(FILE_MARK)) return [];
  const theirs = readIfPresent(path + BACKUP);
  return [
    { path, before, after: theirs },
    { path: path + BACKUP, before: theirs },
  ];
}

/** The files in one folder of `root`, at any depth, as paths relative to `root`. */
export function filesBelow(root: string, folder: string): string[] {
  const top = join(root, folder);
  const names = fs.existsSync(top) ? fs.readdirSync(top, { recursive: true, encoding: 'utf8' }) : [];
  const files = names.filter((name) => fs.statSync(join(top, name), { throwIfNoEntry: false })?.isFile());
  return files.sort().map((name) => join(folder, name));
}
