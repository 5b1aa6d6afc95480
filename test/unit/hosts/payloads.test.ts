import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agentShell, HOSTS, hostById } from '../../../src/hosts/table.ts';

function sample(name) {
  return JSON.parse(
    new TextDecoder().decode(readFileSync(new URL(`../../fixtures/payloads/${name}.json`, import.meta.url))),
  );
}

const read = (id, hook, payload) => hostById(id).read[hook](payload, {});
const readSample = (name, hook, changes = {}) => read(name.split('/')[0], hook, { ...sample(name), ...changes });

test.each([
  ['claude/session-start-compact', 'session-start', {}],
  ['claude/user-prompt-submit', 'prompt', { typed: sample('claude/user-prompt-submit').prompt }],
  ['claude/stop-first', 'stop', { background: { subagents: 0, commands: [] } }],
  ['claude/stop-background-subagent', 'stop', { finalMessage: 'waiting', background: { subagents: 1, commands: [] } }],
  ['claude/stop-background-shell-and-cron', 'stop', { background: { subagents: 0, commands: ['sleep 3; echo fin'] } }],
  ['claude/subagent-stop', 'subagent-stop', { agentType: 'ralph-architect', message: 'VERDICT: APPROVE' }],
  ['claude/subagent-stop-plugin-agent', 'subagent-stop', { agentType: expect.stringContaining(':') }],
  ['claude/subagent-stop-compaction', 'subagent-stop', { agentType: '' }],
  ['claude/stop-in-worktree', 'stop', { cwd: expect.stringContaining('.claude/worktrees/') }],
  ['codex/session-start-resume', 'session-start', {}],
  ['codex/user-prompt-submit', 'prompt', { typed: 'fix the tests' }],
  ['codex/stop-first', 'stop', { finalMessage: 'first', cwd: '/home/dev/project' }],
  ['codex/subagent-stop', 'subagent-stop', { agentType: 'architect', message: 'APPROVED' }],
  ['gemini/session-start-startup', 'session-start', {}],
  ['gemini/before-agent', 'prompt', { typed: '/ralph fix "the" bug' }],
  ['gemini/after-agent-after-block', 'stop', {}],
  ['copilot/session-start-new.camel', 'session-start', {}],
  ['copilot/user-prompt-submit.camel', 'prompt', { typed: 'fix the tests' }],
  ['copilot/stop-first.camel', 'stop', { cwd: '/home/dev/project/sub' }],
  ['copilot/subagent-stop.camel', 'subagent-stop', { agentType: 'architect', message: 'APPROVED' }],
  ['qwen/session-start-clear', 'session-start', {}],
  ['qwen/user-prompt-submit', 'prompt', { typed: 'do the task' }],
  ['qwen/stop-first', 'stop', { finalMessage: 'one' }],
  ['qwen/stop-first-0.15', 'stop', { finalMessage: 'Done 0' }],
  ['cursor/session-start', 'session-start', { cwd: '/home/dev/shop' }],
  ['cursor/stop', 'stop', { cwd: '/home/dev/shop' }],
  ['cursor/stop-cli', 'stop', {}],
  ['cursor/stop-no-workspace', 'stop', { cwd: undefined }],
  ['cursor/stop-windows-bom', 'stop', { cwd: 'c:/Users/dev/my shop' }],
  ['antigravity/session-start', 'session-start', { cwd: '/home/dev/shop' }],
  ['antigravity/stop', 'stop', { background: { subagents: 0 } }],
  ['antigravity/stop-old-docs-reason', 'stop', {}],
  ['antigravity/stop-not-idle', 'stop', { background: { subagents: 1 } }],
  ['antigravity/stop-no-workspace', 'stop', { cwd: undefined }],
  ['antigravity/stop-v1.5', 'stop', { cwd: '/home/dev/shop' }],
])('%s is read as %s', (name, hook, expected) => {
  const { conversation_id, conversationId, session_id, sessionId } = sample(name);
  const session = conversation_id ?? conversationId ?? session_id ?? sessionId;
  expect(readSample(name, hook)).toMatchObject({ session, ...expected });
});

