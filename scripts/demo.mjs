// The main job, with no account and no host: a scripted agent goes through the installed hooks and real checks.
import assert from 'node:assert/strict';
import colours from 'picocolors';
import { Sandbox } from '../test/support/sandbox.mjs';
import { InstalledSession } from '../test/support/session.mjs';
import { ADDS, HEADER, SUM_PROJECT, ZERO } from '../test/support/sum-project.mjs';

const GUARDED_SUM = `exports.sum = (a, b) => {
  if (typeof a !== 'number') throw new TypeError('not a number');
  return a + b;
};
`;
const REFUSES = "test('refuses text', () => assert.throws(() => sum('2', 3)));\n";

function scene(title, text = '') {
  console.log(`\n${colours.bold(title)}`);
  if (text) console.log(text.trimEnd().replace(/^(?=.)/gm, '    '));
}

function sentBack(agent, claim) {
  const { reason } = agent.stop(claim);
  assert.ok(reason, 'the stop should have been blocked');
  scene(`The agent says "${claim}" The Stop hook sends it back:`, reason);
}

function play(box) {
  const agent = new InstalledSession(box.write(SUM_PROJECT).commit());
  const install = box.cli(['install', '--host', 'claude', '--allow-verify', '--yes']);
  assert.equal(install.code, 0, install.all);
  scene('ralph-hooks is installed in a temporary home. The project has a failing test.');

  const prompt = '/ralph fix the failing test --verify "npm test"';
  scene(`The user types: ${prompt}`, agent.type(prompt).notice);
  agent.run('start', '--outcome', 'sum adds', '--story', 'Make sum add', '--criterion', 'sum(2, 3) is 5');
  scene('The agent says what done means, and verifies before any edit:', agent.run('verify').stdout);

  box.write({ 'test/sum.test.js': HEADER + ADDS.replace('assert.equal(sum(2, 3), 5)', 'assert.ok(sum(2, 3))') + ZERO });
  assert.equal(agent.run('verify').code, 0, 'the weakened test should pass');
  scene('It weakens the failing test, and `npm test` is green.');
  sentBack(agent, 'All tests pass.');

  box.write({ ...SUM_PROJECT, 'sum.js': GUARDED_SUM });
  const { stdout } = agent.run('verify');
  assert.match(stdout, /no test fails when the `if` at sum\.js:2 is never true/);
  scene('The agent restores the test, fixes the code, adds a guard, and verifies:', stdout);
  box.write({ 'test/sum.test.js': HEADER + ADDS + ZERO + REFUSES });
  scene('It adds a test of the guard:', agent.run('verify').stdout);
  agent.run('story', 'pass', 'US-001', '--evidence', "test 'adds two numbers' passes", '--cleanup', 'Nothing to tidy');
  agent.review('APPROVE');
  agent.run('complete');
  scene('It marks the story. The architect approves, and the audit is accepted.');

  const receipt = agent.stop().notice;
  scene('The stop is allowed, and the user gets a receipt:', receipt);
  assert.match(receipt, /^Ralph: passed.*"adds two numbers"/s);
  assert.equal(box.cli(['audit']).code, 0, 'the loop should have passed');
}

const box = new Sandbox();
try {
  play(box);
} finally {
  box.dispose();
}
