// A test that fails on the old code only because the copy has no database shows nothing.
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';

const server = createServer((socket) => socket.destroy());
beforeAll(() => new Promise((ready) => server.listen(0, '127.0.0.1', ready)));
afterAll(() => server.close());

const DB = `const url = new URL(process.env.DATABASE_URL);
exports.ask = () => new Promise((resolve, reject) => {
  const socket = require('node:net').connect(url.port || 5432, url.hostname, () => resolve(socket.destroy() && 5));
  socket.on('error', reject);
});\n`;
const price = (body) => ({
  'price.js': `const { ask } = require('./db.js');\nexports.price = async (isCached) => {\n${body}\n};\n`,
});
const testsOf = (...cases) => ({
  'price.test.js': `const assert = require('node:assert');\nconst test = require('node:test');
const { ask } = require('./db.js');\nconst { price } = require('./price.js');\n${cases.join('\n')}\n`,
});
const LOADS = "test('loads', () => assert.ok(price));";
const ASKS = "test('asks', async () => assert.equal(await ask(), 5));";
const COSTS = "test('costs five', async () => assert.equal(await price(true), 5));";

function proved(before, after, { others = [LOADS], mutateSeconds = '0' } = {}) {
  const base = { 'db.js': DB, ...price(before), ...testsOf(...others) };
  const box = branch({ ...price(after), ...testsOf(...others, COSTS) }, base);
  const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', mutateSeconds];
  return box.cli([...args, '--json'], { env: { DATABASE_URL: `postgres://127.0.0.1:${server.address().port}/shop` } })
    .json;
}

describe.each([
  ['no other test needs', [LOADS]],
  ['another test needs', [LOADS, ASKS]],
])('where %s the database', (_, others) => {
  test.each([
    ['stops asking it', 'return ask();', 'return 5;'],
    ['stops asking it, and the old code hid its error', 'return ask().catch(() => 0);', 'return 5;'],
    ['goes on without it', 'return ask();', 'return ask().catch(() => 5);'],
  ])('a change that %s is not shown by a test that always passed', (_, before, after) => {
    const { proof, proof_reason } = proved(before, after, { others });
    expect(proof).toBe('unknown');
    expect(proof_reason).toMatch(/withheld.*shareServices/);
  });

  test.each([
    ['never asks it', 'return 4;', 'return 5;'],
    ['asks it as before', 'ask().catch(() => {}); return 4;', 'ask().catch(() => {}); return 5;'],
  ])('a fix that %s is shown', (_, before, after) => {
    expect(proved(before, after, { others }).proof).toBe('shown');
  });
});

test.each([
  ['leads to the database', 'if (isCached) return 5;\nreturn ask();', { caught: 1, untried: 1 }],
  ['is reached only without it', 'try {\nreturn await ask();\n} catch {\nreturn 5;\n}', { tried: 0 }],
])('a mutant that %s is untried', (_, after, counts) => {
  expect(proved('return 4;', after, { mutateSeconds: '60' }).mutants).toMatchObject(counts);
});
