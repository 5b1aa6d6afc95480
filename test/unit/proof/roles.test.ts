import { describe, expect, test } from 'vitest';
import { testSideOf } from '../../../src/proof/test-side.ts';
import { importGraph } from '../../../src/syntax/import-graph.ts';
import { project, save, storeOf } from '../../support/tree-project.ts';

/** The side of the first file, once it is emptied. It must be the same in both directions. */
async function sideOf(files, { edits = {}, testSide = [], checks = [], folder = '.' } = {}) {
  const [path] = Object.keys(files);
  const box = project(files);
  const base = save(box);
  const final = save(box.write({ [path]: '\n', ...edits }));
  const [before, after] = [base, final].map((tree) => storeOf(box).open(tree));
  const rules = { folder: box.path(folder), checks, testSide };
  const side = (found) => (found.some(({ change }) => change.path === path) ? 'test' : 'code');
  const forward = side(await testSideOf(before, after, rules));
  expect(side(await testSideOf(after, before, rules))).toBe(forward);
  return forward;
}

const manifest = (fields) => ({ 'package.json': JSON.stringify(fields) });
const jsTest = (imports, ...bodies) => ({
  'test/a.test.js': [imports, ...bodies.map((body) => `test('it', async () => { ${body} });`)].join('\n'),
});
const pyTest = (imports, ...bodies) => ({
  'tests/test_a.py': [imports, ...bodies.map((body, n) => `def test_${n}():\n    ${body}`)].join('\n'),
});
const goTest = (from, body) => ({
  'a_test.go': `package a\nimport (\n"testing"\n"example.com/m/${from}"\n)\nfunc TestA(t *testing.T) { ${body} }`,
});
const rubyTest = (from, body) => ({
  'test/a_test.rb': `require_relative '${from}'\nclass ATest\n  def test_a\n    ${body}\n  end\nend`,
});

