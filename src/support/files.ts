import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  type Dirent,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { inflateSync } from 'node:zlib';
import { isSystemError } from './refusal.ts';

/** The mode of a file that may hold a secret, such as a check's command or output. */
export const PRIVATE = 0o600;
/** Ends the name of a file that is being written, until it takes the old one's place. */
export const PARTIAL = '.ralph-partial';

/** For files of our own making. A person's file goes through `readText`. */
export function readIfPresent(path: string, encoding: BufferEncoding = 'utf8'): string | undefined {
  return existsSync(path) ? readFileSync(path, encoding) : undefined;
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** For a folder that is not ours, and that we may not be allowed to list. */
export function entriesIn(folder: string): Dirent[] {
  return isFolder(folder) && isReadable(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
}

/** Where a path would lead if its file were there. `known` holds earlier answers, and ends a circle of links. */
export function throughLinks(path: string, known = new Map<string, string>()): string {
  if (!known.has(path) && dirname(path) !== path) {
    const folder = throughLinks(dirname(path), known);
    const place = join(folder, basename(path));
    known.set(path, place);
    if (isLink(place)) known.set(path, throughLinks(resolve(folder, readlinkSync(place)), known));
  }
  return known.get(path) ?? path;
}

function isLink(path: string): boolean {
  try {
    return Boolean(lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  } catch {
    return false;
  }
}

/**
 * All or nothing, through a link and keeping the file's mode. `durable` waits for the disk, for a file that we could
 * not make again. write-file-atomic is no use here: on a disk that fills up, it replaces the file with a cut one.
 */
export function replaceFile(
  path: string,
  content: string | Buffer,
  options: { durable?: boolean; mode?: number } = {},
): void {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = old ? realpathSync(path) : path;
  const partial = `${target}.${process.pid}${PARTIAL}`;
  const mode = options.mode ?? old?.mode;
  mkdirSync(dirname(target), { recursive: true });
  try {
    writeFileSync(partial, content, { mode, flush: options.durable });
    if (mode !== undefined) chmodSync(partial, mode);
    if (old && process.getuid?.() === 0) chownSync(partial, old.uid, old.gid);
    renameSync(partial, target);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
  if (options.durable) removeAbandoned(dirname(target));
}

/** A process that was killed as it wrote has left its partial file among the user's own. */
function removeAbandoned(folder: string): void {
  for (const { name } of entriesIn(folder)) {
    const pid = name.endsWith(PARTIAL) && Number(name.split('.').at(-2));
    if (pid && isDead(pid)) ifWritable(() => rmSync(join(folder, name), { force: true }));
  }
}

export function isDead(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

export const isReadable = (path: string | Buffer): boolean => isAllowed(path, constants.R_OK);
export const isWritable = (path: string | Buffer): boolean => isAllowed(path, constants.W_OK);

function isAllowed(path: string | Buffer, access: number): boolean {
  try {
    accessSync(path, access);
    return true;
  } catch {
    return false;
  }
}

/** The content of the first of these deflated files that is whole. */
export function inflateFirst(paths: string[]): Buffer | undefined {
  for (const path of paths) {
    try {
      return inflateSync(readFileSync(path));
    } catch {}
  }
  return undefined;
}

/** For a copy in the home folder. A sandboxed agent cannot write there. The next hook can, and catches up. */
export function ifWritable(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!isSystemError(error)) throw error;
  }
}

/** For copies of files that others may not be allowed to read. */
export function makePrivateFolder(path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  mkdirSync(path, { recursive: true, mode: 0o700 });
}
