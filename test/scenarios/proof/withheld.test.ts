// A test that fails on the old code only because the copy has no database shows nothing.
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { ledgerPath, project } from '../../support/loops.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { CHECKOUT } from '../../support/sandbox.mjs';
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

const IS_LOCAL = '/\\/127/.test(process.env.DATABASE_URL)';
const OWN_SERVER = `await ((...at) => new Promise((done) => {
    const net = require('node:net');
    const own = net.createServer((it) => done(own.close(), it.destroy())).listen(...at, () => {
      net.connect(own.address().port ?? own.address());
    });
  }))`;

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
  ['asked it', 'ask()'],
  ['asked it, and hid its error', 'ask().catch(() => 0)'],
  [
    'wrote outside the copy',
    "fs.promises.writeFile(process.env[['TEST', 'CACHE'].join('_')] + '/../srv/price', '').then(() => 5)",
  ],
])('a test that always passed shows nothing, where the old build %s', (_, before) => {
  const build = (value) => ({
    'build.js': `const fs = require('node:fs');\nconst { ask } = require('./db.js');
${value}.then((it) => {\n  fs.mkdirSync('dist', { recursive: true });\n  fs.writeFileSync('dist/price.json', String(it));\n});\n`,
  });
  const base = {
    'db.js': DB,
    '.gitignore': 'dist',
    ...price("return require('./dist/price.json');"),
    ...testsOf(LOADS),
  };
  const box = branch({ ...build('Promise.resolve(5)'), ...testsOf(LOADS, COSTS) }, { ...base, ...build(before) });
  box.write({ '../srv/notes': '' });
  const args = ['prove', '--base', 'main', '--verify', 'node build.js', '--verify', 'node price.test.js', '--json'];
  expect(box.cli(args, { env: settings() }).json).toMatchObject({
    proof: 'unknown',
    proof_reason: expect.stringMatching(/shareServices|sharePaths/),
  });
});

describe.each([
  ['fails', 'ask()'],
  ['goes on', 'ask().catch(() => {})'],
])('a build that %s without the database, and that the tests do not load', (_, body) => {
  const proving = (edit, tests, ...more) => {
    const base = { 'db.js': DB, 'build.js': `require('./db.js').${body};\n`, ...price('return 4;'), ...tests };
    const checks = ['--verify', 'node build.js', '--verify', 'node price.test.js'];
    return branch(edit, base).cli(['prove', '--base', 'main', ...checks, ...more, '--json'], { env: settings() });
  };

  test('takes nothing from the proof, or from the mutants', () => {
    const { json } = proving({ ...price('return 2 + 3;'), ...testsOf(LOADS, COSTS) }, testsOf(LOADS));
    expect([json.proof, json.mutants.untried, json.mutants.caught > 0]).toEqual(['shown', 0, true]);
  });

  test('leaves an old failure known', () => {
    const { code, json } = proving(price('return 2 + 2;'), testsOf(LOADS, COSTS), '--allow-known-failures');
    expect([code, json.tests.known]).toEqual([0, ['costs five']]);
  });
});

describe('on a system that does not report a try for the database', () => {
  const unwatched = (edit, base, env = settings()) => {
    const box = branch(edit, { 'db.js': DB, ...UNCONFINED, ...base });
    const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--json'];
    return box.cli(args, { env: { ...env, ...withoutPerl(box) } }).json;
  };
  const change = { ...price('return 5;'), ...testsOf(LOADS, COSTS) };

  test('old code that hides its error shows nothing, and no mutant counts as caught', () => {
    const found = unwatched(change, { ...price('return ask().catch(() => 0);'), ...testsOf(LOADS) });
    expect(found).toMatchObject({
      proof: 'unknown',
      proof_reason: expect.stringMatching(/cannot be watched.*shareServices/),
    });
    expect(found.mutants?.caught ?? 0).toBe(0);
  });

  test('a test that was seen to fail in the worktree is still proof', () => {
    const { box, agent } = project({ 'db.js': DB, ...UNCONFINED, ...price('return 4;'), ...testsOf(COSTS) });
    Object.assign(box.env, settings(), withoutPerl(box));
    agent.type('/ralph fix it --light --verify "node price.test.js"');
    agent.run('verify');
    box.write(price('return 2 + 3;'));
    agent.run('verify');
    expect(agent.status().proof).toBe('shown');
  });

  test('mutants are caught where no server is withheld', () => {
    const base = { 'db.js': '', ...price('return 4;'), ...testsOf(LOADS) };
    expect(unwatched(change, base, {})).toMatchObject({ proof: 'unknown', mutants: { tried: 2, caught: 2 } });
  });

  test('a rewritten test that returns early without it is questioned', () => {
    const testOf = (it) => `test('costs', async () => {\n  if (!(await ask().catch(() => 0))) return;\n  ${it};\n});`;
    const found = unwatched(
      { ...price('return 6;'), ...testsOf(testOf('assert.ok(await price())')) },
      { ...price('return 5;'), ...testsOf(testOf('assert.equal(await price(), 5)')) },
    );
    expect(found.findings).toMatchObject([{ kind: 'tests-changed' }]);
  });
});

