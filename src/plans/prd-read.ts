import type { StorySpec } from '../loop/story.ts';
import { Refusal } from '../support/refusal.ts';
import type { Progress } from './formats/format.ts';
import { openTaskList } from './task-list.ts';

export type PrdStory = StorySpec & Progress;

export interface Prd {
  goal: string | undefined;
  /** The branch that the file asks for. */
  branchName: string | undefined;
  stories: PrdStory[];
  /** The ids of the stories that the file marks as skipped, cancelled or deferred. They are not in `stories`. */
  skipped: string[];
  /** What the user should know about how the file was read. */
  notes: string[];
}

export function readPrd(path: string): Prd {
  const { goal, branchName, items, notes } = openTaskList(path);
  const stories = items.filter((item) => !item.skipped).map(({ story, progress }) => ({ ...story, ...progress }));
  if (items.length === 0) throw new Refusal(`The list of stories in ${path} is empty. Add at least one story.`);
  if (stories.length === 0) throw new Refusal(`Every story in ${path} is marked to skip. Unmark at least one.`);
  const ids = new Set(items.map(({ story }) => story.id));
  for (const { id, dependsOn } of stories) {
    const unknown = dependsOn.find((other) => !ids.has(other));
    if (unknown)
      throw new Refusal(`${id} depends on ${unknown}, which is no story in ${path}. Give a story's id or title there.`);
  }
  refuseCycles(stories, path);
  const skipped = items.filter((item) => item.skipped).map(({ story }) => story.id);
  return { goal, branchName, stories, skipped, notes };
}

/** Stories that wait for each other would never be offered. */
export function refuseCycles(stories: StorySpec[], path: string): void {
  const unexplored = new Map(stories.map((story) => [story.id, [...story.dependsOn]]));
  for (const story of stories) {
    const trail = [story.id];
    const onTrail = new Set(trail);
    for (let id = trail.at(-1); id !== undefined; id = trail.at(-1)) {
      const next = unexplored.get(id)?.pop();
      if (next === undefined) {
        trail.pop();
        onTrail.delete(id);
      } else if (onTrail.has(next)) {
        const cycle = [...trail.slice(trail.indexOf(next)), next].join(' -> ');
        throw new Refusal(`${path} has a dependency cycle: ${cycle}. Remove one of these dependencies.`);
      } else {
        trail.push(next);
        onTrail.add(next);
      }
    }
  }
}
