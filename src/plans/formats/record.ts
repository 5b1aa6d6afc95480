// What one story of a JSON or YAML file says.
import type { Node } from 'jsonc-parser';
import type { StorySpec } from '../../loop/story.ts';
import {
  canonical,
  type Field,
  fieldsIn,
  fieldsOf,
  firstText,
  isOneOf,
  isTrue,
  textOf,
  textsOf,
  valueAt,
} from './fields.ts';
import type { Progress } from './format.ts';
import { isLink } from './links.ts';
import { DONE_WORDS, meaningOf, SKIP_WORDS } from './status.ts';

/** The names that people give each part of a story. The first of each is the one we write by default. */
export const KEYS = {
  id: ['id'],
  title: ['title', 'name'],
  description: ['description'],
  criteria: ['acceptanceCriteria', 'acceptance', 'criteria', 'steps'],
  priority: ['priority'],
  dependsOn: ['dependsOn', 'dependencies'],
  mayDependOn: ['deps', 'blockedBy'],
  subtasks: ['subtasks'],
  flag: ['passes', 'passed', 'complete', 'completed', 'done', 'tested'],
  status: ['status'],
  review: ['architect_validation', 'architect_review'],
  verdict: ['verdict', 'status'],
} as const;

/** Keys that are read for another purpose, or that say nothing about the work. */
const OTHER_KEYS = ['verify', 'blockedReason', 'expansionPrompt', 'parentId', 'evidence', 'completionNotes'];
const BOOKKEEPING = ['contentHash', 'createdBy', 'sourceRepo', 'closeReason', 'assignee'];
const NO_DETAILS = new Set([...Object.values(KEYS).flat(), ...OTHER_KEYS, ...BOOKKEEPING].map(canonical));
const TIMESTAMP = /^\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?$/;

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
export function titleOf(story: Node): string | undefined {
  return firstText(story, [...KEYS.title, ...KEYS.description, 'content']);
}

/** `fallback` is the title of a story that has none under a title's key. */
export function contentOf(story: Node, fallback: string): Omit<StorySpec, 'id'> {
  const title = firstText(story, KEYS.title) ?? fallback;
  const described = firstText(story, KEYS.description);
  const description = firstText(story, KEYS.title) || described !== title ? described : undefined;
  const phase = firstText(story, ['phase'])?.match(/\d+(?:\.\d+)?/)?.[0];
  const [details, priority] = [detailsOf(story).join('\n'), priorityOf(story)];
  return {
    title,
    ...(description && { description }),
    ...(details && { details }),
    criteria: criteriaOf(story) ?? [description ?? title],
    ...(priority !== undefined && { priority }),
    ...(phase && { phase: Number(phase) }),
    dependsOn: idsUnder(story, KEYS.dependsOn),
  };
}

export function idsUnder(story: Node, keys: readonly string[]): string[] {
  return fieldsOf(story, keys)
    .flatMap(({ value }) => (value.type === 'array' ? (value.children ?? []) : value))
    .flatMap((node) => (isLink(node) ? [] : textsOf(node, KEYS.id)));
}

/** What the story says in words under any other key, such as `testStrategy`, and then its subtasks. */
function detailsOf(story: Node): string[] {
  const isMain = ({ key }: Field): number => Number(canonical(key) === 'details');
  const fields = fieldsIn(story)
    .sort((a, b) => isMain(b) - isMain(a))
    .flatMap(({ key, value }) => {
      const texts = NO_DETAILS.has(canonical(key)) || value.type === 'number' ? [] : textsOf(value, []);
      const text = texts.filter((it) => !TIMESTAMP.test(it)).join('; ');
      return text ? [canonical(key) === 'details' ? text : `${key}: ${text}`] : [];
    });
  const subtasks = directSubtasksOf(story).flatMap((subtask) => {
    const words = [
      textOf(subtask),
      ...fieldsOf(subtask, [...KEYS.title, ...KEYS.description]).map(({ value }) => textOf(value)),
    ];
    const lines = [...words, ...(criteriaOf(subtask) ?? []), ...detailsOf(subtask)].filter(Boolean);
    return lines.length > 0 ? [`Subtask: ${lines.join('\n').replaceAll('\n', '\n  ')}`] : [];
  });
  return [...fields, ...subtasks];
}

function directSubtasksOf(story: Node): Node[] {
  const list = valueAt(story, 'subtasks');
  return list?.type === 'array' ? (list.children ?? []).filter((subtask) => !isSkipped(subtask)) : [];
}

/** At any depth, without the cancelled and deferred ones. */
export function subtasksOf(story: Node): Node[] {
  return directSubtasksOf(story).flatMap((subtask) => [subtask, ...subtasksOf(subtask)]);
}

function criteriaOf(story: Node): string[] | undefined {
  return [...fieldsOf(story, KEYS.criteria), ...fieldsOf(valueAt(story, 'verify'), ['checks'])]
    .map(({ value }) => listInText(story, value) ?? textsOf(value, ['text', 'criterion', 'description', 'title']))
    .find((criteria) => criteria.length > 0);
}

/** beads keeps an issue's criteria in one text, as a Markdown list. */
function listInText(story: Node, node: Node): string[] | undefined {
  const [intro, ...items] = textOf(node)?.split(/^[-*] +(?:\[[ xX]\] +)?/m) ?? [];
  if (!valueAt(story, 'issueType')) return undefined;
  return intro === '' ? items.map((item) => item.trim()).filter(Boolean) : undefined;
}

export function priorityOf(story: Node): number | undefined {
  const number = firstText(story, KEYS.priority)?.match(/^p?(-?\d+(?:\.\d+)?)/i)?.[1];
  if (number) return Number(number);
  const rank = PRIORITY_WORDS.findIndex((words) => isOneOf(valueAt(story, 'priority'), words));
  return rank < 0 ? undefined : rank;
}

/** Only the first flag in `KEYS.flag` counts: beside `passes`, `tested` means something else. */
export function flagOf(story: Node): Field | undefined {
  return fieldsOf(story, KEYS.flag).find(({ value }) => isOneOf(value, FLAG_VALUES));
}

export function statusOf(story: Node): Field | undefined {
  return fieldsOf(story, KEYS.status).find((field) => field.value.type === 'string');
}

export function unknownStatusOf(story: Node): string | undefined {
  const status = textOf(statusOf(story)?.value);
  return meaningOf(status) ? undefined : status;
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

export function progressOf(story: Node): Progress {
  const progress = { done: isDone(story), approved: approvalsOf(story).length > 0 };
  if (progress.done || !isMarked(story, ['blocked'])) return progress;
  return { ...progress, blockedBy: firstText(story, ['blockedReason']) ?? 'marked as blocked in the PRD' };
}

function isMarked(story: Node, words: string[]): boolean {
  return fieldsOf(story, words).some((field) => isTrue(field.value)) || isOneOf(statusOf(story)?.value, words);
}

export const isApproving = (verdict: Node): boolean => isOneOf(verdict, ['approve', 'approved']);
export const isSkipped = (story: Node): boolean => isMarked(story, SKIP_WORDS);
