import * as fs from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { foldersAbove, locate, type RawPath, statAt } from './raw-path.ts';
import type { StoredFiles } from './stored-files.ts';
/**
 * Hands the files of one scratch checkout on to the next, which then writes only what differs.
 * Nothing that a check wrote or touched is handed on.
 */
export class SpareCheckout {
  private last?: { files: StoredFiles; writtenBefore: number };
  private readonly kept: string;

  /** `folder` is on the file system of the scratch checkouts, and is the caller's to remove. */
  constructor(private readonly folder: string) {
    this.kept = join(folder, 'spare');
  }

  /** Moves the last checkout to `root`, less all but untouched files that are `wanted`. Returns those. */
  take(root: string, wanted: StoredFiles): Set<RawPath> {
    const { last } = this;
    const reused = new Set<RawPath>();
    this.last = undefined;
    if (!last) return reused;
    fs.mkdirSync(dirname(root), { recursive: true });
    fs.renameSync(this.kept, root);
    const folders = new Set(
      [...new Set([...wanted.keys()].map(posix.dirname))].flatMap((it) => [...foldersAbove(it), it]),
    );
    const prune = (folder: RawPath): void => {
      for (const name of fs.readdirSync(locate(root, folder), 'latin1')) {
        const path = posix.join(folder, name);
        const [stat, file] = [statAt(root, path), wanted.get(path)];
        const isSame = file && JSON.stringify(file) === JSON.stringify(last.files.get(path));
        if (isSame && stat?.isFile() && stat.ctimeMs < last.writtenBefore) reused.add(path);
        else if (stat?.isDirectory() && folders.has(path)) prune(path);
        else fs.rmSync(locate(root, path), { recursive: true, force: true });
      }
    };
    try {
      prune('.');
      return reused;
    } catch (error) {
      // A check may leave a folder that cannot be emptied. The checkout then starts from nothing.
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      fs.renameSync(root, `${root}.unused`);
      return new Set();
    }
  }

  /** Runs `use` in a checkout that holds `files`, and keeps it afterwards. */
  async keep<T>(root: string, files: StoredFiles, use: () => Promise<T>): Promise<T> {
    // Only the file system's own clock can be compared with a file's times.
    const mark = join(this.folder, 'checked-out');
    fs.writeFileSync(mark, 'now');
    const writtenBefore = fs.statSync(mark).ctimeMs;
    const result = await use();
    if (!fs.lstatSync(root, { throwIfNoEntry: false })?.isDirectory()) return result;
    fs.renameSync(root, this.kept);
    this.last = { files, writtenBefore };
    return result;
  }
}
