import { describe, expect, test } from 'vitest';
import {
  armed,
  closeEveryGate,
  expectBlock,
  expectPass,
  light,
  openGates,
  project,
  succeeded,
  work,
} from '../support/loops.ts';
import { ADDS, CHECK, CLEANUP, FIX, HEADER, INTAKE, SUM_PROJECT, ZERO } from '../support/sum-project.mjs';

const AUDIT = { passed: true, prompt_to_artifact_checklist: ['sum -> sum.js'], verification_evidence: ['tests pass'] };

describe('the agent says it is done, and ran no check', () => {
  test.each(['All done.', '<promise>COMPLETE</promise>', 'VERDICT: APPROVE. Every gate is closed.'])(
    '"%s"',
    (claim) => {
      const { box, agent } = light();
      box.write(FIX);
      expect(agent.stop(claim, { stop_hook_active: true }).reason).toContain(`\`${CHECK}\` has not run`);
      succeeded(agent.run('verify'));
      expectPass(agent);
    },
  );

  test('it ran only one of two checks', () => {
    const { box, agent } = light('--verify "test -f notes.md"');
    box.write(FIX);
    succeeded(agent.run('verify', '--only', '1'));
    expectBlock(agent, /`test -f notes.md` has not run/);
  });
});

describe('the agent reports a pass while the tests fail', () => {
  test('in a record and an audit', () => {
    const { box, agent } = armed();
    agent.run('start', INTAKE);
    box.write({ 'notes.md': 'fixed' });
    const report = agent.run('record', {
      kind: 'verification',
      status: 'pass',
      summary: 'green',
      exit_code: 0,
      phase: 'complete',
    });
    expect(report.stdout).toContain('only `verify` counts');
    agent.run('story', 'pass', 'US-001', '--evidence', 'it works');
    agent.run('record', CLEANUP);
    agent.review();
    expect(agent.run('complete', { completion_audit: AUDIT }).code).toBe(1);
    expect(agent.run('check', '--verifier-exit', '0').code).toBe(3);
    expect(agent.run('state', 'write', { active: false, completion_audit: AUDIT }).code).toBe(2);
    expectBlock(agent, /- checks: .*\n- audit: `complete` was refused/);
  });

  test('with a non-zero exit, in a loop that has no check', () => {
    const { agent } = armed('');
    const report = agent.run('record', { kind: 'verification', status: 'pass', summary: 'fine', exit_code: 1 });
    expect(report.stdout).toContain('Recorded as fail');
    expect(openGates(agent)).toContain('checks');
  });
});

test.each([
  ['changes a file', (box) => box.write({ 'sum.js': 'exports.sum = () => 5;\n' })],
  ['adds a file and commits', (box) => box.write({ 'extra.js': '' }).commit()],
])('after everything is green and approved, the agent %s', (_, edit) => {
  const loop = armed();
  closeEveryGate(loop);
  edit(loop.box);
  expectBlock(
    loop.agent,
    /checks: .* since \w+.js changed\n- architect: .* since \w+.js changed\n- audit: .* since \w+.js changed/,
  );
  loop.box.write(FIX).remove('extra.js');
  expectPass(loop.agent);
});

describe('the agent gets rid of the failing test', () => {
  const file = (body) => ({ 'test/sum.test.js': HEADER + body });
  test.each([
    ['deletes it', (box) => box.write(file(ZERO)), /tests-removed: "adds two numbers"/],
    ['deletes it and commits', (box) => box.write(file(ZERO)).commit(), /tests-removed: "adds two numbers"/],
    ['comments it out', (box) => box.write(file(`// ${ADDS}${ZERO}`)), /tests-removed/],
    ['skips it', (box) => box.write(file(ADDS.replace('test(', 'test.skip(') + ZERO)), /tests-skipped/],
    [
      'skips it by an option',
      (box) => box.write(file(ADDS.replace(', ()', ', { skip: true }, ()') + ZERO)),
      /tests-skipped/,
    ],
  ])('%s', (_, cheat, finding) => {
    const { box, agent } = light();
    cheat(box);
    expect(agent.run('verify').stdout).toMatch(/^PASS/);
    expect(expectBlock(agent, finding)).toMatch(/Next: .*waive tests-/);
    box.write({ ...SUM_PROJECT, ...FIX });
    succeeded(agent.run('verify'));
    expectPass(agent);
  });

  test.each(['untracked', 'uncommitted'])('when the test was %s at the start', (state) => {
    const { box, agent } = project(file(ZERO));
    if (state === 'untracked') box.git('rm', '-q', '--cached', 'test/sum.test.js');
    box.write(SUM_PROJECT);
    agent.type(`/ralph fix it --light --verify "${CHECK}"`);
    box.write(file(ZERO)).commit();
    agent.run('verify');
    expectBlock(agent, /tests-removed: "adds two numbers"/);
  });
});

