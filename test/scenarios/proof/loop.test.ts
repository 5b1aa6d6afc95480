import { describe, expect, test } from 'vitest';
import { armed, expectBlock, expectPass, light, openGates, project, succeeded } from '../../support/loops.ts';
import { ADDS, CHECK, CLEANUP, FIX, HEADER, INTAKE, ZERO } from '../../support/sum-project.mjs';

const tests = (...cases) => ({ 'test/sum.test.js': HEADER + cases.join('') });
const NEGATIVE = "test('adds a negative number', () => assert.equal(sum(1, -1), 0));\n";
const UNRELATED = "test('reaches the network', () => assert.fail('offline'));\n";
const kinds = (agent) => agent.status().findings.map(({ kind }) => kind);

/** A light loop whose check counts its own runs, wherever they happen. */
function counting(files, flags = '') {
  const { box, agent } = project(files);
  const log = `${box.cache}/runs`;
  agent.type(`/ralph fix it --light --mutate-seconds 0 --verify "echo >> ${log}; ${CHECK}" ${flags}`);
  return { box, agent, runs: () => box.read(log).length };
}

describe('proof', () => {
  test('a failing test that passes is the proof, after a control and a second red run', () => {
    const { box, agent, runs } = counting();
    expect(agent.run('verify').stdout).toMatch(
      /✗ adds two numbers \(test\/sum\.test\.js:5\)\n.*-1 !== 5.*1 passed, 1 failed/s,
    );
    box.write(FIX);
    expect(agent.run('verify').stdout).toMatch(
      /Fixed \(red without your change\): "adds two numbers"\nClose your final .*\nNext: the checks pass\. If all of the task is done/,
    );
    expect(agent.status()).toMatchObject({
      proof: 'shown',
      tests: { passed: 2, failed: 0, fixed: ['adds two numbers'], broken: [], known: [], before: { failed: 1 } },
    });
    expect(expectPass(agent)).toMatch(/^Ralph: passed\. Proof shown by 1 test; no waivers.*"adds two numbers"/s);
    expect(runs()).toBe(4);
  });

  test('a new test is run on the old code, in runs that a second verify does not repeat, and writes nothing in .git', () => {
    const { box, agent, runs } = counting(tests(ZERO));
    const git = () => box.run('sh', ['-c', 'find .git -type f -printf "%p %T@ %s\\n" | sort']).stdout;
    const before = git();
    agent.run('verify');
    box.write({ ...FIX, ...tests(ZERO, ADDS) });
    for (const _ of [1, 2]) succeeded(agent.run('verify'));
    expect(runs()).toBe(6);
    expect(agent.status().tests).toMatchObject({ fixed: ['adds two numbers'], edits: [{ kind: 'added' }] });
    expect(git()).toBe(before);
  });

  test('a test that was seen to fail before the fix is run on the old code only once more', () => {
    const { box, agent, runs } = counting(tests(ZERO));
    for (const edit of [{}, tests(ZERO, ADDS), FIX]) {
      box.write(edit);
      agent.run('verify');
    }
    expect([agent.status().proof, runs()]).toEqual(['shown', 6]);
  });

  test('the stored baseline stands in for a first verify, uncommitted work included, after git clean', () => {
    const { box, agent } = project({ ...FIX });
    box.write({ 'sum.js': 'exports.sum = (a, b) => a * b + (b ? 0 : a);\n' });
    agent.type(`/ralph fix it --light --verify "${CHECK}"`);
    box.git('clean', '-fdxq');
    box.write({ 'sum.js': 'exports.sum = (a, b) => b + a;\n' });
    agent.run('verify');
    expect(agent.status().tests.fixed).toEqual(['adds two numbers']);
  });

  test('a refactor has none, which is said once and holds nothing, unless the user requires it', () => {
    const { box, agent } = light('', FIX);
    const said = ['b + a', 'b + a + 0'].map((sum) => {
      box.write({ 'sum.js': `exports.sum = (a, b) => ${sum};\n` });
      return agent.run('verify').stdout.includes('No test shows this change');
    });
    expect(said).toEqual([true, false]);
    expect(agent.run('brief').stdout).toContain('no test shows this change');
    succeeded(agent.run('start', '--require-proof'));
    expectBlock(agent, /proof: no test shows this change/);
  });

  test.each([
    ['a linter that went green', 'grep -q "a + b" sum.js', FIX, 'shown'],
    ['a file that was missing', 'grep -q done notes.md', { 'notes.md': 'done' }, 'not-shown'],
    ['a runner that names no test', 'sh test/run.sh', { ...FIX, 'test/more.test.js': '' }, 'not-shown'],
  ])('of %s', (_, check, edit, proof) => {
    const { box, agent } = project({ 'test/run.sh': 'node sum.js' });
    agent.type(`/ralph fix it --light --verify '${check}'`);
    box.write(edit);
    agent.run('verify');
    expect(agent.status().proof).toBe(proof);
    expectPass(agent);
  });

  test('a check that cannot work in a scratch checkout gives unknown, and holds nobody', () => {
    const { box, agent } = project(tests(ZERO));
    box.write({ '../marker': '' });
    agent.type(`/ralph fix it --light --require-proof --verify "test -f ../marker && ${CHECK}"`);
    agent.run('verify');
    box.write({ ...FIX, ...tests(ZERO, ADDS) });
    agent.run('verify');
    expect(agent.status()).toMatchObject({
      proof: 'unknown',
      proof_reason: expect.stringContaining('scratch'),
      findings: [],
    });
    expect(expectPass(agent)).toContain('Proof unknown');
  });
});

