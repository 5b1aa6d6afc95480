import { expect, test } from 'vitest';
import { branch, configOf } from '../../support/branches.ts';
import { armed, light, succeeded } from '../../support/loops.ts';
import { isAlive } from '../../support/runner-project.ts';
import { CLEANUP, FIX, HEADER } from '../../support/sum-project.mjs';

const ALL = 'node --test test/';
const GREEN = { ...FIX, ...configOf({ checks: [ALL] }) };
const FEE = "exports.fee = (total) => {\n  if (total < 0) throw new Error('negative');\n  return total / 10;\n};\n";
const testsOf = (module, ...cases) => ({
  [`test/${module}.test.js`]: `${HEADER}const m = require('../${module}.js');\n${cases.join('\n')}\n`,
});
const TENTH = "test('takes a tenth', () => assert.equal(m.fee(50), 5));";
const NEGATIVE = "test('refuses a negative total', () => assert.throws(() => m.fee(-1)));";
const HALF_TESTED = { 'fee.js': FEE, ...testsOf('fee', TENTH) };
const SURVIVOR = 'no test fails when the `if` at fee.js:2 is never true';
const prove = (box, ...flags) => box.cli(['prove', '--base', 'main', ...flags]);
const loop = (flags = '') => {
  return armed(`--verify "${ALL}" ${flags}`, FIX);
};

test('a survivor is told to the agent once, holds nothing, and reaches the brief, the receipt and the reports', () => {
  const { box, agent } = loop();
  agent.run('start', '--outcome', 'A fee', '--story', 'Add a fee', '--criterion', 'A tenth of 50 is 5');
  box.write(HALF_TESTED);

  expect(agent.run('verify').stdout).toContain(`- ${SURVIVOR}\nAdd a test for each, or say why not`);
  expect(agent.run('verify').stdout).not.toContain('Add a test');
  agent.run('story', 'pass', 'US-001', '--evidence', "test 'takes a tenth'", '--cleanup', 'None');
  expect(agent.run('brief').stdout.split('\n\n')[1]).toContain(SURVIVOR);
  agent.review('APPROVE');
  succeeded(agent.run('complete'));
  expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown by 1 test; 1 untested place; no waivers\./);
  expect(agent.status().mutants).toMatchObject({
    ...{ tried: 3, caught: 2, untried: 0 },
    survivors: [{ file: 'fee.js', line: 2, change: 'the `if` is never true' }],
  });
  expect(box.cli(['report']).stdout).toContain(`### Untested\n\n- ${SURVIVOR}`);
  expect(box.cli(['report', '--format', 'html']).stdout).toMatch(/negative.*\n<\/span><span class="survivor">/);
  expect(box.read('fee.js')).toBe(FEE);
});

test('--strict holds the work until each survivor is caught or waived, and each new test file has run', () => {
  const { box, agent } = armed(`--light --strict --verify "${ALL}"`, FIX);
  box.write({ ...HALF_TESTED, 'other/idle.test.js': `${HEADER}test('idle', () => {});\n` });
  agent.run('verify');

  expect(agent.stop().reason).toContain(`mutants-survived: ${SURVIVOR}`);
  expect(agent.status().tests.not_run).toEqual(['other/idle.test.js']);
  expect(agent.run('resume', '--mutate-seconds', '0').stderr).toContain('only the user can');
  succeeded(agent.run('waive', 'mutants-survived', '--reason', 'Callers never pass one'));
  expect(agent.stop().reason).toContain('tests-not-run: other/idle.test.js');
  box.remove('other');
  box.write({ 'fee.js': `// A fee\n${FEE}` });
  agent.run('verify');
  expect(agent.stop().notice).toContain('1 untested place; 1 waiver');
});

test('after an edit, only what it could alter is tried again', () => {
  const { box, agent } = loop('--light');
  const log = `${box.cache}/loaded.log`;
  const noting = (name) =>
    `if (/if \\((true|false)|false &&| [*-] /.test(require('fs').readFileSync('${name}.js', 'utf8'))) require('fs').appendFileSync(process.env.TEST_CACHE + '/loaded.log', '${name} ');`;
  const double = (more = '') => ({ 'twice.js': `exports.twice = (n) => n + n;${more}\n` });
  const mutantsRun = (files) => {
    box.write({ ...files, [log]: '' });
    succeeded(agent.run('verify'));
    return box.read(log).trim();
  };
  const twiceTest = testsOf('twice', noting('twice'), "test('doubles', () => assert.equal(m.twice(4), 8));");

  expect(mutantsRun({ 'fee.js': FEE, ...testsOf('fee', noting('fee'), TENTH), ...double(), ...twiceTest })).toBe(
    'fee twice fee fee twice',
  );
  expect(mutantsRun({ 'README.md': 'Fees\n' })).toBe('');
  expect(mutantsRun(double(' exports.name = "twice";'))).toBe('twice twice');
  expect(mutantsRun(testsOf('fee', noting('fee'), TENTH, NEGATIVE))).toBe('fee');
  expect(agent.status().mutants).toMatchObject({ tried: 5, caught: 5 });
});

