import { join } from 'node:path';
import { Git } from '../../git/git.ts';
import type { RawPath } from '../../git/raw-path.ts';
import type { Loop } from '../../loop/state.ts';
import { withTempFolder } from '../../support/temp.ts';

/** Git takes a file as it is when its filter fails, unless the filter is required. Here each one is. */
export function filterGit(worktree: string): Git {
  const git = Git.in(worktree);
  const { stdout } = git.attempt(['config', '--name-only', '--get-regexp', '^filter\\..*\\.(clean|process)$']);
  const names = stdout.toString().match(/^.*\./gm) ?? [];
  return git.withSettings(Object.fromEntries(names.map((name) => [`${name}required`, 'true'])));
}

/** Those of these paths that had a filter when the loop began, and would now be committed without one. */
export function lostTheirFilter({ place, baseline: { head } }: Loop, paths: RawPath[]): RawPath[] {
  const filtered = (git: Git, ...flags: string[]): string[] => {
    const answer = git.run(
      ['check-attr', ...flags, '-z', '--stdin', 'filter'],
      Buffer.from(paths.join('\0'), 'latin1'),
    );
    return answer.toString('latin1').match(/[^\0]+(?=\0filter\0(?!unspecified\0|unset\0))/g) ?? [];
  };
  if (!head || paths.length === 0) return [];
  const git = Git.in(place.worktree);
  const before = withTempFolder((folder) => {
    const then = git.withEnv({ GIT_INDEX_FILE: join(folder, 'index') });
    return then.attempt(['read-tree', head]).status === 0 ? filtered(then, '--cached') : [];
  });
  const now = new Set(before.length > 0 ? filtered(git) : []);
  return before.filter((path) => !now.has(path));
}
