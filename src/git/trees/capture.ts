import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { FilesChanging, type Refusal } from '../../support/refusal.ts';
import { blobHash } from '../git.ts';
import { fromRaw, locate, type RawPath, statAt } from '../raw-path.ts';
import { type Snapshot, takeSnapshot } from '../snapshot.ts';
import { filesIn, identityOf, MODE, type StoredFile, type StoredFiles, withLf } from './files.ts';
import { Repository } from './repository.ts';
import { asCheckedOut, type StoredTree, storedTree } from './stored-tree.ts';

/**
 * Copies a snapshot's uncommitted content, and the files in `copy`, into the repository at `folder`. The rest is
 * borrowed from the project's own, and from `store`, which must outlast it. Call it before the worktree changes again.
 */
export function captureTree(snapshot: Snapshot, folder: string, copy = new Set<RawPath>(), store?: string): StoredTree {
  const { root, rules, repositories } = snapshot;
  const files = filesIn(snapshot.listing);
  const borrowed = [...repositories.flatMap((it) => it.repository ?? []), ...(store ? [store] : [])];
  const isStored = (blob: string): boolean =>
    store !== undefined && existsSync(`${store}/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
  const repository = new Repository(folder, borrowed).create(files.values().next().value?.blob.length);
  const committed = committedSizes(snapshot, repository);
  let secondLook: StoredFiles | undefined;

  const capture = (path: RawPath, listed: StoredFile): StoredFile => {
    const stat = statAt(root, path);
    const usual = listed.mode === MODE.executable ? 0o755 : 0o644;
    const file =
      stat?.isFile() && (stat.mode & 0o755) !== usual ? { ...listed, permissions: stat.mode & 0o777 } : listed;
    // Where git makes no links, it writes a plain file in the place of one.
    const mode = listed.mode === MODE.link && stat?.isFile() ? MODE.plain : listed.mode;
    const isBorrowed = committed.has(listed.blob) && !copy.has(path);
    if (isBorrowed && mode === listed.mode && committed.get(listed.blob) === stat?.size) return file;

    const bytes = stat && !stat.isDirectory() ? bytesAt(root, path, stat.isSymbolicLink()) : undefined;
    const isListed = (it?: Buffer): boolean => it !== undefined && blobHash(it, listed.blob.length) === listed.blob;
    const content = bytes && [bytes, withLf(bytes)].find(isListed);
    if (!content) {
      // Either git converts this file, or it has changed since the snapshot. Only a second look tells which.
      secondLook ??= filesIn(takeSnapshot(root, rules).listing);
      const hasChanged = identityOf(secondLook.get(path)) !== identityOf(listed);
      if (hasChanged && committed.has(listed.blob)) return asCheckedOut(listed, undefined, root);
      if (hasChanged) throw changedMeanwhile(path);
    }
    if (!bytes) return { ...listed, absent: true };
    const isKept =
      content &&
      mode === listed.mode &&
      (isBorrowed || isStored(listed.blob) || repository.writeBlob(content) === listed.blob);
    if (!isKept) return { ...file, mode, blob: repository.writeBlob(bytes), listedAs: identityOf(listed) };
    return content === bytes ? file : { ...file, crlf: true };
  };
  for (const [path, file] of files) files.set(path, capture(path, file));
  return storedTree(snapshot, files, repository, snapshot.listing);
}

/** The size of each blob of each HEAD. One that is only staged can be pruned at any time. */
function committedSizes({ repositories }: Snapshot, { git }: Repository): Map<string, number> {
  const listings = repositories.map(({ head }) => (head ? git.attempt(['ls-tree', '-r', '-l', head]).stdout : ''));
  const rows = listings.join('').matchAll(/^\d+ blob (\w+) +(\d+)\t/gm);
  return new Map(Array.from(rows, ([, blob = '', size]) => [blob, Number(size)]));
}

function bytesAt(root: string, path: RawPath, isLink: boolean): Buffer {
  return isLink ? readlinkSync(locate(root, path), 'buffer') : readFileSync(locate(root, path));
}

function changedMeanwhile(path: RawPath): Refusal {
  return new FilesChanging(
    `${fromRaw(path)} changed while the tree was being saved. Stop what writes it, and try again.`,
  );
}
