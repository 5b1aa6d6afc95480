import type { Actor } from './contract.ts';
import type { TestResult } from './test-result.ts';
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

/** How one run of a check ended. */
export interface RunResult extends Refusals {
  /** Null when it ran out of time. */
  exitCode: number | null;
  excerpt: string;
  /** Relative to the folder where the loop began. */
  log: string;
  /** For a failure: how many lines of the output report a problem. */
  problems?: number;
  /** What tells them apart. */
  problemIds?: string[];
  /** The name of the side file with each test's result. */
  results?: string;
  /** Why there are no `results`. Ledgers hold it under this name. */
  unheard?: string;
  /** A runner ran, but its report is damaged. That says nothing of any test, unlike a run with no report. */
  unreadable?: true;
  /** A file whose true content the tree lacked, so that no failure there can be believed. */
  placeholder?: string;
  /** A database server that the user's settings name was kept out of its reach. */
  withheld?: true;
  /** The builds that were run in the copy before it, and failed. */
  failedBuilds?: string[];
  /** It may have read an ignored build that no check had just made. */
  usedBuild?: true;
  /** A control run looked for a part of the user's ignored build that the copy lacked. */
  lackedBuild?: true;
}

/** What a run in a copy was kept from doing. */
export interface Refusals {
  /** The outside folders in which it tried to write. */
  deniedFolders?: string[];
  /** The user's files that it failed to find, as the copy lacks them. Each listing is one `FOLDER/*`. */
  missingFiles?: string[];
  /** A part of the user's ignored build that the copy lacked. With it, the run had another result. */
  neededBuild?: string;
  /** It tried to reach a withheld server. */
  askedForServer?: true;
  /** It may have met a refusal that this system did not report. With `reads`, only a missing file could go unseen. */
  isUnwatched?: true | 'reads';
  /** It was a build before it that met a refusal. */
  isBuildRefused?: true;
}

/** A check that `verify` ran: witnessed. */
export interface CheckRun extends RunResult {
  command: string;
  tree: string;
  /** The failing output without its noise. Empty for a pass, and for blank output. */
  signature: string;
  durationMs: number;
  score?: number;
  watching?: true;
  /** It failed, but only for what failed on the baseline too. */
  onlyKnown?: true;
  /** Why this check, which nobody chose, works neither here nor on the baseline. It is dropped for this tree. */
  cannotRun?: string;
  /** When tests failed: all that is no known failure. */
  newFailures?: NewFailures;
  /** What the known failures kept from running. */
  notRun?: string[];
  /** Derived from the contract, and not stored. */
  excused?: boolean;
  /** It is the first build of this tree to pass. Earlier runs of these checks on the tree had another tree's build. */
  outdates?: string[];
  /** A digest of the installed dependencies, as the run left them. */
  dependencies?: string;
  /** The Python environment that was active, which a hook cannot tell. */
  environment?: string;
}

export type FailedTest = Pick<TestResult, 'name' | 'file' | 'place' | 'message'>;

export interface NewFailures {
  count: number;
  first: FailedTest[];
  /** What failed beside the tests. */
  other?: string;
}

/** A check that ran in a scratch checkout of another tree. */
export interface ScratchRun extends RunResult {
  command: string;
  of: 'baseline' | 'old-tests' | 'new-tests' | 'control' | 'repeat' | 'old-repeat' | 'canary' | 'tools-alone';
  /** It had the user's own addresses, and no network. */
  isOffline?: true;
  /** The fingerprint of the tree that ran. */
  key: string;
  /** What stood in for the worktree's build, and a digest of the test files that were left out, if any. */
  build?: string;
  omitted?: string;
  durationMs?: number;
}

/** A mutant's run is not recorded. */
export type RunKind = ScratchRun['of'] | 'mutant';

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
  /** Under `run`, when the architect had another host or model than the agent. A resume may change the agent's. */
  hosts?: { architect: HostUsed; agent: HostUsed[] };
}

export interface HostAndModel {
  /** Null for the user's own command. */
  host: string | null;
  /** Null for the host's default. */
  model: string | null;
}

export interface HostUsed extends HostAndModel {
  reportsCost: boolean;
}

export interface Waiver {
  finding: FindingKind | 'read_only' | 'known-failures';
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
