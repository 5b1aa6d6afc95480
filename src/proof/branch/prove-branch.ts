import { resolve } from 'node:path';
import { type ReceiptFile, readReceipt } from '../../config/receipt-file.ts';
import { type Base, baseOf, missingContent } from '../../git/base.ts';
import { gitTreeId, headTreeId } from '../../git/git-tree-id.ts';
import { descendsFrom, placeOf } from '../../git/place.ts';
import { toRaw } from '../../git/raw-path.ts';
import { firstSnapshot, type Snapshot } from '../../git/snapshot.ts';
import { commitTree, leftOutChanges } from '../../git/trees/commit-tree.ts';
import { lostFiles, type StoredTree } from '../../git/trees/stored-tree.ts';
import { checkPasses } from '../../loop/check-status.ts';
import { type Claims, checkClaims, waiversFor } from '../../loop/claims.ts';
import { comparisonOn } from '../../loop/comparison.ts';
import { labelsOf, NO_CHANGE, unwaivedFindings } from '../../loop/gates/integrity.ts';
import type { ProofRecord } from '../../loop/proof-record.ts';
import { present, someOf } from '../../loop/text.ts';
import type { Finding, FindingKind } from '../../loop/tree.ts';
import { ScratchFolder } from '../../scratch/folder.ts';
import { portableRelative } from '../../support/paths.ts';
import { publicMask } from '../../support/public-mask.ts';
import { Refusal } from '../../support/refusal.ts';
import { type Mask, masked } from '../../support/secrets.ts';
import { claimsOf } from '../../views/statement.ts';
import { type BranchVerdict, branchVerdict, type CheckedReceipt } from '../../views/user/prove.ts';
import type { RunOptions } from '../check-runner.ts';
import { Proof } from '../proof.ts';
import { memoryLog } from '../run-log.ts';
import { captureBaseline } from '../scan/baseline.ts';
import { globsThatMatchNothing, protectedChanges, scanRules, scanTree } from '../scan/scan.ts';
import { type BranchFlags, branchTerms } from './branch-config.ts';
import { placedFindings } from './finding-lines.ts';

export interface ProveOptions extends RunOptions {
  flags: BranchFlags;
  /** The path of a receipt to check. */
  receipt?: string;
  acceptWaivers?: boolean;
  /** The kinds of finding that a reviewer has accepted. */
  accept?: FindingKind[];
  inPlace?: boolean;
}

