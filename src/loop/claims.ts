import { countsText, type Proof, type TestCounts } from './comparison.ts';
import type { Actor, Check } from './contract.ts';
import type { Waiver } from './evidence.ts';
import { inFolder } from './gates/checks.ts';
import type { Finding, FindingItem } from './tree.ts';

export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
export const RECEIPT_TYPE = 'urn:ralph-hooks:receipt:v1';

/** What a receipt says of one tree. Its keys are public. */
export interface Claims {
  passed: boolean;
  base_commit: string | null;
  base_had_edits?: boolean;
  checks: { command: string; folder: string; by: Check['by']; passed: boolean; only_known_failures?: boolean }[];
  proof: Proof['status'];
  tests: (TestCounts & Record<'fixed' | 'known' | 'flaky', string[]>) | null;
  waivers: { finding: string; items: Pick<FindingItem, 'key' | 'label'>[]; reason: string; by: Actor }[];
  unrepeatable: string[];
}

export interface CheckedClaim {
  claim: string;
  /** `unchecked`: it is only the author's word. */
  result: 'held' | 'failed' | 'unchecked';
  detail?: string;
}

/** What was found here, before any of the receipt's waivers. */
interface Found {
  claims: Claims;
  findings: Finding[];
  isSameTree: boolean;
  /** The commit on which the receipt's loop began is in the history of the merge base. */
  beganOnBase: boolean;
  /** How many tests were fixed. `claims` lists only the first of them. */
  fixedCount: number;
}

/** Signs that a name was masked. Secrets and folders differ between machines, so such a name may differ too. */
const MASKED = /\*\*\*|\$TMPDIR|~/;
const OTHER_START = 'not so against the merge base, but the loop began on another tree';

/** Compares a receipt with a run made here. A claim fails only when that run could have confirmed it. */
export function checkClaims(theirs: Claims, found: Found): CheckedClaim[] {
  const { claims: ours } = found;
  const twinOf = ({ command, folder }: Claims['checks'][number]): Claims['checks'][number] | undefined =>
    ours.checks.find((it) => it.command === command && it.folder === folder);
  // The receipt measures the change from where its loop began, which may not be our merge base.
  const sinceStart = (it: CheckedClaim): CheckedClaim =>
    it.result === 'failed' && beganElsewhere(theirs, found) ? checked(it.claim, undefined, OTHER_START) : it;
  const checks = theirs.checks
    .filter((check) => check.passed)
    .map((check) => {
      const twin = twinOf(check);
      const but = check.only_known_failures ? ', but for known failures' : '';
      const claim = `\`${check.command}\`${inFolder(check.folder === '.' ? undefined : check.folder)} passes${but}`;
      if (!twin) return checked(claim, undefined, 'only the receipt names it, so it was not run');
      if (!check.only_known_failures) return checked(claim, twin.passed);
      return sinceStart(checked(claim, twin.passed || Boolean(twin.only_known_failures)));
    });
  const ranAll = theirs.checks.every(twinOf);
  const isConclusive = ranAll && ours.proof !== 'unknown';
  const [theirNames, ourNames] = [theirs.tests?.fixed ?? [], ours.tests?.fixed ?? []];
  const hasAllNames =
    found.fixedCount === ourNames.length && ourNames.every((it) => !MASKED.test(it) || theirNames.includes(it));
  const seen = (holds: boolean, mayRefute: boolean): boolean | undefined => holds || (mayRefute ? false : undefined);
  const fixed = theirNames.map((name) => {
    const holds = seen(ourNames.includes(name), isConclusive && hasAllNames && !MASKED.test(name));
    return checked(`"${name}" fails without the change and passes with it`, holds);
  });
  const proof = checked('the change is shown by a test or a check', seen(ours.proof === 'shown', isConclusive));
  const mayRefuteCounts = found.isSameTree && ranAll && ours.checks.length === theirs.checks.length;
  return [
    ...checks,
    ...(theirs.proof === 'shown' && fixed.length === 0 ? [proof] : fixed).map(sinceStart),
    ...(theirs.tests ? [checkCounts(theirs.tests, ours.tests, mayRefuteCounts)] : []),
    ...(theirs.passed ? [sinceStart(checkFindings(theirs, found.findings))] : []),
    ...theirs.unrepeatable.map((claim) => checked(claim, undefined)),
  ];
}

/** The loop began on uncommitted edits, or part way along the branch. */
function beganElsewhere(theirs: Claims, { claims: ours, isSameTree, beganOnBase }: Found): boolean {
  return Boolean(theirs.base_had_edits) || !beganOnBase || (isSameTree && theirs.base_commit !== ours.base_commit);
}

function checked(claim: string, holds: boolean | undefined, detail?: string): CheckedClaim {
  return { claim, result: holds === undefined ? 'unchecked' : holds ? 'held' : 'failed', detail };
}

/** Another system may skip other tests, so only a different total refutes the counts. */
function checkCounts(theirs: TestCounts, ours: TestCounts | null, mayRefute: boolean): CheckedClaim {
  const total = ({ passed, failed, skipped }: TestCounts): number => passed + failed + skipped;
  const [claim, here] = [`tests: ${countsText(theirs)}`, ours ? countsText(ours) : 'no test results'];
  if (here === countsText(theirs)) return checked(claim, true);
  return checked(claim, mayRefute && ours && total(ours) !== total(theirs) ? false : undefined, `here: ${here}`);
}

function checkFindings(theirs: Claims, findings: Finding[]): CheckedClaim {
  const waived = new Set(waiversFor(theirs, findings).flatMap(({ items }) => items));
  const others = findings.filter(({ items }) => items.some((item) => !waived.has(item))).map(({ kind }) => kind);
  const claim = `no finding is open${theirs.waivers.length > 0 ? ', beyond its waivers' : ''}`;
  return checked(claim, others.length === 0, others.length > 0 ? `here: ${others.join(', ')}` : undefined);
}

/** A receipt's waivers, for the items that are open here. The labels are ours, so a waiver cannot pass for another. */
export function waiversFor({ waivers }: Claims, findings: Finding[]): Waiver[] {
  return waivers.flatMap(({ finding, items: waived, reason, by }) => {
    const keys = new Set(waived.map(({ key }) => key));
    const open = findings.find(({ kind }) => kind === finding && kind !== 'protected');
    const items = open?.items.filter(({ key }) => keys.has(key)) ?? [];
    return open && items.length > 0 ? { finding: open.kind, items, reason, by } : [];
  });
}
