// What one task of a Markdown file says, and how it is marked.
import type { Edit } from 'jsonc-parser';
import { lines, present } from '../../../loop/text.ts';
import { normalized } from '../../names.ts';
import type { TaskItem } from '../format.ts';
import { withCasingOf } from '../record-writer.ts';
import { meaningOf } from '../status.ts';
import { dependenciesIn, dependenciesUnder } from './dependencies.ts';
import { labelledCriteria } from './headings.ts';
import { headingName, headingText, isStruckOut, itemName, type Name, saysDone, saysOptional } from './names.ts';
import { type Box, boxedUnder, type ListItem, type Mark, type Section, sectionsIn } from './outline.ts';
import type { Task } from './tasks.ts';

export interface Context {
  /** The letter with which the file ticks its boxes. */
  tick: string;
  goal: string | undefined;
  /** The `titleKey` of each task. */
  titles: Set<string>;
  /** The titles and criteria of the loop's stories. What a loop has taken on does not become optional. */
  known: Set<string>;
  /** Filled as the tasks are read: their ids, and the optional subtasks that are left out. */
  ids: Set<string>;
  optional: string[];
}

const TICK = /[xX✓✔✅]/u;
/** Such as `_Requirements: 1.2_`, which no evidence could prove. */
const ASIDE = /^([_*])[^_*]+\1$/;
/** A line such as `**Files:**` or `Status: open`. */
const FIELD = /^[*_]*[\p{L} ]{1,20}[*_]*:/u;

const isTicked = (box: Box): boolean => TICK.test(box.mark);

export function nameOf(task: Task): Name {
  return 'item' in task ? itemName(task.item.text) : headingName(task.section.heading);
}

export function storyOf(task: Task, context: Context): TaskItem {
  // Numbering often starts again in each section, so a repeated id stays part of the title.
  const whole = 'item' in task ? task.item.text : headingText(task.section.heading);
  const written = nameOf(task);
  const name = written.id && context.ids.has(written.id) ? { id: undefined, title: whole } : written;
  if (name.id) context.ids.add(name.id);
  const story = 'item' in task ? fromItem(task.item, name, context) : fromSection(task, name, context);
  const { title, description, criteria } = story.content;
  const isListed = task.under && task.under !== context.goal;
  const details = lines(isListed && `Listed under: ${task.under}`, story.content.details);
  const content = {
    title,
    ...(description && { description }),
    ...(details && { details }),
    criteria: criteria.length > 0 ? criteria : [title],
    ...(task.phase !== undefined && { phase: task.phase }),
    dependsOn: [],
  };
  return { ...story, content };
}

function fromItem(task: ListItem, { id, title }: Name, context: Context): TaskItem {
  const isLeftOut = isOptional(task, context);
  const nested = isLeftOut ? [] : withDescendants(task.children, context);
  const asides = nested.flatMap((item) => (isAside(item) ? [item.text, ...item.blocks] : item.blocks));
  const description = task.blocks.join('\n\n').replace(/^\\/, '');
  return {
    id,
    content: { title, description, details: asides.join('\n'), criteria: criteriaIn(nested), dependsOn: [] },
    mayDependOn: [task, ...nested].flatMap(({ text }) => dependenciesIn(text, context.titles)),
    progress: { done: boxesOf([task]).some(isTicked), approved: false },
    skipped: isLeftOut || isStruckOut(task.text) || isStruckOut(title),
    mark: ({ done, subtasks }) => tick([...boxesOf([task]), ...(subtasks ? subtaskBoxes(nested) : [])], done, context),
  };
}

