import { version } from '../../package.json';
import { checkPasses, runOn } from '../loop/check-status.ts';
import { type Claims, RECEIPT_TYPE, STATEMENT_TYPE } from '../loop/claims.ts';
import { comparisonOn, proofOn } from '../loop/comparison.ts';
import { checksGate } from '../loop/gates/checks.ts';
import type { Evidence } from '../loop/gates/gate.ts';
import { proofGate } from '../loop/gates/proof.ts';
import { evidenceOf } from '../loop/gates/table.ts';
import type { Loop } from '../loop/state.ts';
import { portableRelative } from '../support/paths.ts';

/** A tree by both of its names. Either may be unknown. */
export interface Subject {
  gitTree: string | null;
  tree: string | null;
}

/** The portable receipt: an in-toto Statement, as receipt.schema.json describes it. */
export function statementOf(loop: Loop, { gitTree, tree }: Subject, isPassed: boolean, baseHadEdits?: boolean): object {
  const digest = { ...(gitTree && { gitTree }), ...(tree && { ralphFingerprint: tree }) };
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: loop.place.branch ?? 'HEAD', digest }],
    predicateType: RECEIPT_TYPE,
    predicate: { version, ...claimsOf(loop, tree, isPassed), base_had_edits: baseHadEdits },
  };
}

export function claimsOf(loop: Loop, tree: string | null, isPassed: boolean): Claims {
  const loopFolder = portableRelative(loop.place.worktree, loop.folder) || '.';
  const it = comparisonOn(loop, tree);
  const repeatable = [checksGate, proofGate].flatMap((gate) => gate.evidence?.(loop, tree) ?? []);
  const isRepeatable = ({ source, text }: Evidence): boolean =>
    source === 'witnessed' && repeatable.some((other) => other.text === text);
  const others = evidenceOf(loop, tree).filter((evidence) => !isRepeatable(evidence));
  const stories = loop.stories.filter((story) => story.passes && !story.dropped);
  return {
    passed: isPassed,
    base_commit: loop.baseline.head,
    checks: loop.contract.checks.map((check) => {
      const { command, folder = loopFolder, by } = check;
      const isOnlyKnown = runOn(loop, command, tree)?.onlyKnown;
      return { command, folder, by, passed: checkPasses(loop, check, tree), only_known_failures: isOnlyKnown };
    }),
    proof: proofOn(loop, tree).status,
    tests: it?.counts ? { ...it.counts, fixed: it.fixed.first, known: it.known.first, flaky: it.flaky.first } : null,
    waivers: loop.waivers.map(({ finding, items, reason, by }) => {
      return { finding, items: items.map(({ key, label }) => ({ key, label })), reason, by };
    }),
    unrepeatable: [
      ...stories.map(({ id, title }) => `${id} is done: ${title}`),
      ...others.map(({ text, plain }) => plain ?? text),
    ],
  };
}
