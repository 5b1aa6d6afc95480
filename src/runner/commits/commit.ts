import { rmSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import { saveTree, storeOf } from '../../actions/checkpoints.ts';
import { isAmong } from '../../git/patterns.ts';
import { placeOf } from '../../git/place.ts';
import { fromRaw, type RawPath } from '../../git/raw-path.ts';
import { takeSnapshot } from '../../git/snapshot.ts';
import { commitTree } from '../../git/trees/commit-tree.ts';
import { changedPaths } from '../../git/trees/files.ts';
import { writeFiles } from '../../git/trees/stored-tree.ts';
import { brokenCheck, storyBase } from '../../loop/checkpoints.ts';
import type { Story } from '../../loop/story.ts';
import { lines, oneLine } from '../../loop/text.ts';
import { prdPath } from '../../store/documents.ts';
import { copyFile } from '../../store/layout.ts';
import { startProcessTree } from '../../support/process-tree.ts';
import { Refusal } from '../../support/refusal.ts';
import { committedUpTo, extendPass, reopen, timesReopened } from '../passes.ts';
import type { Run } from '../run.ts';
import { requireBranch } from './branch.ts';

const HOOK_TIMEOUT_MS = 30 * 60_000;

/** One of the user's git hooks said no. */
class CommitRefused extends Refusal {}

/** Under `--commit`: one commit for each story that has passed since the last, holding the tree on which it passed. */
export async function commitStories(run: Run): Promise<void> {
  const { open, settings } = run;
  if (!settings.commit) return;
  const pending = run.loop.history.passes.filter(({ number }) => number > committedUpTo(open.ledger));
  for (const [index, pass] of pending.entries()) {
    const { id, title } = pass.story;
    if (pending[index + 1]?.story.id === id) continue;
    try {
      await commit(run, pass.tree, storyMessage(pass.story), `${id} ${title}`, pass.number);
    } catch (error) {
      if (!(error instanceof CommitRefused)) throw error;
      // A linter's complaint is one that the agent can fix. A second refusal is more likely the user's to look at.
      const mayRetry =
        run.isActive && pass === pending.at(-1) && !run.loop.jobs.has(id) && timesReopened(run, id) === 0;
      if (mayRetry) return reopen(run, id, error.message);
      return run.end({ status: 'blocked', reason: `${id} is done but not committed: ${error.message}` });
    }
  }
}

/** The cleanup and the review's fixes, or all the work of a loop that has no stories. */
export async function commitRest(run: Run): Promise<void> {
  const { loop, open, settings } = run;
  // A hook that rewrites a file at every commit would otherwise keep this going all night.
  if (!settings.commit || run.restCommittedIn === loop.iteration) return;
  run.restCommittedIn = loop.iteration;
  const subject = loop.history.passes.length > 0 ? 'Clean up after the stories' : oneLine(loop.contract.task, 72);
  await commit(run, saveTree(open), subject, subject, committedUpTo(open.ledger));
}

/** A story may pass in the turn that ends the loop, and the architect's approval reaches the PRD only at the pass. */
export async function commitAtEnding(run: Run): Promise<void> {
  const { open, settings, loop } = run;
  if (!settings.commit || run.signal.aborted || open.seen.tree === null || open.seen.wrongCheckout) return;
  const last = loop.history.passes.at(-1);
  if (last && !brokenCheck(loop, last.tree, last.story.id)) await commitStories(run);
  if (loop.status !== 'passed' || !loop.contract.prd) return;
  const path = prdPath(open.ledger.ref, loop);
  if ((await git(run, ['--literal-pathspecs', 'diff', '--quiet', 'HEAD', '--', path])).exitCode !== 1) return;
  const isOurs = placeOf(loop.place.worktree).head === run.lastCommit;
  const how = isOurs ? ['--amend', '--no-edit'] : ['--message', 'Record the review in the PRD'];
  await requireGit(run, ['commit', '--quiet', ...how, '--', path]);
}

/** Safe to repeat: what is in HEAD already is not committed again. */
async function commit(run: Run, tree: string, message: string, label: string, upTo: number): Promise<void> {
  const { open, settings } = run;
  requireBranch(placeOf(run.loop.place.worktree), settings.branch);
  run.doing(`committing ${oneLine(label, 60)}`);
  const isCurrent = tree === open.seen.tree;
  await stage(run, tree, isCurrent);
  const hasChanges = (await git(run, ['diff', '--cached', '--quiet'])).exitCode !== 0;
  if (hasChanges) {
    const { exitCode, output } = await git(run, ['commit', '--quiet', '--cleanup=whitespace', '--file=-'], message);
    if (exitCode !== 0) {
      await git(run, ['reset', '--quiet']);
      const Failure = exitCode === 1 ? CommitRefused : Refusal;
      throw new Failure(`git refused the commit: ${oneLine(output.slice(-1500), 1500) || `it exited ${exitCode}`}`);
    }
    run.lastCommit = placeOf(run.loop.place.worktree).head ?? undefined;
  }
  // A hook that formats files has committed its own version of them.
  const wasRewritten = isCurrent && open.refresh().seen.tree !== tree;
  if (wasRewritten && upTo > committedUpTo(open.ledger)) extendPass(run);
  const last = wasRewritten ? storyBase(run.loop).number : upTo;
  run.record(() => [{ type: 'committed', upTo: last, label, commit: hasChanges ? run.lastCommit : undefined }]);
}

/** From the store, since the files may have moved on. A stored tree holds none of our own files. */
async function stage(run: Run, tree: string, isCurrent: boolean): Promise<void> {
  const { open, loop } = run;
  const store = storeOf(open);
  const target = store.open(tree);
  const now = takeSnapshot(loop.place.worktree, loop.baseline);
  const notOurs = [...now.nested.map((folder) => `${folder}/`), ...target.passedOver.map(({ path }) => path)];
  const committed = commitTree('HEAD', store.save(now));
  const paths = changedPaths(committed.files, target.files).filter((path) => !isAmong(fromRaw(path), notOurs));
  const folder = copyFile(open.ledger.ref, 'staging');
  rmSync(folder, { recursive: true, force: true });
  writeFiles(target, folder, paths);
  await requireGit(run, ['reset', '--quiet']);
  const update = (how: string[], selected: RawPath[]): Promise<void> => {
    const list = Buffer.from(selected.join('\0'), 'latin1');
    return requireGit(run, [`--work-tree=${folder}`, 'update-index', ...how, '-z', '--stdin'], list);
  };
  const deleted = paths.filter((path) => !target.files.has(path));
  const written = paths.filter((path) => target.files.has(path));
  await update(['--force-remove'], deleted);
  await update(['--add', '--replace'], written);
  rmSync(folder, { recursive: true });
  // Tracked files that the fingerprint leaves out, such as the PRD.
  if (isCurrent) await requireGit(run, ['add', '--update']);
}

function storyMessage({ id, title, criteria }: Story): string {
  return `${oneLine(`${id}: ${title}`, 200)}\n\n${lines(...criteria.map((it) => `- ${oneLine(it, 400)}`))}\n`;
}

async function requireGit(run: Run, args: string[], input?: Buffer): Promise<void> {
  const { exitCode, output } = await git(run, args, input);
  if (exitCode !== 0) throw new Refusal(`git could not commit: ${oneLine(output, 600)}`);
}

/** With the user's settings and hooks. In a process group of its own it outlives a kill, and leaves no lock behind. */
async function git(run: Run, args: string[], input?: string | Buffer): Promise<{ exitCode: number; output: string }> {
  const { child, done } = startProcessTree('git', args, { cwd: run.loop.place.worktree, timeoutMs: HOOK_TIMEOUT_MS });
  child.stdin?.on('error', () => {}).end(input);
  const outputs = [child.stdout, child.stderr].map((stream) => text(stream as Readable));
  const [{ exitCode }, ...output] = await Promise.all([done, ...outputs]);
  return { exitCode, output: stripVTControlCharacters(output.join('\n')) };
}
