import { readFileSync } from 'node:fs';
import type { Edit, Node } from 'jsonc-parser';
import type { Story, StorySpec } from '../loop/story.ts';
import { replaceFile } from '../support/files.ts';
import { append, applyEdits, replace } from '../support/json-edit.ts';
import { withKnownIds } from './prd-drift.ts';
import { openPrd, type PrdEntry } from './prd-read.ts';
import {
  approvalsOf,
  DONE_WORDS,
  fieldsOf,
  flagOf,
  isApproving,
  isDone,
  isOneOf,
  isTrue,
  KEYS,
  statusOf,
  valueAt,
} from './prd-story.ts';

export interface Approval {
  tree: string;
  at: string;
  evidence: 'witnessed' | 'reported';
}

export interface StoryMark {
  id: string;
  done: boolean;
  approval?: Approval;
}

/** A mark for a story that the file no longer has is passed over: `prdDrift` reports that story. */
export function markStories(path: string, known: StorySpec[], marks: StoryMark[]): void {
  const { text, entries } = openPrd(path);
  const markers = markersOf(entries);
  const markOf = new Map(marks.map((mark) => [mark.id, mark]));
  const edits = withKnownIds(entries, known).flatMap(({ node, story }) => {
    const mark = markOf.get(story.id);
    return mark ? markEdits(text, node, mark, markers) : [];
  });
  save(path, text, edits);
}

export function appendStories(path: string, stories: StorySpec[]): void {
  const { text, list, entries } = openPrd(path);
  const members = storiesAsJson(entries, stories).map((value) => ({ value }));
  save(path, text, append(text, list, members));
}

/** The PRD of a loop that was started without one. */
export function ownPrdText(goal: string, stories: Story[]): string {
  const written = storiesAsJson([], stories).map((story, index) => ({ ...story, passes: stories[index]?.passes }));
  return `${JSON.stringify({ schemaVersion: 1, goal, stories: written }, null, 2)}\n`;
}

function markEdits(text: string, story: Node, { done, approval }: StoryMark, markers: Markers): Edit[] {
  const fields = doneFields(story, done, markers);
  if (!done || !approval) {
    // An approval stands only while its story stays done.
    const stale = done && isDone(story) ? [] : approvalsOf(story);
    const withdrawn = stale.flatMap((node) => replace(text, node, isTrue(node) ? false : 'pending'));
    return [...setFields(text, story, fields), ...withdrawn];
  }
  const record = { approved: true, ...approval };
  const review = fieldsOf(story, KEYS.review).find((field) => field.value.type === 'object')?.value;
  if (!review) {
    const key = KEYS.review.find((name) => !valueAt(story, name)?.value);
    return setFields(text, story, { ...fields, ...(key ? { [key]: record } : { architectVerified: true }) });
  }
  const objections = fieldsOf(review, KEYS.verdict).filter((field) => !isApproving(field.value));
  const overruled = objections.flatMap((field) => replace(text, field.value, 'approved'));
  return [...setFields(text, story, fields), ...setFields(text, review, record), ...overruled];
}

function doneFields(story: Node, done: boolean, markers: Markers): Record<string, unknown> {
  const flag = flagOf(story);
  const status = statusOf(story);
  if (!flag && !status) return done ? { [markers.flagKey ?? 'passes']: true } : {};
  const word = done ? markers.status?.done : markers.status?.open;
  return {
    ...(flag && isTrue(flag.value) !== done && { [flag.key]: done }),
    ...(status && isOneOf(status.value, DONE_WORDS) !== done && { [status.key]: word }),
  };
}

/** Replaces the fields that the object has, and adds the others at its end. */
function setFields(text: string, object: Node, fields: Record<string, unknown>): Edit[] {
  const members = Object.entries(fields).map(([key, value]) => ({ key, value, node: valueAt(object, key) }));
  const missing = members.filter(({ node }) => !node);
  return [
    ...members.flatMap(({ node, value }) => (node ? replace(text, node, value) : [])),
    ...append(text, object, missing),
  ];
}

function save(path: string, text: string, edits: Edit[]): void {
  const edited = applyEdits(text, edits);
  if (edited === text) return;
  const bom = readFileSync(path, 'utf8').startsWith('\uFEFF') ? '\uFEFF' : '';
  replaceFile(path, bom + edited, { durable: true });
}

/** How a file says that a story is done. Each part is undefined where the file does not use it. */
interface Markers {
  flagKey: string | undefined;
  status: { key: string; done: string; open: string } | undefined;
}

const OPEN_WORDS = ['pending', 'todo', 'open', 'not-started', 'backlog', 'planned'] as const;

function markersOf(entries: PrdEntry[]): Markers {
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
function storiesAsJson(entries: PrdEntry[], stories: StorySpec[]): Record<string, unknown>[] {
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
