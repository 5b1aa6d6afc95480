import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Place } from '../loop/tree.ts';
import { readIfPresent } from '../support/files.ts';
import { ancestorsOf } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { Git, INSTALL_GIT } from './git.ts';

export interface Checkout {
  place: Place;
  /** The worktree's index file, which need not exist yet. Null outside git. */
  index: string | null;
}

const FOLDERS = ['--path-format=absolute', '--show-toplevel', '--git-common-dir', '--git-path', 'index'];

export function placeOf(folder: string): Place {
  return checkoutOf(folder).place;
}

/** A folder that an outer repository ignores counts as outside git: that repository cannot see its files. */
export function checkoutOf(given: string): Checkout {
  const folder = realpathSync.native(given);
  const outside = { place: { worktree: folder, repository: null, branch: null, head: null }, index: null };
  if (!ancestorsOf(folder).some((ancestor) => existsSync(join(ancestor, '.git')))) return outside;

  const git = Git.in(folder);
  const answer = git.attempt(['rev-parse', ...FOLDERS, 'HEAD', '--symbolic-full-name', 'HEAD', '--']);
  const [top, repository, index, head, ref] = answer.stdout.toString().split('\n');
  // Git prints back an option that it does not know.
  if (top === FOLDERS[0]) throw new Refusal(`This git is too old. ${INSTALL_GIT}`);
  if (!top || !repository || !index) {
    if (/not a git repository|must be run in a work tree/.test(answer.stderr)) return outside;
    throw git.failure(answer);
  }
  const worktree = resolve(top);
  if (worktree !== folder && git.attempt(['check-ignore', '-q', folder]).status === 0) return outside;

  const hasCommit = answer.status === 0;
  const fullName = hasCommit ? ref : git.attempt(['symbolic-ref', '-q', 'HEAD']).stdout.toString();
  const branch =
    (fullName === 'HEAD' ? branchUnderway(dirname(index)) : fullName)?.match(/^refs\/heads\/(.+)/)?.[1] ?? null;
  return { place: { worktree, repository: resolve(repository), branch, head: (hasCommit && head) || null }, index };
}

/** A rebase or a bisection detaches HEAD, and notes the branch that it will return to. */
function branchUnderway(gitFolder: string): string | undefined {
  const read = (name: string): string | undefined => readIfPresent(join(gitFolder, name));
  const bisected = read('BISECT_START');
  const bisectedBranch = bisected && !/^[\da-f]{40,}$/m.test(bisected) ? `refs/heads/${bisected}` : undefined;
  return read('rebase-merge/head-name') ?? read('rebase-apply/head-name') ?? bisectedBranch;
}

export function descendsFrom({ worktree, head }: Place, commit: string): boolean {
  if (head === null) return false;
  const question = ['merge-base', '--is-ancestor', '--end-of-options', commit, head];
  return head === commit || Git.in(worktree).attempt(question).status === 0;
}

/** Every worktree of the repository that still exists, this one included. */
export function worktreesOf({ worktree, repository }: Place): string[] {
  if (repository === null) return [worktree];
  const listing = Git.in(worktree).run(['worktree', 'list', '--porcelain']).toString();
  return (listing.match(/(?<=^worktree ).+/gm) ?? []).map((path) => resolve(path)).filter(existsSync);
}

/** HEAD has gone back, or has gained commits that were made before this time, as by a pull or a checkout. */
export function hasCommitsFrom(before: Place, now: Place, at: number): boolean {
  if (before.head === null || before.head === now.head) return false;
  const range = `${before.head}...${now.head ?? before.head}`;
  const rows = Git.in(now.worktree)
    .attempt(['log', '--left-right', '--format=%m %ct %at', range, '--'])
    .stdout.toString();
  const commits = Array.from(rows.matchAll(/^([<>]) (\d+) (\d+)$/gm), ([, side, committed, authored]) => ({
    side,
    committed: Number(committed),
    authored,
  }));
  // Commit times are in whole seconds. In doubt, a commit on the same branch is a new one.
  const since = Math.floor(at / 1000) + Number(before.branch !== now.branch);
  // An amended or rebased commit keeps its author's time.
  const rewritten = new Set(commits.filter(({ side }) => side === '>').map(({ authored }) => authored));
  return commits.some(({ side, committed, authored }) => (side === '>' ? committed < since : !rewritten.has(authored)));
}
