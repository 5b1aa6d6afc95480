import { describe, expect, test } from 'vitest';
import { OutputReader, readAnswer } from '../../../src/hosts/answer.ts';
import { HEADLESS } from '../../../src/hosts/table.ts';

const NOW = new Date(2026, 11, 26, 22, 10).getTime();
const lineOf = (event) => (typeof event === 'string' ? event : JSON.stringify(event));
const failureOf = (host, events, stderr = '') =>
  readAnswer(HEADLESS[host], { exitCode: 1, stderr, stdout: events.map(lineOf).join('\n') }, NOW).failure;

const command = 'make all';
const claudeTurn = (name) => [
  { type: 'assistant', message: { content: [{ type: 'tool_use', name, input: { command } }] } },
  { type: 'user', message: { content: [{ type: 'tool_result', content: 'rate limit, status 429' }] } },
  {
    type: 'result',
    is_error: false,
    result: 'done',
    permission_denials: [{ tool_name: name, tool_input: { command } }],
  },
];
const said = (content) => ({ type: 'message', role: 'assistant', content });

// A refused command, then the result. The shapes are those that the real hosts printed against a scripted model.
const TURNS = {
  claude: claudeTurn('Bash'),
  qwen: ['a warning', ...claudeTurn('run_shell_command')],
  codex: [
    { type: 'item.started', item: { type: 'command_execution', command: "/bin/bash -c 'make all'" } },
    { type: 'item.completed', item: { type: 'command_execution', command, aggregated_output: 'rate limit' } },
    { type: 'item.completed', item: { type: 'agent_message', text: 'done' } },
    { type: 'turn.completed' },
  ],
  copilot: [
    { type: 'tool.execution_start', data: { toolCallId: 'a', toolName: 'bash', arguments: { command } } },
    { type: 'tool.execution_complete', data: { toolCallId: 'a', error: { code: 'denied', message: 'rate limit' } } },
    { type: 'assistant.message', data: { content: 'done' } },
    { type: 'result' },
  ],
  gemini: [
    said('I read about a rate limit'),
    { type: 'tool_use', tool_name: 'run_shell_command', tool_id: 'a', parameters: { command } },
    { type: 'tool_result', tool_id: 'a', output: 'rate limit', error: { type: 'policy_violation' } },
    said('do'),
    said('ne'),
    { type: 'result', status: 'success' },
  ],
  opencode: [
    { type: 'tool_use', part: { tool: 'bash', state: { input: { command }, error: 'The user rejected permission' } } },
    { type: 'step_finish', part: { reason: 'tool-calls' } },
    { type: 'text', part: { text: 'done' } },
    { type: 'step_finish', part: { reason: 'stop' } },
  ],
};

describe.each(Object.keys(HEADLESS))('%s', (id) => {
  const host = HEADLESS[id];
  const launch = (grant, own: string[] = []) => {
    const whole = { edits: true, commands: ['ralph-hooks verify'], ...grant };
    return [...host.args(whole, own), ...Object.values(host.env?.(whole, {}) ?? {})].join(' ');
  };

  test('line by line, the output gives the calls, the end, the message and what was refused', () => {
    const reader = new OutputReader(host);
    const steps = TURNS[id].map((event) => ({ calls: reader.read(lineOf(event)), finished: reader.finished }));

    expect(steps.flatMap(({ calls }) => calls)).toMatchObject([{ label: command }]);
    expect(steps.findIndex(({ finished }) => finished)).toBe(steps.length - 1);
    const answer = reader.answer({ exitCode: 0, stderr: '' });
    expect(answer).toMatchObject({ message: 'done', denied: host.allowFlag ? [{ command }] : [] });
    expect(answer.failure).toBeUndefined();

    for (const event of TURNS[id].slice(0, -1)) reader.read(lineOf(event));
    expect(reader.finished).toBe(false);
  });

  test('what a tool printed before a crash does not classify it', () => {
    const cutShort = [...TURNS[id].slice(0, -1), '{"type":"user","content":"rate limit'];
    expect(failureOf(id, cutShort)?.kind).toBe('unknown');
    if (host.logsToolErrors)
      expect(failureOf(id, cutShort, 'Error executing tool: 429 rate limit')?.kind).toBe('unknown');
  });

  test('it keeps its permissions, and its architect cannot edit', () => {
    const canEdit = (text) =>
      host.program === 'opencode'
        ? !text.includes('"edit":"deny"')
        : /acceptEdits|workspace-write|=write|auto.edit/.test(text);
    expect(launch({})).not.toMatch(/yolo|danger|bypass|allow-all|trust|--auto/i);
    expect([launch({}), launch({ edits: false })].map(canEdit)).toEqual([true, false]);
  });

  test("it takes a model, unless the user's own flag names one", () => {
    expect(launch({})).not.toContain('--model');
    expect(launch({ model: 'big' })).toContain('--model big');
    expect(launch({ model: 'big' }, ['--model=small'])).not.toContain('big');
  });

  test.runIf(host.allowFlag)("it allows the user's checks, but none that would break out of a rule", () => {
    const line = launch({ checks: ['make all', 'evil),Bash(rm', 'evil *'] });
    expect(line).toContain('make');
    expect(line).not.toContain('evil');
  });
});

test("the user's own permission flag replaces ours", () => {
  const args = HEADLESS.gemini.args({ edits: true, commands: ['ralph-hooks verify'] }, ['--yolo']);
  expect(args).toEqual(['--output-format', 'stream-json', '--yolo']);
});