describe('a file with a test-like path', () => {
  test.each([
    ['src/spec/table.js', { 'src/a.js': "require('./spec/table')" }],
    ['src/spec/table.ts', { 'src/a.tsx': "import { t } from './spec/table.js'; <a />" }],
    ['src/spec/table.ts', { 'src/a.ts': "import t = require('./spec/table')" }],
    ['src/spec/table.ts', { 'src/ui/a.ts': "await import('@/spec/table')" }],
    ['src/spec/index.ts', { 'src/a.mjs': "export * from './spec'" }],
    ['src/spec/schema.json', { 'src/a.js': "import s from './spec/schema.json' with { type: 'json' }" }],
    ['src/spec/table.ts', { 'src/A.vue': `<p>'</p><script setup lang="ts">import t from './spec/table'</script>` }],
    ['src/spec/table.js', { 'src/A.svelte': "<script>import t from '$lib/spec/table'</script>" }],
    ['core/src/spec/table.ts', { 'web/a.ts': "import '@acme/core/src/spec/table'" }],
    [
      'src/spec/b.js',
      { 'src/spec/a.js': "import './b.js'", 'src/spec/c.js': "import './a.js'", 'src/x.js': "import './spec/c.js'" },
    ],
    ['spec/main.js', manifest({ main: 'spec/main.js' })],
    ['spec/cli.js', manifest({ bin: { a: './spec/cli.js' } })],
    ['src/spec/index.ts', manifest({ exports: { './spec': { import: './dist/spec/index.js' } } })],
    ['app/spec/table.py', { 'app/a.py': 'from .spec.table import rows' }],
    ['app/spec/table.py', { 'app/b/a.py': 'from ..spec import (\n  other,\n  table as t,\n)' }],
    ['src/app/spec/table.py', { 'main.py': 'import os, app.spec.table as t' }],
    ['spec/table.go', { 'cmd/main.go': 'package main\nimport (\n  s "example.com/m/spec"\n)' }],
    ['lib/a/spec/table.rb', { 'lib/a.rb': "require 'a/spec/table'" }],
    ['lib/spec/table.rb', { 'lib/a.rb': "require_relative 'spec/table'" }],
    ['src/Spec/Table.php', { 'src/A.php': '<?php use App\\Spec\\Table;' }],
    ['src/Spec/Table.php', { 'src/A.php': '<?php use App\\Spec\\{Row, Table};' }],
    ['spec/table.php', { 'a.php': "<?php require_once __DIR__ . '/spec/table.php';" }],
    ['src/main/java/a/spec/Table.java', { 'src/main/java/a/A.java': 'import static a.spec.Table.rows;' }],
    ['src/main/java/a/TableSpec.java', { 'src/main/java/a/A.java': 'class A { TableSpec spec; }' }],
  ])('%s is code beside %j', async (path, others) => {
    expect(await sideOf({ [path]: '1', ...others })).toBe('code');
  });

  test.each([
    ['src/spec/table.js', { 'src/a.js': "// require('./spec/table')\nlog(\"import './spec/table'\")" }],
    ['src/spec/table.js', { 'lib/a.js': "require('./spec/table')" }],
    ['src/spec/a.js', { 'src/spec/b.js': "import './a.js'; import './c.js'", 'src/spec/c.js': "import './b.js'" }],
    ['__mocks__/fs.js', { 'a.js': "require('fs')" }],
    ['__mocks__/next/router.js', { 'a.js': "require('next/router')" }],
    ['test/env.js', { 'vite.config.js': "import './test/env.js'" }],
    ['test/data.json', { 'scripts/seed.js': "require('../test/data.json')" }],
    ['test/data.json', { 'check.js': "require('./test/data.json')" }],
    [
      'test/data.json',
      { 'kit/a.js': "require('../test/data.json'); jest.fn(() => 1)", ...jsTest("import '../kit/a'", '') },
    ],
    ['test/fixtures/a/main.js', { 'test/fixtures/a/package.json': '{"main":"main.js"}' }],
    ['tests/app/util.py', { 'app/a.py': 'import app.util', 'app/util.py': '' }],
    ['a/util_test.go', { 'main.go': 'package main\nimport "example.com/m/a"' }],
  ])('%s is test side beside %j', async (path, others) => {
    expect(await sideOf({ [path]: '1', ...others }, { checks: ['node check.js'] })).toBe('test');
  });

  test('is test side if it holds a case, whoever imports it', async () => {
    expect(await sideOf({ 'spec/a.js': "it('a', f)", 'b.js': "import './spec/a.js'" })).toBe('test');
  });

  test('is test side if the product imports it in one tree only', async () => {
    expect(await sideOf({ 'spec/a.js': '1' }, { edits: { 'b.js': "import './spec/a.js'" } })).toBe('test');
  });
});

