import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../loop/refusal.ts';
import { readIfPresent } from '../support/files.ts';
import type { Change } from './file-change.ts';

export const FILE_MARK = 'Written by ralph-hooks install';
const BACKUP = '.before-ralph-hooks';

export function marked(path: string, text: string): string {
  const note = `${FILE_MARK}, which replaces this file.`;
  return path.endsWith('.md') ? `${text}\n<!-- ${note} -->\n` : `# ${note}\n${text}`;
}

/** With `force`, a file of the user's is set aside until the uninstall. */
export function writeOwn(path: string, after: string, force: boolean): Change[] {
  const before = readIfPresent(path);
  // Git may have checked out a project's copy with CRLF.
  if (before?.replaceAll('\r\n', '\n') === after.replaceAll('\r\n', '\n')) return [];
  if (before === undefined || before.includes(FILE_MARK)) return [{ path, before, after }];
  if (!force) throw new Refusal(`${path} is not ours. Rename it, or add --force to set it aside until you uninstall.`);
  if (existsSync(path + BACKUP)) throw new Refusal(`${path + BACKUP} is in the way. Move it and try again.`);
  // The copy is made as text, which would spoil any other bytes.
  if (!isUtf8(readFileSync(path)))
    throw new Refusal(`${path} is not ours, and not UTF-8 text. Rename it and try again.`);
  return [
    { path: path + BACKUP, after: before },
    { path, before, after },
  ];
}

export function removeOwn(path: string): Change[] {
  const before = readIfPresent(path);
  if (!before?.includes(FILE_MARK)) return [];
  const theirs = readIfPresent(path + BACKUP);
  return [
    { path, before, after: theirs },
    { path: path + BACKUP, before: theirs },
  ];
}

/** Paths relative to `folder`, at any depth. */
export function filesBelow(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names.filter((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.isFile()).sort();
}
