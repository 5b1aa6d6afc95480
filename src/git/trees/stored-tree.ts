import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { someOf } from '../../loop/text.ts';
import { digest } from '../../support/digest.ts';
import { Refusal } from '../../support/refusal.ts';
import { LARGEST_TEXT_BYTES, plainText, type TreeReader } from '../../support/tree-reader.ts';
import { Git } from '../git.ts';
import { foldersAbove, foldersOf, fromRaw, locate, type RawPath, toRaw } from '../raw-path.ts';
import type { Tree } from '../snapshot.ts';
import { identityOf, listingOf, MODE, type StoredFile, type StoredFiles, withCrlf } from './files.ts';
import { type Repository, withIndex } from './repository.ts';

type TreeFacts = Omit<Tree, 'tree' | 'listing' | 'reader'>;

const MAX_LINKS = 8;

/** A tree whose content is in a repository. Reading or writing a file that is lost throws a Refusal. */
export interface StoredTree extends Tree {
  files: StoredFiles;
  repository: Repository;
}

export function storedTree(
  facts: TreeFacts,
  files: StoredFiles,
  repository: Repository,
  listing = listingOf(files),
): StoredTree {
  const { root, rules, leftOut, nested, passedOver } = facts;
  const reader = readerOf(files, repository);
  return { root, rules, leftOut, nested, passedOver, files, repository, listing, tree: digest(listing), reader };
}

/** `tree`, with these paths as they are in `source`. A file or folder that is in their way goes. */
export function withPathsOf(tree: StoredTree, source: StoredTree, paths: RawPath[]): StoredTree {
  const replaced = new Set(paths);
  const taken = new Map([...source.files].filter(([path]) => replaced.has(path)));
  const folders = foldersOf(taken.keys());
  const kept = [...tree.files].filter(
    ([path]) => !replaced.has(path) && !folders.has(path) && !foldersAbove(path).some((it) => taken.has(it)),
  );
  const { folder, borrowed } = source.repository;
  return storedTree(tree, new Map([...kept, ...taken]), tree.repository.borrowing([folder, ...borrowed]));
}

/** A file that only git has, in the form that it would take in `worktree`. `now` is the file at its path there. */
export function asCheckedOut(listed: StoredFile, now: StoredFile | undefined, worktree: string): StoredFile {
  const isLinkAsFile = listed.mode === MODE.link && now?.mode !== MODE.link && !makesLinks(worktree);
  return isLinkAsFile ? { ...listed, mode: MODE.plain, listedAs: identityOf(listed) } : { ...listed, crlf: now?.crlf };
}

function makesLinks(worktree: string): boolean {
  return Git.in(worktree).attempt(['config', '--type=bool', 'core.symlinks']).stdout.toString().trim() !== 'false';
}

/** The one way that a tree gets on a disk. It writes these of its files into `folder`, over whatever is there. */
export function writeFiles(tree: StoredTree, folder: string, paths: Iterable<RawPath> = tree.files.keys()): void {
  const files = filesAt(tree.files, paths);
  requireContent(files, tree.repository);
  mkdirSync(folder, { recursive: true });
  // A link that the project keeps as a plain file is stored as one. The others are links, whatever the machine's default.
  const git = tree.repository.create().git.withWorkTree(folder).withSettings({ 'core.symlinks': 'true' });
  withIndex(git, files, (indexed) => indexed.run(['checkout-index', '--all', '--force']));
  for (const [path, { mode, crlf, permissions }] of files) {
    const target = locate(folder, path);
    if (crlf && mode !== MODE.link) writeFileSync(target, withCrlf(readFileSync(target)));
    if (permissions !== undefined) chmodSync(target, permissions);
  }
}

/** Those of these paths that were on the disk. */
function filesAt(files: StoredFiles, paths: Iterable<RawPath>): StoredFiles {
  const found = Array.from(paths, (path): [RawPath, StoredFile | undefined] => [path, files.get(path)]);
  return new Map(found.flatMap(([path, file]) => (file && !file.absent ? [[path, file]] : [])));
}

/** Those that were on the disk, and whose content the repository lacks. */
export function lostFiles(files: StoredFiles, repository: Repository): string[] {
  const sizes = repository.sizesOf(Array.from(files.values(), ({ blob }) => blob));
  return [...files].flatMap(([path, { blob, absent }]) => (absent || sizes.has(blob) ? [] : fromRaw(path)));
}

function requireContent(files: StoredFiles, repository: Repository): void {
  const lost = lostFiles(files, repository);
  if (lost.length > 0)
    throw new Refusal(
      `The saved content of ${someOf(lost, 1)} is lost, as when git prunes its commit. Fetch that commit again.`,
    );
}

function readerOf(files: StoredFiles, repository: Repository): TreeReader {
  const texts = new Map<RawPath, string>();
  const keyOf = (path: string): RawPath => toRaw(posix.normalize(path));
  const preload = (paths: string[]): void => {
    const unread = paths.map(keyOf).filter((path) => !texts.has(path));
    const wanted = filesAt(files, unread);
    const sizes = repository.sizesOf(Array.from(wanted.values(), ({ blob }) => blob));
    if ([...wanted.values()].some(({ blob }) => !sizes.has(blob))) requireContent(wanted, repository);
    const small = [...sizes].filter(([, size]) => size <= LARGEST_TEXT_BYTES);
    const contents = repository.git.readBlobs(small.map(([blob]) => blob));
    for (const [path, { blob }] of wanted) texts.set(path, plainText(contents.get(blob) ?? Buffer.alloc(0)));
  };
  const read = (path: string, links = 0): string => {
    preload([path]);
    const text = texts.get(keyOf(path)) ?? '';
    if (files.get(keyOf(path))?.mode !== MODE.link) return text;
    return links < MAX_LINKS ? read(posix.join(posix.dirname(path), text), links + 1) : '';
  };
  return { read: (path) => read(path), preload };
}
