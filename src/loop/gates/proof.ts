import { comparisonOn, countsText, namesText, proofOn, provingTests } from '../comparison.ts';
import { mutationText } from '../mutation.ts';
import type { ProofRecord } from '../proof-record.ts';
import { counted, present } from '../text.ts';
import { closed, type Evidence, evidence, type GateResult, type GateRule, unmet } from './gate.ts';

export const proofGate: GateRule = {
  name: 'proof',
  meaning: () => 'a test fails without the change',
  applies: ({ requireProof }) => Boolean(requireProof),
  evaluate: (loop, { tree }) => evaluateProof(loop, tree),
  evidence: testEvidence,
};

export function testEvidence(record: ProofRecord, tree: string | null): Evidence[] {
  const comparison = comparisonOn(record, tree);
  const { counts, before, mutation } = comparison ?? {};
  const fixed = comparison && provingTests(comparison);
  const verbs = fixed?.count === 1 ? 'fails without the change and passes' : 'fail without the change and pass';
  return present(
    fixed?.count && `${counted(fixed.count, 'test')} ${verbs} with it: ${namesText(fixed, 5)}`,
    counts && `tests: ${countsText(counts)}${before ? ` (before: ${countsText(before)})` : ''}`,
    mutation?.tried && mutationText(mutation),
  ).map((text) => evidence(true, text));
}

export function evaluateProof(record: ProofRecord, tree: string | null): GateResult {
  const { status, reason, isCodeUnloaded } = proofOn(record, tree);
  if (status === 'shown') return closed('shown (witnessed)');
  if (status === 'not-shown' || isCodeUnloaded) {
    return unmet(reason ?? 'no test shows this change', 'prove', (cmd) => {
      return `add a test that fails without your change, then run ${cmd('verify')}. If none can: ${cmd('block --reason "<why>"')}`;
    });
  }
  // Any other unknown proof does not block the loop. The receipt says that it is unknown.
  if (comparisonOn(record, tree)?.complete) return closed(`unknown: ${reason}`);
  return unmet('not compared yet', 'prove', (cmd) => `run ${cmd('verify')}.`);
}