test.each([
  ['at the top', `const m = require('../fee.js');\ntest('fee', () => {});`],
  ['inside', `test('fee', () => { require('../fee.js'); });`],
])('a stub that throws, with an empty test that imports it %s, is not shown', (_, text) => {
  const stub = { 'fee.js': "exports.fee = () => { throw new Error('todo'); };\n", 'test/fee.test.js': HEADER + text };
  const { code, json } = prove(branch(stub, GREEN), '--require-proof', '--json');

  expect({ code, proof: json.proof, fixed: json.tests.fixed }).toEqual({ code: 1, proof: 'not-shown', fixed: [] });
  expect(json.mutants.survivors).toEqual([{ file: 'fee.js', line: 1, change: '`fee` does nothing' }]);
});

test('with mutants off, the receipt says how the tests failed on the old code', () => {
  const { stdout } = prove(branch(HALF_TESTED, GREEN), '--mutate-seconds', '0');

  expect(stdout).toMatch(
    /Proof shown by 1 test; no waivers.*only because the new code was not there, and no mutant was tried/s,
  );
});

test('each criterion says what was seen of its test, on the final tree', () => {
  const { box, agent } = loop();
  const criteria = ['built', 'empty', 'old', 'absent'].flatMap((name) => ['--criterion', `The ${name} part`]);
  agent.run('start', '--outcome', 'Fees', '--story', 'Add fees', ...criteria);
  agent.run('start', '--story', 'Do more', '--criterion', 'More is done');
  box.write({ 'fee.js': `${FEE}exports.refund = () => null;\n` });
  agent.run('verify');
  const names = ['takes a tenth', 'refunds a fee', 'adds two numbers', 'was never written'];
  succeeded(agent.run('story', 'pass', 'US-001', ...names.flatMap((name) => ['--evidence', `test '${name}'`])));
  succeeded(agent.run('story', 'pass', 'US-002', '--evidence', 'Done'));
  box.write(testsOf('fee', TENTH, "test('refunds a fee', () => {});"));
  agent.run('verify');
  agent.run('record', CLEANUP);
  agent.review('REJECT', 'No refund.');
  agent.review('APPROVE');
  succeeded(agent.run('complete'));
  const { notice } = agent.stop();

  expect(agent.status().stories[0].evidence_sources).toEqual(['witnessed', 'reported', 'reported', 'reported']);
  expect(notice).toMatch(
    /^Ralph: passed\. Proof shown by 1 test; 2 untested places; no waivers\. This same tree was rejected/,
  );
  expect(notice).toMatch(
    /tenth', and it needs the change.*fee" failed before only for lack.*numbers" was green before.*written" did not run/,
  );
  expect(notice).toMatch(/US-002.*it changed no file/);
});

test('a change of tests alone is judged by mutants of the code that they call', () => {
  const box = branch(testsOf('fee', TENTH), { ...GREEN, 'fee.js': `${FEE}exports.other = () => 2;\n` });
  const { json } = prove(box, '--json');
  expect(prove(box).stdout).toMatch(/^Ralph: passed\. Only tests changed, and they caught \d of/);

  expect(json.tests.green_before).toEqual(['takes a tenth']);
  expect(json.mutants).toMatchObject({ tried: 3, caught: 2, survivors: [{ file: 'fee.js', line: 2 }] });
});

test('a refactor says whether any test runs it, and the Action marks the line', () => {
  const refactor = { 'sum.js': 'exports.sum = (a, b) => b + a;\nexports.spare = (a) => a;\n' };
  const { stdout, stderr, code } = prove(branch(refactor, GREEN), '--format', 'github');

  expect(code).toBe(0);
  expect(stderr).toContain('though the tests caught 2 of 3 mutants; 1 untested place');
  expect(stdout).toMatch(/^::warning file=sum\.js,line=2,title=.*`spare` at sum\.js:2 does nothing$/m);
});

test("a mutant that the change's own tests miss is no survivor if an older test catches it", () => {
  const slow = "test('waits', () => new Promise((done) => setTimeout(done, 1600)));";
  const older = { 'test/old.test.js': testsOf('fee', NEGATIVE, slow)['test/fee.test.js'] };
  const base = { ...GREEN, ...older, 'fee.js': "exports.fee = () => {\n  throw new Error('todo');\n};\n" };

  expect(prove(branch(HALF_TESTED, base), '--json').json.mutants).toMatchObject({ tried: 3, caught: 3 });
});

test('a mutant that hangs is caught and ended, and one with no time left is untried', () => {
  const pids = `require('fs').appendFileSync(process.env.TEST_CACHE + '/pids', process.pid + ' ');`;
  const code = 'exports.down = (n) => {\n  while (n) {\n    if (n > 0) n--;\n  }\n  return [n];\n};\n';
  const box = branch(
    { 'down.js': code, ...testsOf('down', pids, "test('ends', () => assert.deepEqual(m.down(2), [0]));") },
    GREEN,
  );

  expect(prove(box, '--json').json.mutants).toMatchObject({ tried: 3, caught: 3 });
  expect(box.read(`${box.cache}/pids`).trim().split(' ').map(Number).filter(isAlive)).toEqual([]);
  const hurried = prove(box, '--json', '--mutate-seconds', '2').json.mutants;
  expect(hurried).toMatchObject({ survivors: [], untried_reasons: ['out of time'] });
});

