import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Place } from '../loop/tree.ts';
import { isReadable } from '../support/files.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { Refusal } from '../support/refusal.ts';
import { excludeFlags, LEFT_OUT_HINTS } from './file-kinds.ts';
import { cutRows, type PathTable, type Row, rowsOf, rowsStarting, valueAt, withRows } from './path-table.ts';
import { literalPattern, seenFrom } from './patterns.ts';
import { type Checkout, checkoutOf } from './place.ts';
import { fromRaw, locate, type RawPath, statAt, toRaw } from './raw-path.ts';
import { FILTERED, ScratchIndex } from './scratch-index.ts';
import type { SnapshotRules } from './snapshot.ts';

/** How the rows of `git ls-files --stage -v` begin. */
const ROW = { submodule: 'H 160000', unmerged: 'M ', skipped: 'S ', assumedUnchanged: ['h ', 's '] };
/** A file that tells a Python environment, whatever its folder is called, and another that it always has. */
const ENVIRONMENTS = { '/pyvenv.cfg': ['bin/python', 'Scripts/python.exe'], '/conda-meta/history': ['conda-meta'] };

/** What one look at a worktree found. Paths are relative to it. */
export interface Listing {
  /** The mode and content hash of every file that counts. */
  listing: PathTable;
  /** The repository, then each one inside it whose files are listed. */
  repositories: Place[];
  /** Files that git holds as unmerged, until `git add` or `git rm` marks them resolved. */
  conflicts: string[];
  /** Uncommitted files that are not in the listing, because they cannot be read or are too large to read each time. */
  passedOver: { path: string; reason: 'large' | 'unreadable' }[];
  /** The repository's other worktrees inside this one. They hold somebody else's work, and are not listed. */
  otherWorktrees: string[];
  trackedButLeftOut: string[];
  /** The files whose content the index lacks: modified ones, and untracked ones. */
  unstaged: string[];
  /** No file differs from the outer repository's index. */
  matchesIndex: boolean;
}

/** Lists an inner repository's files in place of its commit, so that committing there changes nothing either. */
export function listTree(checkout: Checkout, rules: Omit<SnapshotRules, 'leaveOut'>): Listing {
  const { ignore, tracked, include = [] } = rules;
  const { worktree, repository } = checkout.place;
  const { inner, ...found } = listRepository(checkout, rules);
  for (const folder of new Set([...inner, ...include])) {
    const path = join(worktree, folder);
    if (found.repositories.some((it) => it.worktree === path) || !existsSync(join(path, '.git'))) continue;
    const innerCheckout = checkoutOf(path);
    if (innerCheckout.place.worktree !== path) continue;
    if (innerCheckout.place.repository === repository && !include.includes(folder)) {
      found.otherWorktrees.push(folder);
      found.listing = withRows(found.listing, [{ path: folder }]);
      continue;
    }
    const part = listTree(innerCheckout, { ignore: ignore.flatMap((pattern) => seenFrom(folder, pattern)), tracked });
    const fromTop = <Item extends { path: string }>(item: Item): Item => ({ ...item, path: `${folder}/${item.path}` });
    found.listing = withRows(found.listing, [{ path: folder }, ...Array.from(rowsOf(part.listing), fromTop)]);
    found.repositories.push(...part.repositories);
    found.conflicts.push(...part.conflicts.map((name) => `${folder}/${name}`));
    found.unstaged = found.unstaged.concat(part.unstaged.map((name) => `${folder}/${name}`));
    found.passedOver.push(...part.passedOver.map(fromTop));
    found.trackedButLeftOut = found.trackedButLeftOut.concat(part.trackedButLeftOut);
  }
  return found;
}

/** `inner` are the folders of its submodules and of untracked repositories. */
function listRepository(
  { place, index: indexFile }: Checkout,
  rules: Omit<SnapshotRules, 'leaveOut'>,
): Listing & { inner: string[] } {
  const { worktree } = place;
  const index = new ScratchIndex(worktree, indexFile);
  try {
    const status = index.listing('--modified', '--others', '--exclude-standard', ...excludeFlags(rules));
    const environments = environmentsIn(status, worktree);
    const { staged, dirty: all } = splitStatus(status);
    const dirty = all.filter((path) => !environments.some((folder) => path.startsWith(`${folder}/`)));

    const ignore = [...rules.ignore, ...environments.map((folder) => `/${literalPattern(fromRaw(folder))}/`)];
    const mayHoldUnwanted = ignore.length > 0 || LEFT_OUT_HINTS.some((hint) => staged.includes(hint));
    const unwanted = new Set(
      mayHoldUnwanted ? index.paths('--cached', '--ignored', ...excludeFlags({ ...rules, ignore })) : [],
    );
    // The index holds what a filter made of a file, not what is on disk.
    const filtered = index.hasFilters ? index.paths(...FILTERED) : [];
    const doubtful = [...unwatchedPaths(index, staged), ...filtered.filter((path) => statAt(worktree, path))];
    const toRead = [...new Set([...dirty, ...doubtful])].filter((path) => !path.endsWith('/') && !unwanted.has(path));
    const passedOver = filesToPassOver(worktree, toRead);
    const files = toRead.filter((path) => !passedOver.has(path));
    if (indexFile === null) requireWithinLimits(worktree, files);

    const dropped = [...unwanted, ...passedOver.keys()];
    let listing = doubtful.length === 0 ? withPlainFiles(index, staged, files, dropped) : undefined;
    if (!listing) {
      index.forget([...dropped, ...doubtful]);
      index.hash(files);
      listing = index.listing();
    }
    // A file outside a sparse checkout is still part of the tree.
    if (index.isSparse) listing = Buffer.from(listing.toString('latin1').replace(/(?<=^|\0)S /g, 'H '), 'latin1');

    const untrackedRepositories = dirty.filter((path) => path.endsWith('/')).map((path) => fromRaw(path.slice(0, -1)));
    return {
      listing,
      repositories: indexFile === null ? [] : [place],
      conflicts: [...new Set(pathsTagged(staged, ROW.unmerged))],
      passedOver: Array.from(passedOver, ([path, reason]) => ({ path: fromRaw(path), reason })),
      unstaged: dirty.map(fromRaw),
      matchesIndex: dirty.length === 0,
      otherWorktrees: [],
      trackedButLeftOut: Array.from(unwanted, fromRaw),
      inner: [...pathsTagged(listing, ROW.submodule), ...untrackedRepositories],
    };
  } finally {
    index.close();
  }
}

