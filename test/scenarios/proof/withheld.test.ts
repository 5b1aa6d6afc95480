// A test that fails on the old code only because the copy has no database shows nothing.
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { UNCONFINED, withoutPerl } from '../../support/unconfined.ts';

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

const settings = () => ({ DATABASE_URL: `postgres://127.0.0.1:${server.address().port}/shop` });

function proved(before, after, { others = [LOADS], mutateSeconds = '0' } = {}) {
  const base = { 'db.js': DB, ...price(before), ...testsOf(...others) };
  const box = branch({ ...price(after), ...testsOf(...others, COSTS) }, base);
  const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', mutateSeconds];
  return box.cli([...args, '--json'], { env: settings() }).json;
}

describe.each([
  ['no other test needs', [LOADS]],
  ['another test needs', [LOADS, ASKS]],
])('where %s the database', (_, others) => {
  test.each([
    ['stops asking it', 'return ask();', 'return 5;'],
    ['stops asking it, and the old code hid its error', 'return ask().catch(() => 0);', 'return 5;'],
    ['goes on without it', 'return ask();', 'return ask().catch(() => 5);'],
    ['goes on without it in another way', 'return ask().catch(() => 0);', 'return ask().catch(() => 5);'],
    ['asks it for something else', 'return ask().catch(() => 0);', 'ask().catch(() => {}); return 5;'],
  ])('a change that %s is not shown by a test that always passed', (_, before, after) => {
    const { proof, proof_reason } = proved(before, after, { others });
    expect(proof).toBe('unknown');
    expect(proof_reason).toMatch(/withheld.*shareServices/);
  });

  test('a fix is not denied where the old code passes only without it', () => {
    expect(proved('return ask().then(() => 4, () => 5);', 'return 5;', { others }).proof).toBe('unknown');
  });

  test('a fix that never asks it is shown', () => {
    expect(proved('return 4;', 'return 5;', { others }).proof).toBe('shown');
  });
});

test.each([
  ['says so', 'error'],
  ['hides why', "new Error('no set-up')"],
])('beside a test file that stops for lack of the database and %s, a fix is shown', (_, thrown) => {
  const setUp = `const test = require('node:test');
require('./db.js').ask().then(() => test('is up', () => {}), (error) => { throw ${thrown}; });\n`;
  const base = { 'db.js': DB, 'db.test.js': setUp, ...price('return 4;'), ...testsOf(LOADS) };
  const box = branch({ ...price('return 2 + 3;'), ...testsOf(LOADS, COSTS), 'db.test.js': `${setUp}// new\n` }, base);
  const args = ['prove', '--base', 'main', '--verify', 'node --test *.test.js', '--mutate-seconds', '0'];
  const { all } = box.cli(args, { env: settings() });
  expect(all).toContain('Proof shown by 1 test');
  // The baseline failed only in the copy.
  expect(all).not.toContain('before');
});

describe('with known failures allowed', () => {
  const allowed = (before, after, { isWatched = true } = {}) => {
    const more = isWatched ? testsOf(LOADS, ASKS, COSTS) : { ...testsOf(LOADS, COSTS), ...UNCONFINED };
    const box = branch(price(after), { 'db.js': DB, ...price(before), ...more });
    const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--allow-known-failures'];
    return box.cli([...args, '--mutate-seconds', '0'], { env: { ...settings(), ...(!isWatched && withoutPerl(box)) } });
  };

  test('no failure is old where a try for the database could not have been seen', () => {
    const { code, all } = allowed('return 0 + 0;', 'return 0;', { isWatched: false });
    expect(all).toContain('✗ costs five');
    expect(code).toBe(1);
  });

  test('a test that the change broke is not old for failing alike without the database', () => {
    const { code, all } = allowed('return ask().catch(() => 0);', 'return 0;');
    expect(all).toMatch(/may be old failures.*shareServices/);
    expect(code).toBe(1);
  });

  test('an old failure that never asks it is known', () => {
    const { code, all } = allowed('return 4;', 'return 2 + 2;');
    expect(all).toContain('known failure');
    expect(code).toBe(0);
  });
});

