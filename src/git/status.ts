import { STATE_FOLDER } from '../support/paths.ts';
import { Git } from './git.ts';

export interface StatusEntry {
  /** A folder that is ignored as a whole, or is a repository, ends in a slash. */
  path: string;
  /** A file that is staged, and that HEAD lacks, counts as untracked. */
  state: 'tracked' | 'untracked' | 'ignored';
}

/** What differs from HEAD, and what is ignored, but for our own files. It may run the project's filters: no hook calls it. */
export function gitStatus(worktree: string): StatusEntry[] {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const rows = Git.in(worktree)
    .run(['status', ...flags])
    .toString()
    .split('\0');
  return rows.flatMap((row): StatusEntry[] => {
    const [code, path] = [row.slice(0, 2), row.slice(3)];
    if (!path || path.split('/').includes(STATE_FOLDER)) return [];
    return [{ path, state: code === '!!' ? 'ignored' : /^[?A]| A/.test(code) ? 'untracked' : 'tracked' }];
  });
}
