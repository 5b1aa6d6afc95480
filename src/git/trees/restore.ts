import { cpSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, unlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Ignore } from 'ignore';
import type { Change } from '../../loop/tree.ts';
import { digest } from '../../support/digest.ts';
import { isWritable } from '../../support/files.ts';
import { portableRelative } from '../../support/paths.ts';
import { FilesChanging, Refusal } from '../../support/refusal.ts';
import { Git } from '../git.ts';
import { isAmong, matcherOf } from '../patterns.ts';
import { foldersAbove, fromRaw, locate, type RawPath, statAt, toRaw } from '../raw-path.ts';
import { type Snapshot, takeSnapshot } from '../snapshot.ts';
import { changedPaths, filesIn, MODE } from './files.ts';
import { type StoredTree, writeFiles } from './stored-tree.ts';
import type { TreeStore } from './tree-store.ts';

interface Plan {
  remove: RawPath[];
  write: RawPath[];
}

export interface Restored {
  changes: Pick<Change, 'path' | 'kind'>[];
  /** They differ from the tree, and were left as they are: they are ignored, too large to save, or in another clone. */
  skipped: string[];
}

/**
 * Makes the worktree hold `tree`. `current` is a snapshot just taken: it is saved first, so restoring it undoes this.
 * A Refusal means that nothing was changed. `beforeChange` is called once nothing can refuse any more.
 */
