// Markdown task lists: checklists, tasks as headings, and a file that is one task.
import { parse } from 'node:path';
import type { Edit } from 'jsonc-parser';
import type { StorySpec } from '../../../loop/story.ts';
import { oneLine, present, someOf } from '../../../loop/text.ts';
import { Refusal } from '../../../support/refusal.ts';
import { lineBreakOf } from '../../../support/text-file.ts';
import { normalized, titleKey } from '../../names.ts';
import { firstText } from '../fields.ts';
import type { TaskItem, TaskList } from '../format.ts';
import { KEYS } from '../record.ts';
import { holdsRecords, type RecordFile, readRecords } from '../record-list.ts';
import { parseYaml } from '../yaml.ts';
import { describesTask, splitFrontMatter, withFrontMatter } from './front-matter.ts';
import { isPhaseOfTasks, type TaskHeadings, taskHeadings, titleOf } from './headings.ts';
import { hasTaskId, isPhase, isTaskListLabel, namesTask } from './names.ts';
import { ADDED_HEADING, boxedUnder, type Outline, outlineOf, type Section, sectionsIn } from './outline.ts';
import { type Context, descriptionOf, nameOf, storyOf } from './story.ts';
import { tasksOf, unreadItems } from './tasks.ts';

/** In a folder, a file that lists no tasks is one. */
export function readMarkdown(text: string, path: string, known: StorySpec[], isInFolder = false): TaskList {
  const { yaml, end } = splitFrontMatter(text);
  const { front, fault } = readFrontMatter(yaml, path);
  const outline = outlineOf(text, path, end);
  const { root } = outline;
  if (front && holdsRecords(front.root) && boxedUnder(root).length === 0) return readRecords(front, known);

  const title = root.children.find(({ depth }) => depth === 1)?.heading;
  const goal = firstText(front?.root, KEYS.title) ?? title;
  const top = titleOf(root) ?? root;
  const found = taskHeadings(root);
  const saysTask = front ? describesTask(front, descriptionOf(top) !== '') : false;
  const hasText = root.blocks.length + root.children.length > 0;
  const isOneTask = found.tasks.has(top) || ((saysTask || (isInFolder && hasText)) && !listsTasks(root, found, front));
  // Text above the title belongs to the task too.
  const whole = { ...top, heading: top.heading || (goal ?? parse(path).name) };
  if (top !== root) whole.blocks = [...root.blocks, ...top.blocks];

  const read = (start: Section, headings: Set<Section>): Reading =>
    readTasks({ ...outline, root: start }, headings, title, known);
  const best = isOneTask ? read(whole, new Set([whole])) : read(root, found.tasks);
  if (isOneTask && front && best.items[0]) best.items[0] = withFrontMatter(best.items[0], front);
  if (isOneTask && isInFolder && best.items[0]) best.items[0].id ??= parse(path).name;
  const byBoxes = (): Reading => readTasks(outlineOf(text, path, end, true), new Set(), title, known);
  const { items, notes } = readingOfLoop(known, best, byBoxes);
  if (items.length === 0) {
    throw new Refusal(
      fault ??
        `${path} has no checklist. Write each task as a line, "- [ ] Export as CSV", or a heading, "## Task 1: Export as CSV".`,
    );
  }
  const unread = isOneTask ? [] : unreadIn(root, found, new Set(items.flatMap(({ id }) => id ?? [])));
  return {
    goal: goal ?? (isOneTask ? items[0]?.content.title : undefined),
    items,
    notes: present(fault, ...notesOnBoxes(outline), ...notes, unreadNote(unread)),
    append: (stories) => appendEdits(text, stories),
  };
}

/** Front matter that is no YAML does not stand in the way of a checklist. */
function readFrontMatter(yaml: string | undefined, path: string): { front?: RecordFile; fault?: string } {
  try {
    return yaml ? { front: parseYaml(yaml, path) } : {};
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { fault: `The front matter was not read. ${error.message}` };
  }
}

function listsTasks(root: Section, { tasks }: TaskHeadings, front: RecordFile | undefined): boolean {
  if (boxedUnder(root).some(({ text }) => hasTaskId(text))) return true;
  if ([...tasks].some(({ heading }) => namesTask(heading))) return true;
  return !firstText(front?.root, KEYS.id) && (tasks.size > 1 || sectionsIn(root).some(isPhaseOfTasks));
}

interface Reading {
  items: TaskItem[];
  notes: string[];
}

