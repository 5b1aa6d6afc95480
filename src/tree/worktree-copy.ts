import * as fs from 'node:fs';
import type { Change } from '../loop/tree.ts';
import { FileTable, modeOf, type StoredFile, type StoredFiles } from './file-table.ts';
import { childOf, foldersOf, fromRaw, locate, parentOf, type RawPath, statAt } from './raw-path.ts';
import type { Snapshot } from './snapshot.ts';

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;
const COPY_FLAGS = fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE;

/** A snapshot's files in another folder. After a check has run there, only what it touched is copied again. */
export class WorktreeCopy {
  private readonly files: StoredFiles;
  private readonly listedFolders: Set<RawPath>;
  /** The files that are there as the snapshot has them, and the folders. */
  private present = new Set<RawPath>();
  private made = new Set<RawPath>();
  private hasCopied = false;

  constructor(
    private readonly real: Snapshot,
    public root: string,
  ) {
    this.files = new Map(new FileTable(real.listing));
    this.listedFolders = foldersOf(this.files.keys());
  }

  get size(): number {
    return this.files.size;
  }

  get folders(): ReadonlySet<RawPath> {
    return this.made;
  }

  /** Whether the snapshot has this file or folder. */
  lists(path: RawPath): boolean {
    return this.files.has(path) || this.listedFolders.has(path);
  }

  lacking(): RawPath[] {
    return [...this.files.keys()].filter((path) => !this.present.has(path));
  }

  makeFoldersFor(paths: RawPath[]): void {
    for (const folder of foldersOf(paths)) {
      if (!this.made.has(folder)) fs.mkdirSync(locate(this.root, folder), { recursive: true });
      this.made.add(folder);
    }
  }

  /** Copies on other threads. It passes over links, and files that have changed since the snapshot. */
  async copy(paths: RawPath[]): Promise<void> {
    const isUnchanged = (path: RawPath): boolean =>
      (statAt(this.real.root, path)?.ctimeMs ?? Infinity) < this.real.takenAt - CLOCK_SLACK_MS;
    const files = paths.filter((path) => isRegular(this.files.get(path)));
    const copies = await Promise.allSettled(
      files.map((path) => fs.promises.copyFile(locate(this.real.root, path), locate(this.root, path), COPY_FLAGS)),
    );
    for (const [index, path] of files.entries()) {
      if (copies[index]?.status === 'fulfilled' && isUnchanged(path)) this.present.add(path);
      else if (statAt(this.root, path)?.isFile()) fs.rmSync(locate(this.root, path));
      // Some systems copy the file's time, and a build would take it for the file that it replaces.
      if (this.hasCopied && this.present.has(path)) fs.utimesSync(locate(this.root, path), new Date(), new Date());
    }
    this.hasCopied = true;
  }

  /**
   * Finds out what is still as it was written, before the time `writtenBy`, and returns all else that is there.
   * The files in `replaced` never were the snapshot's.
   */
  inspect(writtenBy: number, replaced: { has(path: RawPath): boolean }): RawPath[] {
    const [present, made, others] = [new Set<RawPath>(), new Set<RawPath>(), [] as RawPath[]];
    const walk = (folder: RawPath): void => {
      made.add(folder);
      for (const name of fs.readdirSync(locate(this.root, folder), 'latin1')) {
        const path = childOf(folder, name);
        const stat = statAt(this.root, path);
        if (stat?.isFile() && stat.ctimeMs < writtenBy && this.files.has(path) && !replaced.has(path))
          present.add(path);
        else if (stat?.isDirectory() && this.made.has(path) && (stat.mode & 0o600) === 0o600) walk(path);
        else others.push(path);
      }
    };
    if (fs.lstatSync(this.root, { throwIfNoEntry: false })?.isDirectory()) walk('.');
    [this.present, this.made] = [present, made];
    return others;
  }

  /** With the folders that this leaves empty: to Python, an empty folder is a package. */
  remove(paths: RawPath[]): void {
    for (const path of paths) {
      if (this.made.has(parentOf(path)) && !this.made.has(path))
        fs.rmSync(locate(this.root, path), { recursive: true, force: true });
      this.present.delete(path);
    }
    for (const folder of [...foldersOf(paths)].slice(1).reverse()) {
      if (!this.made.has(folder) || fs.readdirSync(locate(this.root, folder)).length > 0) continue;
      fs.rmdirSync(locate(this.root, folder));
      this.made.delete(folder);
    }
  }

  /** Those of the lacking files that are not, there, what they are in the worktree. */
  rewritten(): Change[] {
    return this.lacking().flatMap((path): Change[] => {
      if (!statAt(this.real.root, path)?.isFile()) return [];
      const stat = statAt(this.root, path);
      const bytesIn = (root: string): Buffer => fs.readFileSync(locate(root, path));
      if (stat?.isFile() && bytesIn(this.root).equals(bytesIn(this.real.root))) return [];
      return [{ path: fromRaw(path), kind: stat ? 'modified' : 'deleted', content: '' }];
    });
  }

  /** Goes on in a new place. Without `keep`, it has nothing there. */
  moveTo(root: string, { keep }: { keep: boolean }): void {
    if (keep) fs.renameSync(this.root, root);
    else [this.present, this.made] = [new Set(), new Set()];
    this.root = root;
  }
}

function isRegular(file: StoredFile | undefined): boolean {
  return file !== undefined && modeOf(file).startsWith('100');
}
