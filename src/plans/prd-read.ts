import { type Node, parseTree } from 'jsonc-parser';
import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { readText } from '../support/text-file.ts';
import { claimStoryId } from './names.ts';
import { contentOf, fieldsOf, firstText, isSkipped, KEYS, progressOf, valueAt } from './prd-story.ts';

export type PrdStory = StorySpec & ReturnType<typeof progressOf>;

export interface Prd {
  goal: string | undefined;
  stories: PrdStory[];
  /** The ids of the stories that the file says to skip. They are not in `stories`. */
  skipped: string[];
}

const GOAL_KEYS = ['goal', 'name', 'description', 'title', 'project'];

export function readPrd(path: string): Prd {
  const { root, entries } = openPrd(path);
  const wanted = entries.filter((entry) => !isSkipped(entry.node));
  if (entries.length === 0) throw new Refusal(`The list of stories in ${path} is empty. Add at least one story.`);
  if (wanted.length === 0) throw new Refusal(`Every story in ${path} is marked to skip. Unmark at least one.`);
  const all = entries.map((entry) => entry.story);
  refuseUnknownDependencies(all, path);
  refuseCycles(all, path);
  return {
    goal: firstText(root, GOAL_KEYS) ?? firstText(valueAt(root, 'project'), GOAL_KEYS),
    stories: wanted.map(({ story, node }) => ({ ...story, ...progressOf(node) })),
    skipped: entries.filter((entry) => isSkipped(entry.node)).map((entry) => entry.story.id),
  };
}

function refuseUnknownDependencies(stories: StorySpec[], path: string): void {
  const ids = new Set(stories.map((story) => story.id));
  for (const story of stories) {
    const unknown = story.dependsOn.find((id) => !ids.has(id));
    if (unknown) {
      throw new Refusal(`${story.id} depends on ${unknown}, which is no story in ${path}. Correct or remove that id.`);
    }
  }
}

/** Stories that wait for each other would never be offered. */
export function refuseCycles(stories: StorySpec[], path: string): void {
  const unexplored = new Map(stories.map((story) => [story.id, [...story.dependsOn]]));
  for (const story of stories) {
    const trail = [story.id];
    for (let id = trail.at(-1); id !== undefined; id = trail.at(-1)) {
      const next = unexplored.get(id)?.pop();
      if (next === undefined) {
        trail.pop();
      } else if (trail.includes(next)) {
        const cycle = [...trail.slice(trail.indexOf(next)), next].join(' -> ');
        throw new Refusal(`${path} has a dependency cycle: ${cycle}. Remove one of these dependencies.`);
      } else {
        trail.push(next);
      }
    }
  }
}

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
