import { lastFailure } from './check-status.ts';
import type { LoopEvent } from './events.ts';
import type { Loop } from './state.ts';

/** `loop` is the one that worked on the story: the run's own, or a job's. */
export function storyFailed(loop: Loop, id: string): LoopEvent[] {
  const run = lastFailure(loop);
  return run ? [{ type: 'story-failed', id, run }] : [];
}
