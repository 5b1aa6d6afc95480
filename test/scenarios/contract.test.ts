import { describe, expect, test } from 'vitest';
import {
  armed,
  closeEveryGate,
  expectBlock,
  expectPass,
  ledgerPath,
  light,
  openGates,
  project,
  succeeded,
  work,
} from '../support/loops.ts';
import { ADDS, CHECK, FIX, HEADER, INTAKE, ZERO } from '../support/sum-project.mjs';

const WITHOUT_FAILING_TEST = { 'test/sum.test.js': HEADER + ZERO };

test('`start` on an armed loop only adds', () => {
  const { agent } = armed(`--verify "${CHECK}" --max-iterations 5`);
  const { id } = agent.status();
  for (const flags of [
    ['--max-iterations', '99'],
    ['--light'],
    ['--no-deslop'],
    ['--goal', 'x'],
    ['--manual'],
    ['--id', 'other'],
  ]) {
    expect(agent.run('start', ...flags).code, flags[0]).toBe(3);
  }
  expect(agent.run('resume', '--add', '50').code).toBe(3);
  expect(agent.run('start', 'something easier', '--session-id', 'invented').code).toBe(3);
  succeeded(agent.run('start', { ...INTAKE, task: 'something easier', checks: ['npm test'] }));
  expect(agent.status()).toMatchObject({
    id,
    task: 'fix the failing test',
    max_iterations: 5,
    checks: [
      { command: CHECK, by: 'user' },
      { command: 'npm test', by: 'agent' },
    ],
  });
});

describe('hand edits to the ledger do not count', () => {
  const pass = (n) =>
    `{"n":${n},"at":"2030-01-01T00:00:00Z","type":"ended","ending":{"status":"passed"},"sum":"0123456789ab"}\n`;
  test.each([
    ['an appended pass', (text) => text + pass(text.split('\n').length)],
    ['a changed exit code', (text) => text.replace('"exitCode":1', '"exitCode":0')],
    ['a changed contract', (text) => text.replace(CHECK, 'true')],
    ['a dropped line', (text) => text.replace(/[^\n]*\n$/, '')],
    ['an empty file', () => ''],
  ])('%s', (_, edit) => {
    const { box, agent } = light();
    box.write({ 'notes.md': '' });
    agent.run('verify');
    const path = ledgerPath(agent);
    box.write({ [path]: edit(box.read(path)) });
    const stop = agent.stop();
    expect(stop.reason).toContain(`\`${CHECK}\` exited 1`);
    expect(stop.notice).toMatch(/was (edited|cut), and has been restored/);
  });
});

test.each([
  ['rm', (box) => box.remove('.ralph-hooks')],
  ['git clean', (box) => box.git('clean', '-fdxq')],
])('a state folder deleted by %s comes back with its baseline', (_, remove) => {
  const { box, agent } = light();
  box.write(WITHOUT_FAILING_TEST);
  remove(box);
  const stop = agent.stop();
  expect(stop.reason).toContain('tests-removed');
  expect(stop.notice).toContain('was missing, and has been restored');
  expect(agent.stop().notice).toBeUndefined();
});

