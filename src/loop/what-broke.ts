import { lastRunOf, passed, runOn } from './check-status.ts';
import { storyBase } from './checkpoints.ts';
import type { LoopEvent } from './events.ts';
import type { CheckRun, FailedTest, NewFailures } from './evidence.ts';
import type { Dated, Loop } from './state.ts';
import { nextStory, storiesLeft } from './story.ts';

/** A red check, without its known failures. It is whole in itself, since a job's ledger and results are removed. */
export interface Breakage extends Pick<CheckRun, 'command' | 'exitCode' | 'watching' | 'log'> {
  /** The first of `testCount`. */
  tests: FailedTest[];
  testCount: number;
  /** What failed, where no test is named. */
  output: string;
}

export interface StoryFailure {
  /** The loop that worked on the story: the run's own, or a job's. */
  workedIn: string;
  /** Left out when the story broke nothing, which replaces what an earlier attempt broke. */
  broke?: Breakage;
}

/** `loop` is the one that worked on the story: the run's own, or a job's. */
export function storyFailed(loop: Loop, id: string): LoopEvent[] {
  return [{ type: 'story-failed', id, failure: { workedIn: loop.id, broke: brokenByStory(loop) } }];
}

/** For the red check that ended the loop, and for each story that was given up and has not passed since. */
export function whatBroke(loop: Loop): (Breakage & { story?: string })[] {
  const atEnding = brokenAtEnding(loop);
  const givenUp = storiesLeft(loop.stories).flatMap(({ id }) => {
    const failure = loop.storyFailures.get(id);
    if (!failure?.broke || id === atEnding?.story || hasPassedSince(loop, id, failure.iteration)) return [];
    const { broke, workedIn } = failure;
    // A job's logs are copied into a folder among the run's.
    const log =
      workedIn === loop.id ? broke.log : broke.log.replace(`${workedIn}/logs/`, `${loop.id}/logs/${workedIn}/`);
    return [{ ...broke, log, story: id }];
  });
  return atEnding ? [atEnding, ...givenUp] : givenUp;
}

function hasPassedSince({ history }: Loop, id: string, iteration: number): boolean {
  return history.checkpoints.some((it) => it.iteration > iteration && it.passes.some(({ story }) => story.id === id));
}

function brokenAtEnding(loop: Loop): (Breakage & { story?: string }) | undefined {
  if (loop.status !== 'stalled' && loop.status !== 'exhausted') return undefined;
  const story = nextStory(loop.stories)?.id;
  const own = story === undefined ? undefined : brokenByStory(loop);
  return own ? { ...own, story } : redRuns(loop).flatMap((run) => breakageOf(run) ?? [])[0];
}

/** What fails in a run of the story in hand, and did not on the tree where that story began. */
function brokenByStory(loop: Loop): Breakage | undefined {
  const base = storyBase(loop);
  const earlier = [...loop.history.passes.slice(-1), ...loop.storyFailures.values()];
  const began = Math.max(0, ...earlier.map(({ iteration }) => iteration));
  // One turn may finish a story and begin the next.
  const isOwn = (run: Dated<CheckRun>): boolean => run.iteration > began || run.tree === loop.ending?.standing?.tree;
  return redRuns(loop)
    .filter((run) => run.tree !== base.tree && isOwn(run))
    .flatMap((run) => breakageOf(run, runOn(loop, run.command, base.tree)) ?? [])[0];
}

/** Each check's last run, if it is red and nothing has put it right. The latest comes first. */
function redRuns(loop: Loop): Dated<CheckRun>[] {
  const endedOn = loop.ending?.standing?.tree ?? null;
  return loop.contract.checks
    .flatMap(({ command }) => (passed(runOn(loop, command, endedOn)) ? [] : (lastRunOf(loop, command) ?? [])))
    .filter((run) => !passed(run) && run.n > loop.history.restoredAt)
    .sort((a, b) => b.n - a.n);
}

/** Undefined when all that fails is known, or failed `before` too. */
function breakageOf(run: CheckRun, before?: CheckRun): Breakage | undefined {
  const { command, exitCode, watching, log, newFailures: now } = run;
  if (run.onlyKnown || (before?.exitCode === exitCode && before.signature === run.signature)) return undefined;
  const check = { command, exitCode, watching, log };
  if (!now) return { ...check, tests: [], testCount: 0, output: run.excerpt };

  const old: NewFailures = before?.newFailures ?? { first: [], count: 0 };
  const tests = now.first.filter(
    (test) => !old.first.some(({ name, file }) => name === test.name && file === test.file),
  );
  const testCount = Math.max(tests.length, now.count - old.count);
  const output = (now.other !== old.other && now.other) || '';
  return testCount > 0 || output ? { ...check, tests, testCount, output } : undefined;
}
