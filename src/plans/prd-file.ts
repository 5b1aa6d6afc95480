import { type Node, parseTree } from 'jsonc-parser';
import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { readText } from '../support/text-file.ts';
import { fieldsOf, firstText } from './json-fields.ts';
import { claimStoryId } from './names.ts';
import { contentOf, KEYS } from './prd-story.ts';

export interface PrdEntry {
  node: Node;
  story: StorySpec;
  /** The file gives it no id, so its id is only as steady as its place in the list. */
  positional: boolean;
}

/** A PRD with the place of every value in its text, so that one value can change and the rest stay. */
export interface PrdFile {
  text: string;
  root: Node;
  list: Node;
  entries: PrdEntry[];
}

const LIST_KEYS = ['userStories', 'stories', 'features', 'tasks', 'items'];

export function openPrd(path: string): PrdFile {
  const text = readText(path, LIMITS.prdBytes);
  if (text === undefined) throw new Refusal(`There is no PRD at ${path}. Put the file there, or give its path.`);
  parseJson(text, path);
  const root = parseTree(text);
  const list = root && storyListOf(root);
  if (!list) {
    throw new Refusal(`${path} has no list of stories. Put an array under one of: ${LIST_KEYS.join(', ')}.`);
  }
  return { text, root, list, entries: entriesOf(list.children ?? [], text, path) };
}

function storyListOf(root: Node): Node | undefined {
  const lists = [root, ...fieldsOf(root, LIST_KEYS).map((field) => field.value)].filter(({ type }) => type === 'array');
  return lists.find((list) => list.children?.some((item) => item.type === 'object')) ?? lists[0];
}

function entriesOf(nodes: Node[], text: string, path: string): PrdEntry[] {
  const refusal = (node: Node, fault: string): Refusal =>
    new Refusal(`The story at line ${text.slice(0, node.offset).split('\n').length} of ${path} ${fault}`);
  const taken = new Set<string>();
  const ids = nodes.map((node) => {
    const id = firstText(node, KEYS.id);
    if (id && taken.has(id)) throw refusal(node, `repeats the id ${id}. Give each story its own id.`);
    if (id) taken.add(id);
    return id;
  });
  return nodes.map((node, index) => {
    const content = contentOf(node);
    if (!content) throw refusal(node, 'has no title, name or description. Write it as {"title": "..."}.');
    return { node, story: { id: ids[index] ?? claimStoryId(index + 1, taken), ...content }, positional: !ids[index] };
  });
}
