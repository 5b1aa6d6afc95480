import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../loop/refusal.ts';
import type { Change, Place } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { portableRelative } from '../support/paths.ts';
import { excludeFlags, LEFT_OUT_HINTS } from './left-out.ts';
import { differences, type PathTable, type Row, rowsOf, rowsStarting, valueAt, withRows } from './path-table.ts';
import { type Checkout, checkoutOf } from './place.ts';
import { fromRaw, toRaw } from './raw-path.ts';
import { diskReader, type TreeReader } from './reader.ts';
import { FILTERED, ScratchIndex } from './scratch-index.ts';

export interface SnapshotRules {
  /** In gitignore syntax. */
  ignore: string[];
  /** Absolute paths of files. */
  leaveOut: string[];
}

/** The content of the working tree or of a stored tree. Staging, committing or touching a file does not change it. */
export interface Tree {
  /** The fingerprint. */
  tree: string;
  /** The folder that all paths are relative to. */
  root: string;
  listing: PathTable;
  leftOut: string[];
  reader: TreeReader;
}

/** The working tree at one moment. */
export interface Snapshot extends Tree {
  place: Place;
  rules: SnapshotRules;
  /** The repository, then each one inside it whose files are listed. */
  repositories: Place[];
}

export function takeSnapshot(worktree: string, rules: SnapshotRules): Snapshot {
  const { ignore, leaveOut } = rules;
  const root = realpathSync.native(worktree);
  const { place, index } = checkoutOf(root);
  const leftOut = leaveOut.map((path) => portableRelative(root, existsSync(path) ? realpathSync.native(path) : path));
  const removals = [...new Set(leftOut)].map((path) => ({ path }));
  const repositories: Place[] = [];
  const checkout = place.worktree === root ? { place, index } : { place: { ...place, worktree: root }, index: null };
  const listing = withRows(listTree(checkout, ignore, repositories), removals);
  return { tree: digest(listing), place, root, listing, leftOut, rules, repositories, reader: diskReader(root) };
}

export function changesBetween(before: Pick<Tree, 'listing'>, after: Pick<Tree, 'listing' | 'leftOut'>): Change[] {
  return [...differences(before.listing, after.listing)]
    .filter(({ path }) => !after.leftOut.includes(path))
    .map(({ path, before, after }) => ({
      path,
      kind: before === undefined ? 'added' : after === undefined ? 'deleted' : 'modified',
      content: after === undefined ? '' : digest(after),
    }));
}

/** How the rows of `git ls-files --stage -v` begin. */
const ROW = { submodule: 'H 160000', unmerged: 'M ', skipped: 'S ', assumedUnchanged: ['h ', 's '] };

/** The mode and content hash of every file that counts, through submodules and nested repositories. */
function listTree({ place, index: indexFile }: Checkout, ignore: string[], repositories: Place[]): PathTable {
  const { worktree } = place;
  if (indexFile !== null) repositories.push(place);
  const index = new ScratchIndex(worktree, indexFile);
  try {
    const excludes = excludeFlags(ignore);
    const { staged, dirty } = splitStatus(index.listing('--modified', '--others', '--exclude-standard', ...excludes));
    const files = dirty.filter((path) => !path.endsWith('/'));
    if (indexFile === null) requireWithinLimits(worktree, files.map(fromRaw));

    const mayHoldUnwanted = ignore.length > 0 || LEFT_OUT_HINTS.some((hint) => staged.includes(hint));
    const unwanted = new Set(mayHoldUnwanted ? index.paths('--cached', '--ignored', ...excludes) : []);
    const doubtful = doubtfulPaths(index, staged, worktree);
    let listing = unwanted.size + doubtful.length === 0 ? withPlainFiles(index, staged, files) : undefined;
    if (!listing) {
      index.forget([...unwanted, ...doubtful]);
      index.hash([...files, ...doubtful].filter((path) => !unwanted.has(path)));
      listing = index.listing();
    }
    // A file outside a sparse checkout is still part of the tree.
    if (index.isSparse) listing = Buffer.from(listing.toString('latin1').replace(/(?<=^|\0)S /g, 'H '), 'latin1');

    const untrackedRepositories = dirty.filter((path) => path.endsWith('/')).map((path) => fromRaw(path.slice(0, -1)));
    const submodules = [...rowsStarting(listing, ROW.submodule)].map(({ path }) => path);
    for (const folder of [...submodules, ...untrackedRepositories])
      listing = expand(listing, worktree, folder, ignore, repositories);
    return listing;
  } finally {
    index.close();
  }
}

