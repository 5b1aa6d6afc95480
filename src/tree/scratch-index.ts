import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Git } from './git.ts';

const SETTINGS = '^filter\\.|^core\\.(sparsecheckout|filemode)$|^extensions\\.objectformat$';
const LARGEST_PLAIN_BYTES = 1024 * 1024;

/** A worktree's index, copied before the first write, so that git hashes files and writes nothing into `.git`. */
export class ScratchIndex {
  readonly hasFilters: boolean;
  readonly isSparse: boolean;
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
      this.git.run(['init', '--quiet', '--bare', '--template=', this.folder()]);
      this.git = this.git.withEnv({ GIT_DIR: this.folder(), GIT_WORK_TREE: worktree });
    }
    this.settings = this.git.attempt(['config', '-z', '--get-regexp', SETTINGS]).stdout.toString();
    // A content filter is a program of the workspace's choosing, and can only be switched off by its name.
    const filters = this.settings.match(/(?<=^|\0)filter\.[^\n\0]*\./g) ?? [];
    for (const name of filters) {
      this.git = this.git.withSettings({ [`${name}clean`]: '', [`${name}process`]: '', [`${name}required`]: 'false' });
    }
    this.hasFilters = filters.length > 0;
    this.isSparse = this.settings.includes('core.sparsecheckout\ntrue');
  }

  /** A file's name need not be UTF-8, so these paths are raw bytes, held as Latin-1. */
  paths(...selection: string[]): string[] {
    const output = this.git.run(['ls-files', '-z', ...selection]).toString('latin1');
    return output.split('\0').slice(0, -1);
  }

  /** Rows of `tag mode hash stage`. */
  listing(...selection: string[]): Buffer {
    return this.git.run(['ls-files', '-z', '--stage', '-v', ...selection]);
  }

  /** The row that git would make of a small text file that it has no cause to convert. It saves two processes. */
  plainRow(path: string, staged = 'H 100644'): string | undefined {
    const stats = this.stat(path);
    if (!stats?.isFile() || stats.size > LARGEST_PLAIN_BYTES || !staged.startsWith('H 100')) return undefined;
    const content = fs.readFileSync(this.located(path));
    if (!isUtf8(content) || ['\r', '\0', '$Id'].some((mark) => content.includes(mark))) return undefined;
    const hash = createHash(this.settings.includes('objectformat\nsha256') ? 'sha256' : 'sha1');
    const modeOnDisk = stats.mode & 0o100 ? '100755' : '100644';
    const mode = /filemode\n(?:false|no|off|0)/i.test(this.settings) ? staged.slice(2, 8) : modeOnDisk;
    return `H ${mode} ${hash.update(`blob ${content.length}\0`).update(content).digest('hex')} 0`;
  }

  /** Git refuses a file that has become a folder, or whose folder has become a link. Those are gone. */
  hash(paths: string[]): void {
    const hashable = new Set(paths.filter((path) => this.isHashable(path)));
    const hasFileAbove = (path: string): boolean =>
      [...path.matchAll(/\//g)].some(({ index }) => hashable.has(path.slice(0, index)));
    const present = new Set([...hashable].filter((path) => !hasFileAbove(path)));
    this.forget(paths.filter((path) => !present.has(path)));
    this.update(['--info-only', '--add', '--remove', '--replace'], [...present]);
  }

  forget(paths: string[]): void {
    this.update(['--force-remove'], paths);
  }

  close(): void {
    if (this.scratch) fs.rmSync(this.scratch, { recursive: true, force: true });
  }

  private isHashable(path: string): boolean {
    const stats = this.stat(path);
    return Boolean(stats?.isFile() || stats?.isSymbolicLink() || this.stat(`${path}/.git`));
  }

  private stat(path: string): fs.Stats | undefined {
    try {
      return fs.lstatSync(this.located(path));
    } catch {
      return undefined;
    }
  }

  private located(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.worktree}/`), Buffer.from(path, 'latin1')]);
  }

  private update(flags: string[], paths: string[]): void {
    if (paths.length === 0) return;
    const list = join(this.folder(), 'paths');
    fs.writeFileSync(list, `${paths.join('\0')}\0`, 'latin1');
    this.git.run(['update-index', ...flags, '-z', '--stdin'], list);
  }

  private folder(): string {
    if (this.scratch) return this.scratch;
    this.scratch = fs.mkdtempSync(join(tmpdir(), 'ralph-hooks-'));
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
