// What happens when the user or the agent changes course after a loop is armed.
import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { armed, closeEveryGate, expectPass, light, openGates, project, succeeded } from '../support/loops.ts';
import { Session } from '../support/session.mjs';
import { CHECK, FIX } from '../support/sum-project.mjs';

const PRD = JSON.stringify({ userStories: [{ id: 'A', title: 'Make sum add', passes: false }] });

function startOver(agent) {
  succeeded(agent.run('fail', '--reason', 'hard'));
  agent.type('try once more');
  succeeded(agent.run('start', 'something easier'));
}

test("the agent's second loop keeps the budget, and the read-only and visual gates", () => {
  const { agent } = light('--read-only --max-iterations 4 --max-minutes 9 --url http://localhost/');
  startOver(agent);
  const status = agent.status();
  expect(status).toMatchObject({ task: 'something easier', max_iterations: 4, max_minutes: 9 });
  expect(status.gates.map(({ name }) => name)).toEqual(['checks', 'integrity', 'visual', 'read_only']);
});

test("after the user's own cancel it keeps the checks, and not the gates of that task", () => {
  const { agent } = light('--read-only --url http://localhost/');
  agent.type('/ralph cancel');
  succeeded(agent.run('start', 'rename the variable'));
  const { gates, checks } = agent.status();
  expect(gates.map(({ name }) => name)).toEqual(['checks', 'integrity']);
  expect(checks).toMatchObject([{ command: CHECK }]);
});

test('its receipt names the stories that it left behind', () => {
  const { box, agent } = light('--prd prd.json', { 'prd.json': PRD });
  startOver(agent);
  box.write(FIX);
  agent.run('verify');
  expect(expectPass(agent)).toMatch(/1 waiver.*stories-dropped \(A Make sum add\).*Left undone by loop/s);
});

test("it keeps the user's read-only flag, the protection and the checks that the agent dropped", () => {
  const { agent } = light('--read-only --protect prd.json', { 'prd.json': PRD });
  agent.run('start', '--verify', 'test -f notes.md');
  agent.run('start', '--drop-check', 'test -f notes.md');
  succeeded(agent.run('fail', '--reason', 'hard'));
  agent.type('why did you stop?');
  expect(agent.run('start', 'again', '--prd', 'prd.json').stderr).toContain('They type: /ralph --prd prd.json');
  succeeded(agent.run('start', 'again'));
  expect(agent.run('waive', 'read_only', '--reason', 'x').code).toBe(3);
  expect(agent.status().findings).toMatchObject([{ kind: 'checks-changed' }]);
});

test('a line that opens with a command word does not set the unfinished loop aside', () => {
  const { agent } = light();
  const { id } = agent.status();
  for (const words of ['pause for now', 'resume with 10 more iterations', 'report']) {
    expect(agent.type(`/ralph ${words}`).reason, words).toContain('nothing was armed');
  }
  expect(agent.status()).toMatchObject({ id, status: 'running' });
  expect(agent.type('/ralph -- stop the server from crashing').notice).toContain('armed loop stop-the-server');
});

test('a check that is added later may not point into a clone that the loop cannot see', () => {
  const { box, agent } = project({ '.gitignore': 'app/', 'app/a.js': '' });
  box.git('-C', 'app', 'init', '-q');
  agent.type('/ralph fix the syntax');
  expect(agent.run('start', '--verify', 'cd app && node --check a.js').stderr).toContain('cannot see edits there');
});

test('a light pass writes no approval into the PRD', () => {
  const { box, agent } = light('--prd prd.json', { 'prd.json': PRD });
  box.write(FIX);
  agent.run('verify');
  agent.run('story', 'pass', 'A', '--evidence', 'seen');
  expectPass(agent);
  expect(box.read('prd.json')).toBe(PRD.replace('false', 'true'));
});

test('a story that is added after the review needs a review', () => {
  const loop = armed();
  closeEveryGate(loop);
  succeeded(loop.agent.run('story', 'add', 'Negative numbers', '--criterion', 'sum(-1, 1) is 0'));
  succeeded(loop.agent.run('story', 'pass', 'US-002', '--evidence', 'seen'));
  expect(openGates(loop.agent)).toEqual(['architect', 'audit']);
});

test('after /clear, whoever asks for the loop is told how to take it up', () => {
  const { box, agent } = light();
  const wayOn = `/ralph resume ${agent.status().id}`;
  const cleared = new Session(box, 'session-2');
  expect(cleared.run('status').all).toContain(wayOn);
  expect(cleared.run('next').all).toContain(wayOn);
  expect(cleared.type('/ralph cancel').reason).toContain(wayOn);
  expect(agent.status().status).toBe('running');
});

test('in a project that has moved, the refusal names the way on', () => {
  const { box, agent } = light();
  renameSync(box.project, `${box.project}-moved`);
  box.project += '-moved';
  expect(agent.run('verify').stderr).toContain('rebind-worktree');
  succeeded(agent.run('rebind-worktree'));
  expect(agent.run('verify').stdout).toContain('FAIL');
});

test('arming warns of a flag that set nothing, and of a glob that protects nothing', () => {
  const { agent } = project({ '.gitignore': '.env', '.env': 'KEY=1' });
  const { notice } = agent.type(
    `/ralph --protect .env --protect test/ --verify "${CHECK}" -- fix it --max-iteration 3`,
  );
  expect(notice).toContain('--max-iteration was read as task text');
  expect(notice).toContain('--protect .env matches no file');
});

test('a light loop does not ask whether the task is done, once the agent has said so', () => {
  const { box, agent } = light();
  box.write(FIX);
  expect(agent.run('verify').stdout).toContain('If all of the task is done');
  expect(agent.run('complete').stdout).toMatch(/Audit accepted.*every gate is closed/s);
});

test('on a branch that the loop does not follow, `status` says so once', () => {
  const { box, agent } = light();
  box.git('checkout', '-q', '--orphan', 'other');
  box.commit('other work');
  expect(agent.run('status').stdout.match(/is bound to/g)).toHaveLength(1);
});
