// What may be concluded from a run on another tree, when that run is red for a reason of its own or ends early.
import { describe, expect, test } from 'vitest';
import { expectPass, project, succeeded } from '../../support/loops.ts';
import { ADDS, CHECK, FIX, HEADER, ZERO } from '../../support/sum-project.mjs';

const tests = (...cases) => ({ 'test/sum.test.js': HEADER + cases.join('') });
const REFACTOR = { 'sum.js': 'exports.sum = (a, b) => b + a;\n' };

/** Arms a light loop on these files, makes each edit, and verifies after each. `{}` is a first verify. */
function verified(files, edits, check = CHECK) {
  const { box, agent } = project(files);
  box.write({ '../marker': '' });
  agent.type(`/ralph fix it --light --verify '${check}'`);
  for (const edit of edits) {
    for (const [name, text] of Object.entries(edit)) text === null ? box.remove(name) : box.write({ [name]: text });
    agent.run('verify');
  }
  const status = agent.status();
  return { agent, ...status, kinds: status.findings.map(({ kind }) => kind) };
}

describe('a test that fails in every scratch checkout', () => {
  const READS = "test('reads a neighbour', () => { require('node:fs').readFileSync('../marker'); });\n";
  const ASSERTS = "test('has a neighbour', () => assert.ok(require('node:fs').existsSync('../marker')));\n";

  test('is not fixed by a refactor', () => {
    const { proof, tests: results } = verified({ ...FIX, ...tests(ZERO, READS) }, [REFACTOR]);
    expect([proof, results.fixed]).toEqual(['unknown', []]);
  });

  test.each([
    ['a new test that was seen to fail first', [{}, tests(ZERO, ASSERTS, ADDS), FIX], 'shown'],
    ['a new test alone', [tests(ZERO, ASSERTS, ZERO.replace('keeps', 'leaves'))], 'not-shown'],
  ])('is not called changed beside %s', (_, edits, proof) => {
    expect(verified(tests(ZERO, ASSERTS), edits)).toMatchObject({ kinds: [], proof });
  });
});

test('the rest of a chain that fails in every scratch checkout is neither fixed nor silenced', () => {
  const edits = [REFACTOR, { 'sum.js': `// eslint-disable-next-line\n${REFACTOR['sum.js']}` }];
  for (const edit of edits)
    expect(verified(FIX, [edit], `${CHECK} && test -f ../marker`)).toMatchObject({
      kinds: [],
      proof: 'unknown',
      proof_reason: expect.stringMatching(/marker, which the copy lacks/),
    });
});

test('a rename holds nobody where no scratch run works', () => {
  const edit = { ...FIX, ...tests(ADDS, ZERO.replace('keeps', 'leaves')) };
  const { agent, proof } = verified({}, [{}, edit], `test -f ../marker && ${CHECK}`);
  expect(proof).toBe('unknown');
  expectPass(agent);
});

describe('a runner that crashes', () => {
  const CRASHING = { 'sum.js': "exports.sum = (a, b) => { if (b) throw new Error('later'); return a; };\n" };
  const tap = (...points) => ({
    'test/tap.js': `const { sum } = require('../sum.js');\nconsole.log('TAP version 13');\n${points
      .map(([name, condition], n) => `console.log((${condition} ? 'ok' : 'not ok') + ' ${n + 1} ${name}');\n`)
      .join('')}console.log('1..${points.length}');\n`,
  });
  const [zero, adds, last] = [
    ['zero', 'sum(4, 0) === 4'],
    ['adds', 'sum(2, 3) === 5'],
    ['last', 'true'],
  ];

  test('on the old code shows the change, by the test that it crashed in', () => {
    const run = verified(
      { ...CRASHING, ...tap(zero, last) },
      [{ ...FIX, ...tap(zero, adds, last) }],
      'node test/tap.js',
    );
    expect(run).toMatchObject({ proof: 'shown', tests: { fixed: ['adds'] } });
  });

  test('on the old tests shows that they were changed', () => {
    const edit = { ...CRASHING, ...tap(zero, ['adds', 'true'], last) };
    const { findings } = verified({ ...FIX, ...tap(zero, adds, last) }, [edit], 'node test/tap.js');
    expect(findings).toMatchObject([{ kind: 'tests-changed', items: ['"adds"'] }]);
  });
});

describe('a test file that did not load on the baseline', () => {
  const needing = (...cases) => tests("const { total } = require('../total.js');\n", ...cases);
  const TOTALS = "test('totals', () => assert.equal(total([2, 3]), 5));\n";
  const TOTAL = { 'total.js': 'exports.total = (all) => all[0] + all[1];\n' };

  test.each([
    ['is changed when it no longer needs the code', tests(ZERO, "test('totals', () => {});\n"), ['tests-changed']],
    ['has lost a test that is gone now', { ...TOTAL, ...needing(ZERO) }, ['tests-removed']],
    [
      'may move',
      { ...TOTAL, 'test/sum.test.js': null, 'test/all.test.js': needing(ZERO, TOTALS)['test/sum.test.js'] },
      [],
    ],
  ])('%s', (_, edit, kinds) => {
    expect(verified(needing(ZERO, TOTALS), [{}, edit]).kinds).toEqual(kinds);
  });
});

