import { chmodSync, readFileSync, readlinkSync, type Stats, symlinkSync, writeFileSync } from 'node:fs';
import { Refusal } from '../loop/refusal.ts';
import type { Place } from '../loop/tree.ts';
import type { Blobs } from './blobs.ts';
import { Git, gitHash } from './git.ts';
import type { PathTable } from './path-table.ts';
import { fromRaw, locate, type RawPath, statAt } from './raw-path.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';

/** A row of a listing, and how the file on disk differed from what git made of it. */
export interface StoredFile {
  /** `H <mode> <hash> 0` */
  row: string;
  /** Its lines ended in CRLF, which git hashes as LF. */
  crlf?: true;
  /** The blob of its bytes, when git converted them in another way. */
  raw?: string;
  /** It was not checked out: a submodule that is not set up, or a file outside a sparse checkout. */
  absent?: true;
  /** When they are not the usual ones for its mode. */
  permissions?: number;
}

export type StoredFiles = Map<RawPath, StoredFile>;

export const MODE = { executable: '100755', link: '120000', submodule: '160000' };

export const modeOf = ({ row }: StoredFile): string => row.slice(2, 8);
export const blobOf = ({ row, raw }: StoredFile): string => raw ?? row.slice(9, -2);

export function filesOf(listing: PathTable): StoredFiles {
  const rows = listing.toString('latin1').matchAll(/([^\t]*)\t([^\0]*)\0/g);
  return new Map(Array.from(rows, ([, row = '', path = '']) => [path, { row }]));
}

export function listingOf(files: StoredFiles): PathTable {
  const rows = [...files.keys()].sort().map((path) => `${files.get(path)?.row}\t${path}\0`);
  return Buffer.from(rows.join(''), 'latin1');
}

/**
 * Describes a snapshot's files, and copies into `blobs` those that no commit holds, and those named in `copy`.
 * A file that is as it was in `earlier` is not read again.
 */
export function captureFiles(
  snapshot: Snapshot,
  blobs: Blobs,
  earlier?: StoredFiles,
  copy?: Set<RawPath>,
): StoredFiles {
  const files = filesOf(snapshot.listing);
  const stats = new Map(Array.from(files.keys(), (path) => [path, statAt(snapshot.root, path)]));
  const committed = committedBlobs(snapshot.repositories);
  const onDisk = [...files].flatMap(([path, file]) => (stats.get(path) ? blobOf(file) : []));
  const sizes = blobs.borrowedSizes(onDisk.filter((hash) => committed.has(hash)));
  let retaken: StoredFiles | undefined;

  for (const [path, file] of files) {
    const [stat, hash, before] = [stats.get(path), blobOf(file), earlier?.get(path)];
    if (stat?.isFile() && !hasUsualPermissions(file, stat)) file.permissions = stat.mode & 0o777;
    const mayBorrow = sizes.has(hash) && !copy?.has(path);
    if (mayBorrow && sizes.get(hash) === stat?.size) continue;
    if (
      stat &&
      before?.row === file.row &&
      !copy?.has(path) &&
      (mayBorrow ? before.crlf : blobs.owns(blobOf(before)))
    ) {
      files.set(path, before);
      continue;
    }

    const bytes = stat && !stat.isDirectory() ? bytesAt(locate(snapshot.root, path), stat) : undefined;
    const blob = bytes && [bytes, withLf(bytes)].find((it) => it && gitHash('blob', it, hash.length) === hash);
    if (blob) {
      if (blob !== bytes) file.crlf = true;
      if (!mayBorrow) blobs.write(hash, blob);
      continue;
    }
    // Either git converts this file, or it has changed since the snapshot. Only a second look tells which.
    retaken ??= filesOf(takeSnapshot(snapshot.root, snapshot.rules).listing);
    if (retaken.get(path)?.row !== file.row) {
      if (sizes.has(hash) || blobs.owns(hash)) continue;
      throw new Refusal(`${fromRaw(path)} changed while the tree was being saved. Stop what writes it, and try again.`);
    }
    if (bytes) {
      file.raw = gitHash('blob', bytes, hash.length);
      blobs.write(file.raw, bytes);
    } else file.absent = true;
  }
  return files;
}

/** Calls `use` for each file that was on disk, in any order. Refuses at the end if some content is lost. */
export function forEachBlob(
  files: StoredFiles,
  blobs: Blobs,
  use: (path: RawPath, file: StoredFile, blob: Buffer) => void,
): void {
  const waiting = new Map<string, [RawPath, StoredFile][]>();
  for (const entry of files) {
    const hash = blobOf(entry[1]);
    if (!entry[1].absent && !waiting.get(hash)?.push(entry)) waiting.set(hash, [entry]);
  }
  for (const [hash, blob] of blobs.read([...waiting.keys()])) {
    for (const [path, file] of waiting.get(hash) ?? []) use(path, file, blob);
    waiting.delete(hash);
  }
  const [first, ...more] = [...waiting.values()].flat().map(([path]) => fromRaw(path));
  if (first === undefined) return;
  const name = more.length > 0 ? `${first} and ${more.length} more` : first;
  throw new Refusal(`The saved content of ${name} is lost, as when git prunes its commit. Fetch that commit again.`);
}

/** Writes a new file with the bytes that it had on disk. */
export function writeStoredFile(target: Buffer | string, file: StoredFile, blob: Buffer): void {
  if (modeOf(file) === MODE.link) {
    symlinkSync(blob, target);
    return;
  }
  const bytes = file.crlf ? Buffer.from(blob.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1') : blob;
  writeFileSync(target, bytes, { flag: 'wx', mode: modeOf(file) === MODE.executable ? 0o777 : 0o666 });
  if (file.permissions !== undefined) chmodSync(target, file.permissions);
}

/** A regular file's blob, if its bytes on disk are just that. */
export function blobOnDisk(root: string, path: RawPath, file: StoredFile): Buffer | undefined {
  if (file.absent || file.crlf || modeOf(file) === MODE.link) return undefined;
  try {
    const bytes = readFileSync(locate(root, path));
    return gitHash('blob', bytes, blobOf(file).length) === blobOf(file) ? bytes : undefined;
  } catch {
    return undefined;
  }
}

function committedBlobs(repositories: Place[]): Set<string> {
  const lists = repositories.map(({ worktree, head }) => {
    return head ? Git.in(worktree).run(['ls-tree', '-r', head]).toString('latin1') : '';
  });
  return new Set(Array.from(lists.join('').matchAll(/^\d+ blob (\w+)/gm), ([, hash = '']) => hash));
}

function hasUsualPermissions(file: StoredFile, { mode }: Stats): boolean {
  return (mode & 0o755) === (modeOf(file) === MODE.executable ? 0o755 : 0o644);
}

function bytesAt(path: Buffer, stat: Stats): Buffer {
  return stat.isSymbolicLink() ? readlinkSync(path, 'buffer') : readFileSync(path);
}

/** Undefined unless every line ends in CRLF, so that the bytes can be made again. */
function withLf(bytes: Buffer): Buffer | undefined {
  const text = bytes.includes('\r\n') && !bytes.includes(0) ? bytes.toString('latin1') : '';
  return text && !/(?<!\r)\n|\r\r\n/.test(text) ? Buffer.from(text.replaceAll('\r\n', '\n'), 'latin1') : undefined;
}