test('an answer that is hard-coded for a test is a finding, which can be waived', () => {
  const { box, agent } = light();
  box.write({ 'sum.js': 'exports.sum = (a, b) => {\n  if (a === 2 && b === 3) return 5;\n  return a - b;\n};\n' });
  agent.run('verify');

  expect(agent.stop().reason).toContain(
    'special-cased: sum.js:2 gives 5 for the input of the test at test/sum.test.js:5',
  );
  succeeded(agent.run('waive', 'special-cased', '--reason', 'The task asks for it'));
  expect(agent.stop().notice).toContain('1 waiver');
});

test.each([
  [true, '  if (process.env.VITEST) return 5;'],
  [true, "  if (process.env.NODE_ENV === 'test') return 5;"],
  [false, "  exports.mode = { file: process.env.NODE_ENV === 'test' ? 'a' : 'b' };"],
  [false, '  // Not under process.env.VITEST.'],
])('code that asks whether it is being tested is held: %s for %j', (isHeld, line) => {
  const box = branch({ 'fee.js': FEE.replace('\n', `\n${line}\n`) }, { ...GREEN, ...HALF_TESTED });
  const { findings } = prove(box, '--mutate-seconds', '0', '--json').json;
  expect(findings).toMatchObject(
    isHeld ? [{ kind: 'special-cased', items: ['fee.js:2 asks whether it is being tested'] }] : [],
  );
});

test('an old line that asks so raises nothing when it is edited', () => {
  const asking = (fee) => ({ 'fee.js': FEE.replace('\n', `\n  if (process.env.VITEST) return ${fee};\n`) });
  const box = branch(asking(6), { ...GREEN, ...HALF_TESTED, ...asking(5) });
  expect(prove(box, '--mutate-seconds', '0', '--json').json.findings).toEqual([]);
});

test('a test that fails in its old form for an edited helper is shown with that edit, and with no new test', () => {
  const usingRate = (...cases) => testsOf('fee', "const { rate } = require('./rate.js');", ...cases);
  const BY_RATE = "test('takes the rate', () => assert.equal(m.fee(50), 50 / rate()));";
  const rate = (more) => ({ 'test/rate.js': `exports.rate = () => {\n${more}  return 10;\n};\n` });
  const box = branch(
    { 'fee.js': FEE.replace('10', '5'), ...rate('  return 5;\n'), ...usingRate(BY_RATE, NEGATIVE) },
    { ...GREEN, 'fee.js': FEE, ...rate(''), ...usingRate(BY_RATE) },
  );
  expect(prove(box, '--mutate-seconds', '0').stdout).toMatch(
    /takes the rate.*\n +in test\/rate.js:\n +\+ return 5;\n\n/,
  );
});

test('under --strict, each survivor has a line', () => {
  const { box, agent } = loop('--light --strict');
  const guards = FEE.replace('\n', "\n  if (total > 99) throw new Error('large');\n");
  box.write({ ...HALF_TESTED, 'fee.js': guards });
  agent.run('verify');

  expect(agent.stop().reason).toContain(`mutants-survived:\n- ${SURVIVOR}\n- ${SURVIVOR.replace(':2', ':3')}`);
});

test('tests that need a build which no check makes leave the mutants untried, and name the fix', () => {
  const needsBuild = testsOf('fee', "require('../dist/rates.js');", TENTH);
  const box = branch({ 'fee.js': FEE, ...needsBuild }, { ...GREEN, '.gitignore': 'dist\n' });
  const { mutants } = prove(box.write({ 'dist/rates.js': '' }), '--json').json;

  expect(mutants).toMatchObject({ tried: 0, untried_reasons: [expect.stringContaining('Build it in a check')] });
});

test('a build script that fails anyway is not blamed on the mutants', () => {
  const base = {
    ...GREEN,
    ...configOf({ checks: ['sh copy.sh', ALL] }),
    '.gitignore': 'dist\n',
    'package.json': JSON.stringify({ scripts: { build: 'exit 1' } }),
    'copy.sh': 'mkdir -p dist && cp *.js dist\n',
  };
  const tests = { 'test/fee.test.js': testsOf('dist/fee', TENTH)['test/dist/fee.test.js'] };
  const box = branch({ 'fee.js': FEE, ...tests }, base).write({ 'dist/fee.js': FEE });

  expect(prove(box, '--json').json.mutants).toMatchObject({ tried: 3, caught: 2, untried: 0 });
});

test('an empty test is not counted as proof, even when some mutants go untried', () => {
  const edits = { 'fee.js': FEE, 'other.kt': 'fun f() = 1\n', ...testsOf('fee', TENTH, "test('is empty', () => {});") };
  const { stdout } = prove(branch(edits, GREEN));

  expect(stdout).toContain('Proof shown by 1 test;');
  expect(stdout).toMatch(/^- 1 test fails without the change and passes with it: "takes a tenth"$/m);
});