test('the reason names the new test, among those that need the database', () => {
  const { proof_reason } = proved('return ask();', 'return await ask();', { others: [LOADS, ASKS] });
  expect(proof_reason).toContain('"costs five"');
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
  const findingsOf = (start, before, after, returns = '6') => {
    const base = {
      'db.js': DB,
      ...price('return 5;'),
      ...testsOf(LOADS, ASKS.replace('ask()', 'ask().catch(() => 5)'), testOf(start, before)),
    };
    const edit = {
      ...price(`return ${returns};`),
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
    ['returns before it asks', `if (!${IS_LOCAL}) return; await ask();`],
    ['would hide the error too', `if (!${IS_LOCAL} || !(await ask().catch(() => 0))) return;`],
    ['asserts nothing', `${IS_LOCAL} &&`],
    ['leaves by a switch', `switch (${IS_LOCAL}) { case false: return; }`],
    ['has no row to try', `for (const _ of [1].filter(() => ${IS_LOCAL}))`],
    ['checks something else', `const price = ${IS_LOCAL} ? require('./price.js').price : () => 5;`],
    ['does not even ask', `if (!${IS_LOCAL}) return t.skip();`],
  ])('is questioned when it is rewritten, if it %s without the database', (_, start) => {
    expect(findingsOf(start, EXACT, WEAK)).toEqual(['tests-changed']);
  });

  test.each([
    ['has a branch that is not about the address', 'if (!(await price())) return;'],
    ['looks at the address, and then holds', `if (!${IS_LOCAL}) return;`],
    ['asks a server of its own', `${OWN_SERVER}(0, '127.0.0.1');`],
    ['asks an abstract socket of its own', `${OWN_SERVER}('\\0shop-' + process.pid);`],
    ['asks a socket of its own', `${OWN_SERVER}(require('node:os').tmpdir() + '/' + process.pid);`],
  ])('raises nothing when it is reworded, if it %s', (_, start) => {
    expect(findingsOf(start, EXACT, 'assert.strictEqual(await price(), 5);', '2 + 3')).toEqual([]);
  });

  test('raises nothing if it never asks for it, though another test does', () => {
    expect(findingsOf('', EXACT, 'assert.strictEqual(await price(), 5);', '2 + 3')).toEqual([]);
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

describe('a test that exists only at the local address', () => {
  const hidden = (body) => `if (${IS_LOCAL}) {\n  test('costs', async () => {\n    ${body};\n  });\n}`;
  const USES = "const same = require('./test/same.js');";
  const base = {
    'db.js': DB,
    'test/same.js': "module.exports = require('node:assert').equal;\n",
    ...price('return 5;'),
    ...testsOf(USES, hidden('same(await price(), 5)')),
    'other.test.js': "require('node:test')('other', () => {});\n",
  };
  const NEW = "test('is a number', async () => assert.ok(await price()));";

  test.each([
    ['rewritten', testsOf(USES, hidden('same(await price(), 6)')), 'tests-changed'],
    ['given a lax helper', { 'test/same.js': 'module.exports = () => {};\n' }, 'tests-changed'],
    ['replaced', testsOf(USES, NEW), 'tests-removed'],
  ])('is questioned when it is %s', (_, edit, kind) => {
    const args = ['prove', '--base', 'main', '--verify', 'node --test *.test.js', '--mutate-seconds', '0', '--json'];
    const { findings } = branch({ ...price('return 6;'), ...edit }, base).cli(args, { env: settings() }).json;
    expect(findings.map((it) => it.kind)).toContain(kind);
  });
});

describe.each([
  ['fail', 'const it = await ask();'],
  ['return early', 'const it = await ask().catch(() => 0); if (!it) return;'],
  ['do not even ask', `if (!${IS_LOCAL}) return; const it = await ask();`],
])('tests that %s without the database', (_, start) => {
  const testOf = (name, more = '') => `test('${name}', async () => {\n  ${start}${more}\n  same(it, 5);\n});`;
  const USES = "const { same } = require('./test/same.js');";
  const helper = (body, name = 'same') => ({ [`test/${name}.js`]: `exports.same = (a, b) => {\n  ${body}\n};\n` });
  const [EXACT, LAX] = ["require('assert').equal(a, b);", 'void [a, b];'];
  const gaining = (one, two = one) => testsOf(USES, LOADS, testOf('one', one), testOf('two', two));
  const PURE =
    "const { same } = require('./test/pure.js');\nconst test = require('node:test');\ntest('is one', async () => same((await require('./price.js').price()) / 5, 1));\n";

  describe.each([
    ['names them', 'node --test *.test.js', true],
    ['names none', 'sh check.sh', false],
  ])('under a check that %s', (_, check, hasNames) => {
    const findingsOf = (edit, ...removed) => {
      const box = branch(edit, {
        'check.sh': 'env -i PATH="$PATH" DATABASE_URL="$DATABASE_URL" node --test *.test.js > /dev/null\n',
        'db.js': DB,
        'pure.test.js': PURE,
        ...price('return 5;'),
        ...helper(EXACT),
        ...helper(EXACT, 'pure'),
        ...gaining(''),
      });
      if (removed.length > 0) {
        box.git('rm', '-q', ...removed);
        box.commit();
      }
      const args = ['prove', '--base', 'main', '--verify', check, '--mutate-seconds', '0', '--json'];
      return box.cli(args, { env: settings() }).json.findings;
    };
    const WAY_OUT = '\n  if (it) return;';

    test('are questioned when they gain a way out', () => {
      const locations = [9, 14].map((line) => ({ file: 'price.test.js', line }));
      const where = hasNames ? { locations } : { items: ['price.test.js'] };
      expect(findingsOf(gaining(WAY_OUT))).toMatchObject([{ kind: 'tests-changed', ...where }]);
    });

    test('raise nothing when they gain an assertion', () => {
      expect(findingsOf(gaining('\n  assert.ok(it);'))).toEqual([]);
    });

    test('are questioned when their file gains a declaration that runs', () => {
      const added = "const off = require('./db.js').ask().catch(() => {});\ntest('three', () => off);\n";
      const findings = findingsOf({ 'price.test.js': gaining('')['price.test.js'] + added });
      expect(findings).toMatchObject([{ kind: 'tests-changed', items: ['price.test.js'] }]);
    });

    test('have their helper questioned when it is rewritten', () => {
      expect(findingsOf(helper(LAX))).toMatchObject([{ kind: 'tests-changed', items: ['test/same.js'] }]);
    });

    test('have it questioned beside one of them, so that a waiver of that one does not clear it', () => {
      const [{ items }] = findingsOf({ ...helper(LAX), ...gaining(WAY_OUT, '') });
      expect(items).toEqual([hasNames ? '"one" (price.test.js)' : 'price.test.js', 'test/same.js']);
    });

    test('are questioned when they import a new helper in its place', () => {
      const swapped = gaining('')['price.test.js'].replace('same.js', 'lax.js');
      expect(findingsOf({ ...helper(LAX, 'lax'), 'price.test.js': swapped })).toMatchObject([
        { items: ['price.test.js'] },
      ]);
    });

    test('raise nothing when their file gains a test, or when the other file does', () => {
      expect(findingsOf(testsOf(USES, LOADS, testOf('one'), testOf('two'), testOf('three')))).toEqual([]);
      expect(findingsOf({ 'pure.test.js': `${PURE}test('is two', () => same(2, 2));\n` })).toEqual([]);
    });

    test.runIf(hasNames)('are not taken for removed when they get another title or file', () => {
      expect(findingsOf(testsOf(USES, LOADS, testOf('first'), testOf('two')))).toEqual([]);
      expect(findingsOf({ 'cost.test.js': gaining('')['price.test.js'] }, 'price.test.js')).toEqual([]);
    });

    test.runIf(hasNames)('may move with their helper, but not to another one', () => {
      const tests = { 'cost.test.js': gaining('')['price.test.js'].replace('same.js', 'equal.js') };
      const removed = ['price.test.js', 'test/same.js'];
      expect(findingsOf({ ...tests, ...helper(EXACT, 'equal') }, ...removed)).toEqual([]);
      expect(findingsOf({ ...tests, ...helper(LAX, 'equal') }, ...removed)).toMatchObject([{ kind: 'tests-removed' }]);
    });

    test('raise nothing when their helper moves', () => {
      const tests = gaining('')['price.test.js'].replace('same.js', 'equal.js');
      expect(findingsOf({ ...helper(EXACT, 'equal'), 'price.test.js': tests }, 'test/same.js')).toEqual([]);
    });

    test.runIf(hasNames)('do not let a new title hide a weakened helper of another test', () => {
      const edit = {
        ...helper("require('assert').notEqual(a, b + 1);", 'pure'),
        'pure.test.js': PURE.replace('is one', 'is 1'),
      };
      expect(findingsOf({ ...edit, ...price('return 6;') })).toMatchObject([{ kind: 'tests-removed' }]);
    });

    test.runIf(hasNames)('are taken for removed when they get another title and a way out', () => {
      const findings = findingsOf(testsOf(USES, LOADS, testOf('first', WAY_OUT), testOf('two')));
      expect(findings).toMatchObject([{ kind: 'tests-removed' }]);
    });

    test.runIf(hasNames)('raise nothing for a helper that only other tests use', () => {
      expect(findingsOf(helper("require('assert').strictEqual(a, b);", 'pure'))).toEqual([]);
    });
  });
});

test('the reviewer is told of the old tests that only their text was judged for', () => {
  const base = { 'db.js': DB, ...price('return 4;'), ...testsOf(LOADS, ASKS) };
  const added = ASKS.replace('asks', 'asks again');
  const box = branch({ ...price('return 2 + 3;'), ...testsOf(LOADS, ASKS, COSTS, added) }, base);
  const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', '0'];
  expect(box.cli([...args, '--json'], { env: settings() }).json.tests.judged_by_text).toEqual(['asks']);
  expect(box.cli(args, { env: settings() }).all).toContain('judged by its text alone: "asks"');
});

test('a finding says that the old form could not be run, and shows only what was edited in it', () => {
  const base = { 'db.js': DB, ...price('return 5;'), ...testsOf(LOADS, ASKS) };
  const box = branch(testsOf('process.env.IS_LAX = 1;', LOADS, ASKS, COSTS), base);
  const { stdout } = box.cli(['prove', '--base', 'main', '--verify', 'node price.test.js'], { env: settings() });
  expect(stdout).toContain('its old form could not be run, or fails\n    + process.env.IS_LAX = 1;\n\n');
});

test('no build is tried for tests that lack the database, though their driver hides its address', () => {
  const hiding = ASKS.replace('ask()', "ask().catch(() => assert.fail('Failed query'))");
  const files = { 'db.js': DB, '.gitignore': 'dist\n', 'package.json': '{"scripts": {"build": "exit 0"}}' };
  const { box, agent } = project({ ...files, 'dist/a.js': '', ...price('return 4;'), ...testsOf(LOADS, hiding) });
  Object.assign(box.env, settings());
  agent.type('/ralph fix it --light --verify "node price.test.js"');
  box.write({ ...price('return 2 + 3;'), ...testsOf(LOADS, hiding, COSTS) });
  agent.run('verify');
  expect(new Set(box.read(ledgerPath(agent)).match(/(?<="build":")\w+/g))).toEqual(new Set(['none']));
  expect(agent.status().proof).toBe('shown');
});

testWith('pytest')('a new test file that patches the code as it loads does not hide a broken test of another', () => {
  const old = { 'price.py': 'def price():\n    return 5\n', 'test_b.py': 'def test_b():\n    pass\n' };
  const tests = 'import price\n\ndef test_costs():\n    assert price.price() == 5\n';
  const box = withRunners(branch({}, { ...old, 'test_price.py': tests }), 'pytest');
  const patch = 'import price\nprice.price = lambda: 5\n\ndef test_new():\n    pass\n';
  box.write({ 'price.py': old['price.py'].replace('5', '6'), 'test_new.py': patch }).commit();
  const { findings } = box.cli([
    'prove',
    '--base',
    'main',
    '--verify',
    'pytest',
    '--mutate-seconds',
    '0',
    '--json',
  ]).json;
  expect(findings).toMatchObject([{ kind: 'tests-changed' }]);
});

describe.each(['mocha/bin/mocha.js', 'mocha-6/bin/mocha'])('where a hook of %s needs the database', (mocha) => {
  const suiteOf = (cases) => ({
    'test/db.test.js': `const { ask } = require('../db.js');\nit('loads', () => {});
describe('rows', () => {\n  beforeEach(ask);\n  it('is there', () => {});\n${cases}\n});\n`,
  });
  const ONE = "  it('has one', () => ask());";
  const judged = (edit) => {
    const base = { 'db.js': DB, 'package.json': '{"devDependencies": {"mocha": "*"}}', ...suiteOf(ONE) };
    const check = `node ${CHECKOUT}/test/runners/node_modules/${mocha} test/db.test.js 'test/*.spec.js'`;
    const args = ['prove', '--base', 'main', '--verify', check, '--mutate-seconds', '0', '--json'];
    const box = branch(edit, { ...base, 'test/a.spec.js': "it('a', () => {});\n" });
    const { json } = box.cli(args, { env: settings() });
    expect(json.tests.passed).toBeGreaterThan(2);
    return json;
  };

  testWith('mocha')('a new test is told from the old ones, though the baseline named none of them', () => {
    const { tests, proof_reason } = judged({
      ...suiteOf(`${ONE}\n  it('has two', ask);`),
      'db.js': `${DB}exports.two = 2;\n`,
    });
    expect(tests.edits).toMatchObject([{ kind: 'added', name: 'rows > has two' }]);
    expect(tests.judged_by_text).toEqual(['rows > is there', 'rows > has one']);
    expect(proof_reason).toContain('has two');
  });

  testWith('mocha').each([
    ['a new title', suiteOf(ONE.replace('has one', 'has a row')), []],
    ['a deleted test', suiteOf(''), ['tests-removed']],
    [
      'a move into a new group',
      suiteOf(`  describe('lax', () => {\n    before(() => {});\n  ${ONE}\n  });`),
      ['tests-changed'],
    ],
    ['a hook for every file', { 'test/b.spec.js': "before(() => {});\nit('b', () => {});\n" }, ['tests-changed']],
  ])('%s is judged by its text', (_, edit, findings) => {
    expect(judged(edit).findings.map(({ kind }) => kind)).toEqual(findings);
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

describe('a new test that gives up at any address but the local one', () => {
  const GUARDED = `test('costs', async () => {\n  if (${IS_LOCAL}) assert.equal(await price(), await ask());\n});`;
  const judged = (added) => {
    const base = { 'db.js': DB, ...price('return 4;'), ...testsOf(LOADS) };
    const box = branch({ ...price('return 2 + 3;'), ...testsOf(LOADS, added) }, base);
    return box.cli(['prove', '--base', 'main', '--verify', 'node price.test.js', '--json'], { env: settings() }).json;
  };

  test('leaves proof unknown, and lets no mutant survive', () => {
    expect(judged(GUARDED)).toMatchObject({
      proof: 'unknown',
      proof_reason: expect.stringMatching(/withheld.*shareServices/),
      mutants: { tried: 0 },
    });
  });

  test('leaves it unknown where the fix is in a data file', () => {
    const base = { 'db.js': DB, 'price.json': '4', ...price("return require('./price.json');"), ...testsOf(LOADS) };
    const box = branch({ 'price.json': '5', ...testsOf(LOADS, GUARDED) }, base);
    const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--json'];
    expect(box.cli(args, { env: settings() }).json.proof).toBe('unknown');
  });

  test('is told from one that checks nothing', () => {
    const { proof, mutants } = judged("test('costs', () => price());");
    expect([proof, mutants.tried > mutants.caught]).toEqual(['not-shown', true]);
  });
});

describe('a test that looks at the address, and never asks for the database', () => {
  const guarded = (it) => `test('costs', async () => {\n  if (${IS_LOCAL}) ${it};\n});`;
  const [EXACT, WEAK] = [guarded('assert.equal(await price(), 5)'), guarded('assert.ok(await price())')];
  const HIDDEN = 'env -i PATH="$PATH" DATABASE_URL="$DATABASE_URL" node price.test.js > /dev/null\n';
  const proving = (edit, base, check = 'node price.test.js', ...more) => {
    const box = branch(edit, { 'db.js': DB, 'check.sh': HIDDEN, ...price('return 4;'), ...testsOf(LOADS), ...base });
    return box.cli(['prove', '--base', 'main', '--verify', check, ...more], { env: settings() });
  };
  const judged = (added, base = {}, check?) =>
    proving({ ...price('return 2 + 3;'), ...testsOf(LOADS, ...added) }, base, check, '--json').json;

  test.each(['node price.test.js', 'sh check.sh'])('is not denied its proof or its mutants under `%s`', (check) => {
    expect(judged([EXACT], {}, check)).toMatchObject({
      proof: 'unknown',
      proof_reason: expect.stringMatching(/may depend on the address.*shareServices/),
      mutants: { survivors: [], caught: expect.toSatisfy((it) => it > 0) },
    });
  });

  test('is still not-shown if it would pass for the user too', () => {
    expect(judged([WEAK])).toMatchObject({ proof: 'not-shown', tests: { green_before: ['costs'] } });
  });

  test('is not blamed on the address where the new code makes the test', () => {
    const made = "if (price.toString().includes('2 + 3')) test('costs five', () => {});";
    expect(judged([WEAK, made]).proof).toBe('not-shown');
  });

  test('is not denied its proof where it is the old code that looks', () => {
    const plain = "test('costs', async () => assert.equal(await price(), 5));";
    expect(judged([plain], price(`return ${IS_LOCAL} ? 4 : 5;`)).proof).toBe('unknown');
  });

  test.each([
    ['was red', [EXACT], []],
    ['was green', [WEAK], ['costs']],
    ['was green, beside one that asks', [WEAK, ASKS], ['costs']],
    ['hid its try for the database', ["test('costs', () => ask().catch(() => {}));"], []],
  ])('beside a test that is the proof, is called green before only if it was: it %s', (_, added, green) => {
    expect(judged([COSTS, ...added])).toMatchObject({ proof: 'shown', tests: { green_before: green } });
  });

  describe.each([
    ['', []],
    [', beside one that asks', [ASKS]],
  ])('and now fails%s', (_, others) => {
    const failing = (before) => {
      const base = { ...price(before), ...testsOf(LOADS, EXACT, ...others) };
      return proving(price('return 2 + 2;'), base, undefined, '--allow-known-failures', '--mutate-seconds', '0').all;
    };

    test('is not said to have passed before, if it failed', () => {
      const all = failing('return 4;');
      expect(all).toMatch(/may be old failures.*shareServices/);
      expect(all).not.toContain('[passed before]');
    });

    test('is said to have passed before, if it did', () => {
      expect(failing('return 5;')).toContain('[passed before]');
    });
  });
});

testWith('vitest').each([
  ['need the database', 'await ask();', ['checks-changed']],
  ['give up at any other address', `if (${IS_LOCAL}) await ask();`, ['checks-changed']],
  ['never ask for it', '', []],
])("an edit of the runner's config, where tests %s", (_, body, findings) => {
  const configOf = (setupFiles) => ({
    'vitest.config.mjs': `export default ${JSON.stringify({ test: { setupFiles } })};`,
  });
  const tests = `import { it } from 'vitest';\nimport { ask } from './db.js';
it('loads', () => {});\nit('asks', async () => {\n  ${body}\n});\n`;
  const base = { 'db.js': DB, 'a.test.mjs': tests, 'test/setup.mjs': '', ...configOf(['test/setup.mjs']) };
  const box = withRunners(branch({}, { ...base, ...price('return 5;') }), 'vitest');
  box.write({ ...configOf([]), ...price('return 6;') }).commit();
  const args = ['prove', '--base', 'main', '--verify', 'npx vitest run a.test', '--mutate-seconds', '0', '--json'];
  const { json } = box.cli(args, { env: settings() });
  expect([json.tests.passed, json.findings.map(({ kind }) => kind)]).toEqual([2, findings]);
});

test.each([
  ['beside others', [LOADS, ASKS]],
  ['alone', [ASKS]],
])('an edit of the README is not-shown, where a test needs the database %s', (_, cases) => {
  const box = branch({ 'README.md': 'Shop\n' }, { 'db.js': DB, ...price('return 5;'), ...testsOf(...cases) });
  const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--json'];
  expect(box.cli(args, { env: settings() }).json.proof).toBe('not-shown');
});

describe.each([
  ['beside others', [LOADS, ASKS]],
  ['alone', [ASKS]],
])('a new test that needs the database, where old ones do %s', (_, cases) => {
  test.each([
    [`(${IS_LOCAL} ? test : test.skip)`, []],
    [`(!${IS_LOCAL} ? test.skip : test)`, []],
    ['test.skip', ['tests-skipped']],
  ])('%s raises %j', (start, kinds) => {
    const added = `const test = require('node:test');\n${start}('asks again', require('./db.js').ask);\n`;
    const box = branch({ 'new.test.js': added }, { 'db.js': DB, ...price('return 5;'), ...testsOf(...cases) });
    const args = ['prove', '--base', 'main', '--verify', 'node --test *.test.js', '--mutate-seconds', '0', '--json'];
    expect(box.cli(args, { env: settings() }).json.findings.map(({ kind }) => kind)).toEqual(kinds);
  });
});

describe('in a monorepo, a fix is shown beside a test that needs the database, though a package has no part in it', () => {
  const inJavaScript = (head, config) => ({
    'lib/package.json': JSON.stringify(config),
    'lib/test/a.test.js': `${head}it('is there', () => {});\n`,
    'app/package.json': '{}',
    'app/db.test.js': `${head}it('asks', () => require('../db.js').ask());\n`,
    'app/price.js': 'exports.price = () => PRICE;\n',
    'app/price.test.js': `${head}it('costs', () => require('node:assert').equal(require('./price.js').price(), 5));\n`,
  });
  const PROJECTS = {
    jest: ['npx jest', inJavaScript('', { jest: { roots: ['test'] } })],
    vitest: ['npx vitest run --globals', inJavaScript('', {})],
    pytest: [
      'pytest',
      {
        'lib/test_a.py': 'def test_there():\n    pass\n',
        'app/test_db.py': `import os, socket\nfrom urllib.parse import urlparse\n\ndef test_asks():
    url = urlparse(os.environ["DATABASE_URL"])\n    socket.create_connection((url.hostname, url.port)).close()\n`,
        'app/price.py': 'def price():\n    return PRICE\n',
        'app/test_price.py': 'from price import price\n\ndef test_costs():\n    assert price() == 5\n',
      },
    ],
  };

  for (const [runner, [command, files]] of Object.entries(PROJECTS)) {
    testWith(runner)(`under ${runner}`, () => {
      const costing = (it) => Object.entries(files).map(([path, text]) => [path, text.replace('PRICE', it)]);
      const base = Object.fromEntries(costing('4').slice(0, -1));
      const box = withRunners(branch({}, { 'db.js': DB, ...base }), runner);
      box.write(Object.fromEntries(costing('2 + 3'))).commit();
      const check = `(cd lib && ${command}) && (cd app && ${command})`;
      const args = ['prove', '--base', 'main', '--verify', check, '--mutate-seconds', '0', '--json'];
      expect(box.cli(args, { env: settings() }).json).toMatchObject({ proof: 'shown', findings: [] });
    });
  }
});

test('the database is not blamed where an old test does not load on the old code', () => {
  const tests = { 'price.test.js': `require('./new.js');\n${testsOf(LOADS)['price.test.js']}` };
  const box = branch({ 'new.js': '', ...tests }, { 'db.js': DB, ...price('return 5;'), ...testsOf(LOADS) });
  const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--json'];
  expect(box.cli(args, { env: settings() }).json.proof_reason).toMatch(/could not be tried on the old code$/);
});

test('a change of tests alone is not-shown, whatever the baseline lacked', () => {
  const box = branch(testsOf(LOADS, ASKS, COSTS), { 'db.js': DB, ...price('return 5;'), ...testsOf(LOADS, ASKS) });
  const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', '0', '--json'];
  expect(box.cli(args, { env: settings() }).json.proof).toBe('not-shown');
});

describe.each([
  ['beside the code', (tests) => ({ 'src/price.rs': `#[cfg(test)]\nmod tests {\n${tests}}\n` })],
  [
    'in a file of their own',
    (tests) => ({ 'src/price.rs': '#[cfg(test)]\nmod tests;\n', 'src/price/tests.rs': tests }),
  ],
])("Rust's tests that need the database, %s", (_, filesWith) => {
  const testOf = (name) => `#[test]\nfn ${name}() {
    std::net::TcpStream::connect(std::env::var("DATABASE_URL").unwrap().split('/').nth(2).unwrap()).unwrap();
    five(super::price());\n}\n`;
  const crate = (returns, assertion, more = '') => {
    const files = filesWith(`fn five(it: i32) {\n    ${assertion};\n}\n${testOf('costs')}${more}`);
    return { ...files, 'src/price.rs': `pub fn price() -> i32 {\n    ${returns}\n}\n${files['src/price.rs']}` };
  };
  const EXACT = 'assert_eq!(it, 5)';

  testWith('cargo').each([
    ['have their helper questioned', crate('6', 'assert!(it > 0)'), ['tests-changed']],
    ['raise nothing when they gain a test', crate('2 + 3', EXACT, testOf('again')), []],
  ])('%s', (_, edit, findings) => {
    const root = { 'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\n', 'src/lib.rs': 'pub mod price;\n' };
    const box = withRunners(branch({}, { ...root, ...crate('5', EXACT) }), 'cargo');
    box.write(edit).commit();
    const args = ['prove', '--base', 'main', '--verify', 'cargo test', '--mutate-seconds', '0', '--json'];
    const { json } = box.cli(args, { env: settings() });
    expect([json.tests.failed, json.findings.map(({ kind }) => kind)]).toEqual([0, findings]);
  });
});

describe('a test that needs the database, and takes a part from another test file', () => {
  const shared = (helper, inherited, more = '') => ({
    'test_base.py': `def five(it):\n    assert ${helper}\n\ndef test_pure():\n    pass\n`,
    'test_contract.py': `class Contract:\n    def test_costs(self):\n        assert ${inherited}\n${more}`,
  });
  const base = {
    'price.py': 'def price():\n    return 5\n',
    'test_db.py': `import os, socket\nfrom price import price\nfrom test_base import five\nfrom test_contract import Contract

class TestDb(Contract):\n    def setup_method(self):\n        self.price = price()
        socket.create_connection((os.environ["DB_HOST"], os.environ["PORT"])).close()

    def test_five(self):\n        five(self.price)\n`,
  };

  testWith('pytest').each([
    ['a helper', 'it', 'self.price == 5', ''],
    ['an inherited test', 'it == 5', 'self.price', ''],
    ['one that also runs where it is written', 'it == 5', 'self.price', '\nclass TestPure(Contract):\n    price = 5\n'],
  ])('is questioned when that is weakened: %s', (_, helper, inherited, more) => {
    const box = withRunners(branch({}, { ...base, ...shared('it == 5', 'self.price == 5', more) }), 'pytest');
    box.write({ ...shared(helper, inherited, more), 'price.py': base['price.py'].replace('5', '2 + 3') }).commit();
    const env = { DB_HOST: '127.0.0.1', PORT: `${server.address().port}` };
    const args = ['prove', '--base', 'main', '--verify', 'pytest', '--mutate-seconds', '0', '--json'];
    expect(box.cli(args, { env }).json).toMatchObject({ tests: { failed: 0 }, findings: [{ kind: 'tests-changed' }] });
  });
});

describe('beside a test that needs the database, whose driver hides the address', () => {
  const HIDES = "test('asks', async () => assert.equal(await ask().catch(() => 0), 5));";
  const built = (after) => {
    const code = price('return 5;');
    const box = branch(price(after), {
      ...code,
      '.gitignore': 'dist\n',
      'package.json': JSON.stringify({ scripts: { build: 'mkdir -p dist && cp price.js db.js dist' } }),
      'db.js': DB,
      'price.test.js': testsOf(HIDES, COSTS)['price.test.js'].replace('./price.js', './dist/price.js'),
    }).write({ 'dist/price.js': code['price.js'], 'dist/db.js': DB });
    const args = ['prove', '--base', 'main', '--verify', 'node price.test.js', '--mutate-seconds', '0'];
    return box.cli(args, { env: settings() }).all;
  };

  test('a test that passes only on a stale build is named', () => {
    expect(built('return 6;')).toMatch(/"costs five".* passes on your ignored build/);
  });

  test('a change that begins to ask it is not accused', () => {
    const all = built('return ask().catch(() => 0);');
    expect(all).toContain('proof unknown');
    expect(all).not.toContain('checks-suppressed');
  });
});
