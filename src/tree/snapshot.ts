import { existsSync, realpathSync } from 'node:fs';
import type { Change, Place } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { portableRelative } from '../support/paths.ts';
import { listTree } from './listing.ts';
import { differences, type PathTable, without } from './path-table.ts';
import { checkoutOf } from './place.ts';
import { DiskReader, type TreeReader } from './reader.ts';

export interface SnapshotRules {
  /** In gitignore syntax. */
  ignore: string[];
  /** Absolute paths of files. */
  leaveOut: string[];
}

/** The content of a working tree at one moment. Staging, committing or touching a file does not change it. */
export interface Snapshot {
  /** The fingerprint. */
  tree: string;
  place: Place;
  /** The folder that all paths are relative to. */
  root: string;
  listing: PathTable;
  leftOut: string[];
  reader: TreeReader;
}

export function takeSnapshot(worktree: string, { ignore, leaveOut }: SnapshotRules): Snapshot {
  const root = realpathSync.native(worktree);
  const { place, index } = checkoutOf(root);
  const leftOut = leaveOut.map((path) => portableRelative(root, existsSync(path) ? realpathSync.native(path) : path));
  const listing = leftOut.reduce(without, listTree(root, place.worktree === root ? index : null, ignore));
  return { tree: digest(listing), place, root, listing, leftOut, reader: new DiskReader(root) };
}

export function changesBetween(before: Pick<Snapshot, 'listing'>, after: Snapshot): Change[] {
  return [...differences(before.listing, after.listing)]
    .filter(({ path }) => !after.leftOut.includes(path))
    .map(({ path, before, after }) => ({
      path,
      kind: before === undefined ? 'added' : after === undefined ? 'deleted' : 'modified',
      content: after === undefined ? '' : digest(after),
    }));
}

const OUTPUT_FOLDER =
  /^(?:.*?\/)??(?:dist|build|out|target|obj|coverage|htmlcov|te?mp|logs?|reports?|test-results|\.?cache|\.next)\//;
const OUTPUT_EXTENSION = /\.(?:log|tmp|out|o|class|lcov|prof)$/;

/** The `.gitignore` lines that would hide what a check wrote. None hides a source file that it reformatted. */
export function ignoreLinesFor(changes: Change[]): string[] {
  const lines = changes.flatMap(({ path, kind }) => {
    const folder = path.match(OUTPUT_FOLDER)?.[0];
    const extension = path.match(OUTPUT_EXTENSION)?.[0];
    if (kind !== 'added' && !folder && !extension) return [];
    return !folder && extension ? `*${extension}` : (folder ?? path).replace(/[\\*?[]|^[#!]| $/g, '\\$&');
  });
  return [...new Set(lines)];
}
