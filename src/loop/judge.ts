import type { Ending, Exit, Gate, Standing } from './ending.ts';
import type { LoopEvent, StopProgress } from './events.ts';
import { type FormatCommand, STAGES, type Step } from './gates/gate.ts';
import { gatesOf } from './gates/table.ts';
import { idleWindow, limitReached } from './limits.ts';
import { traitsOf } from './mode.ts';
import type { Loop } from './state.ts';
import { storiesDone } from './story.ts';
import { counted } from './text.ts';
import type { Observation } from './tree.ts';

const MAX_FILES_KEPT = 200;

/** A loop, its working tree as it is now, and the judge's verdict on them. */
export interface Situation {
  loop: Loop;
  seen: Observation;
  gates: Gate[];
  /** Every gate is closed on this tree. */
  proven: boolean;
  /** What the agent should do next, while the loop runs. */
  step: Step;
  /** Hints of the user's that this command is the first to pass on. */
  hints?: Loop['messages'];
}

/** The one judge: the hook, `status`, `next`, `complete` and `run` all ask it. */
export function judge(loop: Loop, seen: Observation): Situation {
  const results = gatesOf(loop).map((gate) => ({ name: gate.name, ...gate.evaluate(loop, seen) }));
  const steps = results.flatMap((result) => (result.ok ? [] : result.step));
  const [first] = steps.sort((a, b) => STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));
  const gates = results.map(({ name, ok, detail }) => ({ name, ok, detail }));
  return { loop, seen, gates, proven: !first, step: obstacle(seen) ?? first ?? finish(loop, seen) };
}

function obstacle({ tree, fingerprintError, wrongCheckout }: Observation): Step | undefined {
  const report = (): string => `tell the user that no fingerprint could be taken: ${fingerprintError}`;
  if (tree === null) return { stage: 'undo', instruction: report };
  const instruction = (cmd: FormatCommand): string =>
    `go back there, or run ${cmd('rebind-worktree')} to move the loop here.`;
  return wrongCheckout && { stage: 'undo', detail: `${wrongCheckout.detail}.`, instruction };
}

function finish(loop: Loop, { tree }: Observation): Step {
  // A light loop has no stories and no review, so green checks do not say that the task is done.
  const isChecksOnly = loop.contract.light && loop.stories.length === 0 && loop.mode !== 'verifier';
  const instruction = (cmd: FormatCommand): string => {
    const byNext = traitsOf(loop).advancedBy === 'next';
    const end = byNext ? `run ${cmd('next')} to end the loop` : 'end your turn with the outcome in a few lines';
    if (isChecksOnly && loop.audit?.tree !== tree)
      return `the checks pass. If all of the task is done, ${end}. If not, work on.`;
    return `every gate is closed. Edit nothing more, and ${end}.`;
  };
  return { stage: 'finish', instruction };
}

/** The only writer of a pass. */
function pass({ loop, seen, proven }: Situation): LoopEvent | undefined {
  if (!proven) return undefined;
  const ending: Ending = { status: 'passed', reason: 'every gate is closed', standing: standingOf(loop, seen) };
  return { type: 'ended', ending };
}

/** A verifier loop ends with the check that proves it. */
export function passAtCheck(loop: Loop, seen: Observation): LoopEvent[] {
  const event = traitsOf(loop).passesAtCheck && pass(judge(loop, seen));
  return event ? [event] : [];
}

/** The ending that a limit calls for now. Proven work is never cut off. */
export function endAtLimit(loop: Loop, seen: Observation): LoopEvent[] {
  const limit = loop.status === 'running' && limitReached(loop, seen.now);
  return limit && !judge(loop, seen).proven ? [ended(loop, seen, limit)] : [];
}

/** The next event for a running loop: pass it, end it, or count one more iteration. */
export function advance(loop: Loop, seen: Observation, isBusy = false): LoopEvent {
  const situation = judge(loop, seen);
  const mark: StopProgress = {
    tree: seen.tree,
    work: seen.work,
    closedGates: situation.gates.filter((gate) => gate.ok).map((gate) => gate.name),
    storiesDone: storiesDone(loop.stories).length,
  };
  const idle = !isBusy && countsIdleStops(loop) && !isProgress(loop.marks, mark);
  const exit = limitReached(loop, seen.now) ?? exitAtStop(loop, seen, idle);
  return pass(situation) ?? (exit ? ended(loop, seen, exit) : { type: 'advanced', mark, idle });
}

function exitAtStop(loop: Loop, seen: Observation, idle: boolean): Exit | undefined {
  const { maxIterations } = loop.contract;
  if (seen.tree === null)
    return { status: 'paused', reason: `no fingerprint could be taken: ${seen.fingerprintError}` };
  if (loop.iteration >= maxIterations) {
    return { status: 'exhausted', reason: `the budget of ${counted(maxIterations, traitsOf(loop).unit)} is spent` };
  }
  if (!idle || loop.idleStops + 1 < idleWindow(loop)) return undefined;
  return { status: 'stalled', reason: `${counted(idleWindow(loop), 'stop')} with no edit and no gate or story closed` };
}

/** A plain `next` is no stop, and neither is the first iteration of an unattended run. */
function countsIdleStops(loop: Loop): boolean {
  const { advancedBy } = traitsOf(loop);
  return advancedBy === 'stop' || (advancedBy === 'runner' && loop.blocksInTurn > 0);
}

/** A tree that an earlier stop has seen is progress only if more is closed on it now. */
function isProgress(earlier: StopProgress[], now: StopProgress): boolean {
  return earlier
    .filter((before) => (before.work ?? before.tree) === (now.work ?? now.tree))
    .every(
      (before) =>
        now.storiesDone > before.storiesDone || now.closedGates.some((name) => !before.closedGates.includes(name)),
    );
}

export function ended(loop: Loop, seen: Observation, exit: Exit): LoopEvent {
  return { type: 'ended', ending: { ...exit, standing: standingOf(loop, seen) } };
}

export function standingOf(loop: Loop, seen: Observation): Standing {
  return {
    tree: seen.tree,
    gates: judge(loop, seen).gates,
    changes: seen.changes.slice(0, MAX_FILES_KEPT).map(({ path, kind }) => ({ path, kind })),
    changeCount: seen.changes.length,
    editedTests: seen.editedTests.slice(0, MAX_FILES_KEPT),
  };
}
