import { expect, test } from 'vitest';
import { canConfine } from '../../../src/support/confinement/confine.ts';
import { refusesConnections } from '../../../src/support/confinement/cut-off.ts';
import { guard } from '../../../src/support/confinement/guard.ts';

test.runIf(process.platform === 'linux' && canConfine())('the guard is seen to refuse connections', async () => {
  expect(await refusesConnections(guard)).toBe(true);
});

test.each([
  ['lets them through', []],
  ['does not start', ['/nowhere']],
])('a system that %s is not trusted with the addresses', async (_, prefix) => {
  expect(await refusesConnections({ prefixFor: () => prefix })).toBe(false);
});