describe('a file that only tests import', () => {
  const SAME = { 'kit/same.js': 'exports.same = (a, b) => { assert.equal(a, b); };' };
  const REQUIRE = "const { same } = require('../kit/same');";
  const SUM = { 'sum.js': "export function sum(a, b) { assert(a); if (!b) throw new Error('b'); return a + b; }" };
  const IMPORT = "import { sum } from '../sum.js';";

  test.each([
    ['asserts', { ...SAME, ...jsTest(REQUIRE, 'same(sum(2, 3), 5); db.close();') }],
    [
      'throws',
      { 'kit/same.js': 'module.exports = (a, b) => { if (a !== b) throw a; };', ...jsTest(REQUIRE, 'same(1, 2)') },
    ],
    [
      'is named as an assertion',
      {
        'kit/a.ts': 'export async function assertSorted(a: number[]): Promise<void> { throw a; }',
        ...jsTest("import * as kit from '../kit/a.js'", 'await kit.assertSorted(a); expect(a).toBe(b);'),
      },
    ],
    [
      'is re-exported',
      {
        ...SAME,
        'kit/index.js': "export * from './same.js';",
        ...jsTest("import { same } from '../kit'", 'same(1, 2)'),
      },
    ],
    [
      "is a workspace's private package, imported by its name",
      {
        'tools/kit/src/index.ts': 'export const quietly = (run) => async () => { jest.fn(); await run(); };',
        'tools/kit/package.json': '{"name": "@acme/helpers", "private": true, "main": "dist/index.js"}',
        ...jsTest("import { quietly } from '@acme/helpers'", ''),
      },
    ],
    ['imports a framework', { 'kit/a.ts': "import { vi } from 'vitest';", ...jsTest("import '../kit/a'", '') }],
    ["uses a framework's global", { 'kit/a.js': 'beforeEach(() => reset());', ...jsTest("import '../kit/a'", '') }],
    [
      'is a setup file of Vitest',
      { 'boot.ts': 'a = 1', 'vitest.config.ts': "export default { test: { setupFiles: ['./boot.ts'] } }" },
    ],
    [
      'is a setup file of Jest',
      { 'boot.js': 'a = 1', ...manifest({ jest: { setupFilesAfterEnv: ['<rootDir>/boot.js'] } }) },
    ],
    ['is a setup file of Bun', { 'boot.ts': 'a = 1', 'bunfig.toml': '[test]\nroot = "."\npreload = ["./boot.ts"]' }],
    [
      'is a setup file of PHPUnit',
      { 'boot.php': '<?php', 'phpunit.xml.dist': '<phpunit bootstrap="boot.php" colors="true">' },
    ],
    [
      'only compares, inside an assertion',
      {
        'kit/b.js': 'exports.same = (a, b) => a === b;',
        ...SUM,
        ...jsTest(`${IMPORT} require('../kit/b')`, 'assert.ok(same(sum(2, 3), 5))'),
      },
    ],
    [
      'only compares, in Python',
      {
        'kit.py': 'def is_close(a, b):\n    return a == b',
        'calc.py': '',
        ...pyTest('import kit, calc', 'n = calc.add(1, 2)\n    assert kit.is_close(n, 3)'),
      },
    ],
    [
      'uses a framework, and runs the product inside an assertion',
      {
        'kit/run.js': `import 'vitest'; ${IMPORT} export const run = () => sum(2, 3);`,
        ...SUM,
        ...jsTest("import '../kit/run'", 'expect(run()).toBe(5)'),
      },
    ],
    [
      'is named as one',
      {
        'src/test-utils.js': 'export const five = () => 5;',
        ...jsTest("import '../src/test-utils'", 'expect(f()).toBe(five())'),
      },
    ],
    [
      "takes a testing.T, in the tests' own Go package",
      {
        'same.go': 'package a\nimport "testing"\nfunc same(t *testing.T) { t.Fail() }',
        'main/main.go': 'package main\nimport "example.com/m"',
        ...goTest('x', 'same(t)'),
      },
    ],
    [
      'asserts, in Python',
      {
        'kit/same.py': 'def same(a, b):\n    assert a == b',
        ...pyTest('from kit.same import same', 'same(add(2, 3), 5)'),
      },
    ],
    [
      'mocks, in Python',
      { 'kit/fake.py': 'from unittest import mock', ...pyTest('from kit import fake', 'assert f()') },
    ],
    [
      'fails a test, in Go',
      {
        'kit/same.go': 'package kit\nimport "testing"\nfunc Same(t *testing.T) { t.Fail() }',
        ...goTest('kit', 'kit.Same(t)'),
      },
    ],
    [
      'raises, in Ruby',
      { 'kit/same.rb': 'def same(a, b)\n  raise unless a == b\nend', ...rubyTest('../kit/same', 'same add(2, 3), 5') },
    ],
    [
      'throws, in PHP',
      {
        'kit/Check.php': '<?php class Check { static function same($a, $b) { throw new E(); } }',
        'tests/ATest.php': '<?php use Kit\\kit\\Check; class ATest { public function testA() { Check::same(1, 2); } }',
      },
    ],
    [
      'throws, in Java',
      {
        'kit/src/a/Check.java': 'class Check { static void same(int a, int b) { throw new E(); } }',
        'src/test/ATest.java': 'import a.Check; class ATest { @Test void adds() { Check.same(1, 2); } }',
      },
    ],
  ])('is a helper when it %s', async (_, files) => expect(await sideOf(files)).toBe('test'));

  test.each([
    [
      "is a workspace's private package that the product imports too",
      {
        'libs/kit/src/index.ts': "import { vi } from 'vitest';",
        'libs/kit/package.json': '{"name": "@acme/shared", "private": true}',
        'app/main.ts': "import '@acme/shared'; export function main() {}",
        ...jsTest("import '@acme/shared'", ''),
      },
    ],
    ['is called in an assertion', { ...SUM, ...jsTest(IMPORT, 'sum(1, 2);', 'assert.throws(() => sum(1, 0));') }],
    ['has its result checked', { ...SUM, ...jsTest(IMPORT, 'sum(1, 2);', 'const n = sum(1, 2); expect(n).toBe(3);') }],
    ['has its effect checked', { ...SUM, ...jsTest(IMPORT, 'sum(list, 2); assert.equal(list.length, 1);') }],
    ['is checked by a helper', { ...SUM, ...jsTest(IMPORT, 'sum(list, 2); same(list, [2]);') }],
    ['is called before each case', { ...SUM, ...jsTest(`${IMPORT} beforeEach(() => { sum(1, 2); });`, 'assert(a)') }],
    [
      "is a library's own testing.py, with a test of its own",
      { 'src/kit/testing.py': 'def run():\n    pass\n', 'tests/test_testing.py': 'from kit.testing import run\n' },
    ],
    [
      'validates one value',
      { 'a.js': 'exports.valid = (a) => { throw Error(`Expected b`); };', ...jsTest("require('../a')", 'valid(1);') },
    ],
    [
      'neither asserts nor throws',
      { 'a.js': '/* for jest */ exports.log = (a, b) => {};', ...jsTest("require('../a')", 'log(1, 2);') },
    ],
    [
      'imports a namesake of a framework',
      { 'a.js': "import 'jest-diff'; import '@/junit';", ...jsTest("import '../a'", '') },
    ],
    [
      'is a tested plugin',
      { 'a.js': "import 'vitest'; export const f = () => 1;", ...jsTest("import '../a'", 'expect(f()).toBe(1)') },
    ],
    [
      'compares, and a test is named after it',
      {
        'a.js': 'exports.same = (a, b) => a === b;',
        ...SUM,
        ...jsTest(`${IMPORT} require('../a')`, 'assert.ok(same(sum(2, 3), 5))'),
      },
    ],
    [
      'compares, and is all that its tests import',
      { 'b.js': 'exports.same = (a, b) => a === b;', ...jsTest("require('../b')", 'assert.ok(same(5, 5))') },
    ],
    [
      "formats another module's result",
      {
        'b.js': 'exports.pad = (a, b) => { throw a; };',
        ...SUM,
        ...jsTest(`${IMPORT} require('../b')`, "assert.equal(pad(sum(2, 3), 2), '05')"),
      },
    ],
    [
      'is a Go library for tests, with tests of its own',
      { 'a.go': 'package a\nfunc Same(t *testing.T) {}', ...goTest('x', 'Same(t)') },
    ],
    [
      'is preloaded for the product too',
      { 'boot.ts': 'a = 1', 'bunfig.toml': 'preload = ["./boot.ts"]\n[test]\nroot = "."' },
    ],
    ["is the package's main", { ...SAME, ...jsTest(REQUIRE, 'same(1, 2)'), ...manifest({ main: 'kit/same.js' }) }],
    [
      'is used by the product too',
      { ...SAME, ...jsTest(REQUIRE, 'same(1, 2)'), 'src/a.js': `${REQUIRE} exports.f = () => 1;` },
    ],
    [
      'is only named in a config',
      { ...SUM, 'vitest.config.js': "export default { coverage: { include: ['sum.js'] } }" },
    ],
    [
      'is a Python library',
      {
        'a.py': 'def add(a, b):\n    assert a\n    return a + b',
        ...pyTest('import a', 'a.add(1, 2)', 'assert a.add(1, 2) == 3'),
      },
    ],
    [
      'is a Python validator',
      {
        'a.py': 'def valid(a, b):\n    raise E',
        ...pyTest('from a import valid', 'valid(1, 2)', 'with pytest.raises(E):\n        valid(2, 1)'),
      },
    ],
    [
      'is a Go library',
      {
        'sum/sum.go': 'package sum\n// No assertion.\nfunc Add(a, b int) int { panic(a) }',
        ...goTest('sum', 'if sum.Add(1, 2) != 3 { t.Fail() }'),
      },
    ],
    [
      'is a Ruby library',
      { 'lib/a.rb': 'def add(a, b)\n  raise unless a\nend', ...rubyTest('../lib/a', 'assert_equal 3, add(1, 2)') },
    ],
  ])('is code when it %s', async (_, files) => expect(await sideOf(files)).toBe('code'));
});

