import type { Node } from 'jsonc-parser';
import type { StorySpec } from '../loop/story.ts';
import { fieldsOf, isOneOf, valueAt } from './json-fields.ts';
import type { PrdEntry } from './prd-file.ts';
import { DONE_WORDS, flagOf, KEYS, statusOf } from './prd-story.ts';

/** How a file says that a story is done. Each part is undefined where the file does not use it. */
export interface Markers {
  flagKey: string | undefined;
  status: { key: string; done: string; open: string } | undefined;
}

const OPEN_WORDS = ['pending', 'todo', 'open', 'not-started', 'backlog', 'planned'] as const;

export function markersOf(entries: PrdEntry[]): Markers {
  const statuses = entries.flatMap((entry) => statusOf(entry.node) ?? []);
  const [sample] = statuses;
  const wordAmong = (words: readonly [string, ...string[]]): string =>
    statuses.find((field) => isOneOf(field.value, words))?.value.value ?? inCaseOf(sample?.value.value, words[0]);
  return {
    flagKey: entries.flatMap((entry) => flagOf(entry.node) ?? [])[0]?.key,
    status: sample && { key: sample.key, done: wordAmong(DONE_WORDS), open: wordAmong(OPEN_WORDS) },
  };
}

function inCaseOf(sample: string, word: string): string {
  if (/^[A-Z]{2}/.test(sample)) return word.toUpperCase();
  return /^[A-Z]/.test(sample) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
}

/** Open stories as JSON, with the keys and words of the entries that they will join. */
export function inDialectOf(entries: PrdEntry[], stories: StorySpec[]): Record<string, unknown>[] {
  const { flagKey, status } = markersOf(entries);
  const used = (part: keyof typeof KEYS): string | undefined =>
    entries.map((entry) => fieldsOf(entry.node, KEYS[part])[0]?.key).find(Boolean);
  const key = (part: keyof typeof KEYS): string => used(part) ?? KEYS[part][0];
  const sample = (name: string, fits: (entry: PrdEntry) => boolean): Node | undefined =>
    valueAt(entries.find(fits)?.node, name);
  const withIds = entries.length === 0 || used('id') || stories.some((story) => story.dependsOn.length > 0);
  const numbered = sample('id', (entry) => !entry.positional)?.type === 'number';
  const idOf = (id: string): string | number => (numbered && String(Number(id)) === id ? Number(id) : id);
  const untitledKey = used('title') ? undefined : used('description');
  return stories.map(({ id, title, description, criteria, priority, dependsOn }) => ({
    ...(withIds && { [key('id')]: idOf(id) }),
    [(!description && untitledKey) || key('title')]: title,
    ...(description && { [key('description')]: description }),
    [key('criteria')]: criteria,
    ...(priority !== undefined && {
      [key('priority')]: sample('priority', (entry) => entry.story.priority === priority)?.value ?? priority,
    }),
    ...((dependsOn.length > 0 || used('dependsOn')) && { [key('dependsOn')]: dependsOn.map(idOf) }),
    ...((flagKey || !status) && { [flagKey ?? 'passes']: false }),
    ...(status && { [status.key]: status.open }),
  }));
}
