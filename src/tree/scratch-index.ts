import { closeSync, copyFileSync, existsSync, lstatSync, openSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Git } from './git.ts';

/** A private copy of a worktree's index. Git hashes files into it, and writes nothing into `.git`. */
export class ScratchIndex {
  readonly hasFilters: boolean;
  readonly isSparse: boolean;
  private readonly git: Git;

  /** Outside git there is no `index` to copy, and the `scratch` folder stands in for the repository. */
  constructor(
    private readonly worktree: string,
    index: string | null,
    private readonly scratch: string,
  ) {
    const copy = join(scratch, 'index');
    let git = Git.in(worktree);
    if (index === null) {
      git.run(['init', '--quiet', '--bare', '--template=', scratch]);
      git = git.withEnv({ GIT_DIR: scratch, GIT_WORK_TREE: worktree });
    } else {
      copyIndex(index, copy);
    }
    const settings = git.attempt(['config', '-z', '--get-regexp', '^filter\\.|^core\\.sparsecheckout$']).stdout;
    const blanked = blankFilters(settings.toString());
    this.hasFilters = Object.keys(blanked).length > 0;
    this.isSparse = settings.includes('core.sparsecheckout\ntrue');
    this.git = git.withSettings(blanked).withEnv({ GIT_INDEX_FILE: copy });
  }

  /** A file's name need not be UTF-8, so these paths are raw bytes, held as Latin-1. */
  paths(...selection: string[]): string[] {
    const output = this.git.run(['ls-files', '-z', ...selection]).toString('latin1');
    return [...new Set(output.split('\0').slice(0, -1))];
  }

  /** Rows of `tag mode hash stage`. */
  listing(): Buffer {
    return this.git.run(['ls-files', '-z', '--stage', '-v']);
  }

  /** Git refuses a file that has become a folder, or whose folder has become a link. Those are gone. */
  hash(paths: string[]): void {
    const all = new Set(paths);
    const isUnderAnother = (path: string): boolean =>
      [...path.matchAll(/\//g)].some(
        ({ index }) => all.has(path.slice(0, index)) && this.isHashable(path.slice(0, index)),
      );
    const gone = new Set(paths.filter((path) => isUnderAnother(path) || !this.isHashable(path)));
    const present = paths.filter((path) => !gone.has(path));
    this.forget([...gone]);
    this.update(['--info-only', '--add', '--remove', '--replace'], present);
  }

  forget(paths: string[]): void {
    this.update(['--force-remove'], paths);
  }

  private isHashable(path: string): boolean {
    const located = (name: string): Buffer =>
      Buffer.concat([Buffer.from(`${this.worktree}/`), Buffer.from(name, 'latin1')]);
    try {
      const stats = lstatSync(located(path));
      return stats.isFile() || stats.isSymbolicLink() || existsSync(located(`${path}/.git`));
    } catch {
      return false;
    }
  }

  private update(flags: string[], paths: string[]): void {
    if (paths.length === 0) return;
    const list = join(this.scratch, 'paths');
    writeFileSync(list, `${paths.join('\0')}\0`, 'latin1');
    const stdin = openSync(list, 'r');
    try {
      this.git.run(['update-index', ...flags, '-z', '--stdin'], stdin);
    } finally {
      closeSync(stdin);
    }
  }
}

/** Git rereads files that are as new as the index. A copy with a later time would hide an edit made in that second. */
function copyIndex(index: string, copy: string): void {
  const stats = statSync(index, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(index, copy);
  const seconds = Math.floor(stats.mtimeMs / 1000);
  utimesSync(copy, seconds, seconds);
}

/** A content filter is a program of the workspace's choosing, and can only be switched off by its name. */
function blankFilters(settings: string): Record<string, string> {
  const filters = settings.match(/(?<=^|\0)filter\.[^\n\0]*\./g) ?? [];
  return Object.fromEntries(
    filters.flatMap((filter) => [
      [`${filter}clean`, ''],
      [`${filter}process`, ''],
      [`${filter}required`, 'false'],
    ]),
  );
}
