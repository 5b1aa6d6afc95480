import type { Node } from 'jsonc-parser';
import type { StorySpec } from '../loop/story.ts';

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

export function progressOf(story: Node): { done: boolean; approved: boolean; blockedBy?: string } {
  const progress = { done: isDone(story), approved: approvalsOf(story).length > 0 };
  if (progress.done || !isMarked(story, ['blocked'])) return progress;
  return { ...progress, blockedBy: firstText(story, ['blockedReason']) ?? 'marked as blocked in the PRD' };
}

function isMarked(story: Node, words: string[]): boolean {
  return fieldsOf(story, words).some((field) => isTrue(field.value)) || isOneOf(statusOf(story)?.value, words);
}

export interface Field {
  /** As the file spells it. */
  key: string;
  value: Node;
}

/** `dependsOn`, `depends_on` and `DependsOn` are one word, and so are `not-started` and `Not Started`. */
function fold(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, '');
}

function fieldsIn(object: Node | undefined): Field[] {
  if (object?.type !== 'object') return [];
  return (object.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ key: key.value, value }] : [],
  );
}

/** The fields with these names, in the order of the names. Of a repeated key the last counts, as in `JSON.parse`. */
export function fieldsOf(object: Node | undefined, names: readonly string[]): Field[] {
  const fields = new Map(fieldsIn(object).map((field) => [fold(field.key), field]));
  return names.flatMap((name) => fields.get(fold(name)) ?? []);
}

export function valueAt(object: Node | undefined, name: string): Node | undefined {
  return fieldsOf(object, [name])[0]?.value;
}

/** Undefined for anything but a number or a string with something in it. */
function textOf(node: Node | undefined): string | undefined {
  return node?.type === 'string' || node?.type === 'number' ? String(node.value).trim() || undefined : undefined;
}

export function firstText(object: Node | undefined, names: readonly string[]): string | undefined {
  return fieldsOf(object, names)
    .map((field) => textOf(field.value))
    .find(Boolean);
}

/** Every text under a node. An object that has one of `names` stands for that text alone. */
function textsOf(node: Node, names: readonly string[]): string[] {
  const text = textOf(node) ?? firstText(node, names);
  if (text) return [text];
  const parts = node.type === 'array' ? (node.children ?? []) : fieldsIn(node).map((field) => field.value);
  return parts.flatMap((part) => textsOf(part, names));
}

export function isOneOf(node: Node | undefined, words: readonly string[]): boolean {
  const word = fold(String(node?.value));
  return words.some((candidate) => fold(candidate) === word);
}

export const isTrue = (node: Node | undefined): boolean => isOneOf(node, ['true', 'yes', '1']);
export const isApproving = (verdict: Node): boolean => isOneOf(verdict, ['approve', 'approved']);
export const isSkipped = (story: Node): boolean => isMarked(story, ['skip', 'skipped']);
