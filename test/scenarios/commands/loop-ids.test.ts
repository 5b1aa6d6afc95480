import { expect, test } from 'vitest';
import { project, succeeded } from '../../support/loops.ts';
import { CHECK } from '../../support/sum-project.mjs';

/** The first two random bytes that a process draws are zeros. */
const UNLUCKY = `const crypto = require('node:crypto');
const { randomBytes } = crypto;
crypto.randomBytes = (size) => {
  if (size !== 2) return randomBytes(size);
  crypto.randomBytes = randomBytes;
  return Buffer.alloc(2);
};\n`;

test('a task that is given again gets another id, though it draws the same', () => {
  const { box } = project();
  box.write({ '../unlucky.cjs': UNLUCKY });
  const env = { NODE_OPTIONS: `--require ${box.path('../unlucky.cjs')}` };
  const started = () => succeeded(box.cli(['start', 'race', '--light', '--verify', CHECK], { env })).all;
  expect(started()).toContain('race-0000');
  succeeded(box.cli(['cancel', 'race-0000']));
  expect(started()).toMatch(/race-(?!0000)[\da-f]{4}/);
});
