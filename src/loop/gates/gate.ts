import type { Contract } from '../contract.ts';
import type { Loop } from '../state.ts';
import type { Observation } from '../tree.ts';

/** Any order that closes the gates is accepted. This one lets a single review see the final code. */
export const STAGES = [
  'intake',
  'first-verify',
  'undo',
  'story',
  'fix',
  'work',
  'cleanup',
  'verify',
  'prove',
  'compare',
  'rework',
  'review',
  'ask',
  'complete',
  'finish',
] as const;

/** Formats one of our commands as this loop's agent must type it. */
export type FormatCommand = (words: string) => string;

export interface Step {
  stage: (typeof STAGES)[number];
  /** What the step is about, such as a story's criteria. It may be cut to fit. */
  detail?: string;
  instruction(cmd: FormatCommand): string;
}

/** An open gate always says what closes it. */
export type GateResult = { ok: true; detail: string } | { ok: false; detail: string; step: Step };

/** One piece of evidence, and whether we saw it or were told. */
export interface Evidence {
  source: 'witnessed' | 'reported';
  text: string;
  /** What people are shown, where `text` is for programs. */
  plain?: string;
}

export interface GateRule {
  name: string;
  /** What is true once it is closed, as the user reads it on arming. */
  meaning?(contract: Contract): string;
  applies(contract: Contract): boolean;
  evaluate(loop: Loop, seen: Observation): GateResult;
  /** What the ledger can show for one tree. The receipt, the report and the audit all list it. */
  evidence?(loop: Loop, tree: string | null): Evidence[];
  /** It is closed on an untouched tree, so closing it is no progress. */
  closedAtStart?: boolean;
  /** Its keys in `status --json`, when it applies. */
  json?(loop: Loop, seen: Observation): object;
}

export function closed(detail: string): GateResult {
  return { ok: true, detail };
}

export function unmet(
  detail: string,
  stage: Step['stage'],
  instruction: Step['instruction'],
  about?: string,
): GateResult {
  return { ok: false, detail, step: { stage, instruction, detail: about } };
}

export function evidence(witnessed: boolean, text: string): Evidence {
  return { source: witnessed ? 'witnessed' : 'reported', text };
}
