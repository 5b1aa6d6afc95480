import { oneLine, someOf } from './text.ts';

/** Where work happens. Outside git, `worktree` is the folder itself and the rest is null. */
export interface Place {
  worktree: string;
  /** The git folder that all worktrees of one repository share. */
  repository: string | null;
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  head: string | null;
}

/** A file that differs from the baseline. */
export interface Change {
  /** Relative to the worktree, with forward slashes. */
  path: string;
  kind: 'added' | 'modified' | 'deleted';
  /** Identifies the present content; empty when deleted. */
  content: string;
}

export const FINDING_KINDS = [
  'tests-removed',
  'tests-skipped',
  'tests-changed',
  'checks-changed',
  'checks-suppressed',
  'special-cased',
  'mutants-survived',
  'tests-not-run',
  'conflict-markers',
  'stories-dropped',
  'no-change',
  'protected',
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

export interface FindingItem {
  /** What a waiver remembers. Stable while this very change stands, and different for any further one. */
  key: string;
  /** A few words for people, such as `"adds two numbers" (test/sum.test.js)`. */
  label: string;
  /** The lines of a test that changed. */
  lines?: string;
  file?: string;
  line?: number;
  /** The title of the test that it is about. */
  test?: string;
  /** The titles of the groups around it, outermost first. */
  groups?: string[];
  /** The text that was added or edited, such as a skip marker or a script's name. */
  marker?: string;
  /** An edited test whose old form may not have been run. */
  isUntried?: boolean;
  /** The scan raised it by pattern, and test results can show it to be harmless. */
  mayClear?: boolean;
}

export interface Finding {
  kind: FindingKind;
  items: FindingItem[];
}

/** How the working tree differs from the baseline. */
export interface TreeScan {
  changes: Change[];
  /** Test files of the baseline that were modified or deleted. */
  editedTests: string[];
  findings: Finding[];
}

/** The world as it is now: what the judge needs beside the ledger. */
export interface Observation extends TreeScan {
  now: number;
  /** The fingerprint of the working tree. */
  tree: string | null;
  /** Equal for two trees that differ only in a progress diary. */
  work?: string;
  /** Why no fingerprint could be taken. */
  fingerprintError?: string;
  /** The caller is away from the loop's worktree or branch. */
  wrongCheckout?: { from: 'worktree' | 'branch'; detail: string };
  /** The last visual verdict's screenshot is there. */
  screenshotExists: boolean;
  /** Files with a conflict that git still holds open. */
  conflicts?: string[];
  /** When each of the first changed files was last written. */
  writtenAt?: Map<string, number>;
}

/** A file whose content is not in the fingerprint. */
export interface PassedOver {
  path: string;
  reason: 'large' | 'unreadable';
}

export function passedOverText(files: PassedOver[]): string {
  const named = files.map(({ path, reason }) => `${oneLine(path)} (${reason})`);
  return `not read for the fingerprint: ${someOf(named, 5)}. If it is no part of the work, add it to .gitignore`;
}

/** `since a.js changed`, for evidence that was given at this time and is now stale. */
export function sinceEdit({ writtenAt = new Map() }: Observation, at: number): string {
  const files = [...writtenAt].flatMap(([path, time]) => (time >= at ? path : []));
  return `since ${files.length > 0 ? `${someOf(files)} changed` : 'the last edit'}`;
}
