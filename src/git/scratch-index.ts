import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { makeTempFolder, withTempFolder } from '../support/temp.ts';
import { blobHash, Git } from './git.ts';
import { foldersAbove, locate, type RawPath, statAt } from './raw-path.ts';

const SETTINGS = '^filter\\.|^core\\.(sparsecheckout|filemode)$|^extensions\\.objectformat$';
/** Selects the files that have a content filter. */
export const FILTERED = ['--', '.', ':(exclude,attr:!filter)'];
const LARGEST_PLAIN_BYTES = 1024 * 1024;

/** A worktree's index, copied before the first write, so that git hashes files and writes nothing into `.git`. */
export class ScratchIndex {
  readonly hasFilters: boolean;
  readonly isSparse: boolean;
  readonly hashLength: number;
  private readonly settings: string;
  private git: Git;
  private scratch?: string;

  /** Outside git there is no `indexFile`, and the scratch folder stands in for the repository. */
  constructor(
    private readonly worktree: string,
    private readonly indexFile: string | null,
  ) {
    this.git = Git.in(worktree);
    if (indexFile === null) {
      this.git.run(['init', '--quiet', '--bare', '--template=', this.useCopy()]);
      this.git = this.git.withEnv({ GIT_DIR: this.useCopy(), GIT_WORK_TREE: worktree });
    }
    this.settings = this.git.attempt(['config', '-z', '--get-regexp', SETTINGS]).stdout.toString();
    // A content filter is a program of the workspace's choosing, and can only be switched off by its name.
    const filters = this.settings.match(/(?<=^|\0)filter\.[^\n\0]*\./g) ?? [];
    for (const name of filters) {
      this.git = this.git.withSettings({ [`${name}clean`]: '', [`${name}process`]: '', [`${name}required`]: 'false' });
    }
    this.hashLength = this.settings.includes('objectformat\nsha256') ? 64 : 40;
    this.hasFilters = filters.length > 0;
    this.isSparse = this.settings.includes('core.sparsecheckout\ntrue');
  }

  paths(...selection: string[]): RawPath[] {
    return pathsIn(this.git.run(['ls-files', '-z', ...selection]));
  }

  /** Rows of `tag mode hash stage`. */
  listing(...selection: string[]): Buffer {
    return this.git.run(['ls-files', '-z', '--stage', '-v', ...selection]);
  }

  /**
   * The files with a content filter whose size or time has changed. Git also rereads a file from the same second as
   * the index, as in a fresh clone, and with its filter switched off would call it modified. So we time those.
   */
  editedFilteredFiles(): RawPath[] {
    const { indexFile, worktree } = this;
    if (!this.hasFilters || !indexFile || !fs.existsSync(indexFile)) return [];
    const writtenAt = fs.statSync(indexFile).mtimeMs;
    const changed = withTempFolder((folder) => {
      const [copy, later] = [join(folder, 'index'), writtenAt / 1000 + 2];
      fs.copyFileSync(indexFile, copy);
      fs.utimesSync(copy, later, later);
      return new Set(pathsIn(this.git.withEnv({ GIT_INDEX_FILE: copy }).run(['ls-files', '-z', '-m', ...FILTERED])));
    });
    const isNewer = (path: RawPath): boolean => (statAt(worktree, path)?.ctimeMs ?? Infinity) > writtenAt;
    return this.paths('--modified', ...FILTERED).filter((path) => changed.has(path) || isNewer(path));
  }

  /** The row that git would make of a small text file that it has no cause to convert. It saves two processes. */
  plainRow(path: string, staged = 'H 100644'): string | undefined {
    const stats = statAt(this.worktree, path);
    if (!stats?.isFile() || stats.size > LARGEST_PLAIN_BYTES || !staged.startsWith('H 100')) return undefined;
    const content = fs.readFileSync(locate(this.worktree, path));
    if (!isUtf8(content) || ['\r', '\0', '$Id'].some((mark) => content.includes(mark))) return undefined;
    const modeOnDisk = stats.mode & 0o100 ? '100755' : '100644';
    const mode = /filemode\n(?:false|no|off|0)/i.test(this.settings) ? staged.slice(2, 8) : modeOnDisk;
    return `H ${mode} ${blobHash(content, this.hashLength)} 0`;
  }

  /** Git refuses a file that has become a folder, or whose folder has become a link. Those are gone. */
  hash(paths: RawPath[]): void {
    const hashable = new Set(paths.filter((path) => this.isHashable(path)));
    const present = new Set([...hashable].filter((path) => !foldersAbove(path).some((folder) => hashable.has(folder))));
    this.forget(paths.filter((path) => !present.has(path)));
    this.update(['--info-only', '--add', '--remove', '--replace'], [...present]);
  }

  /** Makes the copy hold this commit's files instead. */
  readCommit(commit: string): void {
    this.useCopy();
    this.git.run(['read-tree', '--end-of-options', commit]);
  }

  /** Those of these files that have a content filter which is set up here, by the attributes in the index. */
  filteredAmong(paths: RawPath[]): RawPath[] {
    if (!this.hasFilters) return [];
    const answer = this.git.run(
      ['check-attr', '--cached', '-z', '--stdin', 'filter'],
      Buffer.from(paths.join('\0'), 'latin1'),
    );
    const rows = [...answer.toString('latin1').matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)];
    return rows.flatMap(([, path = '', name]) => (this.settings.includes(`filter.${name}.`) ? path : []));
  }

  forget(paths: RawPath[]): void {
    this.update(['--force-remove'], paths);
  }

  close(): void {
    if (this.scratch) fs.rmSync(this.scratch, { recursive: true, force: true });
  }

  private isHashable(path: string): boolean {
    const stats = statAt(this.worktree, path);
    return Boolean(stats?.isFile() || stats?.isSymbolicLink() || statAt(this.worktree, `${path}/.git`));
  }

  private update(flags: string[], paths: RawPath[]): void {
    if (paths.length === 0) return;
    this.useCopy();
    this.git.run(['update-index', ...flags, '-z', '--stdin'], Buffer.from(`${paths.join('\0')}\0`, 'latin1'));
  }

  /** Makes the copy if there is none yet, and returns its folder. */
  private useCopy(): string {
    if (this.scratch) return this.scratch;
    this.scratch = makeTempFolder();
    const copy = join(this.scratch, 'index');
    this.git = this.git.withEnv({ GIT_INDEX_FILE: copy });
    if (this.indexFile && fs.existsSync(this.indexFile)) {
      // Git rereads files that are as new as the index. A later time would hide an edit made in that second.
      const seconds = Math.floor(fs.statSync(this.indexFile).mtimeMs / 1000);
      fs.copyFileSync(this.indexFile, copy);
      fs.utimesSync(copy, seconds, seconds);
    }
    return this.scratch;
  }
}

export function pathsIn(output: Buffer): RawPath[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}
