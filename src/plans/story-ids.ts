// A story that its file gives no id is known again by its words and its place.
import type { Story, StorySpec } from '../loop/story.ts';
import { digest } from '../support/digest.ts';
import type { TaskItem } from './formats/format.ts';
import { normalized, storyIdAt } from './names.ts';

export type Known = StorySpec & Partial<Pick<Story, 'passes'>>;

/** An item without an id gets that of the known story that it matches, or else an unused one. */
export function storyIds(items: TaskItem[], known: Known[]): string[] {
  const written = new Set(items.flatMap(({ id }) => id ?? []));
  const listed = items.map(({ content, progress }, index) => ({
    ...content,
    id: storyIdAt(index + 1),
    passes: progress.done,
  }));
  const isWanted = items.map(({ id, skipped }) => !id && !skipped);
  const unnamed = placed(listed).filter((_, index) => isWanted[index]);
  const unclaimed = unnamed.length > 0 ? placed(inFileOrder(known)).filter(({ story }) => !written.has(story.id)) : [];
  const matched = matchIds(unnamed, unclaimed);
  const taken = new Set([...written, ...known.map(({ id }) => id)]);
  let position = 0;
  return items.map(({ id }, index) => {
    const found = id ?? matched.get(storyIdAt(index + 1));
    if (found) return found;
    position = Math.max(position, index) + 1;
    while (taken.has(storyIdAt(position))) position += 1;
    return storyIdAt(position);
  });
}

/** The ledger has a story that was added later at its end, wherever the file has it. */
function inFileOrder(known: Known[]): Known[] {
  // A linked list, from each id to the next. The empty id is its head.
  const following = new Map<string, string | undefined>();
  let last = '';
  for (const { id, below } of known) {
    if (following.has(id)) continue;
    const above = below !== undefined && (below === '' || following.has(below)) ? below : last;
    following.set(id, following.get(above)).set(above, id);
    if (above === last) last = id;
  }
  const ranks = new Map<string, number>();
  for (let id = following.get(''); id !== undefined; id = following.get(id)) ranks.set(id, ranks.size);
  return known.toSorted((a, b) => (ranks.get(a.id) ?? 0) - (ranks.get(b.id) ?? 0));
}

interface Placed {
  story: Known;
  wording: string;
  criteria: string[];
  /** All its words, with the heading that it is listed under. */
  text: string;
  titleAbove?: string;
  titleBelow?: string;
}

function placed(stories: Known[]): Placed[] {
  return stories.map((story, index) => {
    const wording = digest([story.title, story.description ?? ''].map(normalized).join('\n'));
    const criteria = story.criteria.map(normalized).sort();
    const text = [wording, ...criteria, story.details].join('\n');
    return {
      story,
      wording,
      criteria,
      text,
      titleAbove: stories[index - 1]?.title,
      titleBelow: stories[index + 1]?.title,
    };
  });
}

type Keys = (story: Placed) => string[];

/** For stories of the same words, once there are more or fewer of them than before. */
const TIE_BREAKS: Keys[] = [
  ({ text, story }) => (story.passes ? [text] : []),
  ({ text, titleAbove, titleBelow }) => (titleAbove && titleBelow ? [[text, titleAbove, titleBelow].join('\n')] : []),
  ({ text, titleAbove }) => (titleAbove ? [text + titleAbove] : []),
  ({ text, titleBelow }) => (titleBelow ? [text + titleBelow] : []),
  ({ text, story }) => [text + story.id],
  ({ text }) => [text],
];

/** For stories that were moved or changed, surest first. A title alone comes late, because titles repeat. */
const LIKENESSES: Keys[] = [
  ({ wording, criteria }) => [wording + criteria.join('\n')],
  ({ wording, criteria }) => criteria.map((criterion) => wording + criterion),
  ({ story }) => [`${normalized(story.title)}\n${story.details}`],
  ({ story }) => [normalized(story.title)],
  ({ criteria }) => [criteria.join('\n')],
];

/** For the id of each story's position, the id of the known story that it is. */
function matchIds(stories: Placed[], known: Placed[]): Map<string, string> {
  const surplus = new Map<string, number>();
  for (const { text } of stories) surplus.set(text, (surplus.get(text) ?? 0) + 1);
  for (const { text } of known) surplus.set(text, (surplus.get(text) ?? 0) - 1);
  const unchanged: Keys = ({ text }) => (surplus.get(text) === 0 ? [text] : []);

  const ids = new Map<string, string>();
  const used = new Set<string>();
  for (const keysOf of [unchanged, ...TIE_BREAKS, ...LIKENESSES]) {
    const unmatched = stories.filter(({ story }) => !ids.has(story.id));
    const free = known.filter(({ story }) => !used.has(story.id));
    if (unmatched.length === 0 || free.length === 0) break;
    // Each key's ids, with the first on top.
    const stacks = new Map<string, string[]>();
    for (const it of free.reverse()) {
      for (const key of keysOf(it)) (stacks.get(key) ?? stacks.set(key, []).get(key))?.push(it.story.id);
    }
    for (const it of unmatched) {
      const fitting = keysOf(it).map((key) => stacks.get(key) ?? []);
      for (const stack of fitting) while (used.has(stack.at(-1) ?? '')) stack.pop();
      // A stock criterion fits many stories, so the rarest key decides.
      const [rarest] = fitting.filter((stack) => stack.length > 0).sort((a, b) => a.length - b.length);
      const id = rarest?.pop();
      if (!id) continue;
      ids.set(it.story.id, id);
      used.add(id);
    }
  }
  return ids;
}
