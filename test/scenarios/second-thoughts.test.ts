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
  expect(expectPass(agent)).toMatch(/Left undone by loop \S+: A Make sum add/);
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
