import { setMaxListeners } from 'node:events';
import { storeOf } from '../../actions/checkpoints.ts';
import { takeSnapshot } from '../../git/snapshot.ts';
import { restoreTree } from '../../git/trees/restore.ts';
import { checkPasses, passed, quickChecks, resultOf } from '../../loop/check-status.ts';
import { type Checkpoint, checkpointEvent } from '../../loop/checkpoints.ts';
import type { Exit } from '../../loop/ending.ts';
import { advance } from '../../loop/judge.ts';
import { remainingMs } from '../../loop/limits.ts';
import type { Job } from '../../loop/run-state.ts';
import type { Loop } from '../../loop/state.ts';
import { nextStory, type Story, storiesLeft } from '../../loop/story.ts';
import { someOf } from '../../loop/text.ts';
import { storyFailed } from '../../loop/what-broke.ts';
import { Proof } from '../../proof/proof.ts';
import { memoryLog } from '../../proof/run-log.ts';
import { ScratchFolder } from '../../scratch/folder.ts';
import { loopFile } from '../../store/layout.ts';
import { replaceFile } from '../../support/files.ts';
import { runText } from '../../views/user/timeline.ts';
import { commitStories } from '../commits/commit.ts';
import { agentTurn, hasIterationsLeft, verify } from '../iteration.ts';
import { stuckStory } from '../keep-going.ts';
import type { Run } from '../run.ts';
import { inWorktree, saveWork, startJob, type Worktree } from './copies.ts';

type Finished = Extract<Job, { state: 'finished' }>;

/**
 * Works through the stories that are open, each in a worktree of its own. The user's checkout only ever moves to a
 * tree whose checks have passed. The run's ledger says where each job stands, so after a kill this starts again.
 */
export async function runJobs(run: Run): Promise<void> {
  // Each process that a job starts listens to both, and Node warns from the eleventh.
  setMaxListeners(0, process, run.signal);
  const working = new Map<string, Promise<void>>();
  const exits: Exit[] = [];
  const errors: unknown[] = [];
  let merges = Promise.resolve();
  const work = async (story: Story): Promise<void> => {
    try {
      const outcome = await workOn(run, story);
      const job = run.loop.jobs.get(story.id);
      if (job?.state === 'finished') {
        merges = merges.then(() => merge(run, job));
        await merges;
      } else exits.push(...giveUp(run, story, outcome));
    } catch (error) {
      // The other jobs go on until their work is saved.
      errors.push(error);
    }
    working.delete(story.id);
  };
  const storyToStart = (): Story | undefined => {
    const hasRoom = working.size < (run.settings.jobs ?? 1) && hasIterationsLeft(run.loop);
    const free = run.loop.stories.map((story) => (working.has(story.id) ? { ...story, blockedBy: 'a job' } : story));
    return run.isActive && hasRoom && exits.length + errors.length === 0 ? nextStory(free) : undefined;
  };

  run.doing('working on the stories');
  for (let story = storyToStart(); story || working.size > 0; story = storyToStart()) {
    if (story) working.set(story.id, work(story));
    else await Promise.race(working.values());
  }
  if (errors.length > 0) throw errors[0];
  if (exits[0]) run.end(exits[0]);
  else if (!hasIterationsLeft(run.loop) && nextStory(run.loop.stories))
    run.add((loop) => [advance(loop, run.open.seen)]);
}

/** Merges the jobs that an ending or a kill left waiting. One of them may be half merged, and it is the first. */
export async function mergeFinishedJobs(run: Run): Promise<void> {
  for (const job of [...run.loop.jobs.values()]) if (job.state === 'finished') await merge(run, job);
}

/** Drives a loop for this one story, from its last attempt if that still applies. Returns that loop as it ended. */
async function workOn(run: Run, story: Story): Promise<Loop> {
  const last = run.loop.history.checkpoints.findLast((it) => it.story === story.id);
  // A story that has passed and is open again was rolled back, so its old work is not wanted.
  const attempt = last?.cause === 'attempt' ? last : undefined;
  return inWorktree(run, story, attempt, async (worktree) => {
    const { folder, conflicts } = worktree;
    const job = startJob(run, story, worktree);
    const before = run.loop.jobs.get(story.id);
    const why = before?.state === 'sent-back' ? ` It was done once, but ${before.reason}.` : '';
    if (attempt) {
      const patch = loopFile(job.open.ledger.ref, 'earlier-attempt.diff');
      replaceFile(patch, storeOf(run.open).diff(attempt.from, attempt.tree));
      const where = conflicts.length > 0 ? `no longer applies. It is in ${patch}` : 'is in the files already';
      job.remarks.push(`An earlier attempt at this story ${where}.${why}`);
    }
    run.record(() => [{ type: 'job', job: { story: story.id, state: 'working', folder } }]);
    try {
      await job.following(async () => {
        while (job.isActive) {
          await verify(job);
          if (job.isActive) await agentTurn(job);
        }
      });
    } finally {
      job.follow();
      saveWork(run.open.ledger, job.open.ledger);
    }
    return job.loop;
  });
}

