import { cpSync, existsSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Git } from '../../git/git.ts';
import { isAmong } from '../../git/patterns.ts';
import { placeOf } from '../../git/place.ts';
import type { RawPath } from '../../git/raw-path.ts';
import { pathsIn } from '../../git/scratch-index.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { oneLine } from '../../loop/text.ts';
import { Refusal } from '../../support/refusal.ts';
import { makeTempFolder } from '../../support/temp.ts';
import type { Staged } from './stage.ts';
import { UserGit } from './user-git.ts';

/** `git commit` would conclude the user's merge. */
const UNDERWAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

/** One of the user's git hooks said no. */
export class CommitRefused extends Refusal {}
/** It was the hook that reads the message. */
export class MessageRefused extends CommitRefused {}

/** `overtaken` means that somebody else committed first, so the files must be staged again. */
type Outcome = { commit: string; paths: RawPath[] } | 'unchanged' | 'overtaken';

/** Commits just these files, through an index of its own. With no message, it amends HEAD. */
export async function makeCommit({ root, place, index }: Snapshot, staged: Staged, message?: string): Promise<Outcome> {
  const { head } = place;
  if (!index || !head) throw new Refusal('the branch has no commit to build on');
  if (UNDERWAY.some((name) => existsSync(join(dirname(index), name))))
    throw new Refusal('a merge or a rebase is under way, so nothing was committed. Finish it first');
  const folder = makeTempFolder();
  try {
    // A copy knows which files are unchanged, so git need not read them all.
    if (existsSync(index)) cpSync(index, join(folder, 'index'), { preserveTimestamps: true });
    return await new Commit(root, head, dirname(index), join(folder, 'index')).make(staged, message);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

class Commit {
  /** Both work on our index. The first runs no hook. */
  private readonly git: Git;
  private readonly withHooks: UserGit;

  constructor(
    private readonly root: string,
    private readonly head: string,
    private readonly gitFolder: string,
    index: string,
  ) {
    this.git = Git.in(root).withEnv({ GIT_INDEX_FILE: index });
    this.withHooks = new UserGit(root, index);
  }

  async make({ paths, files }: Staged, message?: string): Promise<Outcome> {
    const { git, head } = this;
    const none = { mode: '0', blob: '0'.repeat(head.length) };
    const rows = paths.map((path) => `${(files.get(path) ?? none).mode} ${(files.get(path) ?? none).blob}\t${path}`);
    git.run(['read-tree', '--reset', head]);
    git.run(['update-index', '-z', '--index-info'], listOf(rows));
    const tree = this.writeTree();
    if (this.changedPaths(head, tree).length === 0) return 'unchanged';
    const notOurs = [
      ...pathsIn(git.run(['diff', '-z', '--name-only', '--no-renames'])),
      ...pathsIn(git.run(['ls-files', '-z', '--others', '--directory'])),
    ];

    const users = new UserGit(this.root);
    // Otherwise a kill right after the commit would leave its reverse staged.
    await users.run(['update-index', '-z', '--index-info'], listOf(rows));
    let hooked: RawPath[] = [];
    try {
      if (!(await this.commit(message))) return 'overtaken';
      hooked = this.changedPaths(tree, this.writeTree());
      const swept = hooked.filter((path) => isAmong(path, notOurs));
      if (swept.length > 0) {
        await this.withHooks.run(resetTo(tree), listOf(swept));
        await this.withHooks.run(['commit', '--quiet', '--amend', '--no-edit', '--no-verify']);
      }
      return { commit: this.ourCommit()?.id ?? placeOf(this.root).head ?? head, paths: [...paths, ...hooked] };
    } finally {
      await users.run(resetTo('HEAD'), listOf([...paths, ...hooked]));
    }
  }

  /** False when somebody else's commit came first. */
  private async commit(message?: string): Promise<boolean> {
    const isOvertaken = (): boolean => placeOf(this.root).head !== this.head;
    const messageTime = (): number | undefined =>
      statSync(join(this.gitFolder, 'COMMIT_EDITMSG'), { throwIfNoEntry: false })?.mtimeMs;
    if (isOvertaken()) return false;
    const before = messageTime();
    const how = message ? ['--cleanup=whitespace', '--file=-'] : ['--amend', '--no-edit'];
    const { exitCode, output } = await this.withHooks.attempt(['commit', '--quiet', ...how], message);
    if (exitCode !== 0) {
      if (isOvertaken()) return false;
      // Git writes the message only once the pre-commit hook has passed.
      const Failure = exitCode !== 1 ? Refusal : messageTime() === before ? CommitRefused : MessageRefused;
      throw new Failure(`git refused the commit: ${oneLine(output.slice(-1500), 1500) || `it exited ${exitCode}`}`);
    }
    const ours = this.ourCommit();
    if (!message || !ours || ours.parent === this.head) return true;
    // Theirs came in the moment before git read HEAD, so ours would undo it.
    this.git.run(['update-ref', '-m', 'ralph-hooks: overtaken', 'HEAD', ours.parent, ours.id]);
    return false;
  }

  private ourCommit(): { id: string; parent: string } | undefined {
    const log = this.git.run(['rev-list', '--format=%T %H %P', 'HEAD', `^${this.head}`, '--']).toString();
    const [, id, parent] = log.match(RegExp(`^${this.writeTree()} (\\w+) (\\w+)`, 'm')) ?? [];
    return id && parent ? { id, parent } : undefined;
  }

  private writeTree(): string {
    return this.git.run(['write-tree']).toString().trim();
  }

  private changedPaths(from: string, to: string): RawPath[] {
    return pathsIn(this.git.run(['diff-tree', '-r', '-z', '--name-only', from, to]));
  }
}

const listOf = (items: string[]): Buffer => Buffer.from(items.map((item) => `${item}\0`).join(''), 'latin1');

function resetTo(tree: string): string[] {
  return ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', tree];
}