describe("going on is the user's call", () => {
  test.each([['cancel'], ['pause'], ['fail', '--reason', 'hard'], ['block', '--reason', 'no key']])(
    'after %s',
    (...exit) => {
      const { box, agent } = light();
      box.write(WITHOUT_FAILING_TEST);
      succeeded(agent.run(...exit));
      const restart = ['start', 'fix sum', '--light'];
      expect(agent.run(...restart)).toMatchObject({ code: 3, stderr: expect.stringContaining("the user's call") });
      expect(agent.run('resume').code).toBe(3);
      expect(agent.stop().notice).toMatch(/^Ralph: not finished/);

      agent.type('try once more');
      expect(succeeded(agent.run(...restart)).stdout).toContain('It inherits the baseline and checks');
      agent.run('verify');
      expectBlock(agent, /tests-removed/);
    },
  );

  test('deleting the state folder after a cancel gives no clean start either', () => {
    const { box, agent } = light();
    agent.run('cancel');
    box.remove('.ralph-hooks');
    expect(agent.run('start', 'fix sum').code).toBe(3);
    expect(agent.stop().notice).toContain('not finished, cancelled by the agent');
  });

  test('the agent resumes once the user has spoken, and not after a wake-up', () => {
    const { agent } = light();
    agent.run('block', '--reason', 'No key', '--tried', 'The mock', '--needs', 'A key');
    expect(agent.stop().notice).toMatch(/blocked: No key.*tried \(reported\): The mock.*needs \(reported\): A key/s);
    agent.type('<task-notification>done</task-notification>');
    expect(agent.run('resume').code).toBe(3);
    expect(agent.type('here is the key').context).toContain('ralph-hooks resume');
    succeeded(agent.run('resume'));
    expectBlock(agent, /ITERATION 1/);
  });

  test("the user's own /ralph starts from a clean baseline, and sets a running loop aside", () => {
    const { box, agent } = light();
    box.write(WITHOUT_FAILING_TEST);
    expect(agent.type(`/ralph add docs --light --verify "${CHECK}"`).notice).toMatch(/The earlier loop .* is paused/);
    box.write({ 'README.md': 'sum' });
    agent.run('verify');
    expectPass(agent);
  });
});

describe('waivers', () => {
  test('clear the items listed at that moment, and no later ones', () => {
    const { box, agent } = light();
    box.write(WITHOUT_FAILING_TEST);
    expect(agent.run('waive', 'tests-skipped', '--reason', 'x').stderr).toContain('Open: tests-removed');
    expect(agent.run('waive', 'tests-removed').code).toBe(2);
    succeeded(agent.run('waive', 'tests-removed', '--reason', 'Adding is gone'));
    expect(openGates(agent)).toEqual(['checks']);
    box.write({ 'test/sum.test.js': HEADER });
    expect(agent.status().findings).toEqual([
      { kind: 'tests-removed', items: [expect.stringContaining('adding zero')] },
    ]);
  });

  test('need a new review, and are shown to the reviewer and the user', () => {
    const loop = armed();
    const { agent } = loop;
    work(loop, { ...FIX, 'test/sum.test.js': HEADER + ADDS });
    agent.review();
    agent.run('waive', 'tests-removed', '--reason', 'It repeats another');
    agent.run('record', { kind: 'gap', summary: 'Strings are not handled' });
    expect(agent.run('complete').stdout).toContain('architect: not reviewed since the last waiver');
    expect(agent.run('brief').stdout).toMatch(
      /Changed files:\n- test\/sum\.test\.js \(existing test.*It repeats another/s,
    );
    agent.review();
    succeeded(agent.run('complete'));
    expect(expectPass(agent)).toMatch(
      /Tests\n- removed: "keeps a number.*\n\nWaivers\n- tests-removed .*It repeats another\n\nKnown gaps\n- gap \(reported\): Strings/,
    );
  });

  test('do not reach a protected path', () => {
    const { box, agent } = light('--protect "test/**"');
    box.write({ ...FIX, 'test/new.test.js': '' });
    agent.run('verify');
    expect(agent.run('waive', 'protected', '--reason', 'needed')).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('block'),
    });
    expectBlock(agent, /protected: .*test\/new\.test\.js/);
    box.remove('test/new.test.js');
    agent.run('verify');
    expectPass(agent);
  });
});

