import { Refusal } from '../support/refusal.ts';
import { checkPasses, nothingNewFails, passed, runOn } from './check-status.ts';
import type { EntryOf, LoopEvent } from './events.ts';
import type { CheckRun } from './evidence.ts';
import type { Loop } from './state.ts';
import { addsCriteria, findStory, type Story } from './story.ts';
import { present } from './text.ts';
import type { Span } from './work-record.ts';

/** A tree that was saved, as the ledger records it. */
export interface SavedTree {
  tree: string;
  /** `resume` is a story's base with other people's work in it. `cleanup` is what `run` committed after the stories. */
  cause: 'start' | 'green' | 'story' | 'attempt' | 'resume' | 'cleanup' | 'before-rollback';
  /** The story that passed, or that was attempted. */
  story?: string;
  /** The tree on which that work began, when it is not that of the last story to pass. */
  from?: string;
}

export interface Checkpoint extends SavedTree {
  /** The start is 0. People see it as `c0`. */
  number: number;
  from: string;
  iteration: number;
  /** The stories that had passed on this tree. */
  passes: readonly Pass[];
  /** The last `resume` or `cleanup` checkpoint that this tree builds on. */
  rebasedAt?: number;
}

/** A story as it was when it passed. */
interface Pass extends Omit<Checkpoint, 'story' | 'passes'> {
  story: Story;
}

export interface History {
  checkpoints: Checkpoint[];
  /** The passes that count now, in their order. Checkpoints share these lists, so none is changed in place. */
  passes: readonly Pass[];
  /** The last `resume` or `cleanup` checkpoint that the present tree builds on. */
  rebasedAt?: number;
  /** Where `rollback --undo` leads. */
  undoTo?: number;
  /** Set while files are being replaced, and so after a kill in the middle of that. */
  restoring?: number;
  /** The ledger line of the last rollback. */
  restoredAt: number;
}

export function checkpointName({ number }: { number: number }): string {
  return `c${number}`;
}

export function checkpointEvent({ history }: Loop, saved: SavedTree): LoopEvent {
  return { type: 'checkpoint', number: history.checkpoints.length, ...saved };
}

/** The checkpoint on which the next story begins: the start or the last pass, with what others have done since. */
export function storyBase({ history }: Loop): Checkpoint {
  return history.checkpoints[Math.max(history.passes.at(-1)?.number ?? 0, history.rebasedAt ?? 0)] as Checkpoint;
}

export function isGreen(loop: Loop, tree: string | null): boolean {
  // A final check counts once it has run.
  const checks = loop.contract.checks.filter(({ command, final }) => !final || runOn(loop, command, tree));
  return checks.length > 0 && checks.every((check) => checkPasses(loop, check, tree));
}

/** The latest green tree that keeps every story that has passed, else the tree of the last pass. */
export function lastGood(loop: Loop): Checkpoint {
  const { checkpoints, passes, rebasedAt } = loop.history;
  const isGood = (it: Checkpoint): boolean =>
    it.cause === 'green' && it.passes === passes && it.rebasedAt === rebasedAt;
  return checkpoints.findLast(isGood) ?? storyBase(loop);
}

/** A check that fails on this tree, and passed where the story began. */
export function brokenCheck(loop: Loop, tree: string | null, story?: string): CheckRun | undefined {
  const before = loop.history.passes.findLast((pass) => pass.story.id !== story)?.tree ?? null;
  return loop.contract.checks
    .flatMap(({ command }) => runOn(loop, command, tree) ?? [])
    .find(
      (run) =>
        !nothingNewFails(loop, run) &&
        passed(runOn(loop, run.command, before) ?? runOn(loop, run.command, loop.baseline.tree)),
    );
}

/** `start`, a story that has passed, or a checkpoint by its name, number or tree. */
export function checkpointNamed({ history, stories }: Loop, name: string): Checkpoint {
  const wanted = name.toLowerCase();
  const story = findStory(stories, name);
  const found = history.checkpoints.findLast((it) => {
    if (story) return it.story === story.id && it.cause === 'story';
    return [checkpointName(it), String(it.number), it.tree, it.number === 0 && 'start'].includes(wanted);
  });
  if (found) return found;
  const cause = story ? `${story.id} has not passed in this loop` : `There is no story or checkpoint named ${name}`;
  throw new Refusal(`${cause}. \`progress\` lists the checkpoints.`);
}

/** The spans of trees that make up a story's change: its passes, or else the last work on it that was saved. */
export function spansOf({ history }: Loop, id: string): Span[] {
  const passes = history.passes.filter(({ story }) => story.id === id);
  return passes.length > 0 ? passes : history.checkpoints.filter(({ story }) => story === id).slice(-1);
}

/** Every stored tree that the loop may still ask for. */
export function treesOf({ history, runs, ending, work, jobs }: Loop): string[] {
  const landing = [...jobs.values()].flatMap((job) => (job.state === 'finished' && job.landing) || []);
  const saved = [...history.checkpoints, ...landing].flatMap(({ from, tree }) => [from, tree]);
  return [
    ...new Set(
      present(ending?.standing?.tree, work.tree).concat(
        saved,
        runs.map(({ tree }) => tree),
      ),
    ),
  ];
}

export function applyCheckpoint(loop: Loop, { number, tree, cause, story: id, from }: EntryOf<'checkpoint'>): void {
  const { history } = loop;
  const checkpoint = { number, tree, cause, from: from ?? storyBase(loop).tree, iteration: loop.iteration };
  const story = cause === 'story' && loop.stories.find((it) => it.id === id);
  if (story) history.passes = [...history.passes, { ...checkpoint, story: { ...story } }];
  if (cause === 'resume' || cause === 'cleanup') history.rebasedAt = number;
  // Other stories may have been merged since an attempt in another worktree began.
  const origin = cause === 'attempt' ? history.checkpoints.findLast((it) => it.tree === from) : undefined;
  const { passes, rebasedAt } = origin ?? history;
  history.checkpoints.push({ ...checkpoint, story: id, passes, rebasedAt });
}

/** A pass that the runner took back was only an attempt, and no rollback brings it back as done. */
export function takeBackPasses(loop: Loop, id: string): void {
  const { passes, checkpoints } = loop.history;
  const wrong = passes.filter(({ story }) => story.id === id);
  const kept = passes.filter((pass) => !wrong.includes(pass));
  for (const checkpoint of checkpoints.slice(wrong[0]?.number ?? Infinity)) {
    if (checkpoint.cause === 'story' && checkpoint.story === id) checkpoint.cause = 'attempt';
    checkpoint.passes = checkpoint.passes.filter((pass) => !wrong.includes(pass));
  }
  if (wrong.length > 0) keepPasses(loop, kept);
}

/** Keeps exactly these passes: other stories are reopened, and these are done again if they had been reopened. */
export function keepPasses(loop: Loop, passes: readonly Pass[]): void {
  loop.stories = loop.stories.map((story) => {
    const isOfStory = (pass: Pass): boolean => pass.story.id === story.id;
    const kept = passes.findLast(isOfStory)?.story;
    if (kept) return story.passes || addsCriteria(story, kept) ? story : { ...kept };
    if (!loop.history.passes.some(isOfStory)) return story;
    for (const path of story.files) loop.storyFiles.delete(path);
    return { ...story, passes: false, evidence: [], files: [] };
  });
  loop.history.passes = passes;
}