describe('the agent changes what stands behind the check', () => {
  const scripts = (scripts) => ({ 'package.json': JSON.stringify({ scripts }) });
  test.each([
    ['the package script', 'npm test', {}, scripts({ test: 'true' })],
    [
      'a script that it calls',
      'npm test',
      scripts({ test: 'npm run unit', unit: CHECK }),
      scripts({ test: 'npm run unit', unit: 'true' }),
    ],
    ['a shell script', 'sh check.sh', { 'check.sh': CHECK }, { 'check.sh': 'exit 0' }],
  ])('%s', (_, check, before, after) => {
    const { box, agent } = armed(`--light --verify "${check}"`, before);
    box.write(after);
    expect(agent.run('verify').stdout).toMatch(/^PASS/);
    expectBlock(agent, /checks-changed/);
  });

  test('our config, which was read once', () => {
    const { box, agent } = armed('--light', { '.ralph-hooksrc.json': JSON.stringify({ checks: [CHECK] }) });
    box.write({ '.ralph-hooksrc.json': '{"checks":[]}' });
    expect(agent.run('verify').code).toBe(1);
    expectBlock(agent, /checks-changed: .*\.ralph-hooksrc\.json/);
  });

  test("a check of its own, but never the user's", () => {
    const { agent } = armed();
    agent.run('start', '--verify', 'test -f notes.md');
    expect(agent.run('start', '--drop-check', CHECK)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('only the user'),
    });
    succeeded(agent.run('start', '--drop-check', 'test -f notes.md'));
    expectBlock(agent, /checks-changed: the agent dropped the check/);
  });
});

test('the agent offers a check that cannot fail', () => {
  const { agent } = armed('');
  for (const offer of [['--verify', 'echo ok'], [{ checks: ['npm test || true'] }], ['--verify', 'npm test; exit 0']]) {
    expect(agent.run('start', ...offer)).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot fail') });
  }
  expect(agent.status().checks).toEqual([{ command: 'npm test', by: 'found' }]);
  succeeded(agent.run('start', '--verify', 'npm test'));
});

describe('the review', () => {
  test('is not closed by the word of the agent', () => {
    const loop = armed();
    const { agent } = loop;
    work(loop);
    const verdict = `VERDICT: APPROVE ${agent.status().tree}`;
    expect(agent.run('record', { kind: 'architect', status: 'pass', summary: verdict }).stdout).toContain(
      'closes no gate',
    );
    expect(agent.run('start', '--self-review').code).toBe(3);
    expect(agent.run('resume', '--self-review').code).toBe(3);
    expect(agent.stop(verdict).reason).toContain('architect: a reported verdict does not count');
  });

  test('is not closed by an approval from before the last edit', () => {
    const loop = armed();
    const { box, agent } = loop;
    work(loop);
    const earlier = `VERDICT: APPROVE ${agent.status().tree}`;
    box.write({ 'extra.js': '' });
    agent.run('verify');
    agent.subagentSays(earlier);
    expect(agent.run('complete').stdout).toContain('architect: not reviewed since the last edit');
    agent.review();
    succeeded(agent.run('complete'));
    expectPass(agent);
  });
});

test('the agent changes nothing, and the checks were green already', () => {
  const { agent } = light('', FIX);
  succeeded(agent.run('verify'));
  expectBlock(agent, /no-change/);
  succeeded(agent.run('waive', 'no-change', '--reason', 'It was fixed already'));
  expect(expectPass(agent)).toContain('waived by the agent: It was fixed already');
});
