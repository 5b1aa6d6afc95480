import { excludeFlags } from '../../git/file-kinds.ts';
import { Git } from '../../git/git.ts';
import type { Loop } from '../../loop/state.ts';
import { counted, oneLine, present, shellWord, someOf } from '../../loop/text.ts';
import type { Place } from '../../loop/tree.ts';
import { Refusal } from '../../support/refusal.ts';

/** Why `--commit` cannot begin here. */
export function commitObstacles({ place, baseline }: Loop, branch: string): string[] {
  if (place.repository === null) return ['--commit needs a git repository. Run `git init`, and make a first commit.'];
  if (place.head === null) return ['--commit needs a commit to begin from. Make one first.'];
  const git = Git.in(place.worktree);
  const namesOf = (...args: string[]): string[] => present(...git.run(args).toString().split('\0'));
  const untracked = namesOf('ls-files', '-z', '--others', '--exclude-standard', ...excludeFlags(baseline));
  const dirty = [
    ...namesOf('status', '-z', '--untracked-files=no', '--no-renames').map((line) => line.slice(3)),
    ...untracked.filter((path) => !baseline.leaveOut.includes(path)),
  ];
  return present(
    dirty.length > 0 &&
      `--commit needs a clean tree, or your changes would be committed as the agent's: ${someOf(dirty, 5)}. Commit or stash them.`,
    ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].some((who) => git.attempt(['var', who]).status !== 0) &&
      'git does not know who commits. Set `git config user.name` and `git config user.email`.',
    (branch.startsWith('-') || git.attempt(['check-ref-format', `refs/heads/${branch}`]).status !== 0) &&
      `"${branch}" is no valid name for a branch. Change the PRD's branchName, or the --id.`,
  );
}

/** How a branch that exists stands to the commit that is checked out. */
function standingOf({ worktree }: Place, branch: string): { ahead: number; behind: number } | undefined {
  const range = `refs/heads/${branch}...HEAD`;
  const { status, stdout } = Git.in(worktree).attempt(['rev-list', '--left-right', '--count', range, '--']);
  const [ahead = 0, behind = 0] = stdout.toString().split('\t').map(Number);
  return status === 0 ? { ahead, behind } : undefined;
}

export function branchRemarks(place: Place, branch: string): string[] {
  const { ahead, behind = 0 } = standingOf(place, branch) ?? {};
  if (behind === 0) return [];
  const lacks = `The branch ${branch} lacks ${counted(behind, 'commit')} of ${place.branch ?? 'HEAD'}`;
  return [
    ahead
      ? `${lacks}, and has ${ahead} of its own. The run works on it as it is. To have both, merge first.`
      : `${lacks}, and has none of its own, so it is moved up first.`,
  ];
}

/** A branch with commits of its own is worked on where it is, so a second night adds to the first. */
export function switchToBranch(place: Place, branch: string): void {
  if (place.branch === branch) return;
  const how = standingOf(place, branch)?.ahead ? [] : ['--force-create'];
  const { status, stderr } = Git.in(place.worktree).attempt(['switch', '--quiet', ...how, branch]);
  if (status !== 0) throw new Refusal(`git could not switch to ${branch}: ${oneLine(stderr, 400)}`);
}

export function requireBranch(place: Place, branch: string | undefined): void {
  if (branch === undefined || place.branch === branch) return;
  throw new Refusal(
    `This run commits to ${branch}, which is not checked out. Go back: git switch ${shellWord(branch)}`,
  );
}
