import type { Change } from './tree.ts';

const BROAD_CHANGE = 20;
const RISKY =
  /(?<![a-z])(o?auth(?!or\b)|secur|crypt|passw|credential|secret|permission|payment|migrat|schema|database|db\b|sql|persist|storage|backup|data.loss|delet|purg)/i;

/** Broad changes, and those near security, stored data or its loss, get a deeper review. */
export function reviewDepth(task: string, changes: Change[]): 'STANDARD' | 'THOROUGH' {
  const risky = RISKY.test(task) || changes.some((change) => RISKY.test(change.path));
  return risky || changes.length > BROAD_CHANGE ? 'THOROUGH' : 'STANDARD';
}