test.each([
  ['claude/stop-plan-mode', 'stop'],
  ['claude/user-prompt-submit-task-notification', 'prompt'],
  ['codex/user-prompt-submit-subagent', 'prompt'],
  ['gemini/after-agent-api-error', 'stop'],
  ['copilot/stop-in-subagent.camel', 'stop'],
  ['cursor/stop-aborted', 'stop'],
  ['cursor/stop-error', 'stop'],
  ['antigravity/stop-error', 'stop'],
  ['antigravity/stop-user-canceled', 'stop'],
])('%s touches no loop', (name, hook) => {
  expect(readSample(name, hook)).toBeUndefined();
});

test.each(['cursor/stop', 'cursor/stop-cli', 'copilot/stop-first.pascal', 'codex/stop-first', 'qwen/stop-first'])(
  "Claude Code's entry ignores %s",
  (name) => expect(read('claude', 'stop', sample(name))).toBeUndefined(),
);

const LINE = '/ralph fix "it"\n\n$(and) `more`';
const PASTE = '[Pasted Content 640 chars]';
const qwenSkill = (line) =>
  `Base directory for this skill: /a/skills/ralph\n\nBody\n\n${line}\n\nYour invocation arguments have been written to a file.`;
const copilotSkill = (words) =>
  `The user explicitly invoked the "/ralph" skill. Follow it.\n\n<skill-context name="ralph">\nBody\n${words}\n</skill-context>`;

test.each([
  ['copilot/user-prompt-submit.camel', { prompt: copilotSkill(`\nARGUMENTS: ${LINE.slice(7)}`) }, LINE],
  ['copilot/user-prompt-submit.camel', { prompt: copilotSkill('') }, '/ralph '],
  [
    'gemini/before-agent',
    { prompt: `<hook_context>a\nb</hook_context>\n\n${LINE}\n\n<ralph-skill>\nBody</ralph-skill>` },
    LINE,
  ],
  ['qwen/user-prompt-submit', { prompt: 'The skill', submitted_prompt: LINE }, LINE],
  ['qwen/user-prompt-submit', { prompt: 'A block reason', submitted_prompt: undefined }, undefined],
  ['qwen/user-prompt-submit', { prompt: qwenSkill(LINE), submitted_prompt: `/ralph ${PASTE}` }, LINE],
  ['qwen/user-prompt-submit', { prompt: qwenSkill(LINE), submitted_prompt: undefined }, LINE],
  ['qwen/user-prompt-submit', { prompt: 'A long answer', submitted_prompt: PASTE }, 'A long answer'],
  ['qwen/user-prompt-submit', { prompt: `[RALPH]\n${qwenSkill(LINE)}`, submitted_prompt: undefined }, undefined],
  ['cursor/stop', { prompt: LINE }, LINE],
])('%s: what a person typed is recovered (%#)', (name, changes, typed) => {
  expect(readSample(name, 'prompt', changes)?.typed).toBe(typed);
});

test.each(HOSTS)('$name rejects a payload with no session', ({ read }) => {
  for (const reader of Object.values(read))
    for (const junk of [null, [], 'text', { prompt: 'a', submitted_prompt: 'a', status: 'completed' }])
      expect(() => reader(junk, {})).toThrow();
});

test.each([
  [{}, undefined],
  [{ CLAUDE_PROJECT_DIR: '/a', CLAUDE_CODE_SESSION_ID: '' }, undefined],
  [{ CLAUDECODE: '1', CLAUDE_CODE_SESSION_ID: 's' }, 'claude s'],
  [{ CODEX_SESSION_ID: 's', CODEX_THREAD_ID: 'subagent' }, 'codex s'],
  [{ GEMINI_CLI: '1' }, 'gemini undefined'],
  [{ GEMINI_CLI: '1', QWEN_CODE: '1', QWEN_CODE_SESSION_ID: 's' }, 'qwen s'],
  [{ COPILOT_CLI: '1', COPILOT_AGENT_SESSION_ID: 's' }, 'copilot s'],
  [{ OPENCODE: '1', RALPH_HOOKS_OPENCODE_SESSION: 's' }, 'opencode s'],
  [{ COPILOT_AGENT: '1' }, 'vscode undefined'],
  [{ CURSOR_CONVERSATION_ID: 's' }, 'cursor s'],
  [{ ANTIGRAVITY_CONVERSATION_ID: 's' }, 'antigravity s'],
])('the shell with %j belongs to %s', (env, expected) => {
  const shell = agentShell(env);
  expect(shell && `${shell.host.id} ${shell.session}`).toBe(expected);
});
