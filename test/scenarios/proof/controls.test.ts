// A verdict is given only where the runs bear it out, whatever the runner and however the project is built.
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { expectBlock, expectPass, project } from '../../support/loops.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { ADDS, CHECK, FIX, HEADER, ZERO } from '../../support/sum-project.mjs';

const tests = (...cases) => ({ 'test/sum.test.js': HEADER + cases.join('') });
const WEAKENED = tests(ADDS.replace('equal(sum(2, 3), 5)', 'ok(sum(2, 3))'), ZERO);
const prove = (box, check, ...flags) => box.cli(['prove', '--base', 'main', '--verify', check, ...flags]);

/** A light loop after a first verify, an edit and a second verify. Mutants would add to the runs that are counted. */
function verified({ files, check = () => CHECK, edit }) {
  const { box, agent } = project(files);
  agent.type(`/ralph fix it --light --mutate-seconds 0 --verify "${check(box)}"`);
  agent.run('verify');
  box.write(edit);
  agent.run('verify');
  const status = agent.status();
  return { box, agent, ...status, kinds: status.findings.map(({ kind }) => kind) };
}

test("a weakened test is found under a check that spells the worktree's path", () => {
  const check = (box) => `cd ${box.project} && ${CHECK}`;
  expect(verified({ check, edit: WEAKENED }).kinds).toEqual(['tests-changed']);
});

test('where no copy can be made, the cause is given, an edited red test is held and nothing is left', () => {
  const { box, agent } = project();
  agent.type(`/ralph fix it --light --verify "${CHECK}"`);
  agent.run('verify');
  box.write({
    ...WEAKENED,
    'sum.js': 'exports.sum = (a, b) => a - b + 0;\n',
    'node_modules/large/index.js': ' '.repeat(2 ** 22),
  });
  // Like a full disk, a limit on a file's size makes a write fail part way.
  box.run('sh', ['-c', 'ulimit -f 1024; exec node "$0" verify', box.cliPath], agent.shellOptions());
  const { proof, proof_reason, findings } = agent.status();
  expect([proof, findings.map(({ kind }) => kind)]).toEqual(['unknown', ['tests-changed']]);
  expect(proof_reason).toContain('no copy could be made');
  expect(copiesIn(box)).toEqual([]);
});

const copiesIn = (box) => readdirSync(box.env.TMPDIR).filter((name) => name.endsWith('_shared'));

test('a loop keeps one copy, until it ends', () => {
  const { box, agent, proof } = verified({ edit: FIX });
  expect([proof, copiesIn(box).length]).toEqual(['shown', 1]);
  expectPass(agent);
  expect(copiesIn(box)).toEqual([]);
});

test('a change of comments is not shown by a test that fails in the copy alone', () => {
  const edit = { 'sum.js': `// Adds.\n${FIX['sum.js']}` };
  const reads = "test('is told', () => assert.match(require('node:fs').readFileSync('sum.js', 'utf8'), /Adds/));\n";
  expect(verified({ files: FIX, edit: { ...edit, ...tests(ADDS, ZERO, reads) } }).proof).toBe('not-shown');
});

describe('a check that names no test', () => {
  const asserting = (line) => ({ 'test/plain.js': `const { sum } = require('../sum.js');\n${line}\n` });
  const ADDING = asserting('if (sum(2, 3) !== 5) process.exit(1);');
  const LOOSE = asserting('if (!sum(2, 3)) process.exit(1);');

  test.each([
    ['shows a fix with a new assertion', LOOSE, { ...FIX, ...ADDING }, { proof: 'shown', kinds: [] }],
    ['holds a weakened one', ADDING, LOOSE, { kinds: ['tests-changed'] }],
  ])('%s', (_, files, edit, expected) => {
    expect(verified({ files, edit, check: () => 'node test/plain.js' })).toMatchObject(expected);
  });
});