describe('a test whose old form does not fail in the copy', () => {
  const testOf = (start, assertion) => `test('costs', async (t) => {\n  ${start}\n  ${assertion}\n});`;
  const [EXACT, WEAK] = ['assert.equal(await price(), 5);', 'assert.ok(await price());'];
  const findingsOf = (start, before, after) => {
    const base = {
      'db.js': DB,
      ...price('return 5;'),
      ...testsOf(LOADS, ASKS.replace('ask()', 'ask().catch(() => 5)'), testOf(start, before)),
    };
    const edit = {
      ...price(start ? 'return 6;' : 'return 2 + 3;'),
      'price.test.js': base['price.test.js'].replace(before, after),
    };
    const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', '0', '--json'];
    return branch(edit, base)
      .cli(args, { env: settings() })
      .json.findings.map(({ kind }) => kind);
  };

  test.each([
    ['skips itself', 'if (!(await ask().catch(() => 0))) return t.skip();'],
    ['returns early', 'if (!(await ask().catch(() => 0))) return;'],
  ])('is questioned when it is rewritten, if it %s without the database', (_, start) => {
    expect(findingsOf(start, EXACT, WEAK)).toEqual(['tests-changed']);
  });

  test('raises nothing if it never asks for it, though another test does', () => {
    expect(findingsOf('', EXACT, 'assert.strictEqual(await price(), 5);')).toEqual([]);
  });

  test('is a finding when it is deleted, though the baseline skipped it', () => {
    const skips = testOf('if (!(await ask().catch(() => 0))) return t.skip();', EXACT);
    const box = branch(
      { ...price('return 6;'), ...testsOf(LOADS) },
      { 'db.js': DB, ...price('return 5;'), ...testsOf(LOADS, skips) },
    );
    expect(box.cli(['prove', '--base', 'main', '--verify', 'node price.test.js'], { env: settings() }).all).toContain(
      'tests-removed',
    );
  });
});

describe('tests that need the database', () => {
  const testOf = (name, more = '') =>
    `test('${name}', async () => {\n  const it = await ask();${more}\n  same(it, 5);\n});`;
  const USES = "const { same } = require('./test/same.js');";
  const helper = (body) => ({ 'test/same.js': `exports.same = (a, b) => {\n  ${body}\n};\n` });
  const findingsOf = (edit) => {
    const tests = testsOf(USES, LOADS, testOf('one'), testOf('two'));
    const box = branch(edit, {
      'db.js': DB,
      ...price('return 5;'),
      ...helper("require('assert').equal(a, b);"),
      ...tests,
    });
    const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', '0', '--json'];
    return box.cli(args, { env: settings() }).json.findings;
  };
  const gaining = (more) => testsOf(USES, LOADS, testOf('one', more), testOf('two', more));

  test('are questioned, each at its own line, when they gain a way out', () => {
    const locations = [9, 14].map((line) => ({ file: 'price.test.js', line }));
    expect(findingsOf(gaining('\n  if (it) return;'))).toMatchObject([{ kind: 'tests-changed', locations }]);
  });

  test('raise nothing when they gain an assertion', () => {
    expect(findingsOf(gaining('\n  assert.ok(it);'))).toEqual([]);
  });

  test('have their helper questioned when it is rewritten', () => {
    expect(findingsOf(helper('void [a, b];'))).toMatchObject([{ kind: 'tests-changed', items: ['test/same.js'] }]);
  });
});

describe('beside a test of the same file that needs the database, a fix is shown', () => {
  const shown = (runner, check, files, [path, before, after], [testPath, tests, newTest]) => {
    const box = withRunners(branch({}, { ...files, [path]: before, [testPath]: tests }), runner);
    box.write({ [path]: after, [testPath]: tests + newTest }).commit();
    const env = { DB_HOST: '127.0.0.1', PORT: `${server.address().port}` };
    return box.cli(['prove', '--base', 'main', '--verify', check, '--mutate-seconds', '0'], { env }).all;
  };

  testWith('pytest')('under pytest', () => {
    const tests = `import os, socket\nfrom price import price\n\nclass TestDb:\n    def test_asks(self):
        socket.create_connection((os.environ["DB_HOST"], os.environ["PORT"])).close()\n`;
    const code = ['price.py', 'def price():\n    return 4\n', 'def price():\n    return 5\n'];
    const newTest = '\ndef test_costs():\n    assert price() == 5\n';
    expect(shown('pytest', 'pytest', {}, code, ['test_price.py', tests, newTest])).toContain('Proof shown by 1 test');
  });

  testWith('go')('under Go', () => {
    const tests = `package shop\n\nimport (\n\t"net"\n\t"os"\n\t"testing"\n)\n\nfunc TestAsks(t *testing.T) {
\tif _, err := net.Dial("tcp", os.Getenv("DB_HOST")+":"+os.Getenv("PORT")); err != nil {\n\t\tt.Fatal(err)\n\t}\n}\n`;
    const code = ['price.go', ...[4, 5].map((n) => `package shop\n\nfunc Price() int { return ${n} }\n`)];
    const newTest = '\nfunc TestCosts(t *testing.T) {\n\tif Price() != 5 {\n\t\tt.Fail()\n\t}\n}\n';
    const all = shown('go', 'go test ./...', { 'go.mod': 'module shop\n' }, code, ['price_test.go', tests, newTest]);
    expect(all).toContain('Proof shown by 1 test');
  });
});

test.each([
  ['leads to the database', 'if (isCached) return 5;\nreturn ask();', { caught: 1, untried: 1 }],
  ['is reached only without it', 'try {\nreturn await ask();\n} catch {\nreturn 5;\n}', { tried: 0 }],
])('a mutant that %s is untried', (_, after, counts) => {
  expect(proved('return 4;', after, { mutateSeconds: '60' }).mutants).toMatchObject(counts);
});
