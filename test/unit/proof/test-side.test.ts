import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { crossTrees } from '../../../src/proof/cross-trees.ts';
import { addedSuppressions, changedCases, changedLinesIn } from '../../../src/proof/test-edits.ts';
import { testSideOf } from '../../../src/proof/test-side.ts';
import { parsedChange } from '../../../src/proof/weakening/parsed-change.ts';

import { contentOf, inCheckout, project, save, storeOf } from '../../support/tree-project.ts';

const manifest = (fields) => JSON.stringify(fields);

/** Two stored trees. A null in `edits` removes the file. */
function edited(files, edits, checks = ['npm test']) {
  const box = project(files);
  const base = save(box);
  for (const [path, text] of Object.entries(edits)) text === null ? box.remove(path) : box.write({ [path]: text });
  return { box, base, final: save(box), store: storeOf(box), rules: { folder: box.project, checks } };
}

test('which changed files are test side', async () => {
  const scripts = { test: 'sh scripts/check.sh && node src/cli.js', start: 'a' };
  const testSide = `a.test.js conftest.py jest.config.js pkg/testdata/in.txt scripts/check.sh src/__snapshots__/a.snap
    src/test-helper.js src/unused/testing.py test/data.json tests/api.rs`.split(/\s+/);
  const code = 'README.md scripts/deploy.sh src/app/testing.py src/cli.js src/test-utils.js tsconfig.json'.split(' ');
  const all = (text) => Object.fromEntries([...testSide, ...code].map((path) => [path, text]));
  const product = {
    'src/index.js': `export * from './test-utils';`,
    'src/app/main.py': 'import numpy.testing\nfrom app import testing',
    'src/b.test.js': `import './test-helper.js';`,
  };
  const { store, base, final, rules } = edited(
    { ...all('1'), ...product, 'package.json': manifest({ scripts }) },
    {
      ...all('2'),
      'src/lib.rs': '#[test] fn a() {}',
      'package.json': manifest({ scripts: { ...scripts, start: 'b' } }),
    },
  );
  const found = await testSideOf(store.open(base), store.open(final), rules);
  expect(found.map(({ change }) => change.path)).toEqual(testSide);
});

test("a package.json that differs only in its test side merges to the tests' own text", async () => {
  const [before, after] = ['jest', 'true'].map((test) => `{"name":"a",\t"scripts":{"test":"${test}"}}`);
  const { store, base, final, rules } = edited({ 'package.json': before }, { 'package.json': after });
  const [{ merge }] = await testSideOf(store.open(base), store.open(final), rules);
  expect(merge(before, after)).toBe(after);
  expect(merge(after, before)).toBe(before);
});

describe('a cross tree', () => {
  async function read({ box, store, base, final, rules }, of, use) {
    const trees = [store.open(base), store.open(final)];
    return inCheckout(box, crossTrees(...trees, await testSideOf(...trees, rules))[of], ({ root }) => use(root));
  }

  test("has one tree's code and the other's tests", async () => {
    const it = edited(
      { 'a.js': 'old', 'a.test.js': 'old', 'gone.test.js': 'old' },
      { 'a.js': 'new', 'b.js': 'new', 'a.test.js': 'new', 'gone.test.js': null, 'conftest.py': 'new' },
    );
    const [old, now] = ['644 old', '644 new'];
    const finalCode = await read(it, 'old-tests', contentOf);
    expect(finalCode).toEqual({ 'a.js': now, 'b.js': now, 'a.test.js': old, 'gone.test.js': old });
    const baseCode = await read(it, 'new-tests', contentOf);
    expect(baseCode).toEqual({ 'a.js': old, 'a.test.js': now, 'conftest.py': now });
  });

  test.each([
    [
      'package.json',
      manifest({ main: 'old', scripts: { test: 'jest', start: 'old' } }),
      manifest({ main: 'new', scripts: { test: 'true', pretest: 'x', start: 'new' }, jest: {} }),
      manifest({ main: 'new', scripts: { test: 'jest', start: 'new' } }),
    ],
    [
      'pyproject.toml',
      '[tool.pytest.ini_options]\naddopts = "-q"\n[project]\nversion = "1"\n',
      '[project]\nversion = "2"\n',
      '[project]\nversion = "2"\n[tool.pytest.ini_options]\naddopts = "-q"',
    ],
    [
      'vite.config.js',
      'export default { base: 1 }',
      'export default { test: { exclude: ["a"] }, base: 2 }',
      'export default { test: {}, base: 2 }',
    ],
    [
      'Makefile',
      'test: app\n\t./run all\napp:\n\tcc a.c\n',
      'test: app\n\t./run some\napp:\n\tcc a.c b.c\n',
      'test: app\n\t./run all\napp:\n\tcc a.c b.c\n',
    ],
  ])('takes each part of %s from its side', async (path, before, after, expected) => {
    const it = edited({ [path]: before }, { [path]: after }, ['npm test', 'make test']);
    const text = await read(it, 'old-tests', (root) => readFileSync(`${root}/${path}`, 'utf8'));
    expect(text.replace(/\s/g, '')).toBe(expected.replace(/\s/g, ''));
  });
});

