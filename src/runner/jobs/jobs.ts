import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { storeOf } from '../../actions/checkpoints.ts';
import { mergeTrees, switchTree } from '../../git/trees/merge-trees.ts';
import type { Exit } from '../../loop/ending.ts';
import { advance } from '../../loop/judge.ts';
import type { Loop } from '../../loop/state.ts';
import { nextStory, type Story } from '../../loop/story.ts';
import { storyFailed } from '../../loop/what-broke.ts';
import { Refusal } from '../../support/refusal.ts';
import { agentTurn, hasIterationsLeft, verify } from '../iteration.ts';
import { stuckStory } from '../keep-going.ts';
import type { Run } from '../run.ts';
import { Copies, type Copy, setUp } from './copies.ts';
import { earlierAttemptRemarks } from './earlier-attempt.ts';
import { startJob } from './job-loop.ts';
import { lookAtCheckout, merge } from './merge.ts';
import { closeJobs, saveWork } from './save-work.ts';

/**
 * Works through the stories that are open, each in a copy of the project. The user's checkout only ever moves to a
 * tree whose checks have passed. The run's ledger says where each job stands, so after a kill this starts again.
 */
export async function runJobs(run: Run): Promise<void> {
  // Each process that a job starts listens to both, and Node warns from the eleventh.
  setMaxListeners(0, process, run.signal);
  const working = new Map<string, Promise<void>>();
  const exits: Exit[] = [];
  const errors: unknown[] = [];
  const copies = new Copies(run);
  let merges = Promise.resolve();
  // False when the job ended before its story was done.
  const finishJob = async (story: Story): Promise<boolean> => {
    const outcome = await workOn(run, copies, story);
    if (run.loop.jobs.get(story.id)?.state === 'finished') return true;
    exits.push(...giveUp(run, story, outcome));
    return false;
  };
  // The other merges wait while an agent resolves a conflict, or they would make it a new one.
  const mergeOrResolve = async (story: Story): Promise<void> => {
    const job = run.loop.jobs.get(story.id);
    if (job?.state === 'finished') await merge(run, copies, job);
    const isSentBack = run.loop.jobs.get(story.id)?.state === 'sent-back';
    if (isSentBack && run.isActive && hasIterationsLeft(run.loop) && (await finishJob(story)))
      await mergeOrResolve(story);
  };
  const work = async (story: Story): Promise<void> => {
    try {
      if (await finishJob(story)) {
        merges = merges.then(() => mergeOrResolve(story));
        await merges;
      }
    } catch (error) {
      // The other jobs go on until their work is saved.
      errors.push(error);
    }
    working.delete(story.id);
  };
  // A story that a job has is passed off as blocked, so that `nextStory` skips it.
  const storyToStart = (): Story | undefined => {
    const hasRoom = working.size < (run.settings.jobs ?? 1) && hasIterationsLeft(run.loop);
    const free = run.loop.stories.map((story) => (working.has(story.id) ? { ...story, blockedBy: 'a job' } : story));
    return run.isActive && hasRoom && exits.length + errors.length === 0 ? nextStory(free) : undefined;
  };

  run.doing('working on the stories');
  for (let story = storyToStart(); story || working.size > 0; story = storyToStart()) {
    if (story) working.set(story.id, work(story));
    // Making a copy holds up the process, so a signal is let in between two.
    await (story ? setImmediate() : Promise.race(working.values()));
  }
  closeJobs(run.open.ledger);
  if (errors.length > 0) throw errors[0];
  if (exits[0]) run.end(exits[0]);
  else if (!hasIterationsLeft(run.loop) && nextStory(run.loop.stories))
    run.add((loop) => [advance(loop, run.open.seen)]);
}

/** Drives a loop for this one story, with its last attempt merged in. Returns that loop as it ended. */
async function workOn(run: Run, copies: Copies, story: Story): Promise<Loop> {
  const store = storeOf(run.open);
  const last = run.loop.history.checkpoints.findLast((it) => it.story === story.id);
  // A story that has passed and is open again was rolled back, so its old work is not wanted.
  const attempt = last?.cause === 'attempt' ? last : undefined;
  const work = async (copy: Copy): Promise<Loop> => {
    const ours = store.save(copy.start);
    const labels = ['merged meanwhile', story.id];
    const { tree = ours, conflicts = [] } = attempt
      ? mergeTrees(store.open(attempt.from), ours, store.open(attempt.tree), labels)
      : {};
    if (attempt) switchTree(copy.start.root, ours.files, tree);
    // A build fails on a conflict's markers or on half-done work. That is the agent's to mend.
    let setupFailure = await setUp(run, story.id, copy);
    if (setupFailure && !attempt) throw new Refusal(setupFailure);
    const job = startJob(run, story, copy);
    const { ref } = job.open.ledger;
    if (attempt) job.remarks.push(...earlierAttemptRemarks(run.open, ref, attempt, conflicts));
    run.record(() => [{ type: 'job', job: { story: story.id, state: 'working', folder: copy.folder, loop: ref } }]);
    try {
      await job.following(async () => {
        // With a conflict's markers in the files, the checks can only fail.
        if (conflicts.length > 0) await agentTurn(job);
        while (job.isActive) {
          setupFailure &&= await setUp(run, story.id, copy);
          if (setupFailure) job.remarks.push(setupFailure);
          await verify(job);
          if (job.isActive) await agentTurn(job);
        }
      });
    } finally {
      job.follow();
      saveWork(run.open.ledger, job.open.ledger);
    }
    return job.loop;
  };
  return copies.with(lookAtCheckout(run), story.id, work);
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
