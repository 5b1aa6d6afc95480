import type { StartInput } from '../config/inputs.ts';
import type { Actor } from '../loop/contract.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Intake } from '../loop/evidence.ts';
import type { Loop } from '../loop/state.ts';
import { slugOf, stampOf } from '../plans/names.ts';
import { STATE_FOLDER } from '../support/paths.ts';
import { union } from './contract.ts';
import { newStories } from './story.ts';

/** What `start --input` adds to a loop, checks apart. Nothing that was said before is lost. */
export function intakeEvents(loop: Loop, input: StartInput, by: Actor): LoopEvent[] {
  const events: LoopEvent[] = [];
  const before = loop.context?.intake;
  const intake: Intake = {
    restatedTask: input.task === loop.contract.task ? before?.restatedTask : (input.task ?? before?.restatedTask),
    desiredOutcome: before?.desiredOutcome ?? input.desired_outcome,
    knownFacts: union(before?.knownFacts ?? [], input.known_facts ?? []),
    constraints: union(before?.constraints ?? [], input.constraints ?? []),
    unknowns: union(before?.unknowns ?? [], input.unknowns ?? []),
    touchpoints: union(before?.touchpoints ?? [], input.touchpoints ?? []),
  };
  const name = `${slugOf(loop.contract.task)}-${stampOf(new Date(loop.startedAt))}.md`;
  events.push({ type: 'intake-taken', path: loop.context?.path ?? `${STATE_FOLDER}/context/${name}`, intake });

  const stories = newStories(loop, input.stories ?? [], by);
  if (stories.length > 0) events.push({ type: 'stories-added', stories });
  if (input.host_objective)
    events.push({ type: 'state-written', hostObjective: { text: input.host_objective, source: by } });
  return events;
}