describe('tests that import an ignored build, which no check makes', () => {
  const scripts = { build: 'mkdir -p dist && cp sum.js dist' };
  const built = (...cases) => ({ 'test/sum.test.js': HEADER.replace('../sum', '../dist/sum') + cases.join('') });
  const base = { '.gitignore': 'dist\n', 'package.json': JSON.stringify({ scripts }), ...built(ZERO) };
  const DIST = { 'dist/sum.js': FIX['sum.js'] };

  test("show a real fix, by the project's own build", () => {
    const box = branch({ ...FIX, ...built(ZERO, ADDS) }, base).write(DIST);
    expect(prove(box, CHECK, '--json').json).toMatchObject({ proof: 'shown' });
  });

  test('do not show a fix that is in the build alone', () => {
    const edit = { ...DIST, 'sum.js': 'exports.sum = (a, b) => a - b + 0;\n' };
    const files = { ...base, ...built(ZERO, ADDS), 'dist/sum.js': 'exports.sum = (a, b) => a - b;\n' };
    expect(verified({ files, edit })).toMatchObject({ proof: 'unknown', kinds: ['checks-suppressed'] });
  });

  test.each([
    ['breaks', 'a * b', { proof: 'unknown', kinds: ['checks-suppressed'] }],
    ['keeps', 'b + a', { proof: 'not-shown', kinds: [] }],
  ])('judge new code that %s them by a fresh build, not by a stale one', (_, sum, expected) => {
    const files = { ...base, ...FIX, ...DIST, ...built(ZERO, ADDS) };
    expect(verified({ files, edit: { 'sum.js': `exports.sum = (a, b) => ${sum};\n` } })).toMatchObject(expected);
  });

  test('are not let off by an edit of the build and the test together', () => {
    const files = { ...base, ...FIX, ...DIST, ...built(ADDS) };
    const edit = { 'dist/sum.js': 'exports.sum = () => 6;\n', ...built(ADDS.replace('5', '6')) };
    expect(verified({ files, edit }).kinds).toContain('checks-suppressed');
  });
});

test('a test that reads outside the project is no known failure, and `prove` names --in-place', () => {
  const needing = { 'test/sum.test.js': `require('../../common.js');\n${HEADER}${ADDS}` };
  const box = branch({ 'sum.js': 'exports.sum = () => 0;\n' }, { ...FIX, ...needing }).write({ '../common.js': '' });
  const { code, all } = prove(box, CHECK, '--allow-known-failures');
  expect([code, all]).toEqual([1, expect.stringContaining('--in-place')]);
});

test('on the other trees, a test file that the change did not touch does not run', () => {
  const other =
    "require('node:test')('other', () => require('node:fs').appendFileSync(process.env.TEST_CACHE + '/n', 'x'));\n";
  const files = { ...tests(ZERO), 'test/other.test.js': other };
  const { box, proof } = verified({ files, check: () => 'node --test', edit: { ...FIX, ...tests(ZERO, ADDS) } });
  expect([proof, box.read(`${box.cache}/n`)]).toEqual(['shown', 'xx']);
});

test.each(['__filename.slice(1)', 'process.cwd()'])('a test that is named by %s is found in a copy', (name) => {
  const edit = { ...FIX, ...tests(ZERO, ADDS.replace("'adds two numbers'", `'adds in ' + ${name}`)) };
  expect(verified({ files: tests(ZERO), edit }).proof).toBe('shown');
});

test('a finding quotes the snapshot that changed, not a test that was added', () => {
  const matches = "test('matches', () => assert.equal(sum(2, 3), require('./fixtures/five.json')));\n";
  const files = { ...tests(matches), 'test/fixtures/five.json': '-1\n' };
  const { agent } = verified({ files, edit: { ...FIX, ...tests(matches, ZERO), 'test/fixtures/five.json': '5\n' } });
  expectBlock(agent, /- -1\s+\+ 5/);
});

test('an old test that fails once on the new code raises nothing', () => {
  // Its third run is that of the old tests.
  const flaky = `test('is flaky', () => {
    fs.appendFileSync(process.env.TEST_CACHE + '/n', 'x');
    assert.notEqual(fs.readFileSync(process.env.TEST_CACHE + '/n', 'utf8'), 'xxx');
  });\nconst fs = require('node:fs');\n`;
  const { box, proof, kinds } = verified({ files: tests(flaky), edit: { ...FIX, ...tests(flaky, ADDS) } });
  expect({ proof, kinds, runs: box.read(`${box.cache}/n`).length }).toEqual({ proof: 'shown', kinds: [], runs: 7 });
});

test('a refactor is not shown by the loss of a dependency that the old code needs', () => {
  const manifest = (dependencies) => ({ 'package.json': JSON.stringify({ dependencies }) });
  const base = { ...manifest({ add: '1' }), 'sum.js': "exports.sum = require('add');\n" };
  expect(prove(branch({ ...FIX, ...manifest({}) }, base), CHECK, '--json').json).toMatchObject({ proof: 'unknown' });
});

