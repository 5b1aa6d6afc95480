import type { LoopEvent } from '../loop/events.ts';
import { type Mask, valueMask } from '../support/secrets.ts';

/** The keys under which events hold what an agent or a reviewer wrote. Paths and ids must stay as they are. */
const PROSE = new Set(
  `summary evidence reason note findings tried needs message command reasoning differences suggestions title description criteria
  prompt_to_artifact_checklist verification_evidence restatedTask desiredOutcome knownFacts constraints unknowns`.split(
    /\s+/,
  ),
);
const WRITTEN_BY_AGENT: LoopEvent['type'][] = [
  'intake-taken',
  'stories-added',
  'story-passed',
  'story-blocked',
  'story-dropped',
  'round-checked',
  'recorded',
  'reviewed',
  'visual-recorded',
  'waived',
  'audit-accepted',
  'turn-ended',
  'ended',
];

/** A report may be made in another shell, which does not know the secrets of this one. So they are never recorded. */
export function withMaskedProse(event: LoopEvent): LoopEvent {
  // The stories of a PRD are compared with their file.
  if (!WRITTEN_BY_AGENT.includes(event.type) || 'fromSource' in event) return event;
  const mask = valueMask([process.env], [], { sparesWords: true });
  return JSON.parse(JSON.stringify(event), (key, value) => (PROSE.has(key) ? maskedText(value, mask) : value));
}

function maskedText(value: unknown, mask: Mask): unknown {
  if (Array.isArray(value)) return value.map((it) => maskedText(it, mask));
  return typeof value === 'string' ? mask(value) : value;
}
