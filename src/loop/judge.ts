import type { Exit, Gate, Standing } from './ending.ts';
import type { LoopEvent, Mark } from './events.ts';
import { weighGates } from './gates.ts';
import { idleWindow, limitReached } from './limits.ts';
import { isDrivenByNext } from './mode.ts';
import { nextStep, type Step } from './next-step.ts';
import type { Loop } from './state.ts';
import { counted } from './text.ts';
import type { Observation } from './tree.ts';

const MOST_FILES_KEPT = 200;

export interface Judgement {
  gates: Gate[];
  /** Every gate is closed on this tree. */
  proven: boolean;
  /** A limit that ends the running loop now. Proven work is never cut off. */
  limit?: Exit;
  step: Step;
}

/** The one judge: the hook, `status`, `next`, `complete` and `run` all ask it. */
export function judge(loop: Loop, seen: Observation): Judgement {
  const gates = weighGates(loop, seen);
  const proven = gates.every((gate) => gate.ok);
  const limit = loop.status === 'running' && !proven ? limitReached(loop, seen.now) : undefined;
  return { gates, proven, limit, step: nextStep(loop, seen, gates) };
}

/** A loop, the world around it, and the judge's word on the two. */
export interface Situation extends Judgement {
  loop: Loop;
  seen: Observation;
}

export function situationOf(loop: Loop, seen: Observation): Situation {
  return { loop, seen, ...judge(loop, seen) };
}

export const PASS: Exit = { status: 'passed', reason: 'every gate is closed' };

/** The driver's move on a running loop: pass it, end it, or count one more iteration. */
export function advance(loop: Loop, seen: Observation): LoopEvent {
  const { gates, proven, limit } = judge(loop, seen);
  const mark: Mark = {
    tree: seen.tree,
    closedGates: gates.filter((gate) => gate.ok).map((gate) => gate.name),
    storiesDone: loop.stories.filter((story) => story.passes).length,
  };
  const idle = countsIdleStops(loop) && !isProgress(loop.lastMark, mark);
  const exit = proven ? PASS : (limit ?? exitAtStop(loop, seen, idle));
  return exit ? ended(loop, seen, exit) : { type: 'advanced', mark, idle };
}

function exitAtStop(loop: Loop, seen: Observation, idle: boolean): Exit | undefined {
  const { maxIterations, goal } = loop.contract;
  if (seen.tree === null)
    return { status: 'paused', reason: `no fingerprint could be taken: ${seen.fingerprintError}` };
  if (loop.iteration >= maxIterations) {
    return {
      status: 'exhausted',
      reason: `the budget of ${counted(maxIterations, goal ? 'round' : 'iteration')} is spent`,
    };
  }
  if (idle && loop.idleStops + 1 >= idleWindow(loop)) {
    return {
      status: 'stalled',
      reason: `${counted(idleWindow(loop), 'stop')} with no edit and no gate or story closed`,
    };
  }
  return undefined;
}

/** A plain `next` is no stop, and neither is the move that opens an unattended run. */
function countsIdleStops(loop: Loop): boolean {
  return loop.unattended ? loop.blocksInTurn > 0 : !isDrivenByNext(loop);
}

function isProgress(before: Mark, now: Mark): boolean {
  const closedAnother = now.closedGates.some((name) => !before.closedGates.includes(name));
  return now.tree !== before.tree || closedAnother || now.storiesDone > before.storiesDone;
}

export function ended(loop: Loop, seen: Observation, exit: Exit): LoopEvent {
  return { type: 'ended', ending: { ...exit, standing: standingOf(loop, seen) } };
}

export function standingOf(loop: Loop, seen: Observation): Standing {
  return {
    tree: seen.tree,
    gates: weighGates(loop, seen),
    changes: seen.changes.slice(0, MOST_FILES_KEPT).map(({ path, kind }) => ({ path, kind })),
    changeCount: seen.changes.length,
    editedTests: seen.editedTests.slice(0, MOST_FILES_KEPT),
  };
}
