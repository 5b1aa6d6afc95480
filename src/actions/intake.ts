import type { StartInput } from '../config/inputs.ts';
import { union } from '../loop/amend.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Intake } from '../loop/evidence.ts';
import type { Loop } from '../loop/state.ts';
import { slugOf, stampOf } from '../plans/names.ts';
import { STATE_FOLDER } from '../support/paths.ts';
import { secretMask } from '../support/secrets.ts';

/** Takes the agent's understanding of the task into the context snapshot. Nothing that was said before is lost. */
export function intakeTaken(loop: Loop, input: StartInput): LoopEvent {
  const before = loop.context?.intake;
  const intake: Intake = {
    restatedTask: input.task === loop.contract.task ? before?.restatedTask : (input.task ?? before?.restatedTask),
    desiredOutcome: before?.desiredOutcome ?? input.desired_outcome,
    knownFacts: union(before?.knownFacts ?? [], input.known_facts ?? []),
    constraints: union(before?.constraints ?? [], input.constraints ?? []),
    unknowns: union(before?.unknowns ?? [], input.unknowns ?? []),
    touchpoints: union(before?.touchpoints ?? [], input.touchpoints ?? []),
  };
  const name = `${slugOf(secretMask([process.env], [], loop.secrets)(loop.contract.task))}-${stampOf(new Date(loop.startedAt))}.md`;
  return { type: 'intake-taken', path: loop.context?.path ?? `${STATE_FOLDER}/context/${name}`, intake };
}
