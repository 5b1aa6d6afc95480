import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  rmdirSync,
  rmSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import writeFileAtomic from 'write-file-atomic';
import { Refusal } from '../loop/refusal.ts';
import { namesIn } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import type { Memory } from './manifest.ts';

/** One file, before and after. Undefined: it does not exist. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
  mode?: number;
  /** A copy of a file that the package ships, so not worth a diff. */
  shipped?: boolean;
}

export function differs({ before, after }: Change): boolean {
  return before !== after;
}

export function verbOf({ before, after }: Change): 'create' | 'change' | 'remove' {
  if (after === undefined) return 'remove';
  return before === undefined ? 'create' : 'change';
}

export function diffOf({ path, before, after }: Change): string {
  const [from, to] = [before, after].map((text) => (text === undefined ? '/dev/null' : path));
  return createTwoFilesPatch(from ?? path, to ?? path, before ?? '', after ?? '').replace(/^(Index: .*\n)?=+\n/, '');
}

/** Checked before the first write, so that a host is never left half installed. */
export function requireWritable({ path }: Change): void {
  const existing = nearestExisting(destination(path));
  try {
    accessSync(existing, constants.W_OK);
  } catch {
    throw new Refusal(
      `${existing} is read-only. Make it writable, or copy the change that --dry-run shows to its source.`,
    );
  }
}

/** Folders left empty below `root` go too, unless they were there, empty, before us. */
export function apply(change: Change, root: string, memory: Memory): void {
  const path = destination(change.path);
  if (change.after !== undefined) {
    const folder = nearestExisting(dirname(path));
    if (namesIn(folder).length === 0) memory.markTheirs(folder);
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, change.after, { mode: change.mode, fsync: !change.shipped });
    return;
  }
  rmSync(path, { force: true });
  for (const folder of ancestorsOf(dirname(path))) {
    if (isInside(folder, root) || isLink(folder) || memory.isTheirs(folder) || namesIn(folder).length > 0) return;
    rmdirSync(folder);
  }
}

export function isLink(path: string): boolean {
  return Boolean(lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
}

/** A link into dotfiles survives, even one whose target does not exist yet. */
function destination(path: string): string {
  return isLink(path) ? destination(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
}

function nearestExisting(path: string): string {
  return ancestorsOf(path).find((each) => existsSync(each)) ?? path;
}
