import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { deflateSync } from 'node:zlib';
import { Refusal } from '../loop/refusal.ts';
import type { Change, Place } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { namesIn } from '../support/files.ts';
import { portableRelative } from '../support/paths.ts';
import { Blobs, inflateFirst } from './blobs.ts';
import { filesOfCommit } from './commits.ts';
import { Git } from './git.ts';
import { withChange } from './merge-trees.ts';
import type { PathTable } from './path-table.ts';
import { type RawPath, toRaw } from './raw-path.ts';
import { LARGEST_TEXT_BYTES, plainText, type TreeReader } from './reader.ts';
import { applyRestore, planRestore, stage } from './restore.ts';
import { type Snapshot, type SnapshotRules, type Tree, takeSnapshot } from './snapshot.ts';
import { type Kind, StoreFolders } from './store-folders.ts';
import { blobOf, captureFiles, listingOf, MODE, modeOf, type StoredFile, type StoredFiles } from './stored-files.ts';
import { diffTrees } from './tree-diff.ts';

const VERSION = 1;
const SAVING = 'saving-';
const LONGEST_SAVE_MS = 10 * 60_000;
/** How much committed content is copied in case git prunes it. More than this is an import, not an edit. */
const SPARE_COPIES = { commits: 20, bytesOfCommit: 256 * 1024, bytesOfChange: 16 * 1024 * 1024, files: 200 };

/** A tree's file. Trees share a full listing, and each holds only its `edits` to it. */
interface TreeRecord extends Pick<Tree, 'nested' | 'passedOver'> {
  version: number;
  listing: string;
  edits: [RawPath, StoredFile | null][];
  /** The git folders that it borrows from, relative to the worktree. */
  repositories: string[];
  /** With paths relative to the worktree. */
  rules: SnapshotRules;
}

/** A stored tree as it was read. */
export interface OpenTree {
  record: TreeRecord;
  listing: PathTable;
  files: StoredFiles;
  blobs: Blobs;
}

/**
 * Keeps the content of working trees, named by their fingerprint, and writes nothing in `.git`.
 * What a commit holds is borrowed from the repository, so the store grows with the changes.
 * A method that needs a tree or content that is lost throws a Refusal.
 */
export class TreeStore {
  private readonly folders: StoreFolders;
  private readonly opened = new Map<string, OpenTree>();

  /** `folder` need not exist. `mirror` gets a copy of everything, whenever it can be written. */
  constructor(
    folder: string,
    private readonly place: Place,
    mirror?: string,
  ) {
    this.folders = new StoreFolders(folder, mirror);
  }

  has(tree: string): boolean {
    return this.load(tree) !== undefined;
  }

  /** Call it before the worktree changes again: uncommitted content is read from the disk. */
  save(snapshot: Snapshot): void {
    if (!this.has(snapshot.tree)) this.capture(snapshot);
    this.catchUp();
  }

  /** Stores what a checkout of this commit would hold, and returns its fingerprint. It saves the worktree too. */
  saveCommit(commit: string, rules: SnapshotRules): string {
    const snapshot = takeSnapshot(this.place.worktree, rules);
    this.save(snapshot);
    return this.saveFiles(filesOfCommit(commit, snapshot, this.open(snapshot.tree).files), snapshot);
  }

  /** Stores `base` with each file that changed since `earlier` as it is in the snapshot. Returns its fingerprint. */
  saveWithEdits(base: string, earlier: string, snapshot: Snapshot): string {
    this.save(snapshot);
    const files = withChange(this.open(base), this.open(earlier), this.open(snapshot.tree));
    return this.saveFiles(files, snapshot);
  }

  /** Brings the folder and its mirror up to each other, as far as they can be written. It runs no git. */
  catchUp(): void {
    this.folders.catchUp();
  }

  /** For `captureBaseline`, `scanTree` and `changesBetween`. */
  snapshot(tree: string): Tree {
    const { listing, record } = this.open(tree);
    const { rules, nested, passedOver } = record;
    return {
      tree,
      root: this.place.worktree,
      listing,
      leftOut: rules.leaveOut,
      nested,
      passedOver,
      reader: this.reader(tree),
    };
  }

  reader(tree: string): TreeReader {
    const { files, blobs } = this.open(tree);
    const texts = new Map<string, string>();
    const fileAt = (path: string): StoredFile | undefined => files.get(toRaw(posix.normalize(path)));
    const preload = (paths: string[]): void => {
      const hashes = paths.flatMap((path) => fileAt(path) ?? []).flatMap((file) => (file.absent ? [] : blobOf(file)));
      const unread = hashes.filter((hash) => !texts.has(hash));
      for (const hash of unread) texts.set(hash, '');
      for (const [hash, blob] of blobs.read(unread, LARGEST_TEXT_BYTES)) texts.set(hash, plainText(blob));
    };
    const read = (path: string, links = 0): string => {
      const file = fileAt(path);
      if (!file || links > 8) return '';
      preload([path]);
      const text = texts.get(blobOf(file)) ?? '';
      return modeOf(file) === MODE.link ? read(posix.join(posix.dirname(path), text), links + 1) : text;
    };
    return { read: (path) => read(path), preload };
  }