/** What becomes of a story whose job did not finish. Returns the ending that this means for the run, if any. */
function giveUp(run: Run, { id }: Story, job: Loop): Exit[] {
  const stuck = stuckStory(job);
  const { ending } = job;
  run.record(() => storyFailed(job, id));
  if (stuck && run.settings.keepGoing) {
    run.add(() => [{ type: 'story-set-aside', id, why: stuck.why, reason: stuck.reason }]);
    return [];
  }
  if (stuck?.id) {
    run.add(() => [{ type: 'story-blocked', id, reason: stuck.reason }]);
    return [];
  }
  // The run's own judge knows when its budget is spent.
  run.open.refresh();
  if (!ending || ending.status === 'passed' || ending.status === 'exhausted') return [];
  return [{ ...ending, status: ending.status, reason: `${id}: ${stuck?.reason ?? ending.reason}` }];
}

async function merge(run: Run, job: Finished): Promise<void> {
  const { open } = run;
  const work = run.loop.history.checkpoints[job.checkpoint] as Checkpoint;
  const story = storiesLeft(run.loop.stories).find(({ id }) => id === job.story);
  open.refresh();
  let merged = job.proven ? work : { from: '', tree: '' };
  // It goes round again when the user has edited the checkout meanwhile.
  while (story && run.isActive && merged.from !== open.requireTree()) {
    const result = await inWorktree(run, story, work, (worktree) => checkMerge(run, story, worktree));
    open.refresh();
    // Interrupted checks are no reason to send the job back.
    if (!run.isActive) return;
    if (typeof result === 'object') merged = result;
    else return run.add(() => [{ type: 'job', job: { story: story.id, state: 'sent-back', reason: result } }]);
  }
  if (!story || !run.isActive) return;

  const { tree } = merged;
  restoreTree(storeOf(open), tree, open.requireSnapshot());
  run.record((loop) => [
    ...job.events,
    checkpointEvent(loop, { tree, cause: 'story', story: story.id }),
    { type: 'job', job: { story: story.id, state: 'merged' } },
  ]);
  open.refresh();
  await commitStories(run);
}

/** The merged tree, saved, or why it does not count. */
async function checkMerge(
  run: Run,
  story: Story,
  { start, cwd, conflicts }: Worktree,
): Promise<Pick<Checkpoint, 'from' | 'tree'> | string> {
  if (conflicts.length > 0) return `it conflicts with the stories merged meanwhile, in ${someOf(conflicts, 5)}`;
  const { loop, settings, signal } = run;
  const [store, scratch] = [storeOf(run.open), new ScratchFolder(start.root)];
  const contract = { ...loop.contract, checks: quickChecks(loop) };
  const baseline = { tree: start.tree, head: null };
  const log = memoryLog({ contract, place: start.place, folder: cwd, baseline }, scratch.path);
  const proof = new Proof(() => store.open(start.tree), takeSnapshot(start.root, start.rules), log, scratch, {
    ...{ signal, timeout: settings.timeout, failFast: true },
    msLeft: () => remainingMs(run.loop, Date.now()),
    onOutcome: (it) =>
      run.record(() => ('run' in it ? [{ type: 'job-told', story: story.id, text: runText(it.run) }] : [])),
  });
  run.display.doing('running the checks', story.id);
  // The tests are compared with the baseline's once, by the run's own loop.
  const last = (await proof.runChecks().finally(() => scratch.remove())).at(-1);
  if (contract.checks.every((check) => checkPasses(log.record, check, proof.snapshot.tree)))
    return { from: start.tree, tree: store.save(proof.snapshot).tree };
  const isRed = last?.kind === 'ran' && !passed(last.run);
  return `${isRed ? `\`${last.command}\` ${resultOf(last.run)}` : 'the checks did not pass'} once it was merged`;
}
