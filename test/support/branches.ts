import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect } from 'vitest';
import { project } from './loops.ts';
import { CHECKOUT } from './sandbox.mjs';
import { CHECK } from './sum-project.mjs';

export const configOf = (values = {}) => ({ '.ralph-hooksrc.json': JSON.stringify({ checks: [CHECK], ...values }) });

/** The sum project on `main`, and a branch that has committed these edits. */
export function branch(edits, base: object = configOf()) {
  const { box } = project(base);
  box.git('checkout', '-q', '-b', 'work');
  return box.write(edits).commit();
}

export function expectStatement(json) {
  const ajv = new Ajv();
  ajv.validate(JSON.parse(readFileSync(join(CHECKOUT, 'receipt.schema.json'), 'utf8')), json);
  expect(ajv.errors).toBeNull();
}
