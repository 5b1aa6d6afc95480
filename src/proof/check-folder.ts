import { join, relative } from 'node:path';
import type { Check } from '../loop/contract.ts';
import type { ProofRecord } from '../loop/proof-record.ts';

/** `root` is the worktree, or stands in for it. */
export function folderOfCheck({ place, folder }: ProofRecord, check: Check, root = place.worktree): string {
  return join(root, check.folder ?? relative(place.worktree, folder));
}