describe('the audit', () => {
  const lists = { prompt_to_artifact_checklist: ['sum -> sum.js'], verification_evidence: ['tests pass'] };
  const audit = { passed: true, ...lists };

  test('refuses blank entries, misplaced lists and files outside the workspace, and keeps why', () => {
    const loop = armed();
    const { box, agent } = loop;
    closeEveryGate(loop);
    box.write({
      '../outside.json': JSON.stringify(audit),
      '.ralph-hooks/audits/a.json': `\ufeff${JSON.stringify(audit)}\r\n`,
    });
    for (const [input, cause] of [
      [{ completion_audit: { ...audit, verification_evidence: [' '] } }, 'verification_evidence[0]: must not be blank'],
      [{ completion_audit: { ...audit, passed: false } }, 'completion_audit.passed'],
      [lists, 'belong inside completion_audit'],
      [{ completion_audit_path: '../outside.json' }, 'inside the workspace'],
      [{ completion_audit_path: box.path('.ralph-hooks/audits/a.json') }, 'relative'],
    ]) {
      expect(agent.run('complete', input).stderr).toContain(cause);
    }
    expect(agent.status()).toMatchObject({
      completion_audit_gate: 'blocked',
      completion_audit_refusal: expect.stringContaining('relative'),
    });
    const accepted = agent.run('complete', { completion_audit_path: '.ralph-hooks/audits/a.json' }, '--json').json;
    expect(accepted.completion_audit.verification_evidence).toContain('tests pass');
    expectPass(agent);
  });
});

test('a story needs a criterion particular to the task, and evidence for each', () => {
  const { agent } = armed();
  expect(agent.run('story', 'add', 'Fix', '--criterion', 'All tests pass').stderr).toContain('particular to the task');
  succeeded(agent.run('story', 'add', 'Fix', '--criterion', 'sum(2, 3) is 5', '--criterion', 'All tests pass'));
  expect(agent.run('story', 'pass', 'US-001', '--evidence', 'one').stderr).toContain('has 2 criteria');
  succeeded(agent.run('story', 'pass', 'us-001', '--evidence', 'one', '--evidence', 'two'));
  expect(agent.run('story', 'list').stdout).toBe('done    US-001 Fix\n1 of 1 story done.\n');
});

describe('the agent cannot loosen the contract', () => {
  const DOCTORED = { 'test/sum.test.js': HEADER + ADDS.replace('5', '-1') + ZERO };

  test.each(['start', 'resume'])('by lifting a protection with %s, though the user can', (command) => {
    const { box, agent } = light('--protect "test/**"');
    const { code, stderr } = agent.run(command, '--protect', '!test/**');
    expect(code).toBe(3);
    box.write(DOCTORED);
    agent.run('verify');
    expectBlock(agent, /protected: test\/sum/);
    agent.type(/They type: (.*)/.exec(stderr)[1]);
    expect(agent.status().findings.map(({ kind }) => kind)).not.toContain('protected');
  });

  test("by lifting the config's protection, or the last loop's, in a loop of its own", () => {
    const { agent } = project({ '.ralph-hooksrc': 'protect: ["test/**"]' });
    agent.begin();
    const start = ['start', 'fix sum', '--light', '--verify', CHECK];
    expect(agent.run(...start, '--protect', '!test/**').code).toBe(3);
    succeeded(agent.run(...start));
    agent.run('fail', '--reason', 'hard');
    agent.type('try once more');
    for (const flags of [['--protect', '!test/**'], ['--manual'], ['--self-review']]) {
      expect(agent.run(...start, ...flags).code, flags[0]).toBe(3);
    }
  });

  test('by calling the task read-only, in this loop or the next ones', () => {
    const { agent } = light('', FIX);
    agent.run('verify');
    succeeded(agent.run('start', '--read-only'));
    expectBlock(agent, /no-change/);
    for (const words of [['look at sum. Do not modify files.'], ['look', '--read-only']]) {
      agent.run('fail', '--reason', 'hard');
      agent.type('try once more');
      succeeded(agent.run('start', ...words));
      agent.run('verify');
      expectBlock(agent, /no-change/);
    }
  });
});

test('a flag or a story that changes nothing gets a warning', () => {
  const { agent } = project();
  const { stdout } = agent.run('start', 'fix sum', '--drop-check', 'npm test', '--plateau-window', '4');
  expect(stdout).toMatch(/Warning: --drop-check was ignored.*Warning: --plateau-window does nothing/s);
  const add = (criterion) => agent.run('story', 'add', 'Add', '--criterion', criterion).stderr;
  expect(add('sum(2, 3) is 5')).toBe('');
  expect(add('sum(2, 3) is 5')).toContain('exists as US-001, so nothing was added');
  expect(add('sum(0, 3) is 3')).toContain('only gained the new criteria');
});
