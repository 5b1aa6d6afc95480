import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';

export function refuseUnknownDependencies(stories: StorySpec[], path: string): void {
  const ids = new Set(stories.map((story) => story.id));
  for (const story of stories) {
    const unknown = story.dependsOn.find((id) => !ids.has(id));
    if (unknown) {
      throw new Refusal(`${story.id} depends on ${unknown}, which is no story in ${path}. Correct or remove that id.`);
    }
  }
}

/** Stories that wait for each other would never be offered. */
export function refuseCycles(stories: StorySpec[], path: string): void {
  const unexplored = new Map(stories.map((story) => [story.id, [...story.dependsOn]]));
  for (const story of stories) {
    const trail = [story.id];
    for (let id = trail.at(-1); id !== undefined; id = trail.at(-1)) {
      const next = unexplored.get(id)?.pop();
      if (next === undefined) {
        trail.pop();
      } else if (trail.includes(next)) {
        const cycle = [...trail.slice(trail.indexOf(next)), next].join(' -> ');
        throw new Refusal(`${path} has a dependency cycle: ${cycle}. Remove one of these dependencies.`);
      } else {
        trail.push(next);
      }
    }
  }
}
