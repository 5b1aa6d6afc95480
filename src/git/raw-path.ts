import { lstatSync, readdirSync, type Stats } from 'node:fs';

/** A path relative to a tree's root. A file's name need not be UTF-8, so these are its bytes, held as Latin-1. */
export type RawPath = string;

export const toRaw = (path: string): RawPath => Buffer.from(path).toString('latin1');
export const fromRaw = (path: RawPath): string => Buffer.from(path, 'latin1').toString();

/** With an empty `root`, the path is absolute. */
export function locate(root: string, path: RawPath): string | Buffer {
  const prefix = root && `${root}/`;
  // Text is the quicker form, and an ASCII path is its own text.
  return /[\x80-\xff]/.test(path) ? Buffer.from(toRaw(prefix) + path, 'latin1') : prefix + path;
}

/** Undefined for whatever cannot be reached. It does not follow a link. */
export function statAt(root: string, path: RawPath): Stats | undefined {
  try {
    return lstatSync(locate(root, path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Empty for whatever cannot be listed. */
export function namesAt(root: string, folder: RawPath): RawPath[] {
  try {
    return readdirSync(locate(root, folder), 'latin1');
  } catch {
    return [];
  }
}

/** The folders that hold a path, outermost first: `a` and `a/b` for `a/b/c`. */
export function foldersAbove(path: RawPath): RawPath[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Every folder that holds one of these paths, at any depth. */
export function foldersOf(paths: Iterable<RawPath>): Set<RawPath> {
  const folders = new Set(['.']);
  for (const path of paths) {
    if (!folders.has(parentOf(path))) for (const folder of foldersAbove(path)) folders.add(folder);
  }
  return folders;
}

/** Whether a path is one of these, lies in one, or holds one. */
export function overlapping(paths: RawPath[]): (path: RawPath) => boolean {
  const [all, folders] = [new Set(paths), foldersOf(paths)];
  return (path) => folders.has(path) || [path, ...foldersAbove(path)].some((it) => all.has(it));
}

export const parentOf = (path: RawPath): RawPath => path.slice(0, Math.max(0, path.lastIndexOf('/'))) || '.';
export const childOf = (folder: RawPath, name: string): RawPath => (folder === '.' ? name : `${folder}/${name}`);