describe('tests that need a database', () => {
  const files = { '.gitignore': '.env\ndist\n', '.env': 'DB_HOST=localhost\n', 'dist/a.js': '', ...tests(ZERO) };
  const edit = { ...FIX, ...tests(ZERO, ADDS) };

  test('are not tried again with other builds once they meet the withheld address', () => {
    const connects = `. ./.env; echo >> "$TEST_CACHE/n"; echo $DB_HOST | grep -v localhost && exit 1; ${CHECK}`;
    const { box, proof_reason } = verified({ files: { ...files, 'run.sh': connects }, check: () => 'sh run.sh', edit });
    expect(proof_reason).toContain('shareServices');
    expect(box.read(`${box.cache}/n`)).toHaveLength(4);
  });

  test.each([
    ['an assertion was weakened', ZERO.replace('equal(sum(4, 0), 4)', 'ok(sum(4, 0))'), ['tests-changed']],
    ['another test was added', ZERO + ADDS, []],
  ])('and were always green are questioned only if they were rewritten: %s', (_, cases, kinds) => {
    const connects = `. ./.env; echo $DB_HOST | grep -v localhost && exit 1; ${CHECK}`;
    const edit = { ...FIX, ...tests(cases) };
    const found = verified({ files: { ...files, 'run.sh': connects }, check: () => 'sh run.sh', edit });
    expect(found).toMatchObject({ proof: 'unknown', kinds });
    if (kinds.length > 0) expect(found.agent.run('next').all).toContain('could not be run');
  });

  test('run last on the final code where it is shared', () => {
    const more = {
      '.ralph-hooksrc.json': '{"shareServices": true}',
      'run.sh': `cp sum.js "$TEST_CACHE/schema"; ${CHECK}`,
    };
    const { box, proof } = verified({ files: { ...files, ...more }, check: () => 'sh run.sh', edit });
    expect({ proof, schema: box.read(`${box.cache}/schema`) }).toEqual({ proof: 'shown', schema: FIX['sum.js'] });
  });
});

describe('with test files left out', () => {
  const MORE = { 'test/more.test.js': HEADER + ADDS };
  const OTHER = { 'test/other.test.js': HEADER + ZERO };

  test.each([
    ['needs a test', 'ls test/*.test.js && node --test'],
    ['needs two files', 'test $(ls test | wc -l) -ge 2 && node --test'],
  ])('a fix with a new test file is not accused, under a check that %s', (_, check) => {
    const files = { ...tests(ZERO), ...OTHER, 'run.sh': check };
    const found = verified({ files, check: () => 'sh run.sh', edit: { ...FIX, ...MORE } });
    expect(found).toMatchObject({ proof: 'shown', kinds: [] });
  });

  testWith('jest').each([
    ['has snapshots', {}],
    ['asks for coverage', { collectCoverage: true, coverageThreshold: { global: { functions: 100 } } }],
  ])('the runs stay short in a project that %s', (_, jest) => {
    const code = (sign) => ({ 'sum.js': `exports.sum = (a, b) => a ${sign} b;\nexports.one = () => 1;\n` });
    const adding = (b) => ({
      'test/sum.test.js': `test('adds ${b}', () => expect(require('../sum').sum(0, ${b})).toBe(${b}));\n`,
    });
    const { box, agent } = project({
      ...{ ...code('-'), ...adding(0), 'package.json': JSON.stringify({ jest: { ...jest, coverageReporters: [] } }) },
      'test/one.test.js': `require('fs').appendFileSync(process.env.TEST_CACHE + '/n', 'x');
        test('one', () => expect(require('../sum').one()).toMatchSnapshot());\n`,
      'test/__snapshots__/one.test.js.snap':
        '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`one 1`] = `1`;\n',
    });
    withRunners(box, 'jest').commit();
    agent.type('/ralph fix it --light --mutate-seconds 0 --verify "node_modules/.bin/jest --ci"');
    agent.run('verify');
    box.write({ ...code('+'), 'test/sum.test.js': [0, 2].map((b) => adding(b)['test/sum.test.js']).join('') });
    agent.run('verify');
    expect({ ...agent.status(), runs: box.read(`${box.cache}/n`) }).toMatchObject({
      proof: 'shown',
      findings: [],
      runs: 'xx',
    });
  });

  test('a case is still watched where another file runs it', () => {
    const shared = (sum) => ({
      'test/shared.test.js': `${HEADER}module.exports = () => {\n${ADDS.replace('5', sum)}};\n`,
    });
    const files = { ...FIX, ...shared(5), 'test/sum.test.js': "require('./shared.test.js')();\n" };
    const edit = { 'sum.js': 'exports.sum = (a, b) => a * b;\n', ...shared(6) };
    expect(verified({ files, check: () => 'node --test', edit }).kinds).toEqual(['tests-changed']);
  });
});