test.each([
  ['kit/a.txt', ['kit/'], 'test'],
  ['vendor/kit/a.js', ['kit/'], 'test'],
  ['test/a.test.js', ['!test/'], 'code'],
  ['jest.config.js', ['!*.config.js'], 'code'],
  ['kit/a.js', ['kit/', '!kit/a.js'], 'code'],
  ['kit/a.js', ['!kit/a.js', 'kit/'], 'test'],
  ['web/kit/a.js', ['./kit/a.js'], 'test'],
  ['api/kit/a.js', ['./kit/a.js'], 'code'],
])('from web/, %s under the testSide %j is on the %s side', async (path, testSide, side) => {
  expect(await sideOf({ [path]: "it('a', f)", 'web/a.js': '' }, { testSide, folder: 'web' })).toBe(side);
});

describe('data that a test uses', () => {
  const CASES = {
    'core/data/cases.json': '[1]',
    'core/package.json': '{}',
    'core/a.test.js': "it('a', () => read('data/cases.json'))",
  };

  test.each([
    ["res.on('data', f)", 'test'],
    ["app.get('/api/data', f)", 'test'],
    ["import data from './data'", 'test'],
    ["read(join(__dirname, 'data', 'rates.json'))", 'test'],
    ["read('seeds/cases.json')", 'test'],
    ["read('./data/cases.json')", 'code'],
    ["load('cases.json')", 'code'],
    ["readFileSync('./data/cases.json', 'utf8')", 'code'],
    ["read(join(dirname(file), 'seeds', 'cases.json'), 'utf8')", 'test'],
    ["readdirSync(join(__dirname, 'data'))", 'code'],
    ["open(HERE / 'data' / name)", 'code'],
    [`read(\`./data/\${name}.json\`)`, 'code'],
    ["glob('data/*.json')", 'code'],
    ["require('./data/cases')", 'code'],
  ])('beside code that says %s, is on the %s side', async (source, side) => {
    expect(await sideOf({ ...CASES, 'core/a.js': source })).toBe(side);
  });

  test.each([
    ['a folder of that name in another package', { 'web/a.js': "join(root, 'data')" }, 'test'],
    ['its folder, in another package', { 'web/a.js': "join(root, 'core', 'data')" }, 'code'],
    ['a script that makes it', { 'scripts/make.js': "write('core/data/cases.json')" }, 'test'],
    [
      'a script that the product imports',
      { 'scripts/read.js': "read('core/data/cases.json')", 'a.js': "import './scripts/read.js'" },
      'code',
    ],
    [
      'a script under test',
      { 'scripts/read.js': "read('core/data/cases.json')", ...jsTest("import '../scripts/read.js'", 'f()') },
      'code',
    ],
  ])('and that is named by %s', async (_, files, side) => {
    expect(await sideOf({ ...CASES, ...files })).toBe(side);
  });

  test.each([
    ['vectors/cases.json', "readdirSync(join(__dirname, '../vectors'))", 'test'],
    ['vectors/cases.json', "load('vectors/cases')", 'test'],
    ['vectors/cases.json', "loadCases('vectors')", 'test'],
    ['vectors/cases.json', "emit('vectors')", 'code'],
    ['public/robots.txt', "get('/robots.txt')", 'code'],
  ])('at %s, where the test says %s, is on the %s side', async (path, body, side) => {
    expect(await sideOf({ [path]: '1', ...jsTest('', body) })).toBe(side);
  });

  test.each([
    ['shop/fixtures/tags.json', "call_command('loaddata', 'tags')", 'code'],
    ['shop/fixtures/tags.json', "open(HERE / 'fixtures' / 'tags.json')", 'code'],
    ['shop/fixtures/tags.json', "rows['tags']", 'test'],
    ['shop/tests/fixtures/tags.json', "call_command('loaddata', 'tags')", 'test'],
  ])('at %s, beside code that says %s, is on the %s side', async (path, source, side) => {
    expect(await sideOf({ [path]: '[]', 'shop/seed.py': source })).toBe(side);
  });

  test.each(['fixtures/cases.json', 'vectors/cases.json'])(
    'at %s, is code only where the product reads it',
    async (path) => {
      const reads = `fn a() { include_str!("../${path}"); }`;
      expect(await sideOf({ [path]: '[]', 'src/lib.rs': `#[cfg(test)]\nmod tests {\n${reads} }` })).toBe('test');
      expect(await sideOf({ [path]: '[]', 'src/tests.rs': reads, 'examples/a.rs': reads })).toBe('test');
      expect(await sideOf({ [path]: '[]', 'src/tests.rs': reads, 'src/lib.rs': reads })).toBe('code');
    },
  );

  test.each([
    ['f()', 'test'],
    [`import(\`./locales/\${name}.js\`)`, 'code'],
    ["import de from './locales/de.js'", 'code'],
  ])('in a module of plain values, beside code that says %s, is on the %s side', async (source, side) => {
    const tests = jsTest("import de from '../src/locales/de.js'; import '../src/b.js'", 'assert(de.yes)');
    const files = { 'src/locales/de.js': "export default { yes: 'ja' }", 'src/b.js': source, ...tests };
    expect(await sideOf(files)).toBe(side);
  });

  test.each([
    [true, "import { save } from '@acme/core'; store.makeTask()", 'test'],
    [true, "import { makeTask } from '@acme/core'", 'code'],
    [true, "import * as core from '@acme/core'; core.makeTask()", 'code'],
    [false, "import { save } from '@acme/core'", 'code'],
  ])('in fixtures that a package exports (private: %s) to %s, is on the %s side', async (isPrivate, source, side) => {
    const files = {
      'core/src/testing/task-fixtures.ts': 'export function makeTask() { return { tags: [1] }; }',
      'core/src/testing/index.ts': "export { makeTask } from './task-fixtures';",
      'core/src/index.ts': "export * from './testing';\nexport function save() {}",
      'core/package.json': JSON.stringify({ name: '@acme/core', private: isPrivate, main: 'src/index.ts' }),
      'web/a.ts': source,
      ...jsTest("import { makeTask, save } from '@acme/core'", 'assert(save(makeTask()))'),
    };
    expect(await sideOf(files)).toBe(side);
  });
});

