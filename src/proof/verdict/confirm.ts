import { type Comparison, capped, type Proof } from '../../loop/comparison.ts';
import type { Mutation } from '../../loop/mutation.ts';
import type { TestResult } from '../../loop/test-result.ts';
import type { CrossRuns } from './cross-runs.ts';
import { resultIn, testsOf } from './test-run.ts';

const NO_MODULE =
  /Cannot find (?:module|package)|MODULE_NOT_FOUND|No module named|ImportError|cannot load such file|does not provide an export/;
const NO_SUCH_NAME =
  /is not a (?:function|constructor)|is not defined|has no attribute|undefined (?:local|method|function)|uninitialized constant|not found|cannot find symbol/i;

/**
 * A test that fails on the old code only because the new code is not there may assert nothing. It is proof only if
 * the tests catch a mutant, or if none could be tried. `newNames` are the functions that the change adds.
 */
export function confirmProof(
  comparison: Comparison,
  checks: CrossRuns[],
  mutation: Mutation | null,
  newNames: string[],
): Comparison {
  const { fixed, proof } = comparison;
  const lacksCode = (text = ''): boolean =>
    NO_MODULE.test(text) ||
    (NO_SUCH_NAME.test(text) && (text.match(/[\w$]+/g) ?? []).some((word) => newNames.includes(word)));
  const ranBefore = ({ newTests }: CrossRuns, test: TestResult): boolean => {
    const before = resultIn(newTests, test);
    return before?.status === 'failed' && !lacksCode(before.message);
  };
  const asserting = checks.flatMap((runs) => testsOf(runs.final, 'passed').filter((test) => ranBefore(runs, test)));
  const confirmed = new Set([...asserting.map(({ name }) => name), ...(mutation?.catchers.first ?? [])]);
  const unconfirmed = fixed.first.filter((name) => !confirmed.has(name));
  const judged = { ...comparison, mutation, unconfirmed: capped(unconfirmed) };
  if (proof.status !== 'shown') return judged;

  const isWeak =
    fixed.count > 0
      ? unconfirmed.length === fixed.first.length
      : checks.some(({ final, newTests, isLinter }) => !final.tests && !isLinter && lacksCode(newTests?.excerpt));
  if (!isWeak) {
    const isKnownForAll =
      mutation?.isExhaustive &&
      mutation.catchers.count === mutation.catchers.first.length &&
      fixed.count === fixed.first.length;
    return isKnownForAll ? { ...judged, fixed: capped(fixed.first.filter((name) => confirmed.has(name))) } : judged;
  }
  if (!mutation?.tried) return { ...judged, proof: { ...proof, onlyLackedCode: true } };
  // Where other tests are known to have caught them, they vouch for these only if nothing is left untested.
  if (mutation.caught > 0 && (mutation.catchers.count === 0 || mutation.survivors.length === 0)) return judged;
  // The function that these tests are for may be one that got no mutant.
  const reason = 'the tests only lacked the new code, and not every function got a mutant to confirm them';
  const left: Proof = mutation.untriedFunctions?.length
    ? { status: 'unknown', reason }
    : { status: 'not-shown', onlyLackedCode: true };
  return { ...judged, fixed: capped([]), wentGreen: [], proof: left };
}
