import { existsSync } from 'node:fs';
import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';
import type { FindingItem } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { refuseCycles } from './dependencies.ts';
import { oneLine } from './names.ts';
import { openPrd } from './prd-file.ts';
import { withKnownIds } from './prd-identity.ts';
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
    return { ...compare(known, current), current };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const label = existsSync(path) ? error.message : `${path} was deleted`;
    return { dropped: [itemOf(label, label.replaceAll(path, ''))], added: [], current: undefined };
  }
}

function compare(known: StorySpec[], current: StorySpec[]): Omit<PrdDrift, 'current'> {
  const before = new Map(known.map((story) => [story.id, story]));
  const after = new Map(current.map((story) => [story.id, story]));
  return {
    dropped: known.flatMap((story) => lossesOf(story, after.get(story.id))),
    added: current.flatMap((story) => gainOf(before.get(story.id), story) ?? []),
  };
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
  const lines = new Set(present.map(oneLine));
  return [...new Set(texts)].filter((text) => !lines.has(oneLine(text)));
}

function itemOf(label: string, ...identity: string[]): FindingItem {
  return { key: `prd:${digest(identity.map(oneLine).join('\n'))}`, label };
}

function quote(text: string): string {
  const characters = [...oneLine(text)];
  return `"${characters.slice(0, QUOTE_LENGTH).join('')}${characters.length > QUOTE_LENGTH ? '...' : ''}"`;
}