test('an added suppression is named, and a moved one is not', () => {
  const { store, base, final } = edited(
    { 'a.ts': '// @ts-ignore\nf();', 'b.py': 'import os' },
    { 'a.ts': 'f();', 'c.ts': '  // @ts-ignore\nf();', 'b.py': 'import os  # noqa: F401' },
  );
  expect(addedSuppressions(store.open(base), store.open(final)).map(({ label }) => label)).toEqual([
    expect.stringMatching(/noqa: F401 \(b\.py\)/),
  ]);
});

describe.each([
  [
    'a.test.js',
    'math > adds up',
    (n) =>
      `describe('math', () => {\n  it('adds', () => {\n    is(${n}0);\n  });\n\n  it('adds up', () => {\n    is(${n});\n  });\n\n  it('stays', () => {});\n});\n`,
    ['adds', 'adds up'],
    '- is(1);\n+ is(2);',
  ],
  [
    'b.test.js',
    'row 1',
    (n) => `test('stays', f);\ntest.each([\n  [${n}],\n])('row', (n) => {\n  is(n);\n});\n`,
    ['row'],
    '- [1],\n+ [2],',
  ],
  [
    'test_a.py',
    'test_a.py::test_b[1]',
    (n) =>
      `X = ${n}\n\ndef test_stays():\n    pass\n\n@mark.parametrize("n", [\n    ${n},\n])\ndef test_b(n):\n    pass\n`,
    ['test_b'],
    '- 1,\n+ 2,',
  ],
  [
    'a_test.go',
    'TestStays',
    (n) => `func want() int {\n\treturn ${n}\n}\n\nfunc TestStays(t *testing.T) {\n\twant()\n}\n`,
    [],
    '- return 1\n+ return 2',
  ],
])('an edit to %s', (path, testName, source, names, lines) => {
  test('is traced to its cases and lines', async () => {
    const { store, base, final } = edited({ [path]: source(1) }, { [path]: source(2) });
    const parsed = await parsedChange(store.open(base), store.open(final), []);
    expect(await changedCases(parsed)).toMatchObject(names.map((name) => ({ path, name })));
    expect(changedLinesIn(store.open(base), store.open(final), [path])(testName)).toBe(lines);
  });
});

test.each([
  ['is code, as a test is named after it', 'from app.runner import send', []],
  [
    'is test side, where that test has another of the name',
    'from app.runner import send\nimport shop.runner',
    ['app/runner.py'],
  ],
])('a module whose function ends a case %s', async (_, imports, testSide) => {
  const module = (text) => ({ 'app/runner.py': `def send(it):\n    assert it, "${text}"\n` });
  const tests = { 'tests/test_runner.py': `${imports}\n\ndef test_sends():\n    send(1)\n`, 'shop/runner.py': '' };
  const { store, base, final, rules } = edited({ ...module('a'), ...tests }, module('b'));
  const found = await testSideOf(store.open(base), store.open(final), rules);
  expect(found.map(({ change }) => change.path)).toEqual(testSide);
});