test.each([
  ['Write', { file_path: 'a.js', content: 'x' }, 'Write a.js'],
  ['Bash', { command: 'a\n\u001b[2Jb' }, 'a [2Jb'],
  ['Bash', { command: 'x'.repeat(200) }, `${'x'.repeat(79)}…`],
  ['Think', {}, 'Think'],
])('a call of %s has a label of one short line (%#)', (name, input, label) => {
  const line = lineOf({ type: 'assistant', message: { content: [{ type: 'tool_use', name, input }] } });
  expect(new OutputReader(HEADLESS.claude).read(line)).toMatchObject([{ label }]);
});

const claudeError = (result, more = {}) => ({ type: 'result', is_error: true, result, ...more });
const coded = (error) => ({ type: 'assistant', message: { content: [] }, error });
const codexError = (message) => [{ type: 'turn.failed', error: { message } }];
const resultError = (message) => [{ type: 'result', error: { message } }];

test.each([
  ['claude', 'blocked', [claudeError('Not logged in · Please run /login')]],
  ['claude', 'blocked', [coded('billing_error'), claudeError('Some new wording')]],
  ['claude', 'blocked', [coded('rate_limit'), claudeError("You've hit your monthly spend limit.")]],
  ['claude', 'blocked', ['Invalid API key']],
  ['claude', 'retry', [claudeError('Request rejected', { api_error_status: 429 })]],
  ['claude', 'retry', [coded('server_error'), claudeError('The authentication service is down')]],
  ['claude', 'retry', [claudeError('API Error: Connection lost mid-response. The response above may be incomplete.')]],
  ['claude', 'retry', [claudeError('API Error: Server error mid-response.')]],
  ['claude', 'retry', [claudeError("You've hit your limit · resets 10pm")]],
  ['claude', 'unknown', [claudeError('Prompt is too long', { api_error_status: 400 })]],
  ['codex', 'blocked', [], 'WARNING: no aliases\nError: Not logged in. Run `codex login` or set CODEX_API_KEY.'],
  ['codex', 'blocked', codexError('Quota exceeded. Check your plan and billing details.')],
  ['codex', 'blocked', codexError('Your workspace is out of credits. Add credits to continue.')],
  ['codex', 'blocked', codexError('You hit your spend cap set in your workspace.')],
  ['codex', 'blocked', codexError('Your access token could not be refreshed. Please log out and sign in again.')],
  ['codex', 'retry', codexError('last status: 429 Too Many Requests')],
  ['codex', 'retry', codexError('Selected model is at capacity. Please try a different model.')],
  ['codex', 'retry', codexError('Connection failed: error sending request')],
  ['codex', 'retry', codexError('Rate limit reached. Please try again in 20ms.')],
  ['copilot', 'blocked', [], 'Error: No authentication information found.'],
  ['copilot', 'blocked', [{ type: 'session.error', data: { message: 'You have no quota', errorType: 'quota' } }]],
  ['copilot', 'retry', [{ type: 'session.error', data: { message: 'Failed to get response', statusCode: 503 } }]],
  ['gemini', 'blocked', [], 'Please set an Auth method in your settings.json'],
  ['gemini', 'blocked', resultError('[API Error: No.]'), '  status: 401\n}'],
  ['qwen', 'blocked', resultError('No auth type is selected.')],
  ['qwen', 'retry', resultError('[API Error: 500 Oops.]')],
  ['opencode', 'blocked', [{ type: 'error', error: { name: 'APIError', data: { message: 'No.', statusCode: 401 } } }]],
  ['--agent', 'retry', ['Working', 'API Error: 529 overloaded']],
  ['--agent', 'unknown', ['notes.txt says: rate limit'], 'Segmentation fault'],
  ['--agent', 'unknown', ['notes.txt says: rate limit', 'Giving up']],
])('a failure of %s is %s (%#)', (host, kind, events, stderr?) => {
  expect(failureOf(host, events, stderr)?.kind).toBe(kind);
});

const rejected = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: NOW / 1000 + 600 } };

test.each([
  ['claude', [rejected, coded('rate_limit'), claudeError("You've hit your limit · resets 3am")], NOW + 600_000],
  ['claude', [claudeError("You've hit your limit · resets 3am")], new Date(2026, 11, 27, 3)],
  ['claude', [claudeError("You've hit your session limit · resets 11:30pm")], new Date(2026, 11, 26, 23, 30)],
  ['claude', [claudeError("You've hit your limit · resets 12am (No/Where)")], new Date(2026, 11, 27)],
  ['claude', [claudeError("You've hit your weekly limit · resets Jan 2, 3pm (Asia/Kolkata)")], '2027-01-02T09:30Z'],
  [
    'codex',
    codexError('You’ve hit your usage limit. Try again at Dec 28th, 2026 3:45 PM.'),
    new Date(2026, 11, 28, 15, 45),
  ],
  [
    'codex',
    codexError('You’ve hit your usage limit. Upgrade to Plus, or try again in 2 hours 5 minutes.'),
    NOW + 7_500_000,
  ],
  ['gemini', resultError('Quota exceeded, check your plan and billing details. Please retry in 34.5s.'), NOW + 34_500],
  ['gemini', resultError('Your quota will reset after 1h2m3s.'), NOW + 3_723_000],
])('a limit of %s says when it lifts (%#)', (host, events, time) => {
  expect(failureOf(host, events)).toMatchObject({ kind: 'limit', resetsAt: new Date(time).getTime() });
});
