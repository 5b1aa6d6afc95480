import type { Survey } from './tree.ts';

/** The world as it is now: what the judge needs beside the ledger. */
export interface Observation extends Survey {
  now: number;
  /** The fingerprint of the working tree. */
  tree: string | null;
  /** Why no fingerprint could be taken. */
  blindness?: string;
  /** The caller is away from the loop's worktree or branch. */
  displaced?: { from: 'worktree' | 'branch'; detail: string };
  /** The last visual verdict's screenshot is there. */
  screenshotExists: boolean;
}
