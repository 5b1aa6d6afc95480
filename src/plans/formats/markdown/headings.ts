// Which headings are tasks. Under any other heading, each box is one.
import {
  hasTaskId,
  isClosingLabel,
  isCriteriaLabel,
  isNumbered,
  isPartLabel,
  isPhase,
  isProseLabel,
  isStep,
  isTaskListLabel,
  namesTask,
} from './names.ts';
import { boxedIn, boxedUnder, itemsIn, type ListItem, type Section, sectionsIn } from './outline.ts';

export interface TaskHeadings {
  tasks: Set<Section>;
  /** They may be tasks, but too little says so. */
  doubtful: Section[];
}

export function taskHeadings(root: Section): TaskHeadings {
  const top = titleOf(root) ?? root;
  const hasIds = boxedUnder(root).some(({ text }) => hasTaskId(text));
  const named = sectionsIn(root).filter((section) => section !== top && namesTask(section.heading));
  const inNamed = new Set(named.flatMap(sectionsIn));
  // Beside "Task 1", a step with no box has slipped out of its task or of a quote.
  const isStray = (section: Section): boolean =>
    named.length > 0 && !inNamed.has(section) && !section.box && boxedUnder(section).length === 0;
  const isNamed = (section: Section): boolean => {
    const { heading, box } = section;
    if (!box && !namesTask(heading) && !isStep(heading)) return false;
    const boxed = boxedUnder(section);
    // Where boxes have ids, "User Story 1" only groups them, or talks about them.
    if (boxed.length === 0) return !hasIds || Boolean(box) || hasTaskId(heading);
    return !boxed.some(({ text }) => hasTaskId(text)) && !section.children.some(isPhaseOfTasks);
  };
  const isTask = (section: Section): boolean =>
    !isStray(section) && (isNamed(section) || hasShapeOfTask(section, section === top));
  const certain = innermost(root, isTask);

  const likely = sectionsIn(root).flatMap((parent) => likelyTasksUnder(parent, parent === top));
  const lists = [...likely, ...sectionsIn(root).filter(({ heading }) => isTaskListLabel(heading))];
  const isLikely = new Set(likely);
  const hasOthers = hasIds || certain.some((section) => section !== top && !isLikely.has(section));
  const inCertain = new Set(certain.flatMap((section) => (section === top ? [] : sectionsIn(section))));
  const listsBoxes = lists.flatMap(sectionsIn).some((it) => !inCertain.has(it) && boxedIn(itemsIn(it)).length > 0);
  const found =
    hasOthers || listsBoxes ? certain : innermost(root, (it) => isTask(it) || isLikely.has(it), new Set(certain));

  const tasks = new Set(found);
  const isRead = new Set(found.flatMap(sectionsIn));
  const doubtful = sectionsIn(root).filter(
    (section) =>
      (isLikely.has(section) || namesTask(section.heading) || (section.depth <= 6 && isStep(section.heading))) &&
      !sectionsIn(section).some((it) => isRead.has(it)) &&
      boxedUnder(section).length === 0,
  );
  return { tasks, doubtful };
}

/** The file's one top heading. */
export function titleOf({ children }: Section): Section | undefined {
  const titles = children.filter(({ depth }) => depth === 1);
  return titles.length === 1 ? titles[0] : undefined;
}

export function isPhaseOfTasks(section: Section): boolean {
  return isPhase(section.heading) && section.depth <= 6 && boxedUnder(section).length > 0;
}

/** A task that holds tasks is a group. Steps and the like stay in their task, as does all in one that is `whole`. */
function innermost(section: Section, isTask: (section: Section) => boolean, whole = new Set<Section>()): Section[] {
  const fits = isTask(section);
  if (whole.has(section) && section.depth > 1) return [section];
  const children = section.children.filter(({ heading }) => !fits || !(isStep(heading) || isCriteriaLabel(heading)));
  const inner = children.flatMap((child) => innermost(child, isTask, whole));
  return inner.length > 0 || !fits ? inner : [section];
}

/** Whatever its heading says, it has steps or acceptance criteria. */
function hasShapeOfTask(section: Section, isTop: boolean): boolean {
  const { heading, children, depth } = section;
  if ((depth === 0 && !isTop) || isPartLabel(heading) || (isTaskListLabel(heading) && !isTop)) return false;
  const parts = [section, ...children.filter((child) => isPartLabel(child.heading))];
  if (boxedIn(parts.flatMap(itemsIn)).some(({ text }) => isStep(text))) return true;
  // Right under the title, "## Step 1" is a piece of the plan.
  if (children.some((child) => isStep(child.heading) && (!isTop || child.depth > 6))) return true;
  if (children.some((child) => isStep(child.heading)) || isClosingLabel(heading)) return false;
  const criteria = parts.flatMap(labelledCriteria);
  const isGroup = isTop || isPhase(heading) || isNumbered(heading);
  if (criteria.length === 0) return false;
  const labelled = new Set(boxedIn(children.flatMap(sectionsIn).concat(section).flatMap(labelledCriteria)));
  return boxedUnder(section).every((item) => labelled.has(item) || (!isGroup && !hasTaskId(item.text)));
}

/** The items under a heading, a line or an item that says "Acceptance criteria". */
export function labelledCriteria(section: Section): ListItem[] {
  if (isCriteriaLabel(section.heading)) return sectionsIn(section).flatMap(itemsIn);
  return section.blocks.flatMap(({ items }, index) => {
    const lineAbove = section.blocks[index - 1]?.text.split('\n').at(-1) ?? '';
    if (items.length > 0 && isCriteriaLabel(lineAbove)) return items;
    return items.flatMap(({ box, text, children }) => (!box && isCriteriaLabel(text) ? children : []));
  });
}

/** Phases, the headings under "Tasks", and numbered headings that are no chapters of a document. */
function likelyTasksUnder({ heading, children }: Section, isTop: boolean): Section[] {
  const isList = !isTop && isTaskListLabel(heading);
  const isProse = children.some((child) => isNumbered(child.heading) && isProseLabel(child.heading));
  const takesNumbered = (isTop || isPhase(heading)) && !isProse;
  return children.filter((child) => {
    if (isPhase(child.heading)) return true;
    const isOther = [isProseLabel, isPartLabel, isTaskListLabel].some((fits) => fits(child.heading));
    if (isOther || (isClosingLabel(child.heading) && boxedUnder(child).length > 0)) return false;
    return isList || (takesNumbered && isNumbered(child.heading));
  });
}