/** Git prints untracked files (`?`) first, then the index, with a second row (`C`) for each modified file. */
function splitStatus(output: Buffer): { staged: PathTable; dirty: string[] } {
  const dirty = new Set<string>();
  const rest = `\0${output.toString('latin1')}`.replace(/\0(?:\? |[Cc] [^\t]*\t)([^\0]*)/g, (_, path) => {
    dirty.add(path);
    return '';
  });
  return { staged: Buffer.from(rest.slice(1), 'latin1'), dirty: [...dirty] };
}

/** Undefined when any of the files needs git to hash it. */
function withPlainFiles(index: ScratchIndex, staged: PathTable, files: string[]): PathTable | undefined {
  const rows: Row[] = [];
  for (const file of files) {
    const path = fromRaw(file);
    const value = toRaw(path) === file && index.plainRow(file, valueAt(staged, path));
    if (!value) return undefined;
    rows.push({ path, value });
  }
  return withRows(staged, rows);
}

/** Files for which the index may not describe what is on disk: git was told not to look, or a filter rewrote them. */
function doubtfulPaths(index: ScratchIndex, listing: PathTable, worktree: string): string[] {
  const tags = [ROW.unmerged, ...ROW.assumedUnchanged, ...(index.isSparse ? [] : [ROW.skipped])];
  const tagged = tags.flatMap((tag) => [...rowsStarting(listing, tag)]).map(({ path }) => toRaw(path));
  const filtered = index.hasFilters ? index.paths(...FILTERED) : [];
  return [...tagged, ...filtered.filter((path) => existsSync(join(worktree, fromRaw(path))))];
}

/** Lists an inner repository's files in place of its commit, so that committing there changes nothing either. */
function expand(
  listing: PathTable,
  worktree: string,
  folder: string,
  ignore: string[],
  repositories: Place[],
): PathTable {
  if (!existsSync(join(worktree, folder, '.git'))) return listing;
  const { place, index } = checkoutOf(join(worktree, folder));
  if (place.worktree !== join(worktree, folder)) return listing;
  const patterns = ignore.flatMap((pattern) => seenFrom(folder, pattern));
  const inner = [...rowsOf(listTree({ place, index }, patterns, repositories))];
  return withRows(listing, [{ path: folder }, ...inner.map((row) => ({ ...row, path: `${folder}/${row.path}` }))]);
}

/** A gitignore pattern as it reads from inside a folder. One with a slash before its end is anchored at the top. */
export function seenFrom(folder: string, pattern: string): string[] {
  if (pattern.startsWith('**/') || !pattern.slice(0, -1).includes('/')) return [pattern];
  const path = pattern.replace(/^\//, '');
  return path.startsWith(`${folder}/`) ? [path.slice(folder.length)] : [];
}

/** With no index to remember hashes, every file is read at every stop. */
function requireWithinLimits(folder: string, files: string[]): void {
  const refuse = (limit: string): never => {
    const fix = 'Start in the project folder, run `git init` there, or list what to skip in .gitignore.';
    throw new Refusal(`${folder} is not a git repository and holds more than ${limit}. ${fix}`);
  };
  if (files.length > LIMITS.filesOutsideGit) refuse(`${LIMITS.filesOutsideGit} files`);
  const sizes = files.map((path) => lstatSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0);
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.bytesOutsideGit) refuse(megabytes(LIMITS.bytesOutsideGit));
}