  /** A unified diff in git's format, new files included. `paths` are files or folders, relative to the worktree. */
  diff(from: string, to: string, paths?: string[]): string {
    return diffTrees(this.open(from), this.open(to), paths);
  }

  /**
   * Makes the worktree hold `tree`, and returns what that changed. `current` is a snapshot just taken: it is saved
   * first, so restoring it undoes this. Files that either tree ignores or leaves out stay as they are, so the
   * fingerprint afterwards may differ from `tree`. A Refusal means that nothing was changed.
   * `beforeChange` is called once nothing can refuse any more.
   */
  restore(tree: string, current: Snapshot, beforeChange = (): void => {}): Change[] {
    const target = this.open(tree);
    if (takeSnapshot(current.root, current.rules).tree !== current.tree) {
      throw new Refusal('Files are still changing, so nothing was restored. Stop what writes them, and try again.');
    }
    const plan = planRestore(target, this.reader(tree), current);
    if (plan.changes.length === 0) {
      beforeChange();
      return [];
    }
    this.capture(current, new Set([...plan.remove, ...plan.write.keys()]));
    this.catchUp();
    const staging = join(this.folders.main, `restoring-${digest(current.root)}`);
    try {
      rmSync(staging, { recursive: true, force: true });
      const staged = this.saving(() => stage(plan, target.blobs, staging));
      beforeChange();
      applyRestore(plan, current.root, staged);
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
    return plan.changes;
  }

  /** Frees all that these trees do not need, in the mirror too. It does nothing while another process is saving. */
  keepOnly(trees: string[]): void {
    const { main } = this.folders;
    const ageOf = (name: string): number =>
      Date.now() - (statSync(join(main, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (namesIn(main).some((name) => name.startsWith(SAVING) && ageOf(name) < LONGEST_SAVE_MS)) return;
    const leftovers = namesIn(main).filter(
      (name) => /^(?:saving|restoring)-/.test(name) && ageOf(name) > LONGEST_SAVE_MS,
    );
    for (const name of leftovers) rmSync(join(main, name), { recursive: true, force: true });
    const kept = trees.flatMap((tree) => this.load(tree) ?? []);
    this.folders.keepOnly({
      trees: new Set(trees.filter((tree) => this.has(tree))),
      listings: new Set(kept.map(({ record }) => record.listing)),
      objects: new Set(kept.flatMap(({ files }) => [...files.values()].map(blobOf))),
    });
  }

  open(tree: string): OpenTree {
    const found = this.load(tree);
    if (!found) throw new Refusal(`The tree ${tree} was never saved, or has been pruned.`);
    return found;
  }

  private load(tree: string): OpenTree | undefined {
    if (!/^[\da-f]+$/.test(tree) || this.folders.paths('trees', tree).length === 0) return undefined;
    if (this.opened.has(tree)) return this.opened.get(tree);
    const record = this.readJson<TreeRecord>('trees', tree);
    if (record && record.version !== VERSION) {
      throw new Refusal(`Another version of ralph-hooks wrote ${this.folders.main}. Upgrade ralph-hooks.`);
    }
    const files = record && this.readListing(record.listing);
    if (!record || !files) return undefined;
    for (const [path, file] of record.edits) file ? files.set(path, file) : files.delete(path);
    const listing = listingOf(files);
    if (digest(listing) !== tree) return undefined;
    const blobs = this.blobsOf(record.repositories.map((path) => resolve(this.place.worktree, path)));
    return this.opened.set(tree, { record, listing, files, blobs }).get(tree);
  }

  /** For files whose content is stored or borrowed already. */
  private saveFiles(files: StoredFiles, snapshot: Snapshot): string {
    const tree = digest(listingOf(files));
    if (!this.has(tree)) this.saving(() => this.record(tree, files, snapshot));
    this.catchUp();
    return tree;
  }

  private capture(snapshot: Snapshot, copy?: Set<RawPath>): void {
    this.saving(() => {
      const blobs = this.blobsOf(snapshot.repositories.flatMap(({ repository }) => repository ?? []));
      const earlier = this.latest()?.files;
      const files = captureFiles(snapshot, blobs, earlier, copy);
      for (const [hash, blob] of blobs.read(blobsAtRisk(snapshot, files, earlier, blobs))) blobs.write(hash, blob);
      this.record(snapshot.tree, files, snapshot);
    });
  }

  private record(tree: string, files: StoredFiles, snapshot: Snapshot): void {
    const { repositories, rules, leftOut, nested, passedOver } = snapshot;
    let listing = this.latest()?.record.listing;
    const shared = listing && this.readListing(listing);
    let edits = shared ? editsBetween(shared, files) : [];
    if (!listing || !shared || edits.length > Math.max(200, files.size / 4)) {
      const text = JSON.stringify([...files]);
      [listing, edits] = [digest(text), []];
      this.folders.write('listings', listing, deflateSync(text));
    }
    const record: TreeRecord = {
      version: VERSION,
      listing,
      edits,
      repositories: repositories.map(({ repository }) => portableRelative(this.place.worktree, repository ?? '')),
      rules: { ...rules, leaveOut: leftOut },
      nested,
      passedOver,
    };
    this.folders.write('trees', tree, deflateSync(JSON.stringify(record)));
    this.opened.delete(tree);
  }

  /** Marks the store as in use for `keepOnly`, and words a failed write. */
  private saving<T>(write: () => T): T {
    const mark = join(this.folders.main, SAVING + randomUUID());
    try {
      this.folders.create();
      writeFileSync(mark, '');
      return write();
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      const isFull = /ENOSPC|EDQUOT|EFBIG/.test(error.message);
      const cause = isFull ? 'the disk is full. Free some space' : `${error.message}. Fix that`;
      throw new Refusal(`Cannot save to ${this.folders.main}: ${cause} and try again. Your files were not changed.`);
    } finally {
      if (existsSync(mark)) rmSync(mark);
    }
  }

  private latest(): OpenTree | undefined {
    return this.load(this.folders.newest('trees') ?? '');
  }

  private blobsOf(repositories: string[]): Blobs {
    return new Blobs(this.folders, [...new Set([this.place.repository ?? [], repositories].flat())]);
  }

  private readListing(name: string): StoredFiles | undefined {
    const entries = this.readJson<[RawPath, StoredFile][]>('listings', name);
    return entries && new Map(entries);
  }

  private readJson<T>(kind: Kind, name: string): T | undefined {
    const content = inflateFirst(this.folders.paths(kind, name));
    return content && JSON.parse(content.toString());
  }
}

function editsBetween(before: StoredFiles, after: StoredFiles): TreeRecord['edits'] {
  const removed = [...before.keys()].filter((path) => !after.has(path));
  const changed = [...after].filter(([path, file]) => JSON.stringify(before.get(path)) !== JSON.stringify(file));
  return [...removed.map((path): [RawPath, null] => [path, null]), ...changed];
}

/** Borrowed content that an amend, a rebase or a reset could orphan: recent commits, and both sides of a change. */
function blobsAtRisk(
  { repositories }: Snapshot,
  files: StoredFiles,
  earlier: StoredFiles | undefined,
  blobs: Blobs,
): string[] {
  const blobsIn = (tree: StoredFiles): Set<string> =>
    new Set([...tree.values()].flatMap((it) => (it.absent ? [] : blobOf(it))));
  const [now, before] = [blobsIn(files), blobsIn(earlier ?? files)];
  const changed = [...now, ...before].filter((hash) => now.has(hash) !== before.has(hash));
  const groups = [
    { hashes: changed, limit: SPARE_COPIES.bytesOfChange },
    ...repositories.flatMap(recentCommits).map((hashes) => {
      return { hashes: hashes.filter((hash) => now.has(hash)), limit: SPARE_COPIES.bytesOfCommit };
    }),
  ].filter(({ hashes }) => hashes.length <= SPARE_COPIES.files);
  const sizes = blobs.borrowedSizes(groups.flatMap(({ hashes }) => hashes).filter((hash) => !blobs.owns(hash)));
  const bytesOf = (hashes: string[]): number => hashes.reduce((sum, hash) => sum + (sizes.get(hash) ?? 0), 0);
  return groups.flatMap(({ hashes, limit }) => (bytesOf(hashes) <= limit ? hashes.filter((it) => sizes.has(it)) : []));
}

/** The blobs that each recent commit brought, short of a remote's main branch, which nobody rewrites. */
function recentCommits({ worktree, head }: Place): string[][] {
  if (!head) return [];
  const format = [
    '--format=%x00',
    '--raw',
    '--root',
    '--no-abbrev',
    '--no-renames',
    '--no-show-signature',
    '--no-color',
  ];
  const range = [head, '--not', ...['HEAD', 'main', 'master'].map((name) => `--remotes=*/${name}`), '--'];
  const { stdout } = Git.in(worktree).attempt(['log', `-${SPARE_COPIES.commits}`, ...format, ...range]);
  const commits = stdout.toString('latin1').split('\0');
  return commits.map((text) => Array.from(text.matchAll(/^:\d+ \d+ \w+ (\w+)/gm), ([, hash = '']) => hash));
}
