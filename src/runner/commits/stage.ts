import { readFileSync, readlinkSync } from 'node:fs';
import { storeOf } from '../../actions/checkpoints.ts';
import type { OpenLoop } from '../../actions/open-loop.ts';
import { Git } from '../../git/git.ts';
import { isAmong } from '../../git/patterns.ts';
import { fromRaw, locate, type RawPath, statAt } from '../../git/raw-path.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { commitTree } from '../../git/trees/commit-tree.ts';
import { changedPaths, filesIn, identityOf, MODE, type StoredFiles } from '../../git/trees/files.ts';
import { mergeTrees } from '../../git/trees/merge-trees.ts';
import { type StoredTree, storedTree, withPathsOf, writeFiles } from '../../git/trees/stored-tree.ts';
import type { Span } from '../../loop/work-record.ts';
import { prdPath } from '../../store/documents.ts';
import { portableRelative } from '../../support/paths.ts';
import { Refusal } from '../../support/refusal.ts';
import { withTempFolder } from '../../support/temp.ts';
import { whyWithheld } from '../own-work/own-work.ts';
import { filterGit, lostTheirFilter } from './filters.ts';

/** Entries for git's index. A path with no file is deleted. */
export interface Staged {
  paths: RawPath[];
  files: StoredFiles;
}

/** What these spans change in HEAD, less what is not the story's to commit. It comes from the store: the files may have moved on. */
export function stageSpans(open: OpenLoop, now: Snapshot, spans: Span[]): Staged {
  const store = storeOf(open);
  const pairs = spans.map(({ from, tree }) => [store.open(from), store.open(tree)] as const);
  const touched = new Set(pairs.flatMap(([from, to]) => changedPaths(from.files, to.files)));
  const head = unfiltered(commitTree(now.place.head ?? 'HEAD', store.save(now)), touched);

  let merged = head;
  // These cannot be committed without somebody's uncommitted edit, or without undoing their commit.
  const left = new Set<RawPath>();
  for (const [from, to] of pairs) {
    const { tree, conflicts } = mergeTrees(from, merged, to);
    for (const path of conflicts) left.add(path);
    merged = withPathsOf(tree, head, [...left]);
  }
  const changed = changedPaths(head.files, merged.files);
  for (const path of lostTheirFilter(open.loop, changed)) left.add(path);
  const elsewhere = [
    ...now.nested.map((it) => `${it}/`),
    ...pairs.flatMap(([, to]) => to.passedOver.map(({ path }) => path)),
  ];
  const why = whyWithheld(open.loop, merged);
  merged.reader.preload?.(changed.filter((path) => !head.files.has(path)).map(fromRaw));
  const paths = changed.filter(
    (path) => !left.has(path) && !isAmong(fromRaw(path), elsewhere) && (head.files.has(path) || !why(fromRaw(path))),
  );
  return withTempFolder((folder) => {
    writeFiles(merged, folder, paths);
    const wanted = new Set(paths);
    const files = new Map([...merged.files].filter(([path]) => wanted.has(path)));
    return { paths, files: hashFiles(now.root, folder, files) };
  });
}

/** Tracked files that the fingerprint leaves out: the PRD with its marks, and those that the agent edited. */
export function stageUnlisted({ ledger, loop }: OpenLoop, { root }: Snapshot): Staged {
  const edited = [...loop.work.unlisted].flatMap(([path, kind]) => (kind === 'tracked' ? path : []));
  const names = [...edited, portableRelative(root, prdPath(ledger.ref, loop))].filter((it) => !it.startsWith('../'));
  const literal = names.map((path) => `:(literal)${path}`);
  const tracked = literal.length > 0 ? filesIn(Git.in(root).run(['ls-files', '-z', '--stage', '--', ...literal])) : [];
  const files = hashFiles(root, root, new Map([...tracked].filter(([path]) => statAt(root, path)?.isFile())));
  return { paths: [...files.keys()], files };
}

/** Git converts each file as `git add` would in the real worktree, where a filter finds its script and its key. */
function hashFiles(worktree: string, folder: string, files: StoredFiles): StoredFiles {
  const git = filterGit(worktree);
  const hashed = Array.from(files, ([path, file]) => {
    const [source, mode] = [locate(folder, path), identityOf(file)?.slice(0, 6) ?? file.mode];
    if (mode === MODE.submodule) return [path, file] as const;
    const content = statAt(folder, path)?.isSymbolicLink() ? readlinkSync(source, 'buffer') : readFileSync(source);
    const how = mode === MODE.link ? '--no-filters' : `--path=${fromRaw(path)}`;
    const { status, stdout, stderr } = git.attempt(['hash-object', '-w', '--stdin', how], content);
    if (status !== 0) throw new Refusal(`git could not take in ${fromRaw(path)}, so nothing was committed: ${stderr}`);
    return [path, { mode, blob: stdout.toString().trim() }] as const;
  });
  return new Map(hashed);
}

/** A commit holds what a filter made of a file. A merge needs the file. */
function unfiltered(tree: StoredTree, paths: Set<RawPath>): StoredTree {
  const files = new Map(tree.files);
  for (const path of paths) {
    const file = files.get(path);
    if (!file?.placeholder || file.absent) continue;
    const content = Git.in(tree.root).run(['cat-file', '--filters', `--path=${fromRaw(path)}`, file.blob]);
    files.set(path, { mode: file.mode, blob: tree.repository.writeBlob(content) });
  }
  return storedTree(tree, files, tree.repository);
}
