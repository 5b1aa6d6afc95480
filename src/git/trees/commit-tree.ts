import { join } from 'node:path';
import type { Change } from '../../loop/tree.ts';
import { excludeFlags } from '../file-kinds.ts';
import { Git } from '../git.ts';
import { isAmong, seenFrom } from '../patterns.ts';
import { checkoutOf } from '../place.ts';
import { fromRaw, type RawPath, statAt, toRaw } from '../raw-path.ts';
import { FILTERED, ScratchIndex } from '../scratch-index.ts';
import { filesIn, identityOf, MODE, type StoredFile, type StoredFiles } from './files.ts';
import { asCheckedOut, type StoredTree, storedTree } from './stored-tree.ts';

/** What a checkout of this commit would hold. `current` is the worktree, whose files stand for those that are equal. */
export function commitTree(commit: string, current: StoredTree): StoredTree {
  const files = filesOfCommit('', commit, current.rules.ignore, current);
  // No commit says anything of an ignored clone, so it is taken as it is.
  const clones = (current.rules.include ?? []).map((folder) => `${folder}/`);
  for (const [path, file] of current.files) if (isAmong(fromRaw(path), clones)) files.set(path, file);
  return storedTree({ ...current, passedOver: [] }, files, current.repository);
}

/** `prefix` is empty, or a submodule's folder and a slash. One that is set up is listed by its files, as in a snapshot. */
function filesOfCommit(prefix: RawPath, commit: string, ignore: string[], current: StoredTree): StoredFiles {
  const folder = join(current.root, fromRaw(prefix));
  const { listed, filtered, unedited } = readCommit(folder, commit, excludeFlags({ ...current.rules, ignore }));
  const entries = [...listed].flatMap(([name, file]): [RawPath, StoredFile][] => {
    const path = prefix + name;
    const now = current.files.get(path);
    if (isAmong(fromRaw(path), current.leftOut)) return [];
    // A filter's output cannot be had from the commit. The worktree has it, if the file is the same there.
    if (filtered.has(name) && unedited.get(name)?.blob !== file.blob) return [[path, { ...file, placeholder: true }]];
    if (filtered.has(name) || identityOf(now) === identityOf(file)) return now ? [[path, now]] : [];
    if (file.mode !== MODE.submodule) return [[path, asCheckedOut(file, now, folder)]];
    const isSetUp = current.nested.includes(fromRaw(path));
    if (!isSetUp || current.repository.git.attempt(['cat-file', '-e', file.blob]).status !== 0)
      return [[path, { ...file, absent: true, placeholder: now?.absent ? undefined : true }]];
    const inner = ignore.flatMap((pattern) => seenFrom(fromRaw(name), pattern));
    return [...filesOfCommit(`${path}/`, file.blob, inner, current)];
  });
  return new Map(entries);
}

interface CommitFiles {
  listed: StoredFiles;
  /** The commit's files that have a content filter. */
  filtered: Set<RawPath>;
  /** The index's files that have one, and are unedited in the worktree. */
  unedited: StoredFiles;
}

/** Git matches the patterns, as it did for the snapshot: it alone knows whether letter case counts here. */
function readCommit(worktree: string, commit: string, excludes: string[]): CommitFiles {
  const index = new ScratchIndex(worktree, checkoutOf(worktree).index);
  try {
    const unedited: StoredFiles = index.hasFilters ? filesIn(index.listing(...FILTERED)) : new Map();
    for (const path of index.editedFilteredFiles()) unedited.delete(path);
    index.readCommit(commit);
    const listed = filesIn(index.listing());
    for (const path of index.paths('--cached', '--ignored', ...excludes)) listed.delete(path);
    return { listed, unedited, filtered: new Set(index.filteredAmong([...listed.keys()])) };
  } finally {
    index.close();
  }
}

/** What the commits since `commit`, whose tree is `base`, did to files that neither tree holds. */
export function leftOutChanges(commit: string, base: StoredTree, { root, files }: StoredTree): Change[] {
  const question = [
    'diff-tree',
    '-r',
    '-z',
    '--name-status',
    '--no-renames',
    '--ignore-submodules',
    commit,
    'HEAD',
    '--',
  ];
  const rows = Git.in(root)
    .run(question)
    .toString()
    .matchAll(/(\w)\0([^\0]+)\0/g);
  return [...rows].flatMap(([, status, path = '']): Change[] => {
    const kind = status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'modified';
    const isGoneAgain = kind === 'added' && !statAt(root, toRaw(path));
    return base.files.has(toRaw(path)) || files.has(toRaw(path)) || isGoneAgain ? [] : [{ path, kind, content: '' }];
  });
}
