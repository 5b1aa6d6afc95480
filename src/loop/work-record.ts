import type { Checkpoint, History } from './checkpoints.ts';
import type { Loop } from './state.ts';

// What `run` has noted in order to tell its own work from other people's.

/** The change from one stored tree to another. */
export type Span = Pick<Checkpoint, 'from' | 'tree'>;

/** Why a file is in none of the run's commits. */
export type NotCommitted =
  'exposed' | 'ignored' | 'secret' | 'filter' | 'yours' | 'submodule' | 'uncounted' | 'lost' | 'unfinished';

export interface UncommittedFile {
  path: string;
  why: NotCommitted;
}

/** A file that an agent wrote and that no tree holds. `lost` means that it was in a job's copy. */
export interface UnlistedFile {
  path: string;
  kind: 'tracked' | 'ignored' | 'lost';
}

export class WorkRecord {
  /** The tree as our own work left it. Whatever differs from it is somebody else's. */
  tree?: string;
  /** Set while an agent is at work, and so after a kill in the middle of that. */
  turnBeganAt?: number;
  /** HEAD at the first turn on the present story, and how many stories had passed by then. */
  storyStart?: { head: string | null; passes: number };
  /** Each set of gitignore patterns that held at some time in the run. */
  ignoreRules: string[][] = [];
  othersFiles = new Set<string>();
  unlisted = new Map<string, UnlistedFile['kind']>();
  /** The commits hold those of these passes whose checkpoint is at most `upTo`. */
  committed: Pick<History, 'passes'> & { upTo: number } = { passes: [], upTo: 0 };
  /** As of the last ending: the first files of `count`. */
  uncommitted: { files: UncommittedFile[]; count: number } = { files: [], count: 0 };
  /** Commits that stayed when the story during which they were made was set aside. */
  keptCommits: { story: string; commits: string[] }[] = [];
}

export function uncommittedPasses({ history, work: { committed } }: Loop): History['passes'] {
  const numbers = new Set(committed.passes.map(({ number }) => number));
  return history.passes.filter(({ number }) => number > committed.upTo || !numbers.has(number));
}

/** The changes that take back what the run has committed and a rollback has dropped since. */
export function rolledBackSpans({ history, work: { committed } }: Loop): Span[] {
  const kept = new Set(history.passes.map(({ number }) => number));
  const dropped = committed.passes.filter(({ number }) => number <= committed.upTo && !kept.has(number));
  const since = history.checkpoints.slice(dropped[0]?.number ?? Infinity, committed.upTo + 1);
  return since
    .filter(({ cause, number }) => cause === 'cleanup' || dropped.some((pass) => pass.number === number))
    .map(({ from, tree }) => ({ from: tree, tree: from }))
    .reverse();
}
