import type { StoryInput } from '../config/inputs.ts';
import { union } from '../loop/amend.ts';
import type { Actor } from '../loop/contract.ts';
import type { Loop } from '../loop/state.ts';
import { findStory, isStockCriterion, type Story, type StorySpec, specOf, storiesLeft } from '../loop/story.ts';
import { oneLine, someOf } from '../loop/text.ts';
import { claimStoryId } from '../plans/names.ts';
import { Refusal, UsageError } from '../support/refusal.ts';

/** A story that the loop has already, by id or by title, only gains criteria. */
export function newStories(loop: Loop, inputs: StoryInput[], by: Actor): StorySpec[] {
  const all: MaybeDropped[] = [...loop.stories];
  const changed = new Map<string, StorySpec>();
  for (const { id, title, description, acceptanceCriteria, priority, dependsOn = [] } of inputs) {
    const known = knownStory(all, { id, title });
    const criteria = union(known?.criteria ?? [], acceptanceCriteria);
    if (criteria.length === known?.criteria.length) continue;
    if (known && loop.contract.prd)
      throw new Refusal(`${known.id} comes from the PRD. Add a story with another title instead.`);
    if (by === 'agent' && !known && criteria.every(isStockCriterion)) {
      throw new UsageError(
        `"${title}" needs a criterion particular to the task, not "${oneLine(criteria[0] ?? '', 80)}". Example: "An empty string gives an empty list"`,
      );
    }
    const unknown = dependsOn.find((dependency) => !all.some((story) => story.id === dependency));
    if (unknown)
      throw new UsageError(`"${title}" depends on ${unknown}, which is no earlier story. Give an id such as US-001.`);

    const takenIds = new Set(all.map((it) => it.id));
    const story = known
      ? { ...specOf(known), criteria }
      : { id: id ?? claimStoryId(all.length + 1, takenIds), title, description, criteria, priority, dependsOn };
    all.splice(known ? all.indexOf(known) : all.length, 1, story);
    changed.set(story.id, story);
  }
  return [...changed.values()];
}

type MaybeDropped = StorySpec & Pick<Story, 'dropped'>;

/** A story that is wanted again after it was dropped is a new one. */
export function knownStory(
  stories: MaybeDropped[],
  { id, title }: Pick<StoryInput, 'id' | 'title'>,
): StorySpec | undefined {
  return stories.findLast((story) => (id ? story.id === id : story.title === title && !story.dropped));
}

export function storyNamed({ stories }: Loop, id: string): Story {
  const story = findStory(stories, id);
  if (story) return story;
  const left = storiesLeft(stories).map((it) => it.id);
  throw new Refusal(
    `There is no story ${id}. ${left.length > 0 ? `Open: ${someOf(left, 8)}.` : 'Add one with `story add`.'}`,
  );
}
