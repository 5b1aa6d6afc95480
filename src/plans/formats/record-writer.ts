import type { Edit, Node } from 'jsonc-parser';
import type { StorySpec } from '../../loop/story.ts';
import { normalized } from '../names.ts';
import { fieldsOf, firstText, isOneOf, isTrue, valueAt } from './fields.ts';
import type { Approval, ItemMark } from './format.ts';
import { isLink } from './links.ts';
import { approvalsOf, flagOf, isApproving, isDone, KEYS, priorityOf, statusOf, subtasksOf } from './record.ts';
import { DONE_WORDS, OPEN_WORDS } from './status.ts';

/** Makes edits in the syntax of one file. */
export interface Editor {
  replace(node: Node, value: unknown): Edit;
  append(parent: Node, members: { key?: string; value: unknown }[]): Edit[];
}

/** Marks stories with the keys and words that the file's other stories use. */
export class RecordWriter {
  #markers: Markers | undefined;

  constructor(
    private readonly records: Node[],
    private readonly editor: Editor,
    private readonly isTracker = false,
  ) {}

  mark(story: Node, { done, approval, subtasks }: ItemMark): Edit[] {
    this.#markers ??= markersOf(this.records, this.isTracker);
    const markers = this.#markers;
    const fields = doneFields(story, done, markers);
    const marked = subtasks ? subtasksOf(story).filter((subtask) => flagOf(subtask) ?? statusOf(subtask)) : [];
    const nested = marked.flatMap((subtask) => this.#set(subtask, doneFields(subtask, done, markers)));
    if (done && approval) return [...nested, ...this.#approve(story, fields, approval)];
    // An approval stands only while its story stays done.
    const stale = done && isDone(story) ? [] : approvalsOf(story);
    const withdrawn = stale.map((node) => this.editor.replace(node, isTrue(node) ? false : 'pending'));
    return [...nested, ...this.#set(story, fields), ...withdrawn];
  }

  #approve(story: Node, fields: Record<string, unknown>, approval: Approval): Edit[] {
    const record = { approved: true, ...approval };
    const review = fieldsOf(story, KEYS.review).find((field) => field.value.children?.[0]?.type === 'property')?.value;
    if (!review) {
      const key = KEYS.review.find((name) => !valueAt(story, name)?.value);
      return this.#set(story, { ...fields, ...(key ? { [key]: record } : { architectVerified: true }) });
    }
    const objections = fieldsOf(review, KEYS.verdict).filter((field) => !isApproving(field.value));
    const overruled = objections.map((field) => this.editor.replace(field.value, 'approved'));
    return [...this.#set(story, fields), ...this.#set(review, record), ...overruled];
  }

  /** Replaces the fields that the object has, and adds the others at its end. */
  #set(object: Node, fields: Record<string, unknown>): Edit[] {
    const members = Object.entries(fields).map(([key, value]) => ({ key, value, node: valueAt(object, key) }));
    const replaced = members.flatMap(({ node, value }) => (node ? this.editor.replace(node, value) : []));
    const added = members.filter(({ node }) => !node);
    return [...replaced, ...this.editor.append(object, added)];
  }
}

function doneFields(story: Node, done: boolean, markers: Markers): Record<string, unknown> {
  const flag = flagOf(story);
  const status = statusOf(story);
  if (!flag && !status) return done ? { [markers.flagKey ?? 'passes']: true } : {};
  const word = done ? (markers.status?.done ?? DONE_WORDS[0]) : (markers.status?.open ?? OPEN_WORDS[0]);
  return {
    ...(flag && isTrue(flag.value) !== done && { [flag.key]: done }),
    ...(status && isOneOf(status.value, DONE_WORDS) !== done && { [status.key]: word }),
  };
}

/** How a file says that a story is done. Each part is undefined where the file does not use it. */
interface Markers {
  flagKey: string | undefined;
  status: { key: string; done: string; open: string } | undefined;
}

/** An issue tracker closes what is open, and would not know the word "done". */
function markersOf(records: Node[], isTracker = false): Markers {
  const statuses = records.flatMap((record) => statusOf(record) ?? []);
  const [sample] = statuses;
  const closes =
    valueAt(records[0], 'issueType') || (isTracker && statuses.some(({ value }) => isOneOf(value, ['open', 'closed'])));
  const wordAmong = (words: readonly string[], fallback: string): string =>
    statuses.find((field) => isOneOf(field.value, words))?.value.value ?? withCasingOf(sample?.value.value, fallback);
  return {
    flagKey: records.flatMap((record) => flagOf(record) ?? [])[0]?.key,
    status: sample && {
      key: sample.key,
      done: wordAmong(DONE_WORDS, closes ? 'closed' : 'done'),
      open: wordAmong(OPEN_WORDS, closes ? 'open' : 'pending'),
    },
  };
}

export function withCasingOf(sample: string, word: string): string {
  if (/^[A-Z]{2}/.test(sample)) return word.toUpperCase();
  return /^[A-Z]/.test(sample) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
}

/** Open stories as records, with the keys and words of the records that they will join. */
export function recordsLike(records: Node[], stories: StorySpec[]): Record<string, unknown>[] {
  const { flagKey, status } = markersOf(records);
  const used = (part: keyof typeof KEYS): string | undefined =>
    records.map((record) => fieldsOf(record, KEYS[part])[0]?.key).find(Boolean);
  const key = (part: keyof typeof KEYS): string => used(part) ?? KEYS[part][0];
  const sample = (name: string, fits: (record: Node) => boolean): Node | undefined => valueAt(records.find(fits), name);
  const dependencyKey = used('dependsOn') ?? used('mayDependOn');
  const withIds = records.length === 0 || used('id') || stories.some((story) => story.dependsOn.length > 0);
  const numbered = sample('id', (record) => Boolean(firstText(record, KEYS.id)))?.type === 'number';
  const idOf = (id: string): string | number => (numbered && String(Number(id)) === id ? Number(id) : id);
  const isBeads = valueAt(records[0], 'issueType') !== undefined;
  const hasLinks = isBeads || records.some((it) => valueAt(it, 'dependencies')?.children?.some(isLink));
  const linkOf = (id: string, other: string): unknown =>
    hasLinks ? { issue_id: id, depends_on_id: other, type: 'blocks' } : idOf(other);
  const untitledKey = used('title') ? undefined : used('description');
  return stories.map(({ id, title, description, details, criteria, priority, dependsOn }) => ({
    ...(withIds && { [key('id')]: idOf(id) }),
    [(!description && untitledKey) || key('title')]: title,
    ...(description && { [key('description')]: description }),
    ...(details && { details }),
    ...(isBeads && { issue_type: 'task' }),
    // beads takes only a text there, and a line break inside a criterion would split it.
    ...(isBeads
      ? { acceptance_criteria: criteria.map((it) => `- ${normalized(it)}`).join('\n') }
      : { [key('criteria')]: criteria }),
    ...(priority !== undefined && {
      [key('priority')]: sample('priority', (record) => priorityOf(record) === priority)?.value ?? priority,
    }),
    ...((dependsOn.length > 0 || dependencyKey) && {
      [dependencyKey ?? (hasLinks ? 'dependencies' : 'dependsOn')]: dependsOn.map((other) => linkOf(id, other)),
    }),
    ...((flagKey || !status) && { [flagKey ?? 'passes']: false }),
    ...(status && { [status.key]: status.open }),
  }));
}
