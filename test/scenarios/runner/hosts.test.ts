import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readAnswer } from '../../../src/hosts/answer.ts';
import { HEADLESS } from '../../../src/hosts/table.ts';
import { FIX, LIGHT, project } from '../../support/runner-project.ts';

const output = (exitCode, events, stderr = '') => {
  return { exitCode, stderr, stdout: events.map((event) => JSON.stringify(event)).join('\n') };
};
const said = (content) => ({ type: 'message', role: 'assistant', content });

// The shapes are those that the real hosts printed against a scripted model.
test.each([
  ['claude', [{ type: 'result', is_error: false, result: 'done', total_cost_usd: 0.5 }], 0.5],
  ['codex', [{ type: 'item.completed', item: { type: 'agent_message', text: 'done' } }, { type: 'turn.completed' }]],
  ['copilot', [{ type: 'assistant.message', data: { content: 'done' } }, { type: 'result' }]],
  ['gemini', [said('first'), { type: 'tool_use' }, said('do'), said('ne'), { type: 'result', status: 'success' }]],
  ['qwen', ['a warning', { type: 'result', is_error: false, result: 'done' }]],
])("%s's last message is read", (host, events, dollars?) => {
  expect(readAnswer(HEADLESS[host], output(0, events))).toEqual({ message: 'done', dollars });
});

test.each([
  ['claude', 'lasting', [{ type: 'result', is_error: true, result: 'Not logged in · Please run /login' }]],
  ['claude', 'passing', [{ type: 'result', is_error: true, result: 'Request rejected', api_error_status: 429 }]],
  ['claude', 'unknown', [{ type: 'result', is_error: true, result: 'Prompt is too long', api_error_status: 400 }]],
  ['codex', 'lasting', [], 'WARNING: no aliases\nError: Not logged in. Run `codex login` or set CODEX_API_KEY.'],
  ['codex', 'passing', [{ type: 'turn.failed', error: { message: 'last status: 429 Too Many Requests' } }]],
  ['copilot', 'lasting', [], 'Error: No authentication information found.'],
  ['copilot', 'passing', [{ type: 'session.error', data: { message: 'Failed to get response', statusCode: 503 } }]],
  ['gemini', 'lasting', [], 'Please set an Auth method in your settings.json'],
  ['gemini', 'lasting', [{ type: 'result', error: { message: '[API Error: No.]' } }], '  status: 401\n}'],
  ['qwen', 'lasting', [{ type: 'result', error: { message: 'No auth type is selected.' } }]],
  ['qwen', 'passing', [{ type: 'result', error: { message: '[API Error: 500 Oops.]' } }]],
])('a failure of %s is %s', (host, kind, events, stderr?) => {
  expect(readAnswer(HEADLESS[host], output(1, events, stderr)).failure?.kind).toBe(kind);
});

test.each(Object.values(HEADLESS))('$id keeps its permissions, and its architect cannot edit', (host) => {
  const argsFor = (edits) => host.args({ edits, commands: ['ralph-hooks verify'] }, []).join(' ');
  const EDITS = /acceptEdits|workspace-write|=write|auto.edit/;

  expect(argsFor(true)).not.toMatch(/yolo|danger|bypass|allow-all|trust/i);
  expect(argsFor(true)).toMatch(EDITS);
  expect(argsFor(false)).not.toMatch(EDITS);
});

test("the user's own permission flag replaces ours", () => {
  const args = HEADLESS.gemini.args({ edits: true, commands: ['ralph-hooks verify'] }, ['--yolo']);

  expect(args).toEqual(['--output-format', 'stream-json', '--yolo']);
});

test('--max-cost holds across turns and resumes, and --host-arg reaches the host', () => {
  const result = JSON.stringify({ type: 'result', is_error: false, result: 'ok', total_cost_usd: 0.75 });
  const box = project(`echo "$@" > $OUT/args; echo $N > code.txt; [ $N = 3 ] && ${FIX}; echo '${result}'`);
  box.write({ [box.outside('bin/claude')]: `#!/bin/sh\nexec sh ${box.outside('agent.sh')} "$@"` });
  chmodSync(box.outside('bin/claude'), 0o755);
  const run = (...args) => box.cli(['run', ...args], { env: { PATH: `${box.outside('bin')}:${box.env.PATH}` } });

  const first = run('--host', 'claude', ...LIGHT, '--max-cost', '1', '--host-arg', '--model=small', 'fix it');
  expect(first).toMatchObject({ code: 4, stdout: expect.stringContaining('the budget of $1.00 is spent') });
  expect(box.read(box.outside('args'))).toContain('--max-budget-usd 0.25 --model=small');
  expect(run('--resume')).toMatchObject({ code: 3, stderr: expect.stringContaining('--max-cost 3') });
  expect(run('--resume', '--max-cost', '2').code).toBe(0);
  expect(box.status()).toMatchObject({ cost_usd: 2.25, iteration: 3 });
});
