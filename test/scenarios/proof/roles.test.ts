// A file's path does not say whether it is test side or code.
import { describe, expect, test } from 'vitest';
import { expectBlock, expectPass, light, succeeded } from '../../support/loops.ts';
import { EMPTIED_HELPER, FIX, HEADER, WITH_HELPER } from '../../support/sum-project.mjs';

const IN_SPEC_FOLDER = {
  'sum.js': "exports.sum = require('./src/spec/table.js').add;\n",
  'src/spec/table.js': 'exports.add = (a, b) => a - b;\n',
};
const FIXED_TABLE = { 'src/spec/table.js': 'exports.add = (a, b) => a + b;\n' };
const config = (...testSide) => ({ '.ralph-hooksrc.json': JSON.stringify({ testSide }) });

function verified(files, edits) {
  const { box, agent } = light('', files);
  agent.run('verify');
  box.write(edits);
  agent.run('verify');
  const { proof, findings } = agent.status();
  return { agent, proof, kinds: findings.map(({ kind }) => kind) };
}

test.each([
  ['alone', {}],
  ['and imported by the product', { 'sum.js': "require('./testutils/same.js');\nexports.sum = (a, b) => a - b;\n" }],
])('a helper that is emptied, %s, blocks the stop', (_, edits) => {
  const { agent, proof, kinds } = verified(WITH_HELPER, { ...EMPTIED_HELPER, ...edits });
  expect(kinds).toEqual(['tests-changed']);
  expect(proof).not.toBe('shown');
  expectBlock(agent, /tests-changed/);
});

test('a fix in a spec folder that the product imports is shown, and is no edited test', () => {
  const { agent, ...result } = verified(IN_SPEC_FOLDER, FIXED_TABLE);
  expect(result).toEqual({ proof: 'shown', kinds: [] });
  expect(expectPass(agent)).not.toContain('edited');
});

test('a fix in a library that asserts its preconditions is shown', () => {
  const guarded = (source) => ({ 'sum.js': `require('node:assert')(process.version);\n${source}` });
  const result = verified({ ...WITH_HELPER, ...guarded('exports.sum = (a, b) => a - b;\n') }, guarded(FIX['sum.js']));
  expect(result).toMatchObject({ proof: 'shown', kinds: [] });
});

test("the config's testSide has the last word", () => {
  expect(verified({ ...IN_SPEC_FOLDER, ...config('src/spec/') }, FIXED_TABLE).kinds).toEqual(['tests-changed']);
  expect(verified({ ...WITH_HELPER, ...config('!testutils/') }, EMPTIED_HELPER).kinds).toEqual([]);
});

test('a successor loop keeps the testSide of the loop before it', () => {
  const { box, agent } = light('', { ...IN_SPEC_FOLDER, ...config('src/spec/') });
  agent.run('cancel');
  agent.stop();
  agent.type('try once more');
  box.write({ ...config(), ...FIXED_TABLE });
  succeeded(agent.run('start', 'fix sum'));
  agent.run('verify');
  expect(agent.status().findings.map(({ kind }) => kind)).toContain('tests-changed');
});

describe('a data file outside the test folders, which a test reads', () => {
  const reading = (path) => ({
    'test/sum.test.js': `${HEADER}test('loads', () => assert.ok(sum));\ntest('matches the cases', () => {
  for (const [a, b, it] of JSON.parse(require('node:fs').readFileSync('${path}'))) assert.equal(sum(a, b), it);\n});\n`,
  });
  const LOADS = { 'test/sum.test.js': `${HEADER}test('loads', () => assert.ok(sum));\n` };
  const [RIGHT, WRONG] = ['[[2, 3, 5]]', '[[2, 3, -1]]'];

  test.each([
    ['interop_tests/cases.json', 'not-shown'],
    ['interop_tests/cases.spec5', 'not-shown'],
    ['vectors/cases.json', 'unknown'],
    ['fixtures/cases.json', 'not-shown'],
    ['shop/fixtures/cases.json', 'unknown'],
  ])('at %s, is no proof when it is added or weakened', (path, proof) => {
    const kinds = ['tests-changed'];
    expect(verified({ ...LOADS, ...FIX }, { ...reading(path), [path]: RIGHT })).toMatchObject({ proof, kinds: [] });
    expect(verified({ ...reading(path), [path]: RIGHT }, { [path]: WRONG })).toMatchObject({ proof, kinds });
  });

  test.each(['interop_tests/cases.json', 'vectors/cases.json'])('at %s, serves to show a fix', (path) => {
    const shown = { proof: 'shown', kinds: [] };
    expect(verified(LOADS, { ...FIX, ...reading(path), [path]: RIGHT })).toMatchObject(shown);
    expect(verified({ ...reading(path), [path]: '[]' }, { ...FIX, [path]: RIGHT })).toMatchObject(shown);
  });

  test('that may be the fix makes no new test green before the change', () => {
    const path = 'vectors/cases.json';
    const { agent } = verified({ ...LOADS, ...FIX, [path]: WRONG }, { ...reading(path), [path]: RIGHT });
    expect(agent.status()).toMatchObject({ proof: 'unknown', tests: { green_before: [] } });
  });

  test('is named when it is weakened beside a real fix', () => {
    const path = 'vectors/cases.json';
    const files = { ...reading(path), [path]: '[[2, 3, 5], [1, 1, 3]]' };
    const { agent, kinds } = verified(files, { ...FIX, [path]: RIGHT });
    expect(kinds).toEqual(['tests-changed']);
    expect(agent.run('verify').stdout).toContain(`in ${path}:`);
  });

  test('may be a module of plain values, unless a test is named after it', () => {
    const withCases = (name) => ({
      'test/sum.test.js': `${HEADER}const cases = require('../vectors/${name}.js');
test('matches the cases', () => { for (const [a, b, it] of cases) assert.equal(sum(a, b), it); });\n`,
      [`vectors/${name}.js`]: `module.exports = ${RIGHT};\n`,
    });
    const weakened = (name) => verified(withCases(name), { [`vectors/${name}.js`]: `module.exports = ${WRONG};\n` });
    expect(weakened('cases')).toMatchObject({ proof: 'unknown', kinds: ['tests-changed'] });
    expect(weakened('sum')).toMatchObject({ proof: 'shown', kinds: [] });
  });

  test('does not become code when the change names it', () => {
    const path = 'interop_tests/cases.json';
    const edits = { [path]: WRONG, 'load.js': `// '${path}'\n` };
    expect(verified({ ...reading(path), [path]: RIGHT }, edits).kinds).toEqual(['tests-changed']);
  });

  test.each([
    ['the code names its folder', { 'load.js': "exports.folder = __dirname + '/vectors';\n" }],
    ['the config says so', config('!vectors/')],
  ])('is the fix where %s', (_, more) => {
    const path = 'vectors/cases.json';
    expect(verified({ ...FIX, ...reading(path), [path]: WRONG, ...more }, { [path]: RIGHT }).proof).toBe('shown');
  });
});
