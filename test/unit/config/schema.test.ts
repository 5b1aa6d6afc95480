import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { ConfigFile } from '../../../src/config/config-schema.ts';
import { ReceiptFile } from '../../../src/config/receipt-file.ts';

const schema = z.toJSONSchema(ConfigFile, { target: 'draft-7' });

test('config.schema.json is generated from the zod schema (`npx vitest run -u` rewrites it)', async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../../config.schema.json');
});

test.each([
  [{ checks: ['npm test'], maxIterations: 20, light: true }, true],
  [{ checks: 'npm test' }, false],
  [{ maxIterations: 0 }, false],
  [{ check: [] }, false],
  [{ extends: '..', checks: ['a', { run: 'b', cwd: '.', final: true, reports: ['junit.xml'] }], maxCost: 2.5 }, true],
  [{ checks: [{ command: 'b' }] }, false],
])('both schemas agree on %j', (config, valid) => {
  expect([new Ajv().validate(schema, config), ConfigFile.safeParse(config).success]).toEqual([valid, valid]);
});

test('receipt.schema.json is generated in the same way', async () => {
  const generated = `${JSON.stringify(z.toJSONSchema(ReceiptFile, { target: 'draft-7' }), null, 2)}\n`;
  await expect(generated).toMatchFileSnapshot('../../../receipt.schema.json');
});