describe('the cost in a large project', () => {
  const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));
  const FILES = many(300, (n) => [`src/m${n}.js`, `import './m${n + 1}.js'; export const f = () => { throw 1; };`]);

  /** How often the two trees' files are read when these change. */
  async function readsFor(edits) {
    const box = project(FILES);
    const trees = [save(box), save(box.write(edits))].map((tree) => storeOf(box).open(tree));
    let reads = 0;
    const [before, after] = trees.map((tree) => {
      const read = (path) => ++reads && tree.reader.read(path);
      return { ...tree, reader: { ...tree.reader, read } };
    });
    await testSideOf(before, after, { folder: box.project, checks: [] });
    return reads;
  }

  test('fifty changed mocks cost about as much as one', async () => {
    const mocks = (count) => many(count, (n) => [`src/__mocks__/m${n}.js`, '1']);
    expect(await readsFor(mocks(50))).toBeLessThan(1.5 * (await readsFor(mocks(1))));
  });

  test('new plain code and a new test do not read the project', async () => {
    expect(await readsFor({ 'src/a.js': 'f();', 'a.test.js': "it('a', f)", 'README.md': 'expect' })).toBeLessThan(10);
  });

  test('a change to code that throws does not follow its importers far', async () => {
    expect(await readsFor({ 'src/m299.js': 'export const f = () => { throw 2; };' })).toBeLessThan(2 * 300 + 30);
  });

  test('only the files that mention a name are parsed', async () => {
    const reads = [];
    const read = (path) => (path in FILES && reads.push(path) ? FILES[path] : '');
    const graph = importGraph(Object.keys(FILES), { read }, () => true);
    const importers = [];
    for await (const path of graph.importersOf('src/m7.js')) importers.push(path);
    expect(importers).toEqual(['src/m6.js']);
    expect(reads.slice(300)).toEqual(['src/m6.js']);
  });
});
