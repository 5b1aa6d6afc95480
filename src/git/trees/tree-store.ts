import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Place } from '../../loop/tree.ts';
import { isWritable, makePrivateFolder, namesIn, replaceFile } from '../../support/files.ts';
import { portableRelative } from '../../support/paths.ts';
import { isSystemError, Refusal } from '../../support/refusal.ts';
import { fromRaw, type RawPath } from '../raw-path.ts';
import type { Snapshot, Tree } from '../snapshot.ts';
import { captureTree } from './capture.ts';
import { filesIn, MODE, type StoredFile, type StoredFiles } from './files.ts';
import { importFormat2, removeFormat2 } from './format-2.ts';
import { catchUp, copyMissing, TREE_REFS } from './mirror.ts';
import { Repository } from './repository.ts';
import { copyChange, copyRecentCommits } from './spare-copies.ts';
import { type StoredTree, storedTree } from './stored-tree.ts';

const VERSION = 3;
/** A ref leads to a git tree with these two entries: the files, and a `TreeRecord`. */
const [FILES, RECORD] = ['files', 'record.json'];
const LONGEST_SAVE_MS = 10 * 60_000;

/** What git does not know of a tree. Its paths are relative to the worktree. */
export interface TreeRecord extends Pick<Tree, 'rules' | 'nested' | 'passedOver'> {
  version: number;
  /** The git folders that it borrows from. */
  repositories: string[];
  /** The files of which there is more to say than a mode and a blob. */
  notes?: [RawPath, StoredFile][];
}

export interface DiffOptions {
  /** Files or folders, relative to the worktree. */
  paths?: string[];
  /** With the content of binary files, for `git apply`. */
  binary?: boolean;
  /** Tells the new files to leave out. */
  hides?: (path: string) => boolean;
}

/**
 * Keeps working trees as git trees in a private repository, named by their fingerprint, and writes nothing in `.git`.
 * What a commit holds is borrowed from the project's repository, so the store grows with the changes.
 */
export class TreeStore {
  private readonly folders: string[];
  private readonly opened = new Map<string, StoredTree>();

  /** `folder` need not exist. `mirror` gets a copy of everything, whenever it can be written. */
  constructor(
    readonly folder: string,
    private readonly place: Place,
    private readonly mirror?: string,
  ) {
    this.folders = mirror ? [folder, mirror] : [folder];
  }

  has(tree: string): boolean {
    return this.find(tree) !== undefined;
  }

  open(tree: string): StoredTree {
    const found = this.opened.get(tree) ?? this.find(tree);
    if (found) this.opened.set(tree, found);
    else throw new Refusal(`The tree ${tree} was never saved, or has been pruned.`);
    return found;
  }

  /** Call it before the worktree changes again. The files in `copy` are not left to the project's repository. */
  save(snapshot: Snapshot, copy?: Set<RawPath>): StoredTree {
    const known = copy ? undefined : this.read(snapshot.tree);
    const tree = known ?? this.saving(() => this.capture(snapshot, copy));
    catchUp(this.folder, this.mirror);
    return tree;
  }

  /** Saves a tree whose content stays where it is: in this store, or in one that outlasts it. */
  add(tree: StoredTree): void {
    const { folder, borrowed } = tree.repository;
    const repository = new Repository(
      this.folder,
      [folder, ...borrowed].filter((it) => it !== this.folder),
    );
    if (!this.has(tree.tree)) this.saving(() => this.write({ ...tree, repository }));
    catchUp(this.folder, this.mirror);
  }

  /** A patch in git's format. */
  diff(from: string, to: string, { paths = [], binary, hides }: DiffOptions = {}): Buffer {
    const [before, after] = [this.open(from), this.open(to)];
    const { git } = before.repository.borrowing(after.repository.borrowed);
    const options = ['-p', '-M', '--no-ext-diff', '--no-textconv', ...(binary ? ['--binary'] : [])];
    const shown = [...after.files].filter(([path]) => before.files.has(path) || !hides?.(fromRaw(path)));
    const isWhole = shown.length === after.files.size;
    const trees = [this.filesRef(from), isWhole ? this.filesRef(to) : after.repository.writeTree(new Map(shown))];
    const literal = paths.map((path) => `:(literal)${path}`);
    return git.withSettings({ 'core.quotePath': 'false' }).run(['diff-tree', ...options, ...trees, '--', ...literal]);
  }

  /** Git's name for a stored tree's files. Git has no entry for an empty folder, but always knows the empty tree. */
  filesRef(tree: string): string {
    const { files, repository } = this.open(tree);
    return files.size > 0 ? `${TREE_REFS}/${tree}:${FILES}` : repository.writeTree(files);
  }