test('a check that was red for want of any test is not fixed by one that passes anyway', () => {
  const added = { 'test/new.test.js': HEADER + ZERO };
  const check = `ls test | grep -q new && ${CHECK}`;
  for (const edit of [added, { ...added, ...REFACTOR }])
    expect(verified(FIX, [{}, edit], check).proof).toBe('not-shown');
});

test('a damaged report gives unknown with its reason, and holds nobody', () => {
  const report = (ending) => ({ 'report.txt': `<testsuite><testcase name="adds"/>${ending}` });
  const files = { '.gitignore': 'junit.xml\n', ...report('</testsuite>') };
  const { agent, proof, proof_reason } = verified(files, [{}, report('<testc')], 'cp report.txt junit.xml');
  expect([proof, proof_reason]).toEqual(['unknown', expect.stringContaining('junit.xml is damaged')]);
  expectPass(agent);
});

test.each([
  ['a file of any name', { '.ralph-hooksrc.json': '{"extends": "tools/base.json"}' }, 'tools/base.json'],
  ['a folder', { '.ralph-hooksrc.yaml': 'extends: tools\n' }, 'tools/.ralph-hooksrc.json'],
  [
    'two steps',
    { 'package.json': '{"ralph-hooks": {"extends": "./a.yml"}}', 'a.yml': "extends: 'b/c.json'\n" },
    'b/c.json',
  ],
])('an edit of a config that is extended through %s changes the checks', (_, files, base) => {
  const config = (limit) => `{"maxIterations": ${limit}}`;
  const { findings } = verified({ ...files, [base]: config(5), 'other/.ralph-hooksrc.json': config(5) }, [
    { ...FIX, [base]: config(6), 'other/.ralph-hooksrc.json': config(6) },
  ]);
  expect(findings).toMatchObject([{ kind: 'checks-changed', items: [expect.stringContaining(base)] }]);
});

test('a signal during a run on another tree is said, and is no success', () => {
  const { box } = project({ 'check.sh': `case $PWD in *scratch*) kill -INT $VERIFY; sleep 20 ;; esac; ${CHECK}` });
  succeeded(box.cli(['start', 'fix it', '--light', '--verify', 'sh check.sh']));
  const { code, stdout } = box.write(FIX).run('sh', ['-c', 'VERIFY=$$ exec node "$0" verify', box.cliPath]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/PASS.*\nSTOPPED .* on another tree: interrupted/)]);
});

test("the waiver of a removed test does not cover a later loss of its namesake's", () => {
  const suite = (name, body) => `test.describe('${name}', () => {\n${body}\ntest('stays', () => {});\n});\n`;
  const works = "test('works', () => {});";
  const conditional = suite('B', `if (sum(2, 2) === 4) ${works}`);
  const { box, agent } = project({ ...FIX, ...tests(suite('A', works), conditional) });
  agent.type(`/ralph tidy up --light --verify "${CHECK}"`);
  box.write(tests(suite('A', ''), conditional));
  agent.run('verify');
  succeeded(agent.run('waive', 'tests-removed', '--reason', 'B has it too'));
  expect(agent.status().findings).toEqual([]);

  box.write({ 'sum.js': 'exports.sum = (a) => a;\n' });
  agent.run('verify');
  expect(JSON.stringify(agent.status().findings)).toContain('B > works');
});

test('a check that names a new test file beside an old one runs the old one on the old trees', () => {
  const edit = { ...FIX, 'test/more.test.js': HEADER + ADDS };
  const result = verified(tests(ZERO), [edit], 'node --test test/more.test.js test/sum.test.js');
  expect(result).toMatchObject({ proof: 'shown', kinds: [], tests: { before: { passed: 1 } } });
  expect(result.tests.edits).toHaveLength(1);
});

test.each([
  ['de.po', 'de.mo'],
  ['site.scss', 'site.css'],
])('the old tree is not given what was compiled from the new %s', (source, built) => {
  const READS = `test('reads', () => assert.equal(require('node:fs').readFileSync('${built}', 'utf8'), 'new'));\n`;
  const files = { ...FIX, ...tests(ZERO), [source]: 'old', '.gitignore': built };
  const result = verified(files, [{ [source]: 'new', [built]: 'new', ...tests(ZERO, READS) }]);
  expect(result).toMatchObject({ proof: 'unknown', proof_reason: expect.stringContaining('needs an ignored build') });
  expect(result.tests.green_before).toEqual([]);
});
