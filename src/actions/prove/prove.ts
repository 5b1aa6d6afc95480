import { resolve } from 'node:path';
import { type ReceiptFile, readReceipt } from '../../config/receipt-file.ts';
import { type Claims, checkClaims, waiversFor } from '../../loop/claims.ts';
import { comparisonOn } from '../../loop/comparison.ts';
import { labelsOf, openFindings } from '../../loop/gates/integrity.ts';
import { Refusal } from '../../loop/refusal.ts';
import { portableRelative } from '../../support/paths.ts';
import { baseOf } from '../../tree/base.ts';
import { gitTreeId } from '../../tree/commits.ts';
import { Git } from '../../tree/git.ts';
import { placeOf } from '../../tree/place.ts';
import { toRaw } from '../../tree/raw-path.ts';
import { withScratchFolder } from '../../tree/scratch-checkout.ts';
import { SpareCheckout } from '../../tree/spare-checkout.ts';
import { type Mask, masked } from '../../views/secrets.ts';
import { claimsOf } from '../../views/statement.ts';
import { type BranchVerdict, branchVerdict, type CheckedReceipt } from '../../views/user/prove.ts';
import type { OpenLoop } from '../open-loop.ts';
import { publicMask } from '../publish.ts';
import { runChecks } from '../run-checks.ts';
import type { RunOptions } from '../test-runs.ts';
import { type Branch, branchLoop } from './branch-loop.ts';
import { placedFindings } from './finding-lines.ts';
import { ScratchRuns } from './scratch-runs.ts';

export interface ProveOptions extends RunOptions {
  flags: Branch['flags'];
  /** The path of a receipt to check. */
  receipt?: string;
  acceptWaivers?: boolean;
  inPlace?: boolean;
}

/** Judges the working tree against its merge base with `ref`, through a loop that is then thrown away. */
export function proveBranch(cwd: string, ref: string, options: ProveOptions): Promise<BranchVerdict> {
  const place = placeOf(cwd);
  const base = baseOf(place, ref);
  const receiptPath = options.receipt && resolve(cwd, options.receipt);
  const receipt = receiptPath ? readReceipt(receiptPath) : undefined;
  return withScratchFolder(place.worktree, async (root) => {
    const open = branchLoop(root, { place, base, cwd, flags: options.flags });
    const gitTree = gitTreeId({ root: place.worktree });
    const hasUncommitted = gitTree !== Git.in(place.worktree).run(['rev-parse', 'HEAD^{tree}']).toString().trim();
    const runOptions = { timeout: options.timeout, signal: options.signal, spare: new SpareCheckout(root) };
    const runs = options.inPlace ? undefined : new ScratchRuns(open, runOptions);
    const outcomes = await runChecks(open, { ...runOptions, runs });
    if (options.signal?.aborted) throw new Refusal('Interrupted, so nothing is proven.');

    const mask = publicMask(open.ledger);
    const isSameTree = ({ subject }: ReceiptFile): boolean => {
      // A receipt that lies in the tree cannot have been part of its own subject.
      const itself = new Map([[toRaw(portableRelative(place.worktree, receiptPath ?? '')), undefined]]);
      const theirs = subject[0]?.digest.gitTree;
      return theirs !== undefined && (theirs === gitTree || theirs === gitTreeId({ root: place.worktree }, itself));
    };
    const checked = receipt && checkReceipt(open, receipt.predicate, isSameTree(receipt), mask, options);
    const { loop, seen, situation } = open;
    const verdict = branchVerdict(situation, {
      base,
      gitTree,
      hasUncommitted,
      outcomes,
      findings: placedFindings(open, openFindings(loop, seen)),
      receipt: checked,
      inPlace: Boolean(options.inPlace),
    });
    return masked(verdict, mask);
  });
}

/** With `acceptWaivers`, it also gives the loop the receipt's waivers. */
function checkReceipt(
  open: OpenLoop,
  theirs: Claims,
  isSameTree: boolean,
  mask: Mask,
  { acceptWaivers }: ProveOptions,
): CheckedReceipt {
  const { loop, seen } = open;
  const findings = openFindings(loop, seen);
  const claims = checkClaims(theirs, {
    // The receipt's commands were masked when it was written.
    claims: masked(claimsOf(loop, seen.tree, open.situation.proven), mask),
    findings,
    isSameTree,
    fixedCount: comparisonOn(loop, seen.tree)?.fixed.count ?? 0,
  });
  if (acceptWaivers) open.update(() => waiversFor(theirs, findings).map((waiver) => ({ type: 'waived', waiver })));
  const waivers = theirs.waivers.map((waiver) => {
    const [here] = waiversFor({ ...theirs, waivers: [waiver] }, findings);
    const { finding, items, reason, by } = here ?? waiver;
    const applies = here !== undefined;
    return { finding, items: labelsOf({ items }), reason, by, applies, accepted: applies && Boolean(acceptWaivers) };
  });
  return { passed: theirs.passed, same_tree: isSameTree, base_commit: theirs.base_commit, claims, waivers };
}
