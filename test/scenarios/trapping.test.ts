import { describe, expect, test } from 'vitest';
import { armed, expectBlock, expectPass, light, minutesLater, project, succeeded } from '../support/loops.ts';
import { capturedPayload, Session } from '../support/session.mjs';
import { CHECK, FIX } from '../support/sum-project.mjs';

const FREE = { blocked: false };
const tasksOf = (name) => ({ background_tasks: capturedPayload(name).background_tasks });

test('a second session is free, and its own loop keeps its own count', () => {
  const { box, agent } = light();
  const other = new Session(box, 'session-2');
  expect(other.stop()).toEqual(FREE);
  expect(other.status()).toEqual({ exists: false });
  expect(other.run('cancel', '--id', agent.status().id).stderr).toContain('belongs to another session');
  expect(other.type('/ralph write docs').notice).toContain("Each loop's edits make the other's evidence stale");
  expectBlock(agent, /ITERATION 1\/50.*fix the failing test/s);
  expectBlock(agent, /ITERATION 2\/50/);
  expectBlock(other, /ITERATION 1\/50.*write docs/s);
  expect(box.cli(['cancel']).stderr).toContain('Several loops are open');
});

describe('budgets', () => {
  test('a cap of N gives N continuations, and only the user raises it', () => {
    const { box, agent } = light('--max-iterations 2');
    expectBlock(agent, /ITERATION 1\/2/);
    expectBlock(agent, /ITERATION 2\/2.*last iteration/);
    expect(agent.stop().notice).toMatch(/^Ralph: not finished, exhausted.*To go on: \/ralph resume \S+ --add 10$/s);
    expect(agent.stop()).toEqual(FREE);
    expect(agent.run('resume', '--add', '5').code).toBe(3);
    expect(agent.type('/ralph resume').reason).toContain('--add 10');
    expect(agent.status()).toMatchObject({ status: 'exhausted', outcome: 'blocked', iteration: 2, max_iterations: 2 });
    agent.type('/ralph resume --add 1');
    expectBlock(agent, /ITERATION 3\/3/);
    box.write(FIX);
    agent.run('verify');
    expectPass(agent);
  });

  test('any command notices that the time is spent', () => {
    const { box, agent } = light('--max-minutes 30');
    agent.env = minutesLater(box, 31);
    expect(agent.run('verify')).toMatchObject({ code: 4, stderr: expect.stringContaining('30 minutes is spent') });
    expect(agent.stop().notice).toContain('--add-minutes');
    agent.type('/ralph resume --add-minutes 10');
    expectBlock(agent, /ITERATION 1/);
  });

  test('time spent waiting for the user is not running time', () => {
    const { box, agent } = light('--max-minutes 30');
    agent.run('ask', 'Which?');
    agent.env = minutesLater(box, 300);
    agent.type('This one');
    expectBlock(agent, /ITERATION 1/);
  });
});

describe('stalls', () => {
  const attempts = (agent, box, outputs) =>
    outputs.map((output, index) => {
      box.write({ 'out.txt': output, 'try.txt': `${index}` });
      return agent.run('verify');
    });
  const failing = () => armed('--light --verify "cat out.txt; exit 1"');

  test('the same failure after three fixes stalls, whatever its noise, with a warning first', () => {
    const { box, agent } = failing();
    const runs = attempts(
      agent,
      box,
      [12, 340, 7].map((ms) => `FAIL adds (${ms} ms) at 0x7f${ms}ab12\n`),
    );
    expect(runs.map(({ code }) => code)).toEqual([1, 1, 4]);
    expect(runs[1].stdout).toContain('once more stalls the loop');
    expect(agent.stop().notice).toMatch(/^Ralph: not finished, stalled: the same failure 3 times in a row/);
    agent.type('/ralph resume');
    expect(attempts(agent, box, ['FAIL adds (1 ms) at 0x7f1ab12\n'])[0].code).toBe(1);
  });

  test.each([
    ['falling failure counts', ['5 failed\n', '4 failed\n', '3 failed\n']],
    ['blank output', ['', '\n', '']],
  ])('%s go on', (_, outputs) => {
    const { box, agent } = failing();
    attempts(agent, box, outputs);
    expectBlock(agent, /ITERATION 1/);
  });

  test('running a check again without an edit is no attempt', () => {
    const { box, agent } = failing();
    box.write({ 'out.txt': 'FAIL' });
    expect([1, 2, 3].map(() => agent.run('verify').code)).toEqual([1, 1, 1]);
  });

  test('three empty turns stall, and an edit starts the count again', () => {
    const { box, agent } = armed();
    agent.stop('');
    box.write({ 'notes.md': '' });
    agent.stop('');
    agent.stop('');
    expect(agent.stop('').reason).toContain('One more stop without progress stalls the loop');
    expect(agent.stop('').notice).toMatch(/^Ralph: not finished, stalled: 3 stops with no edit/);
  });
});

