// The tasks of a Markdown file in their order, each with its phase.
import { hasTaskId, headingName, isNumbered, isPhase, isStep, isStruckOut, itemName, namesTask } from './names.ts';
import type { ListItem, Section } from './outline.ts';

export type Task = { under: string; phase?: number } & (
  | { item: ListItem }
  /** `listed` is the box that stands for it in a list elsewhere in the file. */
  | { section: Section; listed?: ListItem }
);

const textOf = (task: Task): string => ('item' in task ? task.item.text : task.section.heading);

/** A task, or the place where a phase begins or ends. */
type Step = Task | 'barrier';

export function tasksOf(root: Section, headings: Set<Section>): Task[] {
  return inPhases(withoutRepeats(walk(root, '', headings)));
}

function walk(section: Section, above: string, headings: Set<Section>): Step[] {
  const { heading, depth, blocks, children } = section;
  const isTask = headings.has(section);
  const under = depth <= 6 ? heading : above;
  const steps: Step[] = isTask
    ? [{ section, under: above }]
    : [
        ...blocks.flatMap(({ items }) => walkItems(items, under)),
        ...children.flatMap((child) => walk(child, under, headings)),
      ];
  const isBarrier = isPhase(heading) || isStep(heading) || (!isTask && isNumbered(heading));
  return isBarrier && steps.length > 0 ? ['barrier', ...steps, 'barrier'] : steps;
}

function walkItems(items: ListItem[], under: string): Step[] {
  return items.flatMap((item) => {
    const steps: Step[] = item.box && item.text ? [{ item, under }] : walkItems(item.children, item.text || under);
    const isGroup = !item.box && (item.isNumbered || isNumbered(item.text));
    return steps.length > 0 && (isGroup || isPhase(item.text) || isStep(item.text))
      ? ['barrier', ...steps, 'barrier']
      : steps;
  });
}

/** A box that repeats a task's heading, as in a list of progress, is that task's box. */
function withoutRepeats(steps: Step[]): Step[] {
  const keysOf = (text: string): string[] => {
    const { id, title } = headingName(text);
    return [title, ...(id && (namesTask(text) || isPhase(text) || isStep(text)) ? [`#${id}`] : [])].map((it) =>
      it.toLowerCase(),
    );
  };
  const sections = steps.flatMap((step) => (step !== 'barrier' && 'section' in step ? [step] : []));
  const byKey = new Map(sections.toReversed().flatMap((it) => keysOf(it.section.heading).map((key) => [key, it])));
  if (byKey.size === 0) return steps;
  return steps.filter((step) => {
    if (step === 'barrier' || !('item' in step)) return true;
    const task = keysOf(step.item.text)
      .map((key) => byKey.get(key))
      .find((it) => it && !it.listed);
    if (task) task.listed = step.item;
    return !task;
  });
}

function inPhases(steps: Step[]): Task[] {
  const tasks = steps.filter((step) => step !== 'barrier');
  const idOf = (task: Task): string => ('item' in task ? itemName : headingName)(textOf(task)).id ?? '';
  const isParallel = (task: Task): boolean => /\[P\]/i.test(textOf(task));
  const subtasks = tasks.flatMap((task) => ('item' in task ? task.item.children.filter(({ box }) => box) : []));
  const hasGroups = [...tasks.map(idOf), ...subtasks.map(({ text }) => itemName(text).id)].some((id) =>
    id?.includes('.'),
  );
  const marksParallel = tasks.some(isParallel);
  const groupOf = (task: Task): string | undefined => (hasGroups ? /^\d+/.exec(idOf(task))?.[0] : undefined);
  const waitsFor = (task: Task, last: Task): boolean =>
    ('item' in task && 'section' in last) ||
    groupOf(task) !== groupOf(last) ||
    (marksParallel && !(isParallel(task) && isParallel(last)));

  let [phase, isNew] = [0, true];
  let last: Task | undefined;
  for (const step of steps) {
    if (step === 'barrier') isNew = true;
    else {
      if (isNew || (last && waitsFor(step, last))) phase += 1;
      [step.phase, last, isNew] = [phase, step, false];
    }
  }
  return phase > 1 ? tasks : tasks.map((task) => ({ ...task, phase: undefined }));
}

/** Items with no box that stand among tasks, or that are named like one. */
export function unreadItems(items: ListItem[], isListOfTasks: boolean, ids: Set<string>): string[] {
  const isAmongTasks = isListOfTasks || items.some(({ box }) => box);
  return items.flatMap(({ box, text, children }) => {
    if (box || isStruckOut(text)) return [];
    if (children.some((child) => child.box)) return unreadItems(children, false, ids);
    const isNamed = (hasTaskId(text) || /^\W*(?:task \d|todo:)/i.test(text)) && !ids.has(headingName(text).id ?? '');
    return text && (isAmongTasks || isNamed) ? [text] : [];
  });
}
