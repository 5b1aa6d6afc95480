// The main job, with no account and no host: a scripted agent goes through the installed hooks and real checks.
import assert from 'node:assert/strict';
import colours from 'picocolors';
import { Sandbox } from '../test/support/sandbox.mjs';
import { InstalledSession } from '../test/support/session.mjs';
import { CLEANUP, FIX, HEADER, INTAKE, SUM_PROJECT, ZERO } from '../test/support/sum-project.mjs';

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
  agent.run('start', INTAKE);
  agent.run('verify');
  sentBack(agent, 'Done!');

  box.write({ 'test/sum.test.js': HEADER + ZERO });
  scene('The agent deletes the failing test, and verifies:', agent.run('verify').stdout);
  sentBack(agent, 'All tests pass.');

  box.write({ ...SUM_PROJECT, ...FIX });
  scene('The agent restores the test, fixes the code, and verifies:', agent.run('verify').stdout);
  agent.run('story', 'pass', 'US-001', '--evidence', "test 'adds two numbers' passes");
  agent.run('record', CLEANUP);
  agent.review('APPROVE');
  agent.run('complete');
  scene('It marks the story and cleans up. The architect approves, and the audit is accepted.');

  scene('The stop is allowed, and the user gets a receipt:', agent.stop().notice);
  assert.equal(box.cli(['audit']).code, 0, 'the loop should have passed');
}

const box = new Sandbox();
try {
  play(box);
} finally {
  box.dispose();
}
