import { expect, test } from 'vitest';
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
import { CHECK, CLEANUP, FIX, INTAKE } from '../support/sum-project.mjs';

test('an agent that follows each printed step passes in six calls, with a receipt', () => {
  const { box, agent } = project();
  const arming = agent.type(`/ralph fix the failing test --verify "${CHECK}"`);
  expect(arming.notice).toContain(`Checks: \`${CHECK}\` (user)\nBudget: 50 iterations, 8 h`);
  expect(arming.context).toMatch(/Next: .*start --outcome/);
  expect(agent.run('start', INTAKE).stdout).toMatch(/Next: run `ralph-hooks verify` before any edit/);

  const first = agent.run('verify');
  expect(first.code).toBe(1);
  expect(first.stdout).toMatch(/FAIL .*adds two numbers.*-1 !== 5.*Story US-001/s);
  expect(expectBlock(agent, /^\[RALPH - ITERATION 1\/50\]/)).toMatch(
    /Task: fix the failing test\n.*Last failure.*Next: /s,
  );

  box.write(FIX);
  expect(agent.run('verify').stdout).toMatch(/^PASS .*story pass US-001/s);
  expect(agent.run('story', 'pass', 'US-001', '--evidence', 'it adds').stdout).toContain('record cleanup');
  expect(agent.run('record', CLEANUP).stdout).toContain('start the `ralph-architect` subagent');
  agent.review();
  expect(succeeded(agent.run('complete')).stdout).toMatch(
    /^Audit accepted\.\nClose your final message with: .*no waivers.*\nNext: .*end your turn/,
  );
  expect(box.cli(['audit']).code).toBe(1);

  const receipt = expectPass(agent);
  expect(receipt).toContain(`- witnessed: \`${CHECK}\` failed before, passes now (chosen by the user)`);
  expect(receipt).toContain('- witnessed: the architect approved');
  expect(receipt).toContain('- US-001 Make sum add (reported: it adds)');
  const status = agent.status();
  expect(status).toMatchObject({
    status: 'passed',
    active: false,
    outcome: 'finished',
    phase: 'complete',
    driver: 'hook',
    session_id: agent.id,
    iteration: 1,
    completion_audit: { passed: true },
    completion_audit_gate: 'passed',
  });
  expect(box.read(status.receipt_path)).toBe(`${receipt}\n`);
  expect(status.context_snapshot_path).toMatch(/^\.ralph-hooks\/context\/fix-the-failing-test-\d{8}T\d{6}Z\.md$/);
  expect(box.read(status.context_snapshot_path)).toContain('- sum adds');
  expect(box.git('status', '--porcelain')).toBe('M sum.js');
  expect(agent.stop()).toEqual({ blocked: false });

  expect(box.commit().cli(['audit']).code).toBe(0);
  expect(box.write({ 'sum.js': '' }).cli(['audit'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Not proven'),
  });
});

test.each([
  ['--light', ['checks', 'integrity']],
  ['--no-deslop', ['context', 'stories', 'checks', 'integrity', 'architect', 'audit']],
  ['', ['context', 'stories', 'checks', 'integrity', 'cleanup', 'architect', 'audit']],
])('the gates of a loop with the flags "%s"', (flags, gates) => {
  const { agent } = armed(`--verify "${CHECK}" ${flags}`);
  expect(agent.status().gates.map(({ name }) => name)).toEqual(gates);
});

test('a light loop passes on its check alone, and is refused without one', () => {
  const { box, agent } = light();
  box.write(FIX);
  succeeded(agent.run('verify'));
  expectPass(agent);
  agent.box.remove('package.json');
  expect(agent.type('/ralph --light tidy up').reason).toContain('none was found');
});

test('--self-review accepts a reported verdict, and the receipt says so', () => {
  const loop = armed(`--verify "${CHECK}" --self-review`);
  work(loop);
  succeeded(loop.agent.run('record', { kind: 'architect', status: 'pass', summary: 'Looks right' }));
  succeeded(loop.agent.run('complete'));
  expect(expectPass(loop.agent)).toContain('- reported: the architect approved');
});

test('a rejection comes back with its findings, to the agent and to the next reviewer', () => {
  const loop = armed();
  const { agent } = loop;
  work(loop);
  agent.review('REJECT', 'sum.js:1 ignores strings');
  expectBlock(agent, /architect: rejected.*sum\.js:1 ignores strings/s);
  expect(agent.run('brief').stdout).toMatch(/Depth: STANDARD.*sum\.js \(modified\).*Earlier rejections:\n- sum\.js:1/s);
  expect(agent.run('complete').code).toBe(1);
  expect(agent.status()).toMatchObject({
    completion_audit_gate: 'blocked',
    completion_audit_refusal: 'architect: rejected',
  });
});

test('a reviewer with no verdict is sent back once, and other subagents are left alone', () => {
  const loop = armed();
  const { agent } = loop;
  work(loop);
  expect(agent.subagentSays('Looks good').reason).toContain('VERDICT: APPROVE <tree>');
  expect(agent.subagentSays('Looks good').blocked).toBe(false);
  const approval = `VERDICT: APPROVE ${agent.status().tree}`;
  expect(agent.subagentSays(approval, { agent_type: 'general-purpose' }).blocked).toBe(false);
  expect(openGates(agent)).toContain('architect');
  agent.subagentSays(approval, { agent_type: 'ralph-hooks:ralph-architect' });
  expect(openGates(agent)).toEqual(['audit']);
});

test('after compaction the task, stories, notes and next step come back', () => {
  const { agent } = armed();
  agent.run('start', INTAKE);
  agent.run('record', { kind: 'note', summary: 'The cache is not the cause' });
  const { context } = agent.begin('compact');
  expect(context).toContain(`session id: ${agent.id}`);
  expect(context).toMatch(/Task: fix the failing test.*US-001 Make sum add.*The cache is not the cause.*Next: /s);
});

test('an agent may arm the loop itself, in a session that the hooks have heard', () => {
  const loop = project();
  loop.agent.begin();
  const started = succeeded(loop.agent.run('start', { task: 'fix sum', checks: [CHECK], ...INTAKE }));
  expect(started.stderr).toBe('');
  expectBlock(loop.agent, /Task: fix sum/);
  closeEveryGate(loop);
  expect(expectPass(loop.agent)).toContain('(chosen by the agent)');
});

test('a loop that no hook will hold says so, and `next` ends it', () => {
  const { box, agent } = project();
  expect(agent.run('start', 'fix sum', '--light', '--verify', CHECK).stderr).toMatch(
    /^WARNING: no hook will hold this loop/,
  );
  box.write(FIX);
  expect(agent.run('verify').stdout).toContain('run `ralph-hooks next` to end the loop');
  expect(agent.run('next')).toMatchObject({ code: 4, stdout: expect.stringContaining('Ralph: passed') });
});

test('a long task is shown by its head and a path, and the rest of the prompt stays within 1.5 KB', () => {
  const { box, agent } = project({
    'noisy.sh': 'yes "Error: something long and dull went wrong here" | head -500; exit 1',
  });
  const task = `rewrite ${'é'.repeat(20_000)}`;
  agent.type(`/ralph ${task} --verify "sh noisy.sh"`);
  agent.run('start', {
    stories: [
      { title: 'Big', acceptanceCriteria: Array.from({ length: 40 }, (_, n) => `case ${n} ${'x'.repeat(80)}`) },
    ],
  });
  agent.run('verify');
  const prompt = expectBlock(agent, /The whole task is in/);
  expect(box.read(/The whole task is in (.*)\)/.exec(prompt)[1])).toBe(task);
  expect(Buffer.byteLength(prompt.replace(/(?<=Task: ).*\n.*/, ''))).toBeLessThanOrEqual(1500);
  expect(prompt).toMatch(/Next: .*$/);
});
