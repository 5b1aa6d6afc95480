import { storeOf } from '../../actions/checkpoints.ts';
import { valueAt } from '../../git/path-table.ts';
import { placeOf } from '../../git/place.ts';
import { fromRaw, type RawPath } from '../../git/raw-path.ts';
import { type Snapshot, takeSnapshot } from '../../git/snapshot.ts';
import { brokenCheck, checkpointEvent, storyBase } from '../../loop/checkpoints.ts';
import { oneLine } from '../../loop/text.ts';
import { rolledBackSpans, type Span, uncommittedPasses } from '../../loop/work-record.ts';
import { Refusal } from '../../support/refusal.ts';
import { ignoresSeen } from '../own-work/ignored.ts';
import { claimEdits, ownTree } from '../own-work/own-work.ts';
import { extendPass, reopen, timesReopened } from '../passes.ts';
import type { Run } from '../run.ts';
import { requireBranch } from './branch.ts';
import { CommitRefused, MessageRefused, makeCommit } from './make-commit.ts';
import { askForMessage, otherMessage, storyMessage } from './message.ts';
import { type Staged, stageSpans, stageUnlisted } from './stage.ts';

const MAX_MESSAGES_ASKED = 2;
const MAX_TIMES_OVERTAKEN = 5;

interface Work {
  spans: Span[];
  /** With none, HEAD is amended. */
  message?: string;
  /** Nothing later is waiting, so the PRD's marks go in too. */
  isLast: boolean;
}

/** Under `--commit`: one commit for each story that has passed since the last, with what that story changed. */
export async function commitStories(run: Run): Promise<void> {
  const { open, settings } = run;
  if (!settings.commit) return;
  const pending = uncommittedPasses(run.loop);
  let spans = rolledBackSpans(run.loop);
  for (const [index, pass] of pending.entries()) {
    const { id, title } = pass.story;
    spans.push(pass);
    if (pending[index + 1]?.story.id === id) continue;
    const [label, isLast] = [`${id} ${title}`, pass === pending.at(-1)];
    // A turn may hold several stories, and what one of them ignored, the next may not.
    open.ledger.update((loop) => ignoresSeen(loop, storeOf(open).open(pass.tree)));
    run.doing(`committing ${oneLine(label, 60)}`);
    try {
      const before = ownTree(open);
      const made = await commit(run, { spans, isLast, message: storyMessage(pass.story, settings.commitMessage) });
      // A hook that formats files has committed its own version of them.
      const wasRewritten = isLast && ownTree(open) !== before;
      if (wasRewritten) extendPass(run);
      const upTo = wasRewritten ? storyBase(run.loop).number : pass.number;
      run.record(() => [{ type: 'committed', upTo, label, commit: made }]);
      spans = [];
    } catch (error) {
      if (!(error instanceof CommitRefused)) throw error;
      // A linter's complaint is one that the agent can fix. A second refusal is more likely the user's to look at.
      const mayRetry = run.isActive && isLast && !run.loop.jobs.has(id) && timesReopened(run, id) === 0;
      if (mayRetry && !(error instanceof MessageRefused)) return reopen(run, id, error.message);
      const needs = error instanceof MessageRefused ? 'a --commit-message that the hook accepts' : undefined;
      return run.end({ status: 'blocked', reason: `${id} is done but not committed: ${error.message}`, needs });
    }
  }
}

/** The cleanup and the review's fixes, or all the work of a loop that has no stories. */
export async function commitRest(run: Run): Promise<void> {
  const { loop, open, settings } = run;
  // A hook that rewrites a file at every commit would otherwise keep this going all night.
  if (!settings.commit || run.restCommittedIn === loop.iteration) return;
  run.restCommittedIn = loop.iteration;
  const label = loop.history.passes.length > 0 ? 'Clean up after the stories' : oneLine(loop.contract.task, 72);
  const from = storyBase(loop).tree;
  const spans = [...rolledBackSpans(loop), { from, tree: ownTree(open) }];
  const made = await commit(run, { spans, message: otherMessage(run, label), isLast: true });
  const tree = ownTree(open);
  run.record((latest) => [
    ...(tree === from ? [] : [checkpointEvent(latest, { tree, from, cause: 'cleanup' })]),
    { type: 'committed', upTo: latest.history.checkpoints.length - (tree === from ? 1 : 0), label, commit: made },
  ]);
}

/** A story may pass in the turn that ends the loop, and the architect's approval reaches the PRD only at the pass. */
export async function commitAtEnding(run: Run): Promise<void> {
  const { open, settings, loop } = run;
  if (!settings.commit || run.signal.aborted || open.seen.tree === null || open.seen.wrongCheckout) return;
  const last = loop.history.passes.at(-1);
  if (last && !brokenCheck(loop, last.tree, last.story.id)) await commitStories(run);
  if (loop.status !== 'passed' || !loop.contract.prd) return;
  const isOurs = placeOf(loop.place.worktree).head === run.lastCommit;
  const message = isOurs ? undefined : otherMessage(run, 'Record the review in the PRD');
  await commit(run, { spans: [], message, isLast: true });
}

/** Returns the commit, unless HEAD held it all already. So it is safe to repeat. */
async function commit(run: Run, work: Work): Promise<string | undefined> {
  let { message } = work;
  for (let asked = 0; ; asked++) {
    try {
      return await commitOnHead(run, { ...work, message });
    } catch (error) {
      if (!(error instanceof MessageRefused) || !message || asked === MAX_MESSAGES_ASKED) throw error;
      message = await askForMessage(run, message, error.message);
      if (!message) throw error;
    }
  }
}

async function commitOnHead(run: Run, { spans, message, isLast }: Work): Promise<string | undefined> {
  const { open, loop, settings } = run;
  for (let tries = 0; tries < MAX_TIMES_OVERTAKEN; tries++) {
    const now = takeSnapshot(loop.place.worktree, loop.baseline);
    requireBranch(now.place, settings.branch);
    if (!message && now.place.head !== run.lastCommit) return undefined;
    const parts = [stageSpans(open, now, spans), ...(isLast ? [stageUnlisted(open, now)] : [])];
    const staged: Staged = {
      paths: parts.flatMap(({ paths }) => paths),
      files: new Map(parts.flatMap(({ files }) => [...files])),
    };
    let { paths } = staged;
    try {
      const outcome = await makeCommit(now, staged, message);
      if (outcome === 'overtaken') continue;
      if (outcome === 'unchanged') return undefined;
      ({ paths, commit: run.lastCommit } = outcome);
      return outcome.commit;
    } finally {
      claimHookEdits(run, now, paths);
    }
  }
  throw new Refusal('other commits keep coming first, so nothing was committed');
}

/** A hook may rewrite the files of a commit, whether or not it then lets the commit pass. */
function claimHookEdits({ open }: Run, before: Snapshot, paths: RawPath[]): void {
  const own = storeOf(open).open(ownTree(open));
  if (open.refresh().seen.tree === before.tree || open.seen.tree === null) return;
  const wasOurs = (path: string): boolean => valueAt(own.listing, path) === valueAt(before.listing, path);
  claimEdits(open, (path) => paths.includes(path) && wasOurs(fromRaw(path)));
}
