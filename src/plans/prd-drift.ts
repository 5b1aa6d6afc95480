import { existsSync } from 'node:fs';
import { type StorySpec, specOf } from '../loop/story.ts';
import type { FindingItem } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { Refusal } from '../support/refusal.ts';
import { normalized } from './names.ts';
import { refuseCycles } from './prd-read.ts';
import { type KnownStory, openTaskList } from './task-list.ts';

interface PrdDrift {
  dropped: FindingItem[];
  /** New stories, and known ones that only gained criteria. There the known criteria come first, in their order. */
  added: StorySpec[];
  /** Undefined when the file is gone or cannot be read. */
  current: StorySpec[] | undefined;
}

const QUOTE_LENGTH = 80;

/** How the file differs from the stories that the ledger knows. */
export function prdDrift(known: KnownStory[], path: string): PrdDrift {
  try {
    const listed = openTaskList(path, known).items.filter((item) => !item.skipped);
    const before = new Map(known.map((story) => [story.id, story]));
    const inFile = listed.map(({ id, story }, index) => {
      const below = before.has(story.id) ? before.get(story.id)?.below : (listed[index - 1]?.story.id ?? '');
      return id || below === undefined ? story : { ...story, below };
    });
    refuseCycles(inFile, path);
    const after = new Map(inFile.map((story) => [story.id, story]));
    const lost = new Map(known.map((story) => [story.id, lossesSince(story, after.get(story.id))]));
    const isIntact = ({ id }: StorySpec): boolean => !lost.get(id)?.length;
    // A drop or an edit is not written to the file, so reading the file must not undo one.
    const adopted = inFile.map((story) => {
      const was = before.get(story.id);
      return was && (was.dropped || was.original) && isIntact(was) ? specOf(was) : story;
    });
    return {
      dropped: [...lost.values()].flat(),
      added: inFile.filter(isIntact).flatMap((story) => additionsTo(before.get(story.id), story) ?? []),
      current: [
        ...adopted.map(({ below: _, ...story }) => story),
        ...known.filter((story) => story.dropped && !after.has(story.id)).map(specOf),
      ],
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const label = existsSync(path) ? error.message : `${path} was deleted`;
    return { dropped: [itemOf(label, label.replaceAll(path, ''))], added: [], current: undefined };
  }
}

/** The file may hold an edited story in the words that it came with, or in the new ones. */
function lossesSince(was: KnownStory, now: StorySpec | undefined): FindingItem[] {
  const losses = was.dropped ? [] : lossesOf(was, now);
  return was.original && losses.length > 0 ? lossesOf({ ...was.original, id: was.id }, now) : losses;
}

function lossesOf(was: StorySpec, now: StorySpec | undefined): FindingItem[] {
  const name = `${was.id} ${quote(was.title)}`;
  if (!now) return [itemOf(`${name} was removed or skipped`, was.id, was.title)];
  const wording = [was.title, was.description ?? ''].filter((text) => text.trim());
  const newWording = [now.title, now.description ?? ''];
  // A criterion that only repeats the story's own text is reported with that text, not again.
  const lost = missingFrom([...now.criteria, ...wording], was.criteria);
  const items = lost.map((text) => itemOf(`${was.id} criterion ${quote(text)} was removed or reworded`, was.id, text));
  if (missingFrom(newWording, wording).length === 0) return items;
  return [itemOf(`${name} was reworded`, was.id, ...newWording), ...items];
}

function additionsTo(was: KnownStory | undefined, now: StorySpec): StorySpec | undefined {
  if (!was) return now;
  const gained = was.dropped ? [] : missingFrom([...was.criteria, ...(was.original?.criteria ?? [])], now.criteria);
  if (gained.length === 0) return undefined;
  const kept = was.original ? specOf(was) : { ...now, ...(was.details && { details: was.details }) };
  return { ...kept, criteria: [...was.criteria, ...gained] };
}

function missingFrom(present: string[], texts: string[]): string[] {
  if (texts.every((text, index) => text === present[index])) return [];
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
