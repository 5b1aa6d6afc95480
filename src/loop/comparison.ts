import type { LoopEvent } from './events.ts';
import type { Mutation, Survivor } from './mutation.ts';
import type { ProofRecord } from './proof-record.ts';
import type { Loop } from './state.ts';
import { present, wholeWords } from './text.ts';
import type { Finding } from './tree.ts';

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** The first names of a list that may be long. */
export interface Names {
  count: number;
  first: string[];
}

export interface TestEdit {
  kind: 'added' | 'renamed' | 'changed' | 'removed';
  name: string;
  file?: string;
  /** The old name of a renamed test. */
  from?: string;
}

export interface Proof {
  status: 'shown' | 'not-shown' | 'unknown';
  /** Why it is unknown. */
  reason?: string;
  /** It is unknown because the tests do not load the project's code, which an empty test would be enough for. */
  isCodeUnloaded?: boolean;
  /** The tests failed on the old code only for lack of the new, and no mutant confirms them. */
  onlyLackedCode?: boolean;
}

/** What `verify` made of one tree's test results, beside the baseline's. The results themselves are in side files. */
export interface Comparison {
  tree: string;
  /** Every check was green, and the cross runs were made or could not be. */
  complete: boolean;
  /** Null when no test results were read. */
  before: TestCounts | null;
  counts: TestCounts | null;
  /** They fail on the baseline's code and pass on this code, with the same test side. */
  fixed: Names;
  /** They passed earlier in this loop, and fail now. */
  broken: Names;
  /** They failed on the baseline, and still do. */
  known: Names;
  /** Seen both red and green on one tree. */
  flaky: Names;
  /** They failed on the baseline's code only for lack of the new code, and caught no mutant of it. */
  unconfirmed?: Names;
  /** New tests that pass on the baseline's code too. */
  greenBefore?: Names;
  /** Old code ran without something that the user has, so an old test that is not `fixed` may have been red. */
  isOldCodeInDoubt?: true;
  /** Old tests that no copy could run on the new code, so that only their text says that they are no weaker. */
  judgedByText?: Names;
  /** New test files that no check ran. */
  notRun?: string[];
  /** Null until the `verify` that could be the last, and when there is nothing to mutate. */
  mutation?: Mutation | null;
  edits: { count: number; first: TestEdit[] };
  proof: Proof;
  /** The checks that failed on the baseline, and that this change made pass. */
  wentGreen: string[];
  findings: Finding[];
  /** The keys of the scan's findings that the test results override. */
  cleared: string[];
}

const MAX_NAMES = 200;

/** The fixed tests, but for those that only lacked the new code and caught no mutant, if others are the proof. */
export function provingTests({ fixed, unconfirmed, mutation }: Comparison): Names {
  const first = fixed.first.filter((name) => !unconfirmed?.first.includes(name));
  return mutation?.tried && first.length > 0
    ? { first, count: fixed.count - fixed.first.length + first.length }
    : fixed;
}

export function capped<T>(items: T[]): { count: number; first: T[] } {
  return { count: items.length, first: items.slice(0, MAX_NAMES) };
}

/** `"a", "b" and 7 more` */
export function namesText({ count, first }: Names, most = 3): string {
  const shown = first.slice(0, most).map((name) => `"${wholeWords(name)}"`);
  return shown.join(', ') + (count > shown.length ? ` and ${count - shown.length} more` : '');
}

export function countsText({ passed, failed, skipped }: TestCounts): string {
  return present(`${passed} passed`, failed && `${failed} failed`, skipped && `${skipped} skipped`).join(', ');
}

export function comparisonOn({ comparisons }: ProofRecord, tree: string | null): Comparison | undefined {
  return comparisons.get(tree ?? '');
}

export function survivorsOn(record: ProofRecord, tree: string | null): Survivor[] {
  return comparisonOn(record, tree)?.mutation?.survivors ?? [];
}

export function proofOn(record: ProofRecord, tree: string | null): Proof {
  if (record.contract.checks.length === 0) return { status: 'not-shown' };
  const reason = record.baseline.stored ? 'the checks have not passed on this tree' : NO_STORED_BASELINE;
  return comparisonOn(record, tree)?.proof ?? { status: 'unknown', reason };
}

export const NO_STORED_BASELINE = "the baseline's content was not stored when this loop began";

/** The ledger holds only what differs from the comparison before, so that long lists are not repeated. */
export function comparedEvents(loop: Loop, comparison: Comparison): LoopEvent[] {
  const differs = (before: Comparison | undefined): [string, unknown][] =>
    Object.entries(comparison).filter(([key, value]) => {
      return JSON.stringify(value) !== JSON.stringify(before?.[key as keyof Comparison]);
    });
  if (differs(comparisonOn(loop, comparison.tree)).length === 0) return [];
  return [{ type: 'tests-compared', changes: Object.fromEntries(differs(loop.lastComparison)) }];
}
