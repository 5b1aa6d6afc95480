import { existsSync } from 'node:fs';
import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';
import type { FindingItem } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { claimStoryId, normalized } from './names.ts';
import { openPrd, type PrdEntry, refuseCycles } from './prd-read.ts';
import { isSkipped } from './prd-story.ts';

export interface PrdDrift {
  dropped: FindingItem[];
  /** New stories, and known ones that only gained criteria. There the known criteria come first, in their order. */
  added: StorySpec[];
  /** Undefined when the file is gone or cannot be read. */
  current: StorySpec[] | undefined;
}

const QUOTE_LENGTH = 80;

/** How the file differs from the stories that the ledger knows. */
export function prdDrift(known: StorySpec[], path: string): PrdDrift {
  try {
    const entries = withKnownIds(openPrd(path).entries, known);
    const current = entries.filter((entry) => !isSkipped(entry.node)).map((entry) => entry.story);
    refuseCycles(current, path);
    const [before, after] = [known, current].map((stories) => new Map(stories.map((story) => [story.id, story])));
    const dropped = known.flatMap((story) => lossesOf(story, after?.get(story.id)));
    return { dropped, added: current.flatMap((story) => gainOf(before?.get(story.id), story) ?? []), current };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const label = existsSync(path) ? error.message : `${path} was deleted`;
    return { dropped: [itemOf(label, label.replaceAll(path, ''))], added: [], current: undefined };
  }
}

function lossesOf(was: StorySpec, now: StorySpec | undefined): FindingItem[] {
  const name = `${was.id} ${quote(was.title)}`;
  if (!now) return [itemOf(`${name} was removed or skipped`, was.id, was.title)];
  const wording = [was.title, was.description ?? ''].filter((text) => text.trim());
  const newWording = [now.title, now.description ?? ''];
  // A criterion that only repeats the story's own text stands or falls with that text.
  const lost = missingFrom([...now.criteria, ...wording], was.criteria);
  const items = lost.map((text) => itemOf(`${was.id} criterion ${quote(text)} was removed or reworded`, was.id, text));
  if (missingFrom(newWording, wording).length === 0) return items;
  return [itemOf(`${name} was reworded`, was.id, ...newWording), ...items];
}

function gainOf(was: StorySpec | undefined, now: StorySpec): StorySpec | undefined {
  if (!was) return now;
  const gained = missingFrom(was.criteria, now.criteria);
  if (gained.length === 0 || lossesOf(was, now).length > 0) return undefined;
  return { ...now, criteria: [...was.criteria, ...gained] };
}

function missingFrom(present: string[], texts: string[]): string[] {
  const lines = new Set(present.map(normalized));
  return [...new Set(texts)].filter((text) => !lines.has(normalized(text)));
}

function itemOf(label: string, ...identity: string[]): FindingItem {
  return { key: `prd:${digest(identity.map(normalized).join('\n'))}`, label };
}

function quote(text: string): string {
  const characters = [...normalized(text)];
  return `"${characters.slice(0, QUOTE_LENGTH).join('')}${characters.length > QUOTE_LENGTH ? '...' : ''}"`;
}

const wordingOf = (story: StorySpec): string[] => [story.title, story.description ?? ''].map(normalized);
const criteriaOf = (story: StorySpec): string[] => story.criteria.map(normalized).sort();

/** Ways to match a story that has no id to a known one, surest first. A title alone comes late, because titles repeat. */
const MATCH_KEYS: ((story: StorySpec) => unknown[])[] = [
  (story) => [[wordingOf(story), criteriaOf(story)]],
  (story) => criteriaOf(story).map((criterion) => [wordingOf(story), criterion]),
  (story) => [normalized(story.title)],
  (story) => [criteriaOf(story)],
];

/** Gives each entry without an id the id of the known story that it is, or else an unused one. */
export function withKnownIds(entries: PrdEntry[], known: StorySpec[]): PrdEntry[] {
  const written = new Set(entries.filter((entry) => !entry.positional).map((entry) => entry.story.id));
  const ids = matchIds(
    entries.filter((entry) => entry.positional).map((entry) => entry.story),
    known.filter((story) => !written.has(story.id)),
  );
  const taken = new Set([...written, ...known.map((story) => story.id)]);
  return entries.map((entry, index) => {
    if (!entry.positional) return entry;
    return { ...entry, story: { ...entry.story, id: ids.get(entry.story) ?? claimStoryId(index + 1, taken) } };
  });
}

function matchIds(stories: StorySpec[], known: StorySpec[]): Map<StorySpec, string> {
  const ids = new Map<StorySpec, string>();
  const missing = new Set(known);
  for (const keysOf of MATCH_KEYS) {
    const textKeysOf = (story: StorySpec): string[] => keysOf(story).map((key) => JSON.stringify(key));
    const byKey = new Map<string, StorySpec[]>();
    for (const story of missing) {
      for (const key of textKeysOf(story)) byKey.set(key, [...(byKey.get(key) ?? []), story]);
    }
    for (const story of stories.filter((candidate) => !ids.has(candidate))) {
      const alike = textKeysOf(story).map((key) => (byKey.get(key) ?? []).filter((other) => missing.has(other)));
      // A stock criterion fits many stories, so the rarest key decides.
      const match = alike.filter((group) => group.length > 0).sort((a, b) => a.length - b.length)[0]?.[0];
      if (!match) continue;
      ids.set(story, match.id);
      missing.delete(match);
    }
  }
  return ids;
}
