import {
  blockedByKnownFailures,
  type CheckOutcome,
  checkPasses,
  hasWitnessedCheck,
  isPass,
  resultOf,
  runnableChecks,
} from '../../loop/check-status.ts';
import type { CheckedClaim } from '../../loop/claims.ts';
import { proofOn, survivorsOn } from '../../loop/comparison.ts';
import type { Actor } from '../../loop/contract.ts';
import type { Gate } from '../../loop/ending.ts';
import { checkEvidence, inFolder } from '../../loop/gates/checks.ts';
import { evaluateProof, testEvidence } from '../../loop/gates/proof.ts';
import { type Survivor, survivorText } from '../../loop/mutation.ts';
import type { ProofRecord } from '../../loop/proof-record.ts';
import { counted, firstOf, lines, present, someOf, wholeWords } from '../../loop/text.ts';
import type { FindingKind } from '../../loop/tree.ts';
import { outcomeJson } from '../agent/verify.ts';
import { testsJson } from '../json.ts';
import { statementOf } from '../statement.ts';
import { LINE_BYTES, NO_CHECK_WORKS, proofSentence, testLines, unrunnableLines, waiverLine } from './receipt-lines.ts';

export interface PlacedFinding {
  kind: FindingKind;
  label: string;
  /** The test's old form could not be run. */
  isUntried?: boolean;
  /** The lines of a test that changed. */
  lines: string | null;
  file: string | null;
  line: number | null;
}

export interface CheckedReceipt {
  passed: boolean;
  same_tree: boolean;
  base_commit: string | null;
  claims: CheckedClaim[];
  /** `applies`: it names an item that is open here. */
  waivers: { finding: string; items: string[]; reason: string; by: Actor; applies: boolean; accepted: boolean }[];
}

interface Proved {
  base: { ref: string; mergeBase: string };
  tree: string;
  gitTree: string | null;
  changeCount: number;
  /** Files that git holds as unmerged. */
  conflicts: string[];
  /** What was judged is not what HEAD holds. */
  hasUncommitted: boolean;
  outcomes: CheckOutcome[];
  findings: PlacedFinding[];
  /** The findings that `--accept` let pass. */
  accepted: PlacedFinding[];
  /** Files that the branch's commits changed, and that the fingerprint leaves out. */
  leftOut: string[];
  warnings: string[];
  receipt?: CheckedReceipt;
  inPlace: boolean;
}

export interface Section {
  title: string;
  items: { text: string; block?: string }[];
}

/** What `prove` found, as plain data. */
export interface BranchVerdict {
  passed: boolean;
  headline: string;
  about: string;
  sections: Section[];
  advice: string[];
  failures: string[];
  findings: PlacedFinding[];
  /** Empty when they are among the findings. */
  survivors: Survivor[];
  json: object;
}

export const MAX_ITEMS = 50;

export function branchVerdict(record: ProofRecord, proved: Proved): BranchVerdict {
  const { base, tree, gitTree, outcomes, findings, receipt } = proved;
  const gates = gatesOf(record, proved);
  const failed = outcomes.filter((it) => it.kind !== 'held' && !isPass(it));
  const refuted = receipt?.claims.filter(({ result }) => result === 'failed') ?? [];
  const failures = failed.map(failureOf);
  const passed = gates.every(({ ok }) => ok) && refuted.length === 0;
  const proofLacks = failed.length === 0 && gates.find(({ name, ok }) => name === 'proof' && !ok)?.detail;
  const reasons = present(
    failed.length && `${counted(failed.length, 'check')} did not pass`,
    findings.length && `${counted(findings.length, 'finding')} open`,
    proofLacks,
    refuted.length && `${counted(refuted.length, 'claim')} of the receipt did not hold`,
  );
  const why = reasons.join('; ') || gates.find(({ ok }) => !ok)?.detail;
  const plain = (title: string, texts: string[]): Section => ({ title, items: texts.map((text) => ({ text })) });
  const others = record.contract.checks.filter(({ command }) => !failed.some((it) => it.command === command));
  const evidence = [...testEvidence(record, tree), ...others.flatMap((check) => checkEvidence(record, check, tree))];
  const survivors = findings.some(({ kind }) => kind === 'mutants-survived') ? [] : survivorsOn(record, tree);
  const sections = [
    { title: 'Failed', items: failures },
    { title: 'Findings', items: findings.map(findingItem) },
    { title: 'Accepted', items: proved.accepted.map(findingItem) },
    plain('Untested', survivors.map(survivorText)),
    plain(
      'Evidence',
      evidence.map(({ text }) => wholeWords(text, LINE_BYTES)),
    ),
    plain('Tests', testLines(record, tree, 8)),
    plain('Dropped checks', unrunnableLines(record)),
    plain('Warnings', proved.warnings),
    plain('Changed, but left out of the comparison', firstOf(proved.leftOut, 10)),
    plain('Receipt: did not hold', claimLines(receipt, 'failed')),
    plain('Receipt: held', claimLines(receipt, 'held')),
    plain("Receipt: only the author's word", claimLines(receipt, 'unchecked')),
    plain('Receipt: waivers', receipt?.waivers.map(receiptWaiverLine) ?? []),
  ];
  return {
    passed,
    headline: passed ? `Ralph: passed. ${proofSentence(record, tree)}` : `Ralph: not proven: ${why}.`,
    about: present(
      `${counted(proved.changeCount, 'file')} changed since ${base.mergeBase.slice(0, 12)}, the merge base with ${base.ref}.`,
      proved.hasUncommitted && 'The working tree was judged, and it differs from HEAD.',
      receipt && `The receipt is for ${receipt.same_tree ? 'this tree' : 'another tree'}.`,
      receipt?.passed === false && 'It does not say that the work passed.',
    ).join(' '),
    sections: sections.filter(({ items }) => items.length > 0),
    advice: adviceOn(record, tree, proved),
    failures: failures.map(({ text, block }) => lines(text, block)),
    findings,
    survivors,
    json: {
      ...statementOf(record, { gitTree, tree }, { passed }),
      ...{ passed, base: base.ref, base_commit: base.mergeBase, tree, gates },
      // The logs are not kept.
      results: outcomes.map((it) => ({ ...outcomeJson(it), log: null })),
      ...testsJson(record, tree),
      findings: findingsJson(findings),
      accepted: findingsJson(proved.accepted),
      left_out: proved.leftOut,
      warnings: proved.warnings,
      receipt: receipt ?? null,
    },
  };
}