function pathsTagged(listing: PathTable, tag: string): string[] {
  return Array.from(rowsStarting(listing, tag), ({ path }) => path);
}

/** The folders of the Python environments that git's output names files of. */
function environmentsIn(status: Buffer, worktree: string): RawPath[] {
  return Object.entries(ENVIRONMENTS).flatMap(([marker, others]) => {
    const rows = status.includes(`${marker}\0`) ? status.toString('latin1').split('\0') : [];
    const folders = rows.flatMap((row) => (row.endsWith(marker) ? row.slice(0, -marker.length) : []));
    return folders
      .map((row) => row.replace(/^\? |^[^\t]*\t/, ''))
      .filter((folder) => others.some((name) => statAt(worktree, `${folder}/${name}`)));
  });
}

/** Git keeps no hash of an uncommitted file, so each would be read at every stop. */
function filesToPassOver(worktree: string, paths: RawPath[]): Map<RawPath, 'large' | 'unreadable'> {
  const files = paths.flatMap((path) => {
    const stat = statAt(worktree, path);
    return stat?.isFile() ? [{ path, size: stat.size }] : [];
  });
  const { smallBytes, fileBytes, totalBytes } = LIMITS.uncommitted;
  const middling = files.filter(({ size }) => size > smallBytes && size <= fileBytes);
  const largest = middling.reduce((sum, { size }) => sum + size, 0) > totalBytes ? smallBytes : fileBytes;
  return new Map(
    files.flatMap(({ path, size }): [RawPath, 'large' | 'unreadable'][] => {
      if (size > largest) return [[path, 'large']];
      return isReadable(locate(worktree, path)) ? [] : [[path, 'unreadable']];
    }),
  );
}

/** Git prints untracked files (`?`) first, then the index, with a second row (`C`) for each modified file. */
function splitStatus(output: Buffer): { staged: PathTable; dirty: string[] } {
  const { rest, cut } = cutRows(output, ['? ', 'C ', 'c ']);
  return { staged: rest, dirty: [...new Set(cut.map((row) => row.replace(/^\? |^[^\t]*\t/, '')))] };
}

/** Undefined when any of the files needs git to hash it. */
function withPlainFiles(
  index: ScratchIndex,
  staged: PathTable,
  files: RawPath[],
  dropped: RawPath[],
): PathTable | undefined {
  if ([...files, ...dropped].some((path) => toRaw(fromRaw(path)) !== path)) return undefined;
  const rows: Row[] = [];
  for (const file of files) {
    const path = fromRaw(file);
    const value = index.plainRow(file, valueAt(staged, path));
    if (!value) return undefined;
    rows.push({ path, value });
  }
  return withRows(staged, [...rows, ...dropped.map((path) => ({ path: fromRaw(path) }))]);
}

/** Files for which the index may not describe what is on disk: they are unmerged, or git was told not to look. */
function unwatchedPaths(index: ScratchIndex, listing: PathTable): RawPath[] {
  const tags = [ROW.unmerged, ...ROW.assumedUnchanged, ...(index.isSparse ? [] : [ROW.skipped])];
  return tags.flatMap((tag) => pathsTagged(listing, tag)).map(toRaw);
}

/** With no index to remember hashes, every file is read at every stop. */
function requireWithinLimits(folder: string, files: RawPath[]): void {
  const refuse = (limit: string): never => {
    const fix = 'Start in the project folder, run `git init` there, or list what to skip in .gitignore.';
    throw new Refusal(`${folder} is not a git repository and holds more than ${limit}. ${fix}`);
  };
  if (files.length > LIMITS.filesOutsideGit) refuse(`${LIMITS.filesOutsideGit} files`);
  const sizes = files.map((path) => statAt(folder, path)?.size ?? 0);
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.bytesOutsideGit) refuse(megabytes(LIMITS.bytesOutsideGit));
}