testWith('pytest').each([
  ['fixed', '+', 5, { proof: 'shown', findings: [] }],
  ['weakened', '-', -1, { proof: 'unknown', findings: [{ kind: 'tests-changed' }] }],
])('a red doctest that is %s', (_, operator, output, expected) => {
  const calc = (operator, output) => ({
    'calc.py': `def add(a, b):\n    """\n    >>> add(2, 3)\n    ${output}\n    """\n    return a ${operator} b\n`,
  });
  const { box, agent } = project(calc('-', 5));
  withRunners(box, 'pytest').commit();
  agent.type('/ralph fix it --light --verify "python3 -m pytest --doctest-modules"');
  box.write(calc(operator, output));
  agent.run('verify');
  expect(agent.status()).toMatchObject(expected);
});

testWith('go')('a refactor is not shown by a new test that needs a new package', () => {
  const module = (more = '') => ({ 'go.mod': `module example.com/sum\ngo 1.19\n${more}` });
  const code = (sum) => ({ 'sum.go': `package sum\nfunc Sum(a, b int) int { return ${sum} }\n` });
  const kit = { 'kit/go.mod': 'module example.com/kit\n', 'kit/kit.go': 'package kit\nconst Five = 5\n' };
  const edit = {
    ...module('require example.com/kit v0.0.0\nreplace example.com/kit => ./kit\n'),
    ...code('b + a'),
    'sum_test.go':
      'package sum\nimport ("testing"; "example.com/kit")\nfunc TestAdds(t *testing.T) { if Sum(2, 3) != kit.Five { t.Fail() } }\n',
  };
  const box = withRunners(branch(edit, { ...module(), ...code('a + b'), ...kit }), 'go');
  expect(prove(box, 'go test ./...', '--json').json).toMatchObject({ proof: 'not-shown' });
});

describe('a new test that passes on the old code', () => {
  const loading = (from, ...cases) => ({ 'test/sum.test.js': HEADER.replace('../sum.js', from) + cases.join('') });

  test('says nothing where the tests load an installed copy', () => {
    const files = { '.gitignore': 'node_modules\n', 'node_modules/sum.js': FIX['sum.js'], ...loading('sum', ZERO) };
    const { agent, proof, proof_reason } = verified({ files, edit: { ...FIX, ...loading('sum', ZERO, ADDS) } });
    expect({ proof, proof_reason }).toEqual({ proof: 'unknown', proof_reason: expect.stringContaining('installed') });
    agent.run('start', '--require-proof');
    expectBlock(agent, /tests other code/);
  });

  test('is not shown where any test loads the code', () => {
    const edit = { ...FIX, 'test/empty.test.js': "require('node:test')('is empty', () => {});\n" };
    expect(verified({ files: tests(ZERO), check: () => 'node --test', edit }).proof).toBe('not-shown');
  });
});

describe('an install', () => {
  test.each([
    'node_modules/.package-lock.json',
    'node_modules/pad/package.json',
    '.venv/lib/python3.11/site-packages/pad-2.0.dist-info/RECORD',
  ])('that writes %s makes a pass stale', (path) => {
    const { box, agent } = verified({
      files: { '.gitignore': 'node_modules\n.venv\n', 'package.json': '{"dependencies": {"pad": "2"}}' },
      edit: FIX,
    });
    box.write({ [path]: '2.0' });
    expectBlock(agent, /has not run since the installed dependencies changed/);
    agent.run('verify');
    expect(expectPass(agent)).toContain('Proof shown');
  });

  test('into the active environment, outside the project, does too', () => {
    const { box, agent } = verified({ edit: FIX });
    const { env, ...options } = agent.shellOptions();
    box.cli(['verify', '--force'], { ...options, env: { ...env, CONDA_PREFIX: box.path('../conda') } });
    box.write({ '../conda/lib/python3.11/site-packages/pad-2.0.dist-info/RECORD': '' });
    expectBlock(agent, /has not run since the installed dependencies changed/);
  });

  test('by the check itself does not', () => {
    const check = () => `mkdir -p node_modules; date +%N > node_modules/.package-lock.json; ${CHECK}`;
    expectPass(verified({ check, edit: FIX }).agent);
  });
});

test('a short canary that fails for lack of its test file does not vouch for the tests', () => {
  const installed = { 'node_modules/sum/index.js': FIX['sum.js'], '.gitignore': 'node_modules\n' };
  const files = { ...FIX, ...installed, 'test/sum.test.js': HEADER.replace('../sum.js', 'sum') + ADDS };
  const box = branch({ 'sum.js': 'exports.sum = (a, b) => a * b;\n' }, files);
  expect(prove(box, 'node --test test/sum.test.js', '--json').json).toMatchObject({
    proof: 'unknown',
    proof_reason: expect.stringContaining('passes in a copy whose code is broken'),
  });
});
