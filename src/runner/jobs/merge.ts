import { saveTree, storeOf } from '../../actions/checkpoints.ts';
import { fromRaw } from '../../git/raw-path.ts';
import { takeSnapshot } from '../../git/snapshot.ts';
import { gitStatus } from '../../git/status.ts';
import { mergeTrees } from '../../git/trees/merge-trees.ts';
import { restoreTree } from '../../git/trees/restore.ts';
import { type StoredTree, withPathsOf } from '../../git/trees/stored-tree.ts';
import { checkPasses, passed, quickChecks, resultOf } from '../../loop/check-status.ts';
import { type Checkpoint, checkpointEvent } from '../../loop/checkpoints.ts';
import { remainingMs } from '../../loop/limits.ts';
import type { Job } from '../../loop/run-state.ts';
import { storiesLeft } from '../../loop/story.ts';
import { someOf } from '../../loop/text.ts';
import type { Span } from '../../loop/work-record.ts';
import { Proof } from '../../proof/proof.ts';
import { memoryLog } from '../../proof/run-log.ts';
import { ScratchFolder } from '../../scratch/folder.ts';
import { runText } from '../../views/user/timeline.ts';
import { commitStories } from '../commits/commit.ts';
import { ignoresSeen } from '../own-work/ignored.ts';
import { keepOthersEdits } from '../own-work/own-work.ts';
import type { Run } from '../run.ts';
import { Copies, type Copy, setUp } from './copies.ts';
import { closeJobs } from './save-work.ts';

type Finished = Extract<Job, { state: 'finished' }>;

/** Merges the jobs that an ending or a kill left waiting. One that is half written comes first. */
export async function mergeFinishedJobs(run: Run): Promise<void> {
  const waiting = [...run.loop.jobs.values()].filter((job) => job.state === 'finished');
  if (waiting.length === 0) return;
  // A commit may have been due when the run was killed, and it comes before the next story's.
  await commitStories(run);
  const copies = new Copies(run);
  try {
    for (const job of waiting.sort((a, b) => Number(!a.landing) - Number(!b.landing))) await merge(run, copies, job);
  } finally {
    closeJobs(run.open.ledger);
  }
}

/** The user's checkout as it is now, with their edits and their ignored files noted. */
export function lookAtCheckout({ open }: Run): StoredTree {
  const snapshot = open.refresh().requireSnapshot();
  keepOthersEdits(open);
  const [tree, status] = [saveTree(open), gitStatus(snapshot.root)];
  open.ledger.update((loop) => ignoresSeen(loop, snapshot, status));
  return storeOf(open).open(tree);
}

/** Merges a job into the user's checkout and commits it, or sends it back. */
export async function merge(run: Run, copies: Copies, job: Finished): Promise<void> {
  const { open } = run;
  const { story } = job;
  if (!run.isActive || !storiesLeft(run.loop.stories).some(({ id }) => id === story)) return;
  if (job.landing) return land(run, job, job.landing);
  const store = storeOf(open);
  const work = run.loop.history.checkpoints[job.checkpoint] as Checkpoint;
  const sendBack = (reason: string): void =>
    run.add(() => [{ type: 'job', job: { story, state: 'sent-back', reason } }]);

  const checkout = lookAtCheckout(run);
  const { tree, conflicts } = mergeTrees(store.open(work.from), checkout, store.open(work.tree));
  if (conflicts.length > 0)
    return sendBack(`it conflicts with what was merged meanwhile, in ${someOf(conflicts.map(fromRaw), 5)}`);
  store.add(tree);
  const isProven = job.proven && tree.tree === work.tree;
  const failure = isProven ? undefined : await copies.with(tree, story, (copy) => checkMerge(run, story, copy));
  // Interrupted checks are no reason to send the job back.
  if (!run.isActive) return;
  if (failure) return sendBack(failure);
  // The user may have edited the checkout meanwhile, which matters only in the job's own files.
  const now = lookAtCheckout(run);
  const latest = mergeTrees(checkout, now, tree);
  if (latest.conflicts.length > 0) return merge(run, copies, job);
  store.add(latest.tree);
  const landing = { from: now.tree, tree: latest.tree.tree };
  run.record(() => [{ type: 'job', job: { ...job, landing } }]);
  return land(run, job, landing);
}

/** It can be repeated after a kill. A file that the user has changed in the same lines stays theirs. */
async function land(run: Run, { story, events, lost = [] }: Finished, landing: Span): Promise<void> {
  const { open } = run;
  const store = storeOf(open);
  const now = store.open(saveTree(open.refresh()));
  const { tree, conflicts } = mergeTrees(store.open(landing.from), now, store.open(landing.tree));
  const wanted = withPathsOf(tree, now, conflicts);
  store.add(wanted);
  restoreTree(store, wanted.tree, open.requireSnapshot());
  run.record((loop) => [
    ...events,
    checkpointEvent(loop, { ...landing, cause: 'story', story }),
    { type: 'work-seen', tree: landing.tree, unlisted: lost.map((path) => ({ path, kind: 'lost' })) },
    { type: 'job', job: { story, state: 'merged' } },
  ]);
  open.refresh();
  await commitStories(run);
}

/** Why the merged tree does not count, if it does not. */
async function checkMerge(run: Run, story: string, copy: Copy): Promise<string | undefined> {
  const { start, cwd, env } = copy;
  const setupFailure = await setUp(run, story, copy);
  if (setupFailure) return `once it was merged, ${setupFailure}`;
  const { loop, settings, signal, open } = run;
  const [store, scratch] = [storeOf(open), new ScratchFolder(start.root)];
  const contract = { ...loop.contract, checks: quickChecks(loop) };
  const baseline = { tree: open.requireTree(), head: null };
  const log = memoryLog({ contract, place: start.place, folder: cwd, baseline }, scratch.path);
  const proof = new Proof(() => store.open(baseline.tree), takeSnapshot(start.root, start.rules), log, scratch, {
    ...{ signal, env, timeout: settings.timeout, failFast: true },
    msLeft: () => remainingMs(run.loop, Date.now()),
    onOutcome: (it) => run.record(() => ('run' in it ? [{ type: 'job-told', story, text: runText(it.run) }] : [])),
  });
  run.display.doing('running the checks', story);
  // The tests are compared with the baseline's once, by the run's own loop.
  const last = (await proof.runChecks().finally(() => scratch.remove())).at(-1);
  if (contract.checks.every((check) => checkPasses(log.record, check, proof.snapshot.tree))) return undefined;
  const isRed = last?.kind === 'ran' && !passed(last.run);
  return `${isRed ? `\`${last.command}\` ${resultOf(last.run)}` : 'the checks did not pass'} once it was merged`;
}