/** Those of a light loop, with the same rules. */
function gatesOf(record: ProofRecord, { tree, findings, conflicts }: Proved): Gate[] {
  const { checks, requireProof } = record.contract;
  const lacking = checks.filter((check) => !checkPasses(record, check, tree)).map(({ command }) => `\`${command}\``);
  const open = present(
    conflicts.length > 0 && `conflict left open in ${someOf(conflicts)}`,
    ...findings.map(({ kind, label }) => `${kind}: ${label}`),
  );
  const gate = (name: string, faults: string[], fine: string): Gate => ({
    name,
    ok: faults.length === 0,
    detail: someOf(faults) || fine,
  });
  const { ok, detail } = evaluateProof(record, tree);
  return [
    gate(
      'checks',
      lacking.length > 0 || hasWitnessedCheck(record, tree)
        ? lacking.map((it) => `${it} did not pass`)
        : [NO_CHECK_WORKS],
      `${counted(runnableChecks(record).length, 'check')} passed (witnessed)`,
    ),
    gate('integrity', open, record.waivers.length > 0 ? counted(record.waivers.length, 'waiver') : 'no finding'),
    ...(requireProof ? [{ name: 'proof', ok, detail }] : []),
  ];
}

function failureOf(outcome: CheckOutcome): Section['items'][number] {
  const command = `\`${wholeWords(outcome.command, 300)}\`${inFolder(outcome.folder)}`;
  if (!('run' in outcome)) return { text: `${command} was interrupted` };
  const changed =
    outcome.kind === 'void' && `, but does not count, as ${someOf(outcome.files, 5)} changed while it ran`;
  return { text: `${command} ${resultOf(outcome.run)}${changed || ''}`, block: outcome.run.excerpt };
}

const findingItem = (it: PlacedFinding): Section['items'][number] => ({
  text: findingText(it) + (it.isUntried ? ': its old form could not be run, or fails' : ''),
  block: it.lines ?? undefined,
});

function findingsJson(findings: PlacedFinding[]): object[] {
  return [...new Set(findings.map(({ kind }) => kind))].map((kind) => {
    const own = findings.filter((it) => it.kind === kind);
    return { kind, items: own.map(({ label }) => label), locations: own.map(({ file, line }) => ({ file, line })) };
  });
}

function findingText({ kind, label, file, line }: PlacedFinding): string {
  if (!file || label.includes(`${file}:${line}`)) return `${kind}: ${label}`;
  const at = label.lastIndexOf(file);
  const where = `${file}:${line}`;
  return `${kind}: ${at < 0 ? `${label} (${where})` : label.slice(0, at) + where + label.slice(at + file.length)}`;
}

function claimLines(receipt: CheckedReceipt | undefined, wanted: CheckedClaim['result']): string[] {
  const claims = receipt?.claims.filter(({ result }) => result === wanted) ?? [];
  const all = claims.map(({ claim, detail }) => wholeWords(claim, 400) + (detail ? ` (${detail})` : ''));
  return firstOf(all, wanted === 'held' ? 10 : MAX_ITEMS);
}

function receiptWaiverLine({
  finding,
  items,
  reason,
  by,
  applies,
  accepted,
}: CheckedReceipt['waivers'][number]): string {
  const fate = accepted ? 'accepted' : applies ? 'not accepted' : 'clears nothing here';
  return `${fate}: ${waiverLine({ finding, items: items.map((label) => ({ label })), reason, by })}`;
}

function adviceOn(
  record: ProofRecord,
  tree: string | null,
  { base, outcomes, findings, receipt, inPlace }: Proved,
): string[] {
  const kinds = new Set(findings.flatMap(({ kind }) => (kind === 'protected' ? [] : `--accept ${kind}`)));
  const known = blockedByKnownFailures(record, tree);
  const hasFailed = outcomes.some((it) => it.kind === 'ran' && !isPass(it));
  const setting = proofOn(record, tree).reason?.match(/`\w+`(?= in the config)/)?.[0];
  return present(
    known && 'Those tests fail on the base too. To accept that, add --allow-known-failures.',
    hasFailed && !inPlace && 'The checks ran in a copy of the checkout. If one fails only there, add --in-place.',
    setting && `The config is read from ${base.ref}, so set ${setting} there.`,
    receipt?.waivers.some(({ applies, accepted }) => applies && !accepted) &&
      "If you agree with the waivers' reasons, add --accept-waivers.",
    kinds.size > 0 && !receipt && `If these changes are meant, add: ${[...kinds].join(' ')}`,
  );
}
