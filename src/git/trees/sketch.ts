import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../support/digest.ts';
import { namesIn } from '../../support/files.ts';
import { tableOf, valueAt, withRows } from '../path-table.ts';
import { fromRaw, type RawPath } from '../raw-path.ts';
import type { Snapshot, Tree } from '../snapshot.ts';
import { captureTree } from './capture.ts';
import { filesIn, identityOf, type StoredFile, type StoredFiles } from './files.ts';
import { asCheckedOut, type StoredTree, storedTree } from './stored-tree.ts';

/** The least from which a tree can be stored later: its listing, and the files that git's index lacks. */
export interface Sketch extends Pick<Tree, 'tree' | 'listing' | 'rules' | 'passedOver'> {
  unstaged: [RawPath, StoredFile][];
}

/**
 * It starts no process. The content goes into `folder`, in place of an earlier sketch's. The paths of `except` stay as
 * that sketch has them.
 */
export function sketchOf(snapshot: Snapshot, folder: string, except?: { sketch: Sketch; paths: string[] }): Sketch {
  const rows = snapshot.unstaged.toSorted().map((path) => ({ path, value: valueAt(snapshot.listing, path) ?? '' }));
  const part = tableOf(rows.filter(({ path, value }) => value && !except?.paths.includes(path)));
  const { files } = captureTree({ ...snapshot, listing: part, repositories: [] }, folder);
  for (const [path, file] of except?.sketch.unstaged ?? [])
    if (except?.paths.includes(fromRaw(path))) files.set(path, file);
  const kept = except?.paths.map((path) => ({ path, value: valueAt(except.sketch.listing, path) }));
  const listing = withRows(snapshot.listing, kept ?? []);
  removeOtherBlobs(folder, files);
  return {
    tree: digest(listing),
    listing,
    rules: snapshot.rules,
    passedOver: snapshot.passedOver,
    unstaged: [...files],
  };
}

function removeOtherBlobs(folder: string, files: StoredFiles): void {
  const blobs = new Set(Array.from(files.values(), ({ blob }) => blob));
  for (const prefix of namesIn(join(folder, 'objects')).filter((name) => name.length === 2)) {
    const names = namesIn(join(folder, 'objects', prefix));
    const stale = names.filter((name) => !blobs.has(prefix + name));
    for (const name of stale.length < names.length ? stale : [''])
      rmSync(join(folder, 'objects', prefix, name), { recursive: true, force: true });
  }
}

/** `current` is the worktree, whose files stand for those that are equal. */
export function sketchedTree(sketch: Sketch, folder: string, current: StoredTree): StoredTree {
  const files = filesIn(sketch.listing);
  for (const [path, listed] of files) {
    const now = current.files.get(path);
    files.set(path, now && identityOf(now) === identityOf(listed) ? now : asCheckedOut(listed, now, current.root));
  }
  for (const [path, file] of sketch.unstaged) files.set(path, file);
  return storedTree({ ...current, passedOver: sketch.passedOver }, files, current.repository.borrowing([folder]));
}
