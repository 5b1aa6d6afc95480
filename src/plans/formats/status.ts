// The words with which a task list says how far a story is. The first of each list is the one we write by default.
import { canonical } from './fields.ts';

export const DONE_WORDS = ['done', 'passed', 'complete', 'completed', 'closed', 'resolved'] as const;
export const OPEN_WORDS = ['pending', 'todo', 'open', 'not-started', 'backlog', 'planned', 'new', 'ready'] as const;
const STARTED_WORDS = ['in-progress', 'started', 'doing', 'active', 'wip', 'review', 'in-review', 'failed', 'blocked'];
export const SKIP_WORDS = ['skip', 'skipped', 'cancelled', 'canceled', 'deferred', 'wontfix', 'wont-do', 'tombstone'];

type Meaning = 'done' | 'open' | 'skipped';

const meaning = (words: readonly string[], it: Meaning): [string, Meaning][] =>
  words.map((word) => [canonical(word), it]);
const MEANINGS = new Map([
  ...meaning(DONE_WORDS, 'done'),
  ...meaning([...OPEN_WORDS, ...STARTED_WORDS], 'open'),
  ...meaning(SKIP_WORDS, 'skipped'),
]);

export function meaningOf(status: string | undefined): Meaning | undefined {
  return MEANINGS.get(canonical(status ?? ''));
}
