import { join } from 'node:path';
import { Refusal } from '../loop/refusal.ts';
import type { Place } from '../loop/tree.ts';
import { withTempFolder } from '../support/temp.ts';
import { Git, gitHash } from './git.ts';
import { excludeFlags, seenFrom } from './left-out.ts';
import { checkoutOf } from './place.ts';
import { fromRaw, type RawPath, toRaw } from './raw-path.ts';
import { FILTERED, ScratchIndex } from './scratch-index.ts';
import type { Snapshot } from './snapshot.ts';
import { blobOf, filesOf, listingOf, MODE, modeOf, type StoredFile, type StoredFiles } from './stored-files.ts';

/**
 * The id that `git add -A && git write-tree` would give the worktree now: that of `HEAD^{tree}` in a clean checkout.
 * Null outside git, and where only running a content filter could tell, or `git add` would fail.
 * `instead` holds files to take in the place of the worktree's. One that is undefined there is left out.
 */
export function gitTreeId(
  { root }: Pick<Snapshot, 'root'>,
  instead = new Map<RawPath, StoredFile | undefined>(),
): string | null {
  const { place, index: indexFile } = checkoutOf(root);
  if (indexFile === null || place.worktree !== root) return null;
  const index = new ScratchIndex(root, indexFile);
  try {
    const selection = ['--modified', '--others', '--exclude-standard'];
    if (index.hasFilters && index.paths(...selection, ...FILTERED).length > 0) return null;
    index.hash([...new Set(index.paths(...selection))].map((path) => path.replace(/\/$/, '')));
    const files = filesOf(index.listing());
    for (const [path, file] of instead) file ? files.set(path, { row: file.row }) : files.delete(path);
    return treeIdOf([...filesOf(listingOf(files))], index.hashLength);
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  } finally {
    index.close();
  }
}

/** An index is sorted as git sorts trees, so each folder's files lie together and in order. */
function treeIdOf(files: [RawPath, StoredFile][], hashLength: number): string {
  const children = new Map<string, [RawPath, StoredFile][]>();
  for (const [path, file] of files) {
    const name = path.slice(0, path.indexOf('/') + 1) || path;
    if (!children.has(name)) children.set(name, []);
    children.get(name)?.push([path.slice(name.length), file]);
  }
  const entries = [...children].flatMap(([name, inside]) => {
    const file = name.endsWith('/') ? undefined : inside[0]?.[1];
    const label = file ? `${modeOf(file)} ${name}` : `40000 ${name.slice(0, -1)}`;
    return [
      Buffer.from(`${label}\0`, 'latin1'),
      Buffer.from(file ? blobOf(file) : treeIdOf(inside, hashLength), 'hex'),
    ];
  });
  return gitHash('tree', Buffer.concat(entries), hashLength);
}

/** The files that a checkout of this commit would hold. `onDisk` are the snapshot's, as they were saved. */
export function filesOfCommit(commit: string, snapshot: Snapshot, onDisk: StoredFiles): StoredFiles {
  const files = filesIn(snapshot.root, commit, snapshot.rules.ignore, snapshot.repositories);
  for (const path of [...snapshot.leftOut, ...snapshot.passedOver.map((it) => it.path)]) files.delete(toRaw(path));
  // No commit says anything of an ignored clone, so it is taken as it is.
  const clones = (snapshot.rules.include ?? []).map((folder) => `${toRaw(folder)}/`);
  for (const [path, file] of onDisk) if (clones.some((folder) => path.startsWith(folder))) files.set(path, file);
  const index = new ScratchIndex(snapshot.root, checkoutOf(snapshot.root).index);
  // A filter's output cannot be had from the commit. The worktree has it, for each file that is the same there.
  const filtered = filesOf(index.hasFilters ? index.listing(...FILTERED) : Buffer.alloc(0));
  for (const path of filtered.size > 0 ? index.paths('--modified') : []) filtered.delete(path);
  index.close();
  for (const [path, file] of files) {
    const present = onDisk.get(path);
    if (present && [present.row, filtered.get(path)?.row].includes(file.row)) files.set(path, present);
    else if (present?.crlf) file.crlf = true;
  }
  return files;
}

function filesIn(worktree: string, commit: string, ignore: string[], repositories: Place[]): StoredFiles {
  const files = withTempFolder((folder) => {
    const git = Git.in(worktree).withEnv({ GIT_INDEX_FILE: join(folder, 'index') });
    git.run(['read-tree', '--no-recurse-submodules', '--end-of-options', commit]);
    const list = (...selection: string[]): StoredFiles =>
      filesOf(git.run(['ls-files', '-z', '-s', '-v', ...selection]));
    const unwanted = list('--cached', '--ignored', ...excludeFlags(ignore));
    return new Map([...list()].filter(([path]) => !unwanted.has(path)));
  });
  for (const [path, file] of [...files].filter(([, it]) => modeOf(it) === MODE.submodule)) {
    file.absent = true;
    const folder = join(worktree, fromRaw(path));
    const isSetUp = repositories.some((it) => it.worktree === folder);
    if (!isSetUp || Git.in(folder).attempt(['cat-file', '-e', blobOf(file)]).status !== 0) continue;
    const patterns = ignore.flatMap((pattern) => seenFrom(fromRaw(path), pattern));
    files.delete(path);
    for (const [name, inner] of filesIn(folder, blobOf(file), patterns, repositories))
      files.set(`${path}/${name}`, inner);
  }
  return files;
}
