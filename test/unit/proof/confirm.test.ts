import { expect, test } from 'vitest';
import { capped } from '../../../src/loop/comparison.ts';
import { confirmProof } from '../../../src/proof/verdict/confirm.ts';

const run = (result) => ({ tests: [{ name: 'charges', file: 'fee.test.js', ...result }] });
const runs = { final: run({ status: 'passed' }), newTests: run({ status: 'failed', message: 'Cannot find module' }) };
const comparison = { fixed: capped(['charges']), proof: { status: 'shown' } };

test.each([
  [{ tried: 2, caught: 2 }, 'shown'],
  [{ tried: 2, caught: 0 }, 'not-shown'],
  [{ tried: 2, caught: 0, untriedFunctions: [] }, 'not-shown'],
  [{ tried: 2, caught: 0, untriedFunctions: ['fee'] }, 'unknown'],
])('a test that only lacked the new code, with the mutants %j, gives proof %s', (counts, status) => {
  const mutation = { catchers: capped([]), survivors: [], ...counts };
  expect(confirmProof(comparison, [runs], mutation, ['fee']).proof.status).toBe(status);
});