/** Judges the working tree against its merge base with `ref`. */
export async function proveBranch(cwd: string, ref: string, options: ProveOptions): Promise<BranchVerdict> {
  const { flags, accept = [], inPlace = false, signal } = options;
  const place = placeOf(cwd);
  const base = baseOf(place, ref);
  const receiptPath = resolve(cwd, options.receipt ?? '');
  const receipt = options.receipt ? readReceipt(receiptPath) : undefined;
  const scratch = new ScratchFolder(place.worktree);
  try {
    const { contract, ignore, warnings } = branchTerms(scratch.path, { place, base, cwd, flags });
    const snapshot = firstSnapshot(place.worktree, { ignore, leaveOut: [] });
    const final = scratch.save(snapshot);
    const start = baseTree(base, final);
    const gitTree = gitTreeId(snapshot);
    const isSameTree = receipt !== undefined && isSubject(receipt, receiptPath, snapshot, gitTree);
    const leftOut = leftOutChanges(base.mergeBase, start, final);

    const baseline = { tree: start.tree, head: base.mergeBase, stored: true };
    const log = memoryLog({ contract, place, folder: cwd, baseline }, scratch.path);
    const { record } = log;
    const waivers = [...(receipt?.predicate.waivers ?? []), ...accept.map((finding) => ({ finding }))];
    const proof = new Proof(() => start, snapshot, log, scratch, { ...options, inScratch: !inPlace, waivers });
    const outcomes = await proof.runChecks();
    const { tree } = proof.snapshot;
    const judged = scratch.save(proof.snapshot);
    const scan = scanTree(captureBaseline(start), judged, scanRules(record));
    const isGreen = contract.checks.every((check) => checkPasses(record, check, tree));
    const comparison = await proof.compare(scan, isGreen && !signal?.aborted ? 'all' : 'none');
    if (signal?.aborted) throw new Refusal('Interrupted, so nothing is proven.');
    if (comparison) record.comparisons.set(tree, comparison);

    // No scan sees the files that a fingerprint leaves out.
    const raised = [
      ...scan.findings,
      protectedChanges(leftOut, start.root, scanRules(record)),
      ...(tree === start.tree ? [NO_CHANGE] : []),
    ];
    const findings = (): Finding[] => unwaivedFindings(record, tree, raised);
    const mask = publicMask({
      worktrees: [place.worktree],
      folder: cwd,
      commands: contract.checks.map((it) => it.command),
    });
    const checked =
      receipt && checkReceipt(record, tree, receipt.predicate, { findings: findings(), isSameTree, mask }, options);
    const accepted = findings().filter(({ kind }) => accept.includes(kind));
    for (const { kind, items } of accepted)
      record.waivers.push({ finding: kind, items, reason: '--accept', by: 'user' });
    const idle = [final, start].reduce((globs, it) => globsThatMatchNothing(it, globs, cwd), flags.protect ?? []);
    const verdict = branchVerdict(record, {
      ...{ base, tree, gitTree, outcomes, inPlace, receipt: checked },
      hasUncommitted: gitTree !== headTreeId(snapshot),
      changeCount: scan.changes.length,
      conflicts: proof.snapshot.conflicts,
      findings: placedFindings(findings(), start, judged),
      accepted: placedFindings(accepted, start, judged),
      leftOut: leftOut.map(({ path }) => path),
      warnings: present(...warnings, idle.length > 0 && `--protect ${someOf(idle)} matches no file that is compared.`),
    });
    return masked(verdict, mask);
  } finally {
    scratch.remove();
  }
}

function baseTree({ mergeBase }: Base, final: StoredTree): StoredTree {
  const tree = commitTree(mergeBase, final);
  const [lost] = lostFiles(tree.files, tree.repository);
  if (lost) throw missingContent(lost, mergeBase);
  return tree;
}

function isSubject({ subject }: ReceiptFile, path: string, snapshot: Snapshot, gitTree: string | null): boolean {
  const { gitTree: theirs, ralphFingerprint } = subject[0]?.digest ?? {};
  if (theirs === undefined || gitTree === null) return ralphFingerprint === snapshot.tree;
  // A receipt that lies in the tree cannot have been part of its own subject.
  const itself = new Map([[toRaw(portableRelative(snapshot.root, path)), undefined]]);
  return theirs === gitTree || theirs === gitTreeId(snapshot, itself);
}

/** With `acceptWaivers`, it also gives the record the receipt's waivers. */
function checkReceipt(
  record: ProofRecord,
  tree: string,
  theirs: Claims,
  { findings, isSameTree, mask }: { findings: Finding[]; isSameTree: boolean; mask: Mask },
  { acceptWaivers }: ProveOptions,
): CheckedReceipt {
  // The receipt's commands were masked when it was written.
  const ours = masked(claimsOf(record, tree), mask);
  const fixedCount = comparisonOn(record, tree)?.fixed.count ?? 0;
  const beganOnBase = descendsFrom({ ...record.place, head: record.baseline.head }, theirs.base_commit ?? '');
  const claims = checkClaims(theirs, { claims: ours, findings, isSameTree, beganOnBase, fixedCount });
  if (acceptWaivers) record.waivers.push(...waiversFor(theirs, findings));
  const waivers = theirs.waivers.map((waiver) => {
    const [here] = waiversFor({ ...theirs, waivers: [waiver] }, findings);
    const { finding, items, reason, by } = here ?? waiver;
    const applies = here !== undefined;
    return { finding, items: labelsOf({ items }), reason, by, applies, accepted: applies && Boolean(acceptWaivers) };
  });
  return { passed: theirs.passed, same_tree: isSameTree, base_commit: theirs.base_commit, claims, waivers };
}
