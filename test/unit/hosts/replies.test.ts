import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hostById } from '../../../src/hosts/table.ts';
import { sandbox } from '../../support/fresh.ts';

function written(id, hook, reply) {
  const lines = hostById(id).write(hook, reply).split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

const block = { decision: 'block', reason: 'T' };
const progress = { type: 'progress', message: 'N' };
const nested = (hookEventName) => [{ hookSpecificOutput: { hookEventName, additionalContext: 'T' } }];

test.each([
  ...['claude', 'codex', 'gemini', 'qwen'].map((id) => [
    id,
    [{ ...block, systemMessage: 'N' }],
    [{ systemMessage: 'N' }],
    [],
  ]),
  ['copilot', [progress, block], [progress], []],
  ['cursor', [{ followup_message: 'T' }], [{}], [{}]],
  ['antigravity', [{ decision: 'continue', reason: 'T' }], [{}], [{}]],
])('%s: a stop is blocked, allowed with a notice, or allowed', (id, ...expected) => {
  const replies = [{ kind: 'continue', text: 'T', notice: 'N' }, { kind: 'allow', notice: 'N' }, { kind: 'allow' }];
  expect(replies.map((reply) => written(id, 'stop', reply))).toEqual(expected);
});

test.each([
  ['claude', 'prompt', nested('UserPromptSubmit')],
  ['codex', 'session-start', nested('SessionStart')],
  ['gemini', 'prompt', nested('BeforeAgent')],
  ['qwen', 'prompt', nested('UserPromptSubmit')],
  ['copilot', 'session-start', [{ additionalContext: 'T' }]],
  ['cursor', 'session-start', [{ additional_context: 'T' }]],
  ['cursor', 'prompt', [{ continue: true, additional_context: 'T' }]],
  ['antigravity', 'session-start', [{ injectSteps: [{ ephemeralMessage: 'T' }] }]],
])('%s: context on %s', (id, hook, expected) => {
  expect(written(id, hook, { kind: 'context', text: 'T' })).toEqual(expected);
});

test.each([
  ['claude', { ...block, hookSpecificOutput: { hookEventName: 'UserPromptSubmit', suppressOriginalPrompt: true } }],
  ...['codex', 'gemini', 'copilot', 'qwen'].map((id) => [id, block]),
  ['cursor', { continue: false, user_message: 'T' }],
])('%s: a prompt is answered with no model call', (id, expected) => {
  expect(written(id, 'prompt', { kind: 'answer', notice: 'T' })).toEqual([expected]);
});

test("Qwen's cap follows its variable, then the project, then the user, and ends at its ceiling", () => {
  const box = sandbox();
  const cap = (env = {}) => hostById('qwen').blockCap({ QWEN_HOME: box.home, ...env }, box.project);
  expect(cap()).toBe(7);
  box.write({ [join(box.home, 'settings.json')]: '\uFEFF{ // mine\n"stopHookBlockingCap": 500 }' });
  expect(cap()).toBe(99);
  box.write({ '.qwen/settings.json': '{ "stopHookBlockingCap": 20 }' });
  expect([cap(), cap({ QWEN_CODE_STOP_HOOK_BLOCK_CAP: '5' })]).toEqual([19, 4]);
});
