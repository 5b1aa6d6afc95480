import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { Config } from '../../../src/config/config-file.ts';

const schema = z.toJSONSchema(Config, { target: 'draft-7' });

test('config.schema.json is generated from the zod schema (`npx vitest run -u` rewrites it)', async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../../config.schema.json');
});

test.each([
  [{ checks: ['npm test'], maxIterations: 20, light: true }, true],
  [{ checks: 'npm test' }, false],
  [{ maxIterations: 0 }, false],
  [{ check: [] }, false],
])('both schemas agree on %j', (config, valid) => {
  expect([new Ajv().validate(schema, config), Config.safeParse(config).success]).toEqual([valid, valid]);
});
