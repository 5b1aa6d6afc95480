import type { StorySpec } from '../loop/story.ts';
import { claimStoryId, oneLine } from './names.ts';
import type { PrdEntry } from './prd-file.ts';

/** What shows two stories to be the same one, surest first. A title alone comes late, because titles repeat. */
const LIKENESSES: ((story: StorySpec) => unknown[])[] = [
  (story) => [[wordingOf(story), criteriaOf(story)]],
  (story) => criteriaOf(story).map((criterion) => [wordingOf(story), criterion]),
  (story) => [oneLine(story.title)],
  (story) => [criteriaOf(story)],
];

function wordingOf(story: StorySpec): string[] {
  return [story.title, story.description ?? ''].map(oneLine);
}

function criteriaOf(story: StorySpec): string[] {
  return story.criteria.map(oneLine).sort();
}

/** Gives each entry without an id the id of the known story that it is, or else an unused one. */
export function withKnownIds(entries: PrdEntry[], known: StorySpec[]): PrdEntry[] {
  const written = new Set(entries.filter((entry) => !entry.positional).map((entry) => entry.story.id));
  const ids = recognise(
    entries.filter((entry) => entry.positional).map((entry) => entry.story),
    known.filter((story) => !written.has(story.id)),
  );
  const taken = new Set([...written, ...known.map((story) => story.id)]);
  return entries.map((entry, index) => {
    if (!entry.positional) return entry;
    return { ...entry, story: { ...entry.story, id: ids.get(entry.story) ?? claimStoryId(index + 1, taken) } };
  });
}

function recognise(stories: StorySpec[], known: StorySpec[]): Map<StorySpec, string> {
  const ids = new Map<StorySpec, string>();
  const missing = new Set(known);
  for (const likeness of LIKENESSES) {
    const signsOf = (story: StorySpec): string[] => likeness(story).map((sign) => JSON.stringify(sign));
    const bySign = new Map<string, StorySpec[]>();
    for (const story of missing) {
      for (const sign of signsOf(story)) bySign.set(sign, [...(bySign.get(sign) ?? []), story]);
    }
    for (const story of stories.filter((candidate) => !ids.has(candidate))) {
      const alike = signsOf(story).map((sign) => (bySign.get(sign) ?? []).filter((other) => missing.has(other)));
      // A stock criterion fits many stories, so the rarest sign decides.
      const match = alike.filter((group) => group.length > 0).sort((a, b) => a.length - b.length)[0]?.[0];
      if (!match) continue;
      ids.set(story, match.id);
      missing.delete(match);
    }
  }
  return ids;
}
