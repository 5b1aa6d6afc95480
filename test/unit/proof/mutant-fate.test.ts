import { expect, test } from 'vitest';
import { fateOf } from '../../../src/proof/mutants/fate.ts';

/** `tests` has a letter for each test: p passed, f failed. */
const run = (exitCode, tests, excerpt = '') => ({
  exitCode,
  excerpt,
  scratch: true,
  tests: tests && [...tests].map((it, n) => ({ name: `t${n}`, file: 'a', status: it === 'p' ? 'passed' : 'failed' })),
});

test.each([
  ['a test fails', run(1, 'pf'), run(0, 'pp'), 'caught'],
  ['it hangs', run(null), run(0, 'pp'), 'caught'],
  ['all pass', run(0, 'pp'), run(0, 'pp'), 'missed'],
  ['only a test that fails anyway fails', run(1, 'pf'), run(1, 'pf'), 'missed'],
  ['only a threshold of coverage fails', run(1, 'pp'), run(0, 'pp'), 'missed'],
  ['the compiler refuses it', run(2, undefined, 'a.ts(1,1): error TS2322'), run(0, 'pp'), 'unbuilt'],
  ['a linter before the tests refuses it', run(1, undefined, 'no-unreachable'), run(0, 'pp'), 'unbuilt'],
  ['it crashes the runner as it loads', run(1, undefined, 'Error: mutant'), run(0, 'pp'), 'caught'],
  ['an assertion crashes the runner', run(1, undefined, 'JestAssertionError: expect()'), run(0, 'pp'), 'caught'],
  ['a check that names no test fails', run(1), run(0), 'caught'],
])('when %s', (_, mutant, control, fate) => {
  expect(fateOf(mutant, control).fate).toBe(fate);
});