function readTasks(outline: Outline, headings: Set<Section>, goal: string | undefined, known: StorySpec[]): Reading {
  const tasks = [...tasksOf(outline.root, headings), ...tasksOf(outline.added, new Set())];
  const context: Context = {
    tick: outline.boxes.find(({ mark }) => /^[xX]$/.test(mark))?.mark ?? 'x',
    goal,
    titles: new Set(tasks.map((task) => titleKey(nameOf(task).title))),
    known: new Set(known.flatMap(({ title, criteria }) => [title, ...criteria])),
    ids: new Set(),
    optional: [],
  };
  const items = tasks.map((task) => storyOf(task, context));
  const optional = [...new Set(context.optional)];
  return { items, notes: present(optional.length > 0 && `Optional, and left out: ${quoted(optional)}.`) };
}

/** A loop stays with the reading that holds its stories. One that began with a story for each box goes on so. */
function readingOfLoop(known: StorySpec[], best: Reading, byBoxes: () => Reading): Reading {
  const pairsOf = ({ title, criteria }: Pick<StorySpec, 'title' | 'criteria'>): string[] =>
    criteria.map((criterion) => `${title}\n${criterion}`);
  const wanted = known.flatMap(pairsOf);
  const lacking = ({ items }: Reading): number => {
    const pairs = new Set(items.flatMap(({ content }) => pairsOf(content)));
    return wanted.filter((pair) => !pairs.has(pair)).length;
  };
  if (lacking(best) === 0) return best;
  const other = byBoxes();
  return lacking(other) < lacking(best) ? other : best;
}

/** A box in a table or in the middle of a line, and other signs for one. */
const STRAY_BOX = /^.*(?:\| *\[[ xX]?\]|[☐☑☒⬜]).*$|^[-*] .* \[[ xX]\]$/gmu;

function unreadIn(root: Section, { tasks, doubtful }: TaskHeadings, ids: Set<string>): string[] {
  const isRead = new Set([...tasks].flatMap(sectionsIn));
  const isDoubtful = new Set(doubtful);
  return sectionsIn(root).flatMap((section) => {
    if (isRead.has(section)) return [];
    if (isDoubtful.has(section)) return [section.heading];
    const { heading, blocks } = section;
    const holdsNone = boxedUnder(section).length === 0 && !sectionsIn(section).some((it) => tasks.has(it));
    const isList = holdsNone && section.depth > 1 && (isTaskListLabel(heading) || isPhase(heading));
    return blocks.flatMap(({ type, text, items }) => {
      const strays = type === 'code' || items.some(({ box }) => box) ? [] : (text.match(STRAY_BOX) ?? []);
      return strays.length > 0 ? strays : unreadItems(items, isList, ids);
    });
  });
}

const quoted = (texts: string[]): string =>
  someOf(
    texts.map((text) => `"${oneLine(text, 60)}"`),
    5,
  );

function unreadNote(texts: string[]): string | false {
  return texts.length > 0 && `Not read as a task: ${quoted(texts)}. To make it one, begin its line with "- [ ]".`;
}

function notesOnBoxes({ boxes }: Outline): string[] {
  const note = (found: Outline['boxes'], text: string): string[] =>
    found.length > 0 ? [`The box at line ${someOf(found.map(({ line }) => String(line)))} ${text}`] : [];
  const unread = boxes.filter((box) => !box.isParsed);
  const unknown = boxes.filter((box) => box.isParsed && /[~/>!?-]/.test(box.mark));
  return [
    ...note(unread, 'is no list item in Markdown, so it is no task. Look at its indentation and the line above.'),
    ...note(unknown, `has the unknown mark [${unknown[0]?.mark}], which counts as open.`),
  ];
}

export function appendEdits(text: string, stories: StorySpec[]): Edit[] {
  const lines = stories.flatMap(({ id, title, description = '', criteria }) => [
    `- [ ] ${normalized(title)} <!-- id: ${id} -->`,
    // The backslash keeps a leading `#` or `-` from opening a block.
    ...(description.trim() ? ['', `  ${normalized(description).replace(/^(?!\p{L})/u, '\\')}`, ''] : []),
    ...criteria.map((criterion) => `  - [ ] ${normalized(criterion)}`),
  ]);
  // The user may have written a task of their own below ours, and these are not its steps.
  const isUnderOurs = text.match(/^#{1,6} .*/gm)?.at(-1) === `## ${ADDED_HEADING}`;
  const heading = isUnderOurs ? [] : ['', `## ${ADDED_HEADING}`, ''];
  const content = [...(text.endsWith('\n') ? [] : ['']), ...heading, ...lines, ''].join(lineBreakOf(text));
  return [{ offset: text.length, length: 0, content }];
}
