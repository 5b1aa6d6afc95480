import type { Edit } from 'jsonc-parser';
import type { Story, StorySpec } from '../loop/story.ts';
import { readIfPresent, replaceFile } from '../support/files.ts';
import { applyEdits } from '../support/json-edit.ts';
import type { Approval } from './formats/format.ts';
import { recordsLike } from './formats/record-writer.ts';
import { type KnownStory, openTaskList, type SourceFile } from './task-list.ts';

interface StoryMark {
  id: string;
  /** False opens the story again. */
  done: boolean;
  approval?: Approval;
}

/** A mark for a story that the file no longer has is ignored: `prdDrift` reports that story. */
export function markStories(path: string, known: KnownStory[], marks: StoryMark[]): void {
  const { items } = openTaskList(path, known);
  const markOf = new Map(marks.map((mark) => [mark.id, mark]));
  const arrivedDone = new Set(known.filter((story) => story.arrivedDone).map((story) => story.id));
  const edits = new Map(items.map(({ file }): [SourceFile, Edit[][]] => [file, []]));
  for (const item of items) {
    const mark = markOf.get(item.story.id);
    if (!mark) continue;
    // Subtasks stay as the user left them in a story that stays open, or that was done before the loop.
    const subtasks = mark.done !== item.progress.done || (mark.done && !arrivedDone.has(mark.id));
    edits.get(item.file)?.push(item.mark({ ...mark, subtasks }));
  }
  for (const [file, ofFile] of edits) save(file, ofFile.flat());
}

export function appendStories(path: string, stories: StorySpec[]): void {
  const list = openTaskList(path);
  save(list.file, list.append(stories));
}

/** The PRD of a loop that was started without one. */
export function ownPrdText(goal: string, stories: Story[]): string {
  const written = recordsLike([], stories).map((record, index) => {
    return { ...record, passes: stories[index]?.passes, ...(stories[index]?.dropped && { skip: true }) };
  });
  return `${JSON.stringify({ schemaVersion: 1, goal, stories: written }, null, 2)}\n`;
}

function save({ path, text }: SourceFile, edits: Edit[]): void {
  const edited = applyEdits(text, edits);
  if (edited === text) return;
  const bom = readIfPresent(path)?.startsWith('\uFEFF') ? '\uFEFF' : '';
  replaceFile(path, bom + edited, { durable: true });
}
