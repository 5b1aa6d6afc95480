import { readFileSync } from 'node:fs';
import type { Edit, Node } from 'jsonc-parser';
import type { Story, StorySpec } from '../loop/story.ts';
import { replaceFile } from '../support/files.ts';
import { appendMembers, applyEdits, replacement, setFields } from './json-edits.ts';
import { fieldsOf, isOneOf, isTrue, valueAt } from './json-fields.ts';
import { inDialectOf, type Markers, markersOf } from './prd-dialect.ts';
import { openPrd } from './prd-file.ts';
import { withKnownIds } from './prd-identity.ts';
import { approvalsOf, DONE_WORDS, flagOf, isApproving, isDone, KEYS, statusOf } from './prd-story.ts';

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
  const members = inDialectOf(entries, stories).map((value) => ({ value }));
  save(path, text, appendMembers(text, list, members));
}

/** The PRD of a loop that was started without one. */
export function ownPrdText(goal: string, stories: Story[]): string {
  const written = inDialectOf([], stories).map((story, index) => ({ ...story, passes: stories[index]?.passes }));
  return `${JSON.stringify({ schemaVersion: 1, goal, stories: written }, null, 2)}\n`;
}

function markEdits(text: string, story: Node, { done, approval }: StoryMark, markers: Markers): Edit[] {
  const fields = doneFields(story, done, markers);
  if (!done || !approval) {
    // An approval stands only while its story stays done.
    const stale = done && isDone(story) ? [] : approvalsOf(story);
    const withdrawn = stale.map((node) => replacement(node, isTrue(node) ? false : 'pending'));
    return [...setFields(text, story, fields), ...withdrawn];
  }
  const record = { approved: true, ...approval };
  const review = fieldsOf(story, KEYS.review).find((field) => field.value.type === 'object')?.value;
  if (!review) {
    const key = KEYS.review.find((name) => !valueAt(story, name)?.value);
    return setFields(text, story, { ...fields, ...(key ? { [key]: record } : { architectVerified: true }) });
  }
  const objections = fieldsOf(review, KEYS.verdict).filter((field) => !isApproving(field.value));
  const overruled = objections.map((field) => replacement(field.value, 'approved'));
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

function save(path: string, text: string, edits: Edit[]): void {
  const edited = applyEdits(text, edits);
  if (edited === text) return;
  const bom = readFileSync(path, 'utf8').startsWith('\uFEFF') ? '\uFEFF' : '';
  replaceFile(path, bom + edited, { durable: true });
}