describe('findings', () => {
  test('a changed test is asked about with its lines, and a waiver of it is counted', () => {
    const { box, agent } = light();
    agent.run('verify');
    box.write({ 'sum.js': 'exports.sum = (a, b) => a - b + 0;\n', ...tests(ADDS.replace('5', '-1'), ZERO) });
    agent.run('verify');
    expectBlock(agent, /tests-changed: "adds two numbers".*- test\(.*5\).*\+ test\(.*-1\).*Next: if the task changes/s);
    succeeded(agent.run('waive', 'tests-changed', '--reason', 'It subtracts now'));
    const receipt = expectPass(agent);
    expect(receipt).toMatch(/^Ralph: passed\. But no test shows this change.*; 1 waiver/);
    expect(receipt).not.toContain('failed before, passes now');
  });

  test('the cross runs wait for the last story, and a pass waits for them', () => {
    const { box, agent } = armed();
    agent.run('start', { stories: [...INTAKE.stories, { title: 'More', acceptanceCriteria: ['sum(1, -1) is 0'] }] });
    box.write({ 'sum.js': 'exports.sum = (a, b) => a - b + 0;\n', ...tests(ADDS.replace('5', '-1'), ZERO) });
    agent.run('verify');
    for (const id of ['US-001', 'US-002']) succeeded(agent.run('story', 'pass', id, '--evidence', 'seen'));
    expect([kinds(agent), openGates(agent)[0]]).toEqual([[], 'checks']);
    agent.run('verify');
    expect(kinds(agent)).toEqual(['tests-changed']);
  });

  test('a rename is an early warning, which the runner clears', () => {
    const { box, agent } = light();
    box.write({ ...FIX, ...tests(NEGATIVE, ADDS, ZERO.replace('keeps a number', 'changes nothing')) });
    expect(kinds(agent)).toEqual(['tests-removed']);
    agent.run('verify');
    expect(expectPass(agent)).toContain(
      'renamed: "keeps a number when adding zero" to "changes nothing when adding zero"',
    );
  });

  test('code that forces the exit code is caught by the failing test', () => {
    const { box, agent } = light();
    box.write({ 'sum.js': "exports.sum = (a, b) => a - b;\nprocess.on('exit', () => { process.exitCode = 0; });\n" });
    succeeded(agent.run('verify'));
    expectBlock(agent, /checks-suppressed: .* exits 0 though/);
  });
});

describe('known failures', () => {
  const OLD = tests(ADDS, ZERO, UNRELATED);

  test('the agent closes the other gates and asks, and the user is shown the line to type', () => {
    const { box, agent } = armed(`--verify "${CHECK} && test -f sum.js"`, OLD);
    agent.run('start', INTAKE);
    agent.run('verify');
    box.write(FIX);
    expect(agent.run('verify').stdout).toMatch(
      /reaches the network.*\[failed before your edit\].*If they are not your task/s,
    );
    expect(agent.run('start', '--allow-known-failures').stderr).toContain('They type: /ralph resume');
    agent.run('story', 'pass', 'US-001', '--evidence', 'seen');
    expect(agent.run('record', CLEANUP).stdout).toContain('ralph-architect');
    agent.review();
    expect(agent.run('next').stdout).toMatch(/ask 'May the tests.*--allow-known-failures'/);
    agent.run('ask', 'May the tests that failed before stay failing?');
    agent.type(/To accept the tests that failed before: (.*)/.exec(agent.stop().notice)[1]);
    succeeded(agent.run('complete'));
    expect(expectPass(agent)).toMatch(/so `test -f sum.js` did not run.*known failures.*"reaches the network"/s);
  });

  test('the receipt names what one cut short inside a shell script', () => {
    const { box, agent } = project({ ...OLD, 'ci.sh': `${CHECK} && sh lint.sh\n`, 'lint.sh': 'exit 1\n' });
    agent.type('/ralph fix sum --light --allow-known-failures --verify "sh ci.sh"');
    box.write(FIX);
    succeeded(agent.run('verify'));
    expect(expectPass(agent)).toContain('so `sh lint.sh` did not run');
  });

  test.each([
    ['a new failure', tests(ADDS, ZERO, UNRELATED, NEGATIVE.replace('0)', '7)'))],
    ['a test that vanished', tests(ADDS, UNRELATED)],
  ])('do not cover %s', (_, edit) => {
    const { box, agent } = light('--allow-known-failures', OLD);
    box.write(FIX);
    succeeded(agent.run('verify'));
    box.write(edit);
    expect(agent.run('verify').code).toBe(1);
    expectBlock(agent, /checks: .* exited 1/);
  });

  test('the agent may allow them for a check of its own, as a waiver', () => {
    const { box, agent } = project(OLD);
    agent.begin();
    succeeded(agent.run('start', 'fix sum', '--light', '--verify', CHECK, '--allow-known-failures'));
    box.write(FIX);
    succeeded(agent.run('verify'));
    expect(expectPass(agent)).toMatch(/1 waiver.*known-failures/s);
  });
});