export function restoreTree(
  store: TreeStore,
  tree: string,
  current: Snapshot,
  beforeChange = (): void => {},
): Restored {
  const target = store.open(tree);
  const { remove, write, changes, skipped } = planRestore(target, current);
  const timeOf = (path: RawPath): number | undefined => {
    const stat = statAt(current.root, path);
    return stat?.isFile() && !isBehindLink(current.root, path) ? stat.ctimeMs : undefined;
  };
  const times = new Map([...remove, ...write].map((path) => [path, timeOf(path)]));
  if (takeSnapshot(current.root, current.rules).tree !== current.tree)
    throw new FilesChanging('Files are still changing, so nothing was restored. Stop what writes them, and try again.');
  requireRoom(current.root, { remove, write });
  store.save(current, new Set([...remove, ...write]));
  const staging = join(store.folder, `restoring-${digest(current.root)}`);
  try {
    rmSync(staging, { recursive: true, force: true });
    // Writing every file aside shows that all content is there, and that it fits on the disk.
    store.saving(() => writeFiles(target, staging, write));
    beforeChange();
    // What was edited in these last moments is saved nowhere.
    const edited = new Set([...times].flatMap(([path, time]) => (timeOf(path) === time ? [] : path)));
    const isUnedited = (path: RawPath): boolean => !edited.has(path);
    apply({ remove: remove.filter(isUnedited), write: write.filter(isUnedited) }, current.root, staging);
    return {
      changes: changes.filter(({ path }) => isUnedited(toRaw(path))),
      skipped: [...skipped, ...Array.from(edited, fromRaw)],
    };
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function planRestore(target: StoredTree, current: Snapshot): Plan & Restored {
  const { root } = current;
  const now = filesIn(current.listing);
  const unread = [...target.passedOver, ...current.passedOver].map(({ path }) => path);
  const newClones = current.nested.flatMap((folder) => (target.nested.includes(folder) ? [] : `${folder}/`));
  const notOurs = [...target.leftOut, ...current.leftOut, ...unread, ...newClones];
  const isSubmodule = (path: RawPath): boolean =>
    [now, target.files].some((it) => it.get(path)?.mode === MODE.submodule);
  const differing = changedPaths(now, target.files).filter((path) => !target.files.get(path)?.absent);
  const paths = differing.filter(
    (it) => !isAmong(fromRaw(it), notOurs) && ![...foldersAbove(it), it].some(isSubmodule),
  );

  const wasIgnored = ignoreRulesOf(target, current);
  const remove = paths.filter((path) => !target.files.has(path) && statAt(root, path) && !wasIgnored(fromRaw(path)));
  const stays = staysAfter(root, remove);
  const isIgnoredNow = (path: RawPath): boolean => !now.has(path) && stays(path) && !isBehindLink(root, path);
  const write = paths.filter((path) => target.files.has(path) && !isIgnoredNow(path));
  const touched = new Set([...remove, ...write]);
  const skipped = differing.filter((path) => !touched.has(path)).map(fromRaw);
  const kindOf = (path: RawPath): Change['kind'] =>
    target.files.has(path) ? (now.has(path) ? 'modified' : 'added') : 'deleted';
  return {
    remove,
    write,
    changes: [...touched].sort().map((path) => ({ path: fromRaw(path), kind: kindOf(path) })),
    skipped: [...new Set(skipped.map((path) => newClones.find((clone) => isAmong(path, [clone])) ?? path))],
  };
}

function staysAfter(root: string, removed: RawPath[]): (path: RawPath) => boolean {
  // By inode, because where letter case does not count, a renamed file is still found under its old name.
  const leaving = new Set(removed.map((path) => statAt(root, path)?.ino));
  return (path) => {
    const stat = statAt(root, path);
    return stat !== undefined && !stat.isDirectory() && !leaving.has(stat.ino);
  };
}

function isBehindLink(root: string, path: RawPath): boolean {
  return foldersAbove(path).some((folder) => statAt(root, folder)?.isSymbolicLink());
}

/** Refuses if any of the plan could not be done. */
function requireRoom(root: string, { remove, write }: Plan): void {
  const stays = staysAfter(root, remove);
  for (const path of write) {
    const inside = isBehindLink(root, path) ? [] : filesUnder(root, path);
    const obstacle = [...foldersAbove(path).filter((it) => !isBehindLink(root, it)), ...inside].find(stays);
    if (obstacle)
      throw new Refusal(
        `${fromRaw(obstacle)} is ignored, and is in the way of ${fromRaw(path)}. Move it, and try again.`,
      );
  }
  for (const path of [...remove, ...write]) {
    const folder = foldersAbove(path).findLast((it) => statAt(root, it)?.isDirectory()) ?? '.';
    if (!isWritable(locate(root, folder)))
      throw new Refusal(`${join(root, fromRaw(folder))} is read-only, so nothing was restored. Make it writable.`);
  }
}

/** Each step is a rename or a removal, so a kill leaves every file whole: old or new. */
function apply({ remove, write }: Plan, root: string, staging: string): void {
  // Ignore files go last. A second run, after a kill, then still sees which files to leave alone.
  const [written, needed] = [new Set(write), new Set(write.flatMap(foldersAbove))];
  const isLate = (path: RawPath): boolean =>
    posix.basename(path) === '.gitignore' && !needed.has(path) && !foldersAbove(path).some((it) => written.has(it));
  for (const late of [false, true]) {
    for (const path of remove.filter((it) => isLate(it) === late)) {
      unlinkSync(locate(root, path));
      removeEmptyFolders(root, path);
    }
    for (const path of write.filter((it) => isLate(it) === late)) {
      if (statAt(root, path)?.isDirectory()) rmSync(locate(root, path), { recursive: true });
      mkdirSync(locate(root, posix.dirname(path)), { recursive: true });
      move(path, staging, root);
    }
  }
}

function move(path: RawPath, staging: string, root: string): void {
  try {
    renameSync(locate(staging, path), locate(root, path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    const nearby = join(root, fromRaw(posix.dirname(path)), `.restoring-${digest(path)}`);
    cpSync(join(staging, fromRaw(path)), nearby, { verbatimSymlinks: true });
    renameSync(nearby, locate(root, path));
  }
}

function removeEmptyFolders(root: string, path: RawPath): void {
  for (const folder of foldersAbove(path).reverse()) {
    if (readdirSync(locate(root, folder)).length > 0 || join(root, fromRaw(folder)) === process.cwd()) return;
    rmdirSync(locate(root, folder));
  }
}

function filesUnder(root: string, folder: RawPath): RawPath[] {
  if (!statAt(root, folder)?.isDirectory()) return [];
  const paths = readdirSync(locate(root, folder), 'latin1').map((name) => `${folder}/${name}`);
  return paths.flatMap((path) => [path, ...filesUnder(root, path)]);
}

/** Whether a path was ignored when the tree was saved. Such a file may have been there all along, unseen. */
function ignoreRulesOf({ reader, rules, nested }: StoredTree, current: Snapshot): (path: string) => boolean {
  // No tree holds `info/exclude` or the user's own ignore file, so git is asked what was added in spite of them.
  const forced = current.repositories.flatMap(({ worktree }) => {
    const paths = Git.in(worktree).run(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']).toString();
    return paths.split('\0').map((path) => portableRelative(current.root, join(worktree, path)));
  });
  const [ours, addedByForce] = [matcherOf(rules.ignore), new Set(forced)];
  const matchers = new Map<string, Ignore>();
  const matches = (path: string): boolean => {
    for (const folder of ['', ...foldersAbove(path).map((it) => `${it}/`)].reverse()) {
      if (!matchers.has(folder)) matchers.set(folder, matcherOf(reader.read(`${folder}.gitignore`)));
      const { ignored, unignored } = matchers.get(folder)?.test(path.slice(folder.length)) ?? {};
      // A repository's ignore files say nothing of the files in one inside it.
      if (ignored || unignored || nested.includes(folder.slice(0, -1))) return Boolean(ignored);
    }
    return false;
  };
  return (path) => addedByForce.has(path) || ours.ignores(path) || matches(path);
}
