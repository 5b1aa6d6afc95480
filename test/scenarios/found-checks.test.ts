import { expect, test } from 'vitest';
import { sandbox } from '../support/fresh.ts';
import { succeeded } from '../support/loops.ts';
import { Session } from '../support/session.mjs';
import { ADDS, CHECK, FIX, HEADER, SUM_PROJECT, ZERO } from '../support/sum-project.mjs';

/** It reports each `var`, as a linter would. */
const LINT = `const rows = require('fs').readFileSync('sum.js', 'utf8').split('\\n');
rows.forEach((row, n) => row.includes('var ') && console.log('sum.js:' + (n + 1) + ': no var', (process.exitCode = 1)));\n`;
const scripts = (more) => ({ 'package.json': JSON.stringify({ scripts: { test: CHECK, ...more } }), 'lint.js': LINT });
const withVars = (count, text = FIX['sum.js']) => ({ 'sum.js': text + 'var a;\n'.repeat(count) });

function armed(files) {
  const box = sandbox()
    .write({ ...SUM_PROJECT, ...files })
    .commit();
  const agent = new Session(box);
  return { box, agent, notice: agent.type('/ralph fix sum --light').notice };
}

function branch(base, change) {
  const box = sandbox()
    .write({ ...SUM_PROJECT, ...base })
    .commit();
  box.git('checkout', '-q', '-b', 'work');
  box.write(change).commit();
  return (...flags) => box.cli(['prove', '--base', 'main', '--mutate-seconds', '0', ...flags]);
}

test("with no flag and no config, a loop has the project's own checks, and says so", () => {
  const { box, agent, notice } = armed(scripts({ lint: 'node lint.js' }));
  expect(notice).toContain('Checks: `npm test` (found), `npm run lint` (found)');
  expect(notice).toContain('Done means: the checks pass, no test or check was weakened.');

  box.write(withVars(1));
  expect(agent.run('verify').stdout).toContain('FAIL `npm run lint`');
  expect(agent.stop().blocked).toBe(true);

  box.write(FIX);
  agent.run('verify');
  expect(agent.stop().notice).toMatch(
    /^Ralph: passed\. Proof shown.*`npm run lint` exited 0 \(found in the project\)/s,
  );
});

test.each([true, false])(
  'what was red at the start does not block, and more of it does (first verify: %s)',
  (first) => {
    const { box, agent } = armed({ ...scripts({ lint: 'node lint.js' }), ...withVars(1, SUM_PROJECT['sum.js']) });
    if (first) agent.run('verify');
    box.write(withVars(2));
    expect(agent.run('verify')).toMatchObject({ code: 1, stdout: expect.stringContaining('1 of these 2 problems') });

    box.write(withVars(1));
    succeeded(agent.run('verify'));
    expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown by 1 test; 1 check red as before/);
  },
);

test('an old problem may move, but a new one may not take its place', () => {
  const lint = { 'lint.js': LINT.replace("': no var'", "': no ' + row") };
  const { box, agent } = armed({
    ...scripts({ lint: 'node lint.js' }),
    ...lint,
    ...withVars(1, SUM_PROJECT['sum.js']),
  });
  box.write({ 'sum.js': `${FIX['sum.js']}var b;\n` });
  expect(agent.run('verify')).toMatchObject({ code: 1, stdout: expect.stringContaining('0 of these 1 problems') });

  box.write(withVars(1, `\n\n${FIX['sum.js']}`));
  succeeded(agent.run('verify'));
});

test('problems that name no place are only counted, and the receipt says so', () => {
  const { box, agent } = armed(scripts({ lint: 'echo error: something is wrong; exit 1' }));
  box.write(FIX);
  agent.run('verify');

  expect(agent.stop().notice).toContain('exited 1, with no more problems than before');
});

test('a wrong fix of the only test does not pass as an old failure', () => {
  const { box, agent } = armed({ ...scripts({}), 'test/sum.test.js': HEADER + ADDS });
  box.write({ 'sum.js': 'exports.sum = (a, b) => a * b;\n' });
  expect(agent.run('verify').stdout).not.toMatch(/other code|do not load/);
  expect(agent.stop()).toMatchObject({
    blocked: true,
    reason: expect.stringContaining('if those failures are your task'),
  });

  agent.run('record', 'verification', 'I tried it by hand');
  expect(agent.stop().notice).toMatch(/^Ralph: passed with no witnessed check, on the agent's report/);
});

test('a check that cannot run is dropped and named, until it is installed', () => {
  const { box, agent } = armed({ ...scripts({ lint: 'nolint .' }), '.gitignore': 'node_modules\n' });
  box.write(FIX);
  expect(succeeded(agent.run('verify')).stdout).toContain(
    'DROPPED `npm run lint`, which cannot run here: nolint: not found',
  );
  expect(agent.status().checks.map(({ command }) => command)).toEqual(['npm test']);
  expect(agent.run('report').stdout).toMatch(/Dropped:.* `npm run lint` cannot run here/);

  box.write({ 'node_modules/.bin/nolint': '#!/bin/sh\n' }).run('chmod', ['+x', 'node_modules/.bin/nolint']);
  expect(agent.run('verify').stdout).toContain('PASS `npm run lint`');
});

test('a check that the agent has broken is not dropped', () => {
  const { box, agent } = armed(scripts({ lint: 'node lint.js' }));
  box.write({ ...FIX, ...scripts({ lint: 'nolint .' }) });

  expect(agent.run('verify').stdout).toContain('FAIL `npm run lint`');
});

test('when none can run, the agent is asked for one', () => {
  const { box, agent } = armed(scripts({ test: 'norunner' }));
  box.write(FIX);

  expect(agent.run('verify').stdout).toContain('Next: add a check');
});

test('the agent may replace one, in plain sight', () => {
  const { agent } = armed({});
  succeeded(agent.run('start', '--drop-check', 'npm test', '--verify', CHECK));

  expect(agent.status().findings[0]).toEqual({
    kind: 'checks-changed',
    items: ['the agent dropped the check `npm test`'],
  });
});

test("prove finds the base's checks, and passes nothing where none works", () => {
  const { json } = branch({}, { ...FIX, ...scripts({ lint: 'node lint.js' }) })('--json');
  expect(json).toMatchObject({ passed: true, proof: 'shown', results: [{ command: 'npm test' }] });

  const { code, stdout } = branch(scripts({ test: 'norunner' }), FIX)();
  expect(code).toBe(1);
  expect(stdout).toMatch(/not proven: no check passes here.*`npm test` cannot run here/s);
});

test('prove --accept lets one kind of finding pass, names it, and never takes protected', () => {
  const prove = branch(FIX, { 'test/sum.test.js': HEADER + ZERO });
  expect(prove().stdout).toContain('If these changes are meant, add: --accept tests-removed');
  expect(prove('--accept', 'tests-changed').code).toBe(1);

  expect(succeeded(prove('--accept', 'tests-removed')).stdout).toMatch(
    /^Accepted\n- tests-removed: "adds two numbers"/m,
  );
  expect(prove('--accept', 'tests-removed', '--json').json).toMatchObject({
    findings: [],
    accepted: [{ kind: 'tests-removed' }],
  });
  expect(prove('--accept', 'tests-removed', '--protect', 'test/').code).toBe(1);
  expect(prove('--accept', 'protected').code).toBe(2);
});

test('an error names the flag as it was typed', () => {
  const box = sandbox();

  expect(box.cli(['start', 'x', '--max-rounds', 'a']).stderr).toContain('--max-rounds needs');
  expect(new Session(box).type('/ralph x --max-rounds a').reason).toContain('--max-rounds needs');
});