  /** Frees all that these trees do not need, in the mirror too. It does nothing while another process is saving. */
  keepOnly(trees: string[]): void {
    const leftovers = namesIn(this.folder).flatMap((it) =>
      /^(?:saving|restoring)-/.test(it) ? join(this.folder, it) : [],
    );
    if (leftovers.some((path) => Date.now() - timeOf(path) < LONGEST_SAVE_MS)) return;
    for (const path of leftovers) rmSync(path, { recursive: true, force: true });
    const kept = trees.filter((tree) => this.has(tree));
    for (const folder of this.folders.filter(isWritable)) {
      const unwanted = namesIn(join(folder, TREE_REFS)).filter((name) => !kept.includes(name));
      for (const name of unwanted) rmSync(join(folder, TREE_REFS, name));
      removeFormat2(folder);
      if (kept.length === 0) rmSync(folder, { recursive: true, force: true });
      else new Repository(folder).own.attempt(['prune', '--expire=now']);
    }
  }

  private find(tree: string): StoredTree | undefined {
    if (!/^[\da-f]+$/.test(tree)) return undefined;
    const found = this.read(tree);
    if (found) return found;
    if (this.mirror) copyMissing(this.mirror, this.folder);
    return this.read(tree) ?? this.migrate(tree);
  }

  /** Undefined for a tree that is missing or damaged. */
  private read(tree: string): StoredTree | undefined {
    const ref = `${TREE_REFS}/${tree}`;
    if (!existsSync(join(this.folder, ref))) return undefined;
    const { own } = new Repository(this.folder);
    const { status, stdout } = own.attempt(['cat-file', 'blob', `${ref}:${RECORD}`]);
    if (status !== 0) return undefined;
    const record: TreeRecord = JSON.parse(stdout.toString());
    if (record.version > VERSION)
      throw new Refusal(`Another version of ralph-hooks wrote ${this.folder}. Upgrade ralph-hooks.`);
    const files = filesIn(own.attempt(['ls-tree', '-r', '-z', `${ref}:${FILES}`]).stdout);
    for (const [path, file] of record.notes ?? []) files.set(path, file);
    return this.treeOf(tree, record, files);
  }

  private migrate(tree: string): StoredTree | undefined {
    const old = importFormat2(this.folders, tree);
    const found = old && this.treeOf(tree, old.record, old.files);
    if (found) this.saving(() => this.write(found));
    catchUp(this.folder, this.mirror);
    return found;
  }

  private treeOf(tree: string, record: TreeRecord, files: StoredFiles): StoredTree | undefined {
    const { worktree: root, repository } = this.place;
    const borrowed = [repository ?? [], record.repositories.map((path) => resolve(root, path))].flat();
    const facts = { ...record, root, leftOut: record.rules.leaveOut };
    const found = storedTree(facts, files, new Repository(this.folder).borrowing(borrowed));
    return found.tree === tree ? found : undefined;
  }

  private capture(snapshot: Snapshot, copy?: Set<RawPath>): StoredTree {
    const tree = captureTree(snapshot, this.folder, copy);
    const refs = join(this.folder, TREE_REFS);
    const dated = namesIn(refs).map((name) => ({ ref: `${TREE_REFS}/${name}`, time: timeOf(`${refs}/${name}`) }));
    const latest = dated.sort((a, b) => a.time - b.time).at(-1)?.ref;
    const inTree = new Set(Array.from(tree.files.values(), ({ blob }) => blob));
    for (const place of snapshot.repositories) copyRecentCommits(tree.repository, place, inTree);
    if (!latest && snapshot.place.head) tree.repository.packFoldersOf(snapshot.place.head);
    const id = this.write(tree);
    if (latest) copyChange(tree.repository, latest, id);
    return tree;
  }

  /** Returns git's id of it. */
  private write({ tree, files, repository, rules, leftOut, nested, passedOver }: StoredTree): string {
    const notes = [...files].filter(([, file]) => Object.keys(file).length > 2);
    const repositories = repository.borrowed.map((folder) => portableRelative(this.place.worktree, folder));
    const record = {
      version: VERSION,
      rules: { ...rules, leaveOut: leftOut },
      nested,
      passedOver,
      repositories,
      notes,
    };
    const entries: StoredFiles = new Map(Array.from(files, ([path, file]) => [`${FILES}/${path}`, file]));
    repository.create(files.values().next().value?.blob.length);
    entries.set(RECORD, { mode: MODE.plain, blob: repository.writeBlob(Buffer.from(JSON.stringify(record))) });
    const id = repository.writeTree(entries);
    replaceFile(join(this.folder, TREE_REFS, tree), `${id}\n`);
    return id;
  }

  /** Marks the store as in use for `keepOnly`, and words a failed write. */
  saving<T>(write: () => T): T {
    const mark = join(this.folder, `saving-${randomUUID()}`);
    try {
      makePrivateFolder(this.folder);
      writeFileSync(mark, '');
      return write();
    } catch (error) {
      const { message } = error as Error;
      const isFull = /ENOSPC|EDQUOT|EFBIG|No space left/.test(message);
      if (!isFull && !isSystemError(error)) throw error;
      const cause = isFull ? 'the disk is full. Free some space' : `${message}. Fix that`;
      throw new Refusal(`Cannot save to ${this.folder}: ${cause} and try again. Your files were not changed.`);
    } finally {
      if (existsSync(mark)) rmSync(mark);
    }
  }
}

function timeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
