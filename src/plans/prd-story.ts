import type { Node } from 'jsonc-parser';
import type { StorySpec } from '../loop/story.ts';
import { type Field, fieldsOf, firstText, isOneOf, isTrue, textsOf, valueAt } from './json-fields.ts';

/** The names that people give each part of a story. The first of each is the one we write by default. */
export const KEYS = {
  id: ['id'],
  title: ['title', 'name'],
  description: ['description'],
  criteria: ['acceptanceCriteria', 'acceptance', 'criteria', 'steps'],
  priority: ['priority'],
  dependsOn: ['dependsOn', 'dependencies'],
  flag: ['passes', 'passed', 'complete', 'completed', 'done', 'tested'],
  status: ['status'],
  review: ['architect_validation', 'architect_review'],
  verdict: ['verdict', 'status'],
} as const;

export const DONE_WORDS = ['done', 'passed', 'complete', 'completed'] as const;

/** Under a flag's name, anything else is the user's own data, such as the date of completion. */
const FLAG_VALUES = ['true', 'false', 'yes', 'no', '1', '0', '', 'null'];

const PRIORITY_WORDS = [
  ['critical', 'highest', 'urgent', 'blocker'],
  ['high', 'must', 'must-have'],
  ['medium', 'normal', 'should', 'should-have'],
  ['low', 'could', 'could-have', 'nice-to-have'],
  ['lowest'],
];

/** Undefined when the story has no text. */
export function contentOf(story: Node): Omit<StorySpec, 'id'> | undefined {
  const title = firstText(story, [...KEYS.title, ...KEYS.description]);
  if (!title) return undefined;
  const description = firstText(story, KEYS.title) && firstText(story, KEYS.description);
  const priority = priorityOf(story);
  return {
    title,
    ...(description && { description }),
    criteria: criteriaOf(story) ?? [description ?? title],
    ...(priority !== undefined && { priority }),
    dependsOn: fieldsOf(story, KEYS.dependsOn).flatMap((field) => textsOf(field.value, KEYS.id)),
  };
}

function criteriaOf(story: Node): string[] | undefined {
  return [...fieldsOf(story, KEYS.criteria), ...fieldsOf(valueAt(story, 'verify'), ['checks'])]
    .map((field) => textsOf(field.value, ['text', 'criterion', 'description', 'title']))
    .find((criteria) => criteria.length > 0);
}

function priorityOf(story: Node): number | undefined {
  const number = firstText(story, KEYS.priority)?.match(/^p?(-?\d+(?:\.\d+)?)/i)?.[1];
  if (number) return Number(number);
  const rank = PRIORITY_WORDS.findIndex((words) => isOneOf(valueAt(story, 'priority'), words));
  return rank < 0 ? undefined : rank;
}

/** Only the likeliest flag counts: beside `passes`, `tested` means something else. */
export function flagOf(story: Node): Field | undefined {
  return fieldsOf(story, KEYS.flag).find(({ value }) => isOneOf(value, FLAG_VALUES));
}

export function statusOf(story: Node): Field | undefined {
  return fieldsOf(story, KEYS.status).find((field) => field.value.type === 'string');
}

export function isDone(story: Node): boolean {
  return isTrue(flagOf(story)?.value) || isOneOf(statusOf(story)?.value, DONE_WORDS);
}

/** Each value in the story that says it was approved. */
export function approvalsOf(story: Node): Node[] {
  const reviews = fieldsOf(story, KEYS.review).map((field) => field.value);
  const flags = [valueAt(story, 'architectVerified'), ...reviews.map((review) => valueAt(review, 'approved'))];
  const verdicts = reviews.flatMap((review) => fieldsOf(review, KEYS.verdict)).map((field) => field.value);
  return [...flags.filter((flag) => flag !== undefined).filter(isTrue), ...verdicts.filter(isApproving)];
}

export function isApproving(verdict: Node): boolean {
  return isOneOf(verdict, ['approve', 'approved']);
}

export function isSkipped(story: Node): boolean {
  return isMarked(story, ['skip', 'skipped']);
}

export function blockerOf(story: Node): string | undefined {
  if (isDone(story) || !isMarked(story, ['blocked'])) return undefined;
  return firstText(story, ['blockedReason']) ?? 'marked as blocked in the PRD';
}

function isMarked(story: Node, words: string[]): boolean {
  return fieldsOf(story, words).some((field) => isTrue(field.value)) || isOneOf(statusOf(story)?.value, words);
}