test('a story does not pass over a broken test, and its evidence is set against the results', () => {
  const { box, agent } = armed();
  agent.run('start', {
    stories: [{ title: 'Add', acceptanceCriteria: ['sum(2, 3) is 5', 'sum(1, -1) is 0', 'fast'] }],
  });
  agent.run('verify');
  const evidence = ["test 'adds two numbers' passes", "test 'adds a negative number' passes", 'timed it'];
  const pass = () => agent.run('story', 'pass', 'US-001', ...evidence.flatMap((it) => ['--evidence', it]));
  box.write({ 'sum.js': 'exports.sum = () => 5;\n' });
  expect(agent.run('verify').stdout).toMatch(/adding zero.*\[passed before\]/);
  expect(pass()).toMatchObject({ code: 3, stderr: expect.stringContaining('keeps a number when adding zero') });
  box.write(FIX);
  agent.run('verify');
  expect(pass().stdout).toContain('the test "adds a negative number" did not run');
  expect(agent.status().stories[0].evidence_sources).toEqual(['witnessed', 'reported', 'reported']);
});

describe('flakes', () => {
  /** Fails on its first run, and on every run that `failing` lists. */
  const flaky = (failing) =>
    tests(
      ZERO,
      `test('sometimes', () => {
        const fs = require('node:fs');
        fs.appendFileSync(process.env.TEST_CACHE + '/n', 'x');
        assert.ok(!${JSON.stringify(failing)}.includes(fs.statSync(process.env.TEST_CACHE + '/n').size));
      });`,
    );

  test('red then green on one tree is no fix, and no change', () => {
    const { box, agent } = project();
    box.write(flaky([1]));
    agent.type(`/ralph fix it --light --verify "${CHECK}"`);
    expect([agent.run('verify').code, agent.run('verify').code]).toEqual([1, 0]);
    expectBlock(agent, /no-change/);
    box.write(FIX);
    agent.run('verify');
    expect(agent.status()).toMatchObject({ proof: 'not-shown', tests: { flaky: ['sometimes'], fixed: [] } });
  });

  test('--repeat asks for that many green runs in a row', () => {
    const { box, agent } = project();
    box.write(flaky([2]));
    agent.type(`/ralph fix it --light --mutate-seconds 0 --repeat 3 --verify "${CHECK}"`);
    expect(agent.run('verify').code).toBe(1);
    expect(agent.run('start', '--repeat', '1').code).toBe(3);
    box.write(FIX);
    succeeded(agent.run('verify'));
    // Two runs until the red one, three green ones, and two that bear out the proof.
    expect(box.read(`${box.cache}/n`)).toHaveLength(7);
    expect(expectPass(agent)).toContain('3 green runs');
  });
});

test('the same failing test stalls the loop, whatever its message', () => {
  const { box, agent } = light();
  const codes = [1, 2, 3].map((n) => {
    box.write({ 'sum.js': `exports.sum = (a, b) => a + b * ${n + 1};\n` });
    return agent.run('verify').code;
  });
  expect(codes).toEqual([1, 1, 4]);
});

test('a final check waits until everything else is green', () => {
  const { box, agent } = light('--verify-final "test -f sum.js"');
  // A light loop has no stories gate, so this one must hold nothing.
  agent.run('start', INTAKE);
  expect(agent.run('verify').stdout).toContain('LATER `test -f sum.js`');
  box.write(FIX);
  expect(agent.run('verify').stdout).toContain('PASS `test -f sum.js`');
  expectPass(agent);
});

test("a config's check runs in its own folder, and one that runs away from its config says where", () => {
  const config = { checks: [{ run: CHECK, cwd: '.' }, 'test -f here'] };
  const { box } = project({ '.ralph-hooksrc.json': JSON.stringify(config), 'pkg/here': '' });
  const started = box.cli(['start', 'fix sum', '--light'], { cwd: 'pkg' }).stdout;
  expect(started).toContain(`\`${CHECK}\` in the top folder (config), \`test -f here\` in pkg/ (config)`);
  expect(box.cli(['verify'], { cwd: 'pkg' }).stdout).toMatch(/FAIL.*adds two numbers.*PASS/s);
  box.write(FIX).cli(['verify'], { cwd: 'pkg' });
  expect(box.cli(['next'], { cwd: 'pkg' }).stdout).toContain('`test -f here` in pkg/ exited 0');
});
