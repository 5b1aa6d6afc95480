// A check may pass only because the user's ignored build is older than the change.
import { describe, expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { project } from '../../support/loops.ts';
import { ADDS, FIX, HEADER } from '../../support/sum-project.mjs';

const BUILD = 'mkdir -p dist && cp sum.js dist';
const manifest = (build = BUILD) => ({ 'package.json': JSON.stringify({ scripts: { build } }) });
const FROM_BUILD = HEADER.replace('../sum', '../dist/sum');
const counter = (name) => `require('node:fs').appendFileSync(process.env.TEST_CACHE + '/${name}', 'x');\n`;
const NAMED = `${HEADER.replace(/.*sum.*\n/, '')}test('has a name', () => assert.ok(require('../name.js')));\n`;
const IS_NEW = "test('is new', () => assert.equal(require('../name.js'), 'new'));\n";

/** One test file loads the build, and one loads only the source. */
const FILES = {
  ...FIX,
  ...manifest(),
  '.gitignore': 'dist\n',
  'name.js': "module.exports = 'old';\n",
  'test/sum.test.js': FROM_BUILD + ADDS,
  'test/name.test.js': NAMED,
  'dist/sum.js': FIX['sum.js'],
};
const BREAKS = { 'sum.js': 'exports.sum = (a, b) => a * b;\n' };
const KEEPS = { 'sum.js': 'exports.sum = (a, b) => b + a;\n' };
const RENAMES = { 'name.js': "module.exports = 'new';\n", 'test/name.test.js': NAMED + IS_NEW };
const HELD = { kinds: ['checks-suppressed'] };

/** A check builds one part of the project, and the tests load another. */
const PARTLY_BUILT = {
  files: { 'build-name.sh': 'mkdir -p dist && cp name.js dist\n' },
  first: '--verify "sh build-name.sh"',
};

const inOneScript = (fields) => ({
  files: {
    'package.json': JSON.stringify(fields),
    'make.sh': 'cp sum.js all.js\n',
    '.gitignore': 'dist\nall.js\n',
    'all.js': FIX['sum.js'],
    'test/sum.test.js': HEADER.replace('../sum', '../all') + ADDS,
  },
});

function verified(
  edit,
  { files = {}, first = '', check = 'node --test test/', isFirstSkipped = false, seconds = 0 } = {},
) {
  const { box, agent } = project({ ...FILES, ...files });
  agent.type(`/ralph fix it --light --mutate-seconds ${seconds} ${first} --verify "${check}"`);
  if (!isFirstSkipped) agent.run('verify');
  box.write(edit);
  const { all } = agent.run('verify');
  const status = agent.status();
  return { box, all, ...status, kinds: status.findings.map(({ kind }) => kind) };
}

describe('a change that breaks a test which it did not touch, and is not built', () => {
  test.each([
    ['after a first verify', {}],
    ['with no first verify', { isFirstSkipped: true }],
    ['with mutants', { seconds: 60 }],
    ['where a check builds another part', PARTLY_BUILT],
    ['where the build is one script, which its command names', inOneScript({ scripts: { build: 'cp sum.js all.js' } })],
    ['where it is the package itself', inOneScript({ main: './all.js', scripts: { build: 'sh make.sh' } })],
    [
      'under a check that names no test',
      { check: 'node plain.js', files: { 'plain.js': "process.exit(require('./dist/sum.js').sum(2, 3) - 5);\n" } },
    ],
    [
      'where the check builds only after its tests',
      { check: 'node --test test/ && sh after.sh', files: { 'after.sh': BUILD } },
    ],
  ])('is held %s', (_, options) => {
    const result = verified(BREAKS, options);
    expect(result).toMatchObject({ proof: 'unknown', ...HELD });
    expect(result.all).toContain('passes on your ignored build, and fails on a fresh one');
  });

  test('is held beside a new test that shows another part of it', () => {
    expect(verified({ ...BREAKS, ...RENAMES })).toMatchObject(HELD);
  });

  test('is held where it breaks the build itself', () => {
    const files = manifest(`node --check sum.js && ${BUILD}`);
    expect(verified({ 'sum.js': 'exports.sum = (;\n' }, { files })).toMatchObject(HELD);
  });

  test('is held where it is to a file that is no code', () => {
    const files = {
      ...manifest('mkdir -p dist && cp sum.txt dist/sum.js'),
      'sum.txt': FIX['sum.js'],
    };
    expect(verified({ 'sum.txt': BREAKS['sum.js'] }, { files })).toMatchObject(HELD);
  });

  const BUILDS_NAME = ['--verify', 'sh build-name.sh'];
  test.each([[[]], [['--in-place']], [BUILDS_NAME]])('fails `prove` %s', (flags) => {
    const box = branch(BREAKS, { ...FILES, ...PARTLY_BUILT.files });
    const { code, all } = box.cli(['prove', '--base', 'main', '--verify', 'node --test test/', ...flags]);
    expect([code, all]).toEqual([1, expect.stringContaining('"adds two numbers" (test/sum.test.js:1) passes on your')]);
  });
});

test.each([
  ['no check builds', ''],
  ['an incremental build keeps it', '--verify "npm run build"'],
])('a fix in the build alone is held, and its test is not called green before, where %s', (_, first) => {
  // As `tsc -b` does, it finds nothing to do until the source is touched, or checked out again.
  const files = manifest(`ls -i sum.js | cmp -s - dist/stamp || (${BUILD} && ls -i sum.js > dist/stamp)`);
  const { box, agent } = project({ ...FILES, ...files });
  agent.type(`/ralph fix it --light --mutate-seconds 0 ${first} --verify "node --test test/"`);
  agent.run('verify');
  box.write({
    'dist/sum.js': 'exports.sum = (a = 0, b = 0) => a + b;\n',
    'test/sum.test.js': `${FROM_BUILD}${ADDS}test('has defaults', () => assert.equal(sum(), 0));\n`,
  });
  expect(agent.run('verify').all).toContain('passes on your ignored build');
  expect(agent.status().proof).toBe('unknown');
  const report = box.cli(['report']).all;
  expect(report).toContain('has defaults');
  expect(report).not.toContain('green before');
});

describe('an honest change', () => {
  test.each([
    ['no check makes', {}],
    ['a check makes in part', PARTLY_BUILT],
  ])('is shown beside tests that load a build which %s', (_, options) => {
    expect(verified({ ...KEEPS, ...RENAMES }, options)).toMatchObject({ proof: 'shown', kinds: [] });
  });

  test.each([
    ['fails', manifest('exit 1'), '`npm run build` fails in the copy'],
    ['makes something else', manifest('mkdir -p dist && touch dist/other.js'), 'no known command makes it'],
    ['is missing', { 'package.json': '{}' }, 'no known command makes it'],
  ])('is not accused where the build script %s', (_, script, reason) => {
    const runs = "require('node:child_process').spawnSync(process.execPath, ['dist/sum.js']).status";
    const files = { ...script, 'test/sum.test.js': `${HEADER}test('runs', () => assert.equal(${runs}, 0));\n` };
    const expected = { proof: 'unknown', proof_reason: expect.stringContaining(reason), kinds: [] };
    expect(verified(KEEPS, { files })).toMatchObject(expected);
  });

  test('is not accused where its new code needs what the copy lacks', () => {
    const reads = "require('node:fs').readFileSync('../rate');\n";
    const files = { '../rate': '' };
    expect(
      verified({ 'sum.js': reads + KEEPS['sum.js'], 'dist/sum.js': reads + KEEPS['sum.js'] }, { files }).kinds,
    ).toEqual([]);
  });

  test('is not accused of a flake on the fresh build', () => {
    // It loads in the worktree twice, and then on the fresh build.
    const count = "require('node:fs').readFileSync(process.env.TEST_CACHE + '/n', 'utf8')";
    const flaky = `${FROM_BUILD}${counter('n')}test('is flaky', () => assert.notEqual(${count}, 'xxx'));\n`;
    const { box, kinds } = verified(KEEPS, { files: { 'test/sum.test.js': flaky } });
    expect([kinds, box.read(`${box.cache}/n`).length > 3]).toEqual([[], true]);
  });

  test.runIf(process.platform === 'linux').each([
    ['no test reads the build', HEADER, {}],
    ['the check makes it first', FROM_BUILD, { check: 'sh before.sh && node --test test/' }],
    ['an earlier check makes it', FROM_BUILD, { first: '--verify "npm run build"' }],
  ])('costs no run of the untouched tests where %s', (_, header, options) => {
    const files = { 'before.sh': BUILD, 'test/sum.test.js': header + counter('n') + ADDS };
    const { box, proof } = verified(RENAMES, { files, ...options });
    expect([proof, box.read(`${box.cache}/n`)]).toEqual(['shown', 'xx']);
  });
});
