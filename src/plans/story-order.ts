// What a task list says of the order of its stories, in the loop's ids and phases.
import type { StorySpec } from '../loop/story.ts';
import { titleKey } from './names.ts';

/** Such as `Task 3`, `#3` or `task-3`, for the id 3. */
const NUMBERED = /^(?:(?:task|story|step)[ #-]*|#)(\d[\w.]*)/i;

/** Finds the story that a dependency names, by its id or its title. Of equal titles the nearest one above counts. */
export function storyFinder(
  stories: Pick<StorySpec, 'id' | 'title'>[],
): (name: string, from: number) => string | undefined {
  const ids = new Set(stories.map(({ id }) => id));
  const keysOf = ({ id, title }: Pick<StorySpec, 'id' | 'title'>): string[] =>
    [id, title, `${id} ${title}`, `${id}: ${title}`, NUMBERED.exec(titleKey(title))?.[1] ?? id].map(titleKey);
  const byWords = new Map<string, string>();
  let passed = 0;
  return (name, from) => {
    if (ids.has(name)) return name;
    if (byWords.size === 0)
      for (const it of stories.toReversed()) for (const key of keysOf(it)) byWords.set(key, it.id);
    for (const it of stories.slice(passed, from)) for (const key of keysOf(it)) byWords.set(key, it.id);
    passed = from;
    // Task Master lets a task wait for a subtask, such as 3.2.
    const numbers = [NUMBERED.exec(name)?.[1], name.replace(/(?<=^\d+)\.\d+$/, '')];
    return byWords.get(titleKey(name)) ?? numbers.find((it) => it !== undefined && ids.has(it));
  };
}

/** The loop's number for each phase of the file. One that is new goes between its neighbours, which keep theirs. */
export function phaseNumbers(stories: Pick<StorySpec, 'id' | 'phase'>[], known: StorySpec[]): Map<number, number> {
  const before = new Map(known.map(({ id, phase }) => [id, phase]));
  const kept = new Map(
    stories.flatMap(({ id, phase }) => (before.get(id) === undefined ? [] : [[phase, before.get(id)]])),
  );
  const phases = [...new Set(stories.flatMap(({ phase }) => phase ?? []))].sort((a, b) => a - b);
  let last = -1;
  return new Map(
    phases.map((phase) => {
      last = kept.size === 0 ? phase : (kept.get(phase) ?? last + 1 / 1024);
      return [phase, last];
    }),
  );
}
