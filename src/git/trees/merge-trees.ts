import { readFileSync, rmSync } from 'node:fs';
import { withTempFolder } from '../../support/temp.ts';
import { Git } from '../git.ts';
import { foldersAbove, foldersOf, locate, type RawPath, statAt } from '../raw-path.ts';
import { changedPaths, filesIn, MODE, type StoredFiles } from './files.ts';
import { type Repository, withIndex } from './repository.ts';
import { type StoredTree, storedTree, withPathsOf, writeFiles } from './stored-tree.ts';

interface Merged {
  /** A file that conflicts is in it as git leaves one, with markers where it can have them. */
  tree: StoredTree;
  conflicts: RawPath[];
}

/** Makes a folder that holds `from` hold `to`. */
export function switchTree(folder: string, from: StoredFiles, to: StoredTree): void {
  const paths = changedPaths(from, to.files);
  for (const path of paths) if (from.has(path) && statAt(folder, path)) rmSync(locate(folder, path));
  writeFiles(to, folder, paths);
}

/** `ours`, with the change from `base` to `theirs`. `labels` name the two sides in a conflict's markers. */
export function mergeTrees(
  base: StoredTree,
  ours: StoredTree,
  theirs: StoredTree,
  labels = ['ours', 'theirs'],
): Merged {
  const [our, their] = [changedPaths(base.files, ours.files), changedPaths(base.files, theirs.files)];
  if (!overlap(our, their)) return { tree: withPathsOf(ours, theirs, their), conflicts: [] };

  const repository = ours.repository.borrowing([base, theirs].flatMap((it) => it.repository.borrowed));
  const sides = [base.files, ours.files, theirs.files];
  const { files, conflicts } = mergeWithGit(repository, sides, labels, 'text');
  const unions = withUnionDriver(ours.root, conflicts);
  const united = unions.length > 0 ? mergeWithGit(repository, sides, labels, 'union') : undefined;
  const settled = unions.filter((path) => !united?.conflicts.includes(path));
  for (const [path, merged] of files) {
    const file = (settled.includes(path) && united?.files.get(path)) || merged;
    const sameAs = [ours, theirs]
      .map((side) => side.files.get(path))
      .find((it) => it?.blob === file.blob && it.mode === file.mode);
    files.set(path, sameAs ?? { ...file, crlf: ours.files.get(path)?.crlf });
  }
  return { tree: storedTree(ours, files, repository), conflicts: conflicts.filter((path) => !settled.includes(path)) };
}

/** Whether one list has a path of the other, or a folder above one. */
function overlap(first: RawPath[], second: RawPath[]): boolean {
  const [paths, folders] = [new Set(first), foldersOf(first)];
  return second.some((path) => paths.has(path) || folders.has(path) || foldersAbove(path).some((it) => paths.has(it)));
}

/** `merge-tree --write-tree` would need no index and no folder, but needs git 2.38. */
function mergeWithGit(
  repository: Repository,
  sides: StoredFiles[],
  labels: string[],
  driver: 'text' | 'union',
): { files: StoredFiles; conflicts: RawPath[] } {
  const [base = '', ...ids] = sides.map((files) => repository.writeTree(files));
  const settings = { 'merge.default': driver, 'merge.conflictStyle': 'diff3', 'merge.directoryRenames': 'false' };
  const names = Object.fromEntries(ids.map((id, side) => [`GITHEAD_${id}`, labels[side]]));
  return withTempFolder((folder) =>
    withIndex(
      repository.git.withWorkTree(folder).withSettings(settings).withEnv(names),
      sides[1] ?? new Map(),
      (git) => {
        const result = git.attempt(['merge-recursive', base, '--', ...ids]);
        const unmerged = filesIn(git.run(['ls-files', '-z', '--unmerged']));
        if (result.status !== 0 && unmerged.size === 0) throw git.failure(result);
        const files = filesIn(git.run(['ls-files', '-z', '--stage']));
        const folders = foldersOf(files.keys());
        for (const [path, { mode }] of unmerged) {
          if (folders.has(path)) files.delete(path);
          else if (mode !== MODE.link && statAt(folder, path)?.isFile())
            files.set(path, { mode, blob: repository.writeBlob(readFileSync(locate(folder, path))) });
        }
        return { files, conflicts: [...unmerged.keys()] };
      },
    ),
  );
}

/** The project's own merge drivers are programs, which we do not run. This one is built into git. */
function withUnionDriver(worktree: string, paths: RawPath[]): RawPath[] {
  if (paths.length === 0) return [];
  const list = Buffer.from(paths.join('\0'), 'latin1');
  const answer = Git.in(worktree).attempt(['check-attr', '-z', '--stdin', 'merge'], list).stdout.toString('latin1');
  return answer.match(/[^\0]+(?=\0merge\0union\0)/g) ?? [];
}
