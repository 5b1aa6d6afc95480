import type { Actor } from './contract.ts';
import type { FindingItem, FindingKind } from './tree.ts';

export const PHASES = ['starting', 'executing', 'verifying', 'fixing', 'complete'] as const;
export type Phase = (typeof PHASES)[number];

export const RECORD_KINDS = [
  'iteration',
  'verification',
  'architect',
  'deslop',
  'review',
  'blocker',
  'gap',
  'note',
] as const;

/** A check that `verify` ran: witnessed. */
export interface CheckRun {
  command: string;
  tree: string;
  /** Null when it ran out of time. */
  exitCode: number | null;
  /** The failing output without its noise. Empty for a pass, and for blank output. */
  signature: string;
  excerpt: string;
  /** Relative to the folder where the loop began. */
  log: string;
  durationMs: number;
  score?: number;
}

/** What the agent says happened: reported. */
export interface AgentRecord {
  kind: (typeof RECORD_KINDS)[number];
  status: 'pass' | 'fail' | 'info';
  summary: string;
  evidence: string[];
  tree: string | null;
  command?: string;
  exitCode?: number;
  /** The agent's own count, which moves nothing. */
  claimedIteration?: number;
}

export interface Review {
  approved: boolean;
  tree: string;
  findings: string;
  witnessed: boolean;
}

export interface Waiver {
  finding: FindingKind | 'read_only';
  items: FindingItem[];
  reason: string;
  by: Actor;
}

export interface VisualVerdict {
  tree: string;
  score: number;
  verdict: 'pass' | 'revise' | 'fail';
  /** Relative to the folder where the loop began. */
  screenshot: string;
  reasoning: string;
  categoryMatch?: boolean;
  differences: string[];
  suggestions: string[];
}

export interface CompletionAudit {
  passed: true;
  prompt_to_artifact_checklist: string[];
  verification_evidence: string[];
}

/** The agent's understanding of the task: the content of the context snapshot. */
export interface Intake {
  restatedTask?: string;
  desiredOutcome?: string;
  knownFacts: string[];
  constraints: string[];
  unknowns: string[];
  touchpoints: string[];
}
