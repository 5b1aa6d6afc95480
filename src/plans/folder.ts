// A folder of Markdown files, each a task or a list of tasks.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isFolder } from '../support/files.ts';

/** Where `story add` writes. */
export const ADDED_FILE = 'added-during-the-loop.md';

const NO_TASK = /^(?:\.|(?:readme|index|_?template)\.)/i;

/** The names of the task files, with `task-2` before `task-10`, and of whatever else may hold tasks. */
export function namesInFolder(folder: string): { tasks: string[]; others: string[] } {
  const names = readdirSync(folder).sort(new Intl.Collator('en', { numeric: true }).compare);
  const isTask = (name: string): boolean =>
    /\.(?:md|markdown)$/i.test(name) && !NO_TASK.test(name) && !isFolder(join(folder, name));
  const tasks = names.filter(isTask).sort((a, b) => Number(a === ADDED_FILE) - Number(b === ADDED_FILE));
  return { tasks, others: names.filter((name) => !isTask(name) && !name.startsWith('.')) };
}

/** The files that marking a story of this task list may change. */
export function filesOfTaskList(path: string): string[] {
  if (!isFolder(path)) return [path];
  return [...new Set([...namesInFolder(path).tasks, ADDED_FILE])].map((name) => join(path, name));
}
