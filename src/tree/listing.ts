import { existsSync, lstatSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../loop/refusal.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { ALWAYS_LEFT_OUT, LEFT_OUT_HINTS } from './left-out.ts';
import { type PathTable, rowsStarting, withFolder, without } from './path-table.ts';
import { checkoutOf } from './place.ts';
import { ScratchIndex } from './scratch-index.ts';

/** How the rows of `git ls-files --stage -v` begin. */
const ROW = { plain: 'H ', submodule: 'H 160000', unmerged: 'M ', skipped: 'S ', assumedUnchanged: ['h ', 's '] };

/** The mode and content hash of every file that counts, through submodules and nested repositories. */
export function listTree(worktree: string, indexFile: string | null, ignore: string[]): PathTable {
  const scratch = mkdtempSync(join(tmpdir(), 'ralph-hooks-'));
  try {
    const index = new ScratchIndex(worktree, indexFile, scratch);
    const excludes = [...ignore, ...ALWAYS_LEFT_OUT].map((pattern) => `--exclude=${pattern}`);
    const dirty = index.paths('--modified', '--others', '--exclude-standard', ...excludes);
    const files = dirty.filter((path) => !path.endsWith('/'));
    if (indexFile === null) requireWithinLimits(worktree, files.map(decoded));
    index.hash(files);

    let listing = index.listing();
    const mayHoldUnwanted = ignore.length > 0 || LEFT_OUT_HINTS.some((hint) => listing.includes(hint));
    const unwanted = new Set(mayHoldUnwanted ? index.paths('--cached', '--ignored', ...excludes) : []);
    const doubtful = doubtfulPaths(index, listing, worktree).filter((path) => !unwanted.has(path));
    if (unwanted.size + doubtful.length > 0) {
      index.forget([...unwanted, ...doubtful]);
      index.hash(doubtful);
      listing = index.listing();
    }
    if (index.isSparse) listing = withoutSkipTags(listing);

    const untrackedRepositories = dirty.filter((path) => path.endsWith('/')).map((path) => decoded(path.slice(0, -1)));
    const submodules = [...rowsStarting(listing, ROW.submodule)].map(({ path }) => path);
    for (const folder of [...submodules, ...untrackedRepositories]) listing = expand(listing, worktree, folder, ignore);
    return listing;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Files for which the index may not describe what is on disk: git was told not to look, or a filter rewrote them. */
function doubtfulPaths(index: ScratchIndex, listing: PathTable, worktree: string): string[] {
  const tags = [ROW.unmerged, ...ROW.assumedUnchanged, ...(index.isSparse ? [] : [ROW.skipped])];
  const tagged = tags.flatMap((tag) => [...rowsStarting(listing, tag)]).map(({ path }) => encoded(path));
  const filtered = index.hasFilters ? index.paths('--', '.', ':(exclude,attr:!filter)') : [];
  return [...tagged, ...filtered.filter((path) => existsSync(join(worktree, decoded(path))))];
}

/** A file outside a sparse checkout is still part of the tree. */
function withoutSkipTags(listing: PathTable): PathTable {
  return Buffer.from(listing.toString('latin1').replace(/(?<=^|\0)S /g, ROW.plain), 'latin1');
}

/** Lists an inner repository's files in place of its commit, so that committing there changes nothing either. */
function expand(listing: PathTable, worktree: string, folder: string, ignore: string[]): PathTable {
  if (!existsSync(join(worktree, folder, '.git'))) return listing;
  const { place, index } = checkoutOf(join(worktree, folder));
  if (place.worktree !== join(worktree, folder)) return listing;
  const inner = listTree(
    place.worktree,
    index,
    ignore.flatMap((pattern) => seenFrom(folder, pattern)),
  );
  return withFolder(without(listing, folder), folder, inner);
}

/** A gitignore pattern as it reads from inside a folder. One with a slash before its end is anchored at the top. */
function seenFrom(folder: string, pattern: string): string[] {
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

function decoded(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

function encoded(path: string): string {
  return Buffer.from(path).toString('latin1');
}
