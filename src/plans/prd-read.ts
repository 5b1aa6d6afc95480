import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';
import { refuseCycles, refuseUnknownDependencies } from './dependencies.ts';
import { firstText, valueAt } from './json-fields.ts';
import { openPrd, type PrdEntry } from './prd-file.ts';
import { approvalsOf, blockerOf, isDone, isSkipped } from './prd-story.ts';

export interface PrdStory extends StorySpec {
  done: boolean;
  approved: boolean;
  /** The file marks it as blocked. */
  blockedBy?: string;
}

export interface Prd {
  goal: string | undefined;
  stories: PrdStory[];
  /** The ids of the stories that the file says to skip. They are not in `stories`. */
  skipped: string[];
}

const GOAL_KEYS = ['goal', 'name', 'description', 'title', 'project'];

export function readPrd(path: string): Prd {
  const { root, entries } = openPrd(path);
  const wanted = entries.filter((entry) => !isSkipped(entry.node));
  if (entries.length === 0) throw new Refusal(`The list of stories in ${path} is empty. Add at least one story.`);
  if (wanted.length === 0) throw new Refusal(`Every story in ${path} is marked to skip. Unmark at least one.`);
  const all = entries.map((entry) => entry.story);
  refuseUnknownDependencies(all, path);
  refuseCycles(all, path);
  return {
    goal: firstText(root, GOAL_KEYS) ?? firstText(valueAt(root, 'project'), GOAL_KEYS),
    stories: wanted.map(prdStoryOf),
    skipped: entries.filter((entry) => isSkipped(entry.node)).map((entry) => entry.story.id),
  };
}

function prdStoryOf({ node, story }: PrdEntry): PrdStory {
  const blockedBy = blockerOf(node);
  return { ...story, done: isDone(node), approved: approvalsOf(node).length > 0, ...(blockedBy && { blockedBy }) };
}
