import type { StoryInput } from '../config/inputs.ts';
import type { Actor } from '../loop/contract.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Situation } from '../loop/judge.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { isStockCriterion, type Story, type StorySpec, unmetDependencies } from '../loop/story.ts';
import { counted, someOf } from '../loop/text.ts';
import { claimStoryId } from '../plans/names.ts';
import { union } from './contract.ts';
import type { Caller } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

const MOST_FILES_KEPT = 500;

/** A story that the loop has already, by id or by title, only gains criteria. */
export function newStories(loop: Loop, inputs: StoryInput[], by: Actor): StorySpec[] {
  const all: StorySpec[] = [...loop.stories];
  const changed = new Map<string, StorySpec>();
  for (const { id, title, description, acceptanceCriteria, priority, dependsOn = [] } of inputs) {
    const known = all.findLast((story) => (id ? story.id === id : story.title === title));
    const criteria = union(known?.criteria ?? [], acceptanceCriteria);
    if (criteria.length === known?.criteria.length) continue;
    if (known && loop.contract.prd)
      throw new Refusal(`${known.id} comes from the PRD. Add a story with another title instead.`);
    if (by === 'agent' && !known && criteria.every(isStockCriterion)) {
      throw new UsageError(
        `"${title}" needs an acceptanceCriteria entry particular to the task. Example: "An empty string gives an empty list"`,
      );
    }
    const unknown = dependsOn.find((dependency) => !all.some((story) => story.id === dependency));
    if (unknown) throw new UsageError(`dependsOn: ${unknown} is no earlier story. Example: "dependsOn":["US-001"]`);

    const story = known
      ? { ...specOf(known), criteria }
      : {
          id: id ?? claimStoryId(all.length + 1, new Set(all.map((it) => it.id))),
          title,
          description,
          criteria,
          priority,
          dependsOn,
        };
    all.splice(known ? all.indexOf(known) : all.length, 1, story);
    changed.set(story.id, story);
  }
  return [...changed.values()];
}

function specOf({ id, title, description, criteria, priority, dependsOn }: StorySpec): StorySpec {
  return { id, title, description, criteria, priority, dependsOn };
}

export function addStory(caller: Caller, input: StoryInput): Situation {
  return OpenLoop.running(caller).add((loop): LoopEvent[] => {
    const stories = newStories(loop, [input], caller.actor);
    return stories.length > 0 ? [{ type: 'stories-added', stories }] : [];
  }).situation;
}

export function passStory(caller: Caller, id: string, evidence: string[]): Situation {
  const open = OpenLoop.running(caller);
  open.requireTree();
  open.add((loop) => {
    const story = storyNamed(loop, id);
    const waitsFor = unmetDependencies(story, loop.stories);
    if (waitsFor.length > 0) throw new Refusal(`${story.id} depends on ${someOf(waitsFor)}. Finish that first.`);
    if (evidence.length < story.criteria.length) {
      const criteria = story.criteria.map((criterion, index) => `${index + 1}. ${criterion}`).join('\n');
      const count = counted(story.criteria.length, 'criterion', 'criteria');
      throw new UsageError(`${story.id} has ${count}:\n${criteria}\nGive one --evidence "<proof>" for each, in order.`);
    }
    const touched = open.seen.changes.filter(({ path, content }) => loop.storyFiles.get(path) !== content);
    return [{ type: 'story-passed', id: story.id, evidence, touched: touched.slice(0, MOST_FILES_KEPT) }];
  });
  return open.enforceLimits().situation;
}

export function blockStory(caller: Caller, id: string, reason: string): Situation {
  const open = OpenLoop.running(caller).add((loop) => {
    const story = storyNamed(loop, id);
    if (story.passes) throw new Refusal(`${story.id} has passed already. To note a doubt about it, \`record\` a gap.`);
    return [{ type: 'story-blocked', id: story.id, reason }];
  });
  return open.enforceLimits().situation;
}

function storyNamed({ stories }: Loop, id: string): Story {
  const story = stories.find((it) => it.id === id) ?? stories.find((it) => it.id.toLowerCase() === id.toLowerCase());
  if (story) return story;
  const left = stories.filter((it) => !it.passes).map((it) => it.id);
  throw new Refusal(
    `There is no story ${id}. ${left.length > 0 ? `Open: ${someOf(left, 8)}.` : 'Add one with `story add`.'}`,
  );
}