function fromSection(task: Extract<Task, { section: Section }>, { id, title }: Name, context: Context): TaskItem {
  const { section, listed } = task;
  const sections = sectionsIn(section);
  const boxed = withDescendants([...boxedUnder(section), ...(listed?.children ?? [])], context);
  const labelled = criteriaIn(withDescendants(sections.flatMap(labelledCriteria), context));
  const description = descriptionOf(section);
  const body = sections.flatMap((it) => [it === section ? '' : `${it.heading}:`, ...it.blocks.map(({ text }) => text)]);
  const prose = sections.flatMap(({ blocks }) => blocks.flatMap(({ type, text }) => (type === 'code' ? [] : text)));
  const own = boxesOf([section, ...(listed ? [listed] : [])]);
  const steps = subtaskBoxes([...boxed, ...sections.slice(1)]);
  const status = meaningOf(section.status?.mark) && section.status;
  const isMarked = own.some(isTicked) || saysDone(section.heading) || meaningOf(status?.mark) === 'done';
  const isAllTicked = own.length === 0 && !status && steps.length > 0 && steps.every(isTicked);
  return {
    id,
    content: {
      title,
      description: normalized(description),
      details: lines(
        ...body.map((text) => (text.startsWith(description) ? text.slice(description.length).trim() : text)),
      ),
      criteria: labelled.length > 0 ? [...new Set(labelled)] : criteriaIn(boxed.filter(({ box }) => box)),
      dependsOn: [],
    },
    mayDependOn: [
      ...present(section.heading, listed?.text).flatMap((text) => dependenciesIn(text, context.titles)),
      ...dependenciesUnder(prose.join('\n'), context.titles),
    ],
    progress: { done: isMarked || isAllTicked, approved: false },
    skipped:
      /~~[^~]+~~$|^~~/.test(section.heading) ||
      meaningOf(status?.mark) === 'skipped' ||
      isOptional({ box: section.box, text: title }, context),
    mark: ({ done, subtasks }) => [
      ...tick([...own, ...(subtasks ? steps : [])], done, context),
      ...(status ? setStatus(status, done) : []),
    ],
  };
}

/** The first paragraph, of the task or of its "Description", as far as it is prose. */
export function descriptionOf(section: Section): string {
  const named = sectionsIn(section).find(({ heading }) => /^description:?$/i.test(heading));
  const { blocks } = named ?? section;
  const end = blocks.findIndex(({ items }) => items.some(({ box }) => box));
  const paragraphs = blocks.slice(0, end < 0 ? undefined : end).filter(({ type }) => type === 'paragraph');
  const all = paragraphs.find(({ text }) => !FIELD.test(text))?.text.split('\n') ?? [];
  const firstField = all.findIndex((line) => FIELD.test(line));
  const text = all.slice(0, firstField < 0 ? undefined : firstField).join('\n');
  // A longer one would be cut in the prompt, and is shown whole among the details.
  return Buffer.byteLength(text) > 1000 ? '' : text;
}

function isOptional({ box, text }: Pick<ListItem, 'box' | 'text'>, { known }: Context): boolean {
  if (!box?.isStarred && !saysOptional(text) && !saysOptional(itemName(text).title)) return false;
  return !known.has(text) && !known.has(itemName(text).title);
}

/** Without those that are struck out or optional. */
function withDescendants(items: ListItem[], context: Context): ListItem[] {
  return items.flatMap((item) => {
    if (isStruckOut(item.text)) return [];
    if (!isOptional(item, context)) return [item, ...withDescendants(item.children, context)];
    context.optional.push(item.text);
    return [];
  });
}

const isAside = ({ box, text }: ListItem): boolean => !box && ASIDE.test(text);
const criteriaIn = (items: ListItem[]): string[] => items.flatMap((item) => (!isAside(item) && item.text) || []);
const boxesOf = (parts: { box?: Box }[]): Box[] => parts.flatMap(({ box }) => box ?? []);
/** A subtask that is marked `[-]` was cancelled, and stays so. */
const subtaskBoxes = (parts: { box?: Box }[]): Box[] => boxesOf(parts).filter(({ mark }) => mark !== '-');

function tick(boxes: Box[], done: boolean, context: Context): Edit[] {
  return boxes.filter((box) => isTicked(box) !== done).map((box) => replaced(box, done ? context.tick : ' '));
}

function setStatus(status: Mark, done: boolean): Edit[] {
  if ((meaningOf(status.mark) === 'done') === done) return [];
  return [replaced(status, withCasingOf(status.mark, done ? 'done' : 'pending'))];
}

function replaced({ offset, mark }: Mark, content: string): Edit {
  return { offset, length: mark.length, content };
}
