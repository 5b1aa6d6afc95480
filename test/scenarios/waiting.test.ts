import { expect, test } from 'vitest';
import { expectBlock, light, succeeded } from '../support/loops.ts';

const task = (type: string, status = 'running') => ({ background_tasks: [{ type, status }] });
const wakeUp = (minutes: number) => ({
  session_crons: [{ prompt: 'Check the deploy', next_fire_at: Date.now() + minutes * 60_000 }],
});

test('a workflow is free, and status names it until the agent is back', () => {
  const { agent } = light();
  expect(agent.stop('', task('workflow')).notice).toContain('waiting for a workflow');
  expect(agent.status()).toMatchObject({ waiting_for: 'a workflow', iteration: 0 });
  expect(agent.run('status').stdout).toMatch(/Waiting +for a workflow/);
  expect(agent.stop('', task('workflow', 'completed')).blocked).toBe(true);
  expect(agent.status().waiting_for).toBeNull();
});

test.each([
  ['a task of any kind', task('monitor')],
  ['a wake-up', wakeUp(5)],
])('%s excuses one stop, and only after `wait`', (_, background) => {
  const { agent } = light();
  expect(agent.stop('', background).blocked).toBe(true);
  succeeded(agent.run('wait', '--reason', 'the deploy'));
  expect(agent.stop('', background)).toMatchObject({ blocked: false, notice: expect.stringContaining('the deploy') });
  expect(agent.status().waiting_for).toBe('the deploy');
  expect(agent.stop('', background).blocked).toBe(true);
});

test.each([
  ['after the budget is spent', wakeUp(100_000), {}],
  ['in a headless run, which would exit', wakeUp(5), { CLAUDE_CODE_SESSION_ATTENDED: '0' }],
])('a wake-up %s excuses nothing', (_, background, env) => {
  const { agent } = light();
  agent.env = env;
  succeeded(agent.run('wait', '--reason', 'the deploy'));
  expect(agent.stop('', background).blocked).toBe(true);
});

test('the scheduled prompt is not the user taking over', () => {
  const { agent } = light();
  succeeded(agent.run('wait', '--reason', 'the deploy'));
  agent.stop('', wakeUp(5));
  expect(agent.type('Check the deploy').context).toBeUndefined();
  expectBlock(agent, /ITERATION 1\//);
});
