import type { LoopEvent } from './events.ts';
import type { Loop } from './state.ts';
import { nextStory, type Story, storiesLeft } from './story.ts';
import type { Span } from './work-record.ts';

// What only `run` adds to a loop: stories that are set aside or reopened, and jobs in copies of the project.

/** Why `--keep-going` moved on from a story. */
export type SetAside = 'stalled' | 'blocked' | 'question';

/** Where one story stands under `--jobs`. */
export type Job = { story: string } & JobState;

type JobState =
  /** `folder` names its copy, in which `loop` runs. Ledgers of 0.1.0 have no `loop`. */
  | { state: 'working'; folder: string; loop?: { root: string; id: string } }
  /**
   * Its work is saved as `checkpoint`, and waits to be merged. `events` are its pass and its waivers, and `lost`
   * the files that it wrote and no tree holds. `landing` is the merge, once it is being written into the user's checkout.
   */
  | { state: 'finished'; checkpoint: number; proven: boolean; events: LoopEvent[]; lost?: string[]; landing?: Span }
  | { state: 'sent-back'; reason: string }
  | { state: 'stopped' | 'merged' };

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
