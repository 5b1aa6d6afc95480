// Task lists whose stories are records: PRDs in JSON, Task Master's tagged JSON, and YAML.

import { dirname, join } from 'node:path';
import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import type { StorySpec } from '../../loop/story.ts';
import { present, someOf } from '../../loop/text.ts';
import { parseJson } from '../../support/json.ts';
import { append } from '../../support/json-edit.ts';
import { LIMITS } from '../../support/limits.ts';
import { Refusal } from '../../support/refusal.ts';
import { lineAt, readText } from '../../support/text-file.ts';
import { type Field, fieldsIn, fieldsOf, firstText, valueAt } from './fields.ts';
import type { Format, TaskItem, TaskList } from './format.ts';
import { linkedIds } from './links.ts';
import { refuseDeepJson } from './nesting.ts';
import { contentOf, idsUnder, isSkipped, KEYS, progressOf, titleOf, unknownStatusOf } from './record.ts';
import { type Editor, RecordWriter, recordsLike } from './record-writer.ts';

export interface RecordFile {
  text: string;
  path: string;
  root: Node;
  editor: Editor;
  /** The file has a place for the architect's approval. Other tools' files get no keys of ours. */
  takesApproval?: boolean;
  /** It may be an issue tracker's export, in which a story is open or closed. */
  isTracker?: boolean;
}

const LIST_KEYS = ['userStories', 'stories', 'features', 'tasks', 'items', 'todos', 'issues'];
const GOAL_KEYS = ['goal', 'name', 'description', 'title', 'project'];

export const readJson: Format = (text, path, known) => {
  const root = jsonTree(text, path);
  // It names the line. Only a broken file is parsed twice.
  if (!root) parseJson(text, path);
  return readRecords({ text, path, root: root as Node, editor: jsonEditor(text), takesApproval: true }, known);
};

/** Undefined when the text is no JSON. */
export function jsonTree(text: string, path: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  if (root) refuseDeepJson(root, path);
  return errors.length === 0 ? root : undefined;
}

export function jsonEditor(text: string): Editor {
  return {
    replace: ({ offset, length }, value) => ({ offset, length, content: JSON.stringify(value) }),
    append: (parent, members) => append(text, parent, members),
  };
}

export function readRecords(file: RecordFile, known: StorySpec[]): TaskList {
  const { text, path, root, editor, takesApproval, isTracker } = file;
  const tags = listIn(root) ? [] : fieldsIn(root).filter(({ value }) => valueAt(value, 'tasks')?.type === 'array');
  const tag = chooseTag(tags, path, known);
  const top = tag?.value ?? root;
  const lists = listsIn(top);
  const list = lists.at(-1);
  if (!list) throw new Refusal(`${path} has no list of stories. Put an array under one of: ${LIST_KEYS.join(', ')}.`);
  const records = lists.flatMap(({ children = [] }) => children);
  const phases = new Map(lists.flatMap(({ children = [] }, index) => children.map((record) => [record, index + 1])));
  const writer = new RecordWriter(records, editor, isTracker);
  const links = linkedIds(records);
  const ids = new Set<string>();

  const items = records.map((record): TaskItem => {
    const refusal = (fault: string): Refusal =>
      new Refusal(`The story at line ${lineAt(text, record.offset)} of ${path} ${fault}`);
    const [id, title] = [firstText(record, KEYS.id), titleOf(record)];
    if (id && ids.has(id)) throw refusal(`repeats the id ${id}. Give each story its own id.`);
    if (!title) throw refusal('has no title, name or description. Write it as {"title": "..."}.');
    if (id) ids.add(id);
    return {
      id,
      content: { ...contentOf(record, title), ...(lists.length > 1 && { phase: phases.get(record) }) },
      mayDependOn: [...idsUnder(record, KEYS.mayDependOn), ...(links.get(record) ?? [])],
      progress: progressOf(record),
      skipped: isSkipped(record),
      mark: (mark) => writer.mark(record, takesApproval && !tag ? mark : { ...mark, approval: undefined }),
    };
  });
  const unknown = [...new Set(records.flatMap((record) => unknownStatusOf(record) ?? []))];
  const unread = fieldsIn(top).filter(({ value }) => value !== list && value.children?.some(looksLikeStory));
  return {
    goal: firstText(top, GOAL_KEYS) ?? firstText(valueAt(top, 'project'), GOAL_KEYS),
    branchName: firstText(top, ['branchName']),
    items,
    notes: present(
      tag && tags.length > 1 && `Of ${tags.length} tags, the tasks of "${tag.key}" were taken.`,
      unread.length > 0 &&
        `Not read as tasks: the list under ${someOf(unread.map(({ key }) => `"${key}"`))}. Move them among the stories.`,
      unknown.length > 0 && `Unknown status, counted as open: ${someOf(unknown.map((it) => JSON.stringify(it)))}.`,
    ),
    append(stories) {
      const members = recordsLike(records, stories).map((value) => ({ value }));
      return editor.append(list, members);
    },
  };
}

export const holdsRecords = (top: Node): boolean => listsIn(top).some(({ children }) => children?.some(titleOf));

/** The one list of stories, or that of each phase. */
function listsIn(top: Node): Node[] {
  const list = listIn(top);
  return list ? [list] : (valueAt(top, 'phases')?.children ?? []).flatMap((phase) => listIn(phase) ?? []);
}

function looksLikeStory(node: Node): boolean {
  const hasTaskKey = fieldsOf(node, [...KEYS.flag, ...KEYS.status, ...KEYS.criteria]).length > 0;
  return hasTaskKey && titleOf(node) !== undefined && !listIn(node);
}

function listIn(top: Node): Node | undefined {
  const lists = [top, ...fieldsOf(top, LIST_KEYS).map((field) => field.value)].filter(({ type }) => type === 'array');
  return lists.find((list) => list.children?.some((item) => item.type === 'object')) ?? lists[0];
}

/** A loop stays with the tag that holds its stories, also when the user switches Task Master to another. */
function chooseTag(tags: Field[], path: string, known: StorySpec[]): Field | undefined {
  const tasksOf = (tag: Field): Node[] => valueAt(tag.value, 'tasks')?.children ?? [];
  const filled = tags.filter((tag) => tasksOf(tag).length > 0);
  if (filled.length < 2) return filled[0] ?? tags[0];
  const titles = new Set(known.map(({ title }) => title));
  const scores = filled.map((tag) => {
    const shared = tasksOf(tag).filter((task) => titles.has(firstText(task, KEYS.title) ?? '')).length;
    return shared / (titles.size + tasksOf(tag).length);
  });
  const most = scores.reduce((a, b) => Math.max(a, b));
  const best = filled.filter((_, index) => scores[index] === most);
  if (best.length === 1) return best[0];
  const tag = [currentTag(path), 'master'].map((name) => best.find(({ key }) => key === name)).find(Boolean);
  if (tag) return tag;
  const names = best.map(({ key }) => key);
  throw new Refusal(
    `${path} has several tags (${someOf(names, 10)}), and none is current. Choose one with: task-master use-tag <name>`,
  );
}

/** Task Master keeps it in `.taskmaster/state.json`, and its tasks in `.taskmaster/tasks/`. */
function currentTag(path: string): string | undefined {
  const state = readText(join(dirname(path), '..', 'state.json'), LIMITS.configBytes);
  return firstText(parseTree(state ?? ''), ['currentTag']);
}
