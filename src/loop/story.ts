import type { NewStory } from './events.ts';
import type { SetAside } from './run-state.ts';
import { oneLine } from './text.ts';

export interface StorySpec {
  id: string;
  title: string;
  description?: string;
  /** What its task list says of it under other keys, such as a test strategy and subtasks. */
  details?: string;
  criteria: string[];
  /** Lower goes first. */
  priority?: number;
  dependsOn: string[];
  /** It waits for every story of a lower phase. A number, since dependencies on each would be quadratic. */
  phase?: number;
  /** For one that was added to its file without an id: the story above it there, or '' at the top. */
  below?: string;
}

export interface Story extends StorySpec {
  passes: boolean;
  /** One entry for each criterion. */
  evidence: string[];
  /** Beside each entry of `evidence`. */
  cited?: (Citation | null)[];
  /** The files touched since the story before it passed. */
  files: string[];
  /** It was already done in the PRD: with an earlier approval, or on the user's word. */
  arrivedDone?: 'approved' | 'trusted';
  blockedBy?: string;
  /** The runner moved on from it, and `blockedBy` has the reason. */
  setAside?: SetAside;
  dropped?: { by: 'user' | 'agent'; reason: string };
  /** Its first version, once it has been edited. */
  original?: StorySpec;
}

/** A test that a piece of evidence names, and what was last seen of it. */
export interface Citation {
  name: string;
  status: keyof typeof SEEN;
}

/** A dropped story is neither done nor left. */
export function keptStories(stories: Story[]): Story[] {
  return stories.filter((story) => !story.dropped);
}

export function storiesDone<T extends Pick<Story, 'passes'>>(stories: T[]): T[] {
  return stories.filter((story) => story.passes);
}

export function storiesLeft(stories: Story[]): Story[] {
  return stories.filter((story) => !story.passes && !story.dropped);
}

/** An exact id comes before one in another case. */
export function findStory<T extends Pick<StorySpec, 'id'>>(stories: T[], id: string): T | undefined {
  return stories.find((it) => it.id === id) ?? stories.find((it) => it.id.toLowerCase() === id.toLowerCase());
}

export function specOf(story: StorySpec): StorySpec {
  const { id, title, description, details, criteria, priority, dependsOn, phase, below } = story;
  return { id, title, description, details, criteria, priority, dependsOn, phase, below };
}

/** What was seen of a cited test, in words. When evidence names several that pass, the earliest row here is shown. */
export const SEEN = {
  needed: 'needs the change',
  caught: 'caught a mutant of the change',
  unconfirmed: 'failed before only for lack of the new code, and caught no mutant',
  passed: 'passes, but was not seen to need the change',
  'green-before': 'was green before the change',
  failed: 'failed',
  skipped: 'was skipped',
  missing: 'did not run',
};

/** A test that merely passes may assert nothing. */
export function isWitnessed(cited: Citation | null | undefined): boolean {
  return cited?.status === 'needed' || cited?.status === 'caught';
}

export function evidenceLabel(cited: Citation | null | undefined): string {
  if (!cited) return 'reported';
  return isWitnessed(cited) ? 'witnessed' : `reported; the test "${oneLine(cited.name, 80)}" ${SEEN[cited.status]}`;
}

/** What follows a piece of evidence that is witnessed. Any other has the same in its label. */
export function witnessNote(cited: Citation | null | undefined): string {
  return cited && isWitnessed(cited) ? `, and it ${SEEN[cited.status]}` : '';
}

/** Those of the stories that are left for which this one waits. */
export function unmetDependencies(story: StorySpec, left: StorySpec[]): string[] {
  const named = new Set(story.dependsOn);
  const limit = dueAmong(left)(story) ? Number.NEGATIVE_INFINITY : (story.phase ?? 0);
  return left.filter(({ id, phase = limit }) => named.has(id) || phase < limit).map(({ id }) => id);
}

/** A story is due in the first phase that has stories left, or sooner if one of those depends on it. */
function dueAmong(left: StorySpec[]): (story: StorySpec) => boolean {
  const first = left.reduce((least, { phase = least }) => Math.min(least, phase), Number.POSITIVE_INFINITY);
  if (first === Number.POSITIVE_INFINITY) return () => true;
  const needed = new Set(left.flatMap(({ phase, dependsOn }) => (phase === first ? dependsOn : [])));
  const byId = new Map(needed.size > 0 ? left.map((story) => [story.id, story]) : []);
  for (const id of needed) for (const other of byId.get(id)?.dependsOn ?? []) needed.add(other);
  return ({ id, phase = first }) => phase <= first || needed.has(id);
}

/** The one story to work on: lowest priority among those that wait for no other, else file order. */
export function nextStory(stories: Story[]): Story | undefined {
  const rank = (story: Story): number => story.priority ?? Number.MAX_VALUE;
  const left = storiesLeft(stories);
  const waiting = new Set(left.map(({ id }) => id));
  const isDue = dueAmong(left);
  return left
    .filter((story) => !story.blockedBy && isDue(story) && !story.dependsOn.some((id) => waiting.has(id)))
    .sort((a, b) => rank(a) - rank(b))[0];
}

// The words of criteria that fit any task, such as "All tests pass" or "Implementation is complete".
const GENERIC_WORDS = new Set(
  `a all and are as acceptance be build builds check checks ci clean code compile compiles complete completed correct
  correctly criteria criterion done error errors everything existing expected feature finished fixed fully green has
  have implementation implemented is it lint linter linting met new no npm pass passed passes passing properly
  regression regressions requested requirement requirements run runs should still story succeed succeeds successfully
  suite task tbd test tests the there todo type typecheck typechecks unit verified warnings with without work working
  works`.split(/\s+/),
);

/** "Existing tests still pass" is all that a refactor promises, so it counts as a criterion. */
const NOTHING_BREAKS = /\b(?:existing|still|regressions?)\b/i;

export function isStockCriterion(criterion: string): boolean {
  if (NOTHING_BREAKS.test(criterion)) return false;
  const words = criterion.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.every((word) => GENERIC_WORDS.has(word));
}

export function addsCriteria(spec: StorySpec, before: Story | undefined): boolean {
  return spec.criteria.some((criterion) => !before?.criteria.includes(criterion));
}

/** A story keeps its evidence only while each of its criteria is one that the evidence was given for. */
export function storyFrom(spec: NewStory, before: Story | undefined): Story {
  if (!before?.passes || addsCriteria(spec, before)) {
    const { files = [], dropped, original } = before ?? {};
    return { ...spec, passes: spec.arrivedDone !== undefined, evidence: [], files, dropped, original };
  }
  const kept = spec.criteria.map((criterion) => before.criteria.indexOf(criterion));
  const cited = kept.map((index) => before.cited?.[index] ?? null);
  return { ...before, ...spec, evidence: kept.flatMap((index) => before.evidence[index] ?? []), cited };
}
