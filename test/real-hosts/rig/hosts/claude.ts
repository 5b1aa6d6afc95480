import { randomUUID } from 'node:crypto';
import type { RealHost } from '../host.ts';
import { textOf, type Wire } from '../model.ts';

const wire: Wire = {
  read(url, body) {
    if (url.split('?')[0] !== '/v1/messages') return undefined;
    const messages = body.messages.map((it) => ({ fromModel: it.role === 'assistant', text: textOf(it) }));
    const lastPrompt = textOf(body.messages.findLast(({ role }) => role === 'user'));
    const compacting = lastPrompt.includes('<summary>') && lastPrompt.includes('detailed summary');
    const aside = compacting || !body.tools?.length ? '<summary>Some work was done.</summary>' : undefined;
    // The judge of a `/goal` takes the agent's word.
    const ok = JSON.stringify(body.messages).includes('The goal is met.');
    const verdict = JSON.stringify({ parts: [], failing: [], ok, reason: ok ? 'It says so.' : 'Go on.' });
    const isGoalJudge = aside && JSON.stringify(body).includes('impossible');
    return { system: textOf(body.system), messages, aside: isGoalJudge && !compacting ? verdict : aside };
  },

  write(answer, tokens, { body }) {
    const id = randomUUID().replaceAll('-', '');
    const usage = { input_tokens: tokens, output_tokens: 10 };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: body.model, content: [], usage };
    const [block, delta, stop_reason] =
      'tool' in answer
        ? [
            { type: 'tool_use', id: `toolu_${id}`, name: answer.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(answer.input) },
            'tool_use',
          ]
        : [{ type: 'text', text: '' }, { type: 'text_delta', text: answer.text }, 'end_turn'];
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage },
      { type: 'message_stop' },
    ];
  },
};

export const claude: RealHost = {
  id: 'claude',
  invocation: '/ralph',
  review: 'witnessed',
  wire,
  tools: {
    shell: (command) => ({ tool: 'Bash', input: { command } }),
    write: (file_path, content) => ({ tool: 'Write', input: { file_path, content } }),
    spawnArchitect: (prompt, { context }) => {
      // A plugin's agent is listed under a longer name.
      const subagent_type = /ralph-hooks:ralph-architect/.exec(context)?.[0] ?? 'ralph-architect';
      return { tool: 'Agent', input: { subagent_type, description: 'Review', prompt } };
    },
    // A subagent runs in the background, and its end wakes the agent.
    awaitArchitect: () => ({ text: 'Waiting for the review.' }),
  },
  setUp: (url, project) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
    },
    files: {
      '.claude.json': JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: ['dummy-key'], rejected: [] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      }),
    },
  }),
  grants: ['--permission-mode=acceptEdits'],
  headless: (prompt) => ['-p', prompt],
  interactive: { ready: /accept edits on/ },
  addPlugin: (folder) => [
    ['plugin', 'marketplace', 'add', folder],
    ['plugin', 'install', 'ralph-hooks@ralph-hooks'],
  ],
};
