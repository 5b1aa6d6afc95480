import { keepPasses } from './checkpoints.ts';
import type { EntryOf, LoopEvent } from './events.ts';
import type { Loop } from './state.ts';
import { nextStory, type Story, storiesLeft } from './story.ts';

// What only `run` adds to a loop: stories that are set aside or reopened, and jobs in other worktrees.

/** Why `--keep-going` moved on from a story. */
export type SetAside = 'stalled' | 'blocked' | 'question';

/** Where one story stands under `--jobs`. */
export type Job = { story: string } & (
  | { state: 'working'; folder: string }
  /** Its work is saved as `checkpoint`, and waits to be merged. `events` are its pass and its waivers. */
  | { state: 'finished'; checkpoint: number; proven: boolean; events: LoopEvent[] }
  | { state: 'sent-back'; reason: string }
  | { state: 'stopped' | 'merged' }
);

/** A call that the host refused, and the `--host-arg` value that would allow it. */
export interface Denial {
  call: string;
  flag?: string;
}

export function storiesSetAside({ stories }: Loop): Story[] {
  return storiesLeft(stories).filter((story) => story.setAside);
}

/** Every story that can be done is done. The runner still gets that work checked and reviewed. */
export function isWrappingUp(loop: Loop): boolean {
  const { mode, stories } = loop;
  const allAside = storiesLeft(stories).every((story) => !story.blockedBy || story.setAside);
  return mode === 'runner' && storiesSetAside(loop).length > 0 && allAside && !nextStory(stories);
}

export function storiesInJobs({ jobs, stories }: Loop): string[] {
  return storiesLeft(stories).flatMap(({ id }) =>
    ['working', 'finished'].includes(jobs.get(id)?.state ?? '') ? id : [],
  );
}

/** The ending was the story's, so the loop goes on, with its stall windows cleared. */
export function noteSetAside(loop: Loop, { id, why, reason }: EntryOf<'story-set-aside'>): void {
  Object.assign(loop.stories.find((story) => story.id === id) ?? {}, { blockedBy: reason, setAside: why });
  Object.assign(loop, { status: 'running', ending: undefined, attempts: [], idleStops: 0, blocksInTurn: 0 });
}

export function noteReopened(loop: Loop, { id }: EntryOf<'story-reopened'>): void {
  const kept = loop.history.passes.filter(({ story }) => story.id !== id);
  keepPasses(loop, kept);
}

/** The map keeps the order of the latest events, which is the order in which finished jobs are merged. */
export function noteJob({ jobs }: Loop, { job }: EntryOf<'job'>): void {
  jobs.delete(job.story);
  jobs.set(job.story, job);
}