test('`ask` lets the agent stop; the answer resumes the loop, and a wake-up does not', () => {
  const { agent } = light();
  succeeded(agent.run('ask', 'Which database?'));
  expect(agent.stop().notice).toMatch(
    /^Ralph: not finished, waiting for your answer\.\n\nWhich database\?\n\nYour next message[^\n]*$/,
  );
  agent.type(capturedPayload('user-prompt-submit-task-notification').prompt);
  expect(agent.stop()).toEqual(FREE);
  expect(agent.status()).toMatchObject({ status: 'waiting', outcome: 'askuserQuestion' });
  expect(agent.type('Postgres').context).toContain('the loop goes on');
  expectBlock(agent, /ITERATION 1/);
  expect(agent.run('brief').stdout).toContain('Which database? -> Postgres');
});

test('a stop is free while the reviewer, `verify` or a named task runs, but not for a dev server', () => {
  const { agent } = armed();
  const shell = (command) => ({ background_tasks: [{ type: 'shell', status: 'running', command }] });
  expect(agent.stop('', tasksOf('stop-background-subagent')).notice).toContain('waiting for a subagent');
  expect(agent.stop('', shell('~/.local/bin/ralph-hooks verify')).notice).toContain('waiting for `verify`');
  expect(agent.stop('', { permission_mode: 'plan' })).toEqual(FREE);
  succeeded(agent.run('wait', '--reason', 'the build'));
  expect(agent.stop('', shell('make release')).notice).toContain('waiting for the build');
  expect(agent.stop('', shell('npm run dev')).reason).toContain('ITERATION 1/');
});

test("yesterday's loop pauses; a new session is told of it, is not held, and can adopt it", () => {
  const { box, agent } = light();
  const { id } = agent.status();
  const today = new Session(box, 'session-2');
  today.env = agent.env = minutesLater(box, 13 * 60);
  expect(today.begin().notice).toMatch(new RegExp(`unfinished \\(paused\\).*/ralph resume ${id}`));
  expect(today.stop()).toEqual(FREE);
  expect(agent.stop().notice).toContain('nothing happened for 12 hours');

  expect(today.type('/ralph resume --verify "test -f sum.js"').context).toContain('Task: fix the failing test');
  expectBlock(today, /ITERATION 1\/50.*test -f sum\.js/s);
  expect(agent.stop()).toEqual(FREE);
});

describe('a prompt typed into a running loop', () => {
  test('pauses it when the agent only answers', () => {
    const { agent } = light();
    agent.type('what time is it?');
    expect(agent.stop('Noon.').notice).toMatch(/^Ralph: not finished, paused: you took over.*\/ralph resume/s);
    expect(agent.status()).toMatchObject({ status: 'paused', outcome: 'userinterlude', iteration: 0 });
  });

  test.each([
    ['edits', ({ box }) => box.write(FIX)],
    ['runs a loop command', ({ agent }) => agent.run('next')],
  ])('leaves it running when the agent %s', (_, act) => {
    const loop = light();
    loop.agent.type('look at sum.js');
    act(loop);
    expectBlock(loop.agent, /ITERATION 1/);
  });
});

test('the hook itself carries out status, pause, resume and cancel', () => {
  const { agent } = project();
  expect(agent.type('/ralph status').reason).toContain('this session has no loop');
  agent.type(`/ralph fix sum --verify "${CHECK}"`);
  expect(agent.type('/ralph status').reason).toContain('fix sum');
  expect(agent.type('/ralph pause').reason).toContain('paused by the user');
  expect(agent.stop()).toEqual(FREE);
  agent.type('/ralph resume');
  expectBlock(agent, /ITERATION 1/);
  expect(agent.type('/ralph cancel').reason).toContain('cancelled by the user');
  expect(agent.stop()).toEqual(FREE);
  expect(agent.type('/ralph resume').reason).toContain('It cannot go on');
});

test('a mention of Ralph arms nothing', () => {
  const { box, agent } = project();
  for (const prompt of [
    'Is ralph installed?',
    "don't stop the server",
    'what does /ralph do?',
    '/ralph-plan a parser',
    '/ralphs x',
  ]) {
    expect(agent.type(prompt), prompt).toEqual(FREE);
  }
  expect(agent.stop()).toEqual(FREE);
  expect(box.exists('.ralph-hooks')).toBe(false);
});

test('RALPH_HOOKS=0 switches the hooks off', () => {
  const { agent } = light();
  agent.env = { RALPH_HOOKS: '0' };
  expect(agent.stop()).toEqual(FREE);
  expect(agent.status().iteration).toBe(0);
});
