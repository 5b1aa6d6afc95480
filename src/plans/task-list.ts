import { join } from 'node:path';
import type { Story, StorySpec } from '../loop/story.ts';
import { present, someOf } from '../loop/text.ts';
import { isFolder } from '../support/files.ts';
import { LIMITS } from '../support/limits.ts';
import { Refusal } from '../support/refusal.ts';
import { readText } from '../support/text-file.ts';
import { ADDED_FILE, namesInFolder } from './folder.ts';
import type { Format, TaskItem, TaskList } from './formats/format.ts';
import { looksLikeJsonLines, readJsonLines } from './formats/json-lines.ts';
import { appendEdits, readMarkdown } from './formats/markdown/read.ts';
import { readJson } from './formats/record-list.ts';
import { readYaml } from './formats/yaml.ts';
import { type Known, storyIds } from './story-ids.ts';
import { phaseNumbers, storyFinder } from './story-order.ts';

/** A story as the ledger holds it, or as it was just read. */
export type KnownStory = Known & Pick<Story, 'dropped' | 'original' | 'arrivedDone'>;

export interface SourceFile {
  path: string;
  text: string;
}

interface Source extends Omit<TaskList, 'items'> {
  /** The file that `append` edits. */
  file: SourceFile;
  items: (TaskItem & { file: SourceFile })[];
}

interface OpenTaskList extends Source {
  items: (Source['items'][number] & { story: StorySpec })[];
}

/** Reads a task list of any format, and gives each story the id that it has among the known ones. */
export function openTaskList(path: string, known: KnownStory[] = []): OpenTaskList {
  const versions = known.flatMap((story) => (story.original ? [{ ...story.original, id: story.id }, story] : [story]));
  // Without known stories, the tag that is read depends on another file.
  const format = known.length > 0 ? unlessUnchanged(readByName) : readByName;
  const list = isFolder(path) ? readFolder(path) : readFile(path, versions, format);
  const ids = storyIds(list.items, versions);
  const named = list.items.map(({ content }, index) => ({ id: ids[index] as string, ...content }));
  const [find, phases] = [storyFinder(named), phaseNumbers(named, known)];
  const unknownIds = new Set<string>();

  const items = list.items.map((item, index) => {
    const story = named[index] as StorySpec;
    const { id, phase } = story;
    const storyOf = (name: string): string | undefined => find(name, index);
    for (const name of item.mayDependOn) if (!storyOf(name)) unknownIds.add(JSON.stringify(name));
    const dependsOn = [
      ...story.dependsOn.flatMap((name) => (name !== id && storyOf(name) === id ? [] : (storyOf(name) ?? name))),
      ...item.mayDependOn.flatMap((name) => storyOf(name) ?? []).filter((other) => other !== id),
    ];
    const order = { dependsOn: [...new Set(dependsOn)], ...(phase !== undefined && { phase: phases.get(phase) }) };
    return { ...item, story: { ...story, ...order } };
  });
  const note =
    unknownIds.size > 0 ? [`These dependencies name no story, and order nothing: ${someOf([...unknownIds])}.`] : [];
  return { ...list, items, notes: [...list.notes, ...note] };
}

function readFile(path: string, known: StorySpec[], format: Format): Source {
  const text = readText(path, LIMITS.prdBytes);
  if (text === undefined) throw new Refusal(`There is no PRD at ${path}. Put the file there, or give its path.`);
  try {
    const [list, file] = [format(text, path, known), { path, text }];
    return { ...list, file, items: list.items.map((item) => ({ ...item, file })) };
  } catch (error) {
    if (error instanceof RangeError) throw new Refusal(`${path} is nested too deeply to read. Flatten it.`);
    throw error;
  }
}

const LAST_READ = new Map<string, { text: string; words: string; list: TaskList }>();

/** A run looks at its PRD some ten times for each story, and only one of those finds it changed. */
function unlessUnchanged(format: Format): Format {
  return (text, path, known) => {
    const words = known.map(({ title, criteria }) => `${title}\n${criteria.join('\n')}`).join('\0');
    const last = LAST_READ.get(path);
    const list = last?.text === text && last.words === words ? last.list : format(text, path, known);
    LAST_READ.set(path, { text, words, list });
    return list;
  };
}

const readTaskFile = unlessUnchanged((text, path) => readMarkdown(text, path, [], true));

const readByName: Format = (text, path, known) => {
  if (/\.ya?ml$/i.test(path)) return readYaml(text, path, known);
  if (/\.(?:jsonl|ndjson)$/i.test(path) || looksLikeJsonLines(text)) return readJsonLines(text, path, known);
  const isJson = /\.json$/i.test(path) || /^\s*(?:\{|\[\s*\{)/.test(text);
  return (isJson ? readJson : readMarkdown)(text, path, known);
};

function readFolder(folder: string): Source {
  const { tasks, others } = namesInFolder(folder);
  if (tasks.length === 0)
    throw new Refusal(
      `${folder} is a folder with no Markdown task in it. Give the path of a file, or put tasks there.`,
    );
  // Each file is read alone: looking through all known stories for each would take quadratic time.
  const lists = tasks.map((name) => readFile(join(folder, name), [], readTaskFile));
  const ids = new Set<string | undefined>();
  const items = lists
    .flatMap((list) => list.items)
    .map((item) => {
      const id = ids.has(item.id) ? undefined : item.id;
      ids.add(id);
      return { ...item, id };
    });
  const path = join(folder, ADDED_FILE);
  const file = lists.find((list) => list.file.path === path)?.file ?? { path, text: '' };
  const notes = present(
    ...lists.flatMap((list, index) => list.notes.map((note) => `${tasks[index]}: ${note}`)).slice(0, 5),
    others.length > 0 && `Not read as a task: ${someOf(others, 5)}.`,
  );
  return { file, items, notes, append: (stories) => appendEdits(file.text, stories) };
}
