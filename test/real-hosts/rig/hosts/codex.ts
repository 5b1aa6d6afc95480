import { randomUUID } from 'node:crypto';
import { quote } from 'shell-quote';
import type { RealHost } from '../host.ts';
import { textOf, type Wire } from '../model.ts';

const wire: Wire = {
  read(url, body, headers) {
    if (!url.endsWith('/responses')) return undefined;
    const { request_kind = 'turn' } = JSON.parse(headers['x-codex-turn-metadata'] ?? '{}');
    const isTurn = request_kind === 'turn' && body.tools?.some(({ name }) => name === 'exec_command');
    const messages = body.input.map((item) => ({
      fromModel: item.role === 'assistant' || item.type === 'function_call',
      text: textOf(item),
    }));
    return { system: textOf(body.instructions), messages, aside: isTurn ? undefined : 'ok' };
  },

  write(answer, tokens, { body }) {
    const id = randomUUID();
    const item =
      'tool' in answer
        ? {
            type: 'function_call',
            call_id: id,
            name: answer.tool,
            namespace: body.tools.find(({ tools }) => tools?.some(({ name }) => name === answer.tool))?.name,
            arguments: JSON.stringify(answer.input),
          }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer.text }] };
    const usage = { input_tokens: tokens, output_tokens: 10, total_tokens: tokens + 10 };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

const shell = (cmd: string) => ({ tool: 'exec_command', input: { cmd, yield_time_ms: 30_000 } });

// The sandbox lets a command write anywhere in /tmp, where our home folder is. A real home is read-only to it.
const config = (url: string, project: string) => `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[projects."${project}"]
trust_level = "trusted"
`;

export const codex: RealHost = {
  id: 'codex',
  invocation: '$ralph',
  review: 'witnessed',
  wire,
  tools: {
    shell,
    write: (path, content) => shell(`printf %s ${quote([content])} > ${quote([path])}`),
    spawnArchitect: (message) => ({ tool: 'spawn_agent', input: { agent_type: 'ralph-architect', message } }),
    awaitArchitect: ({ heard }) => ({
      tool: 'wait_agent',
      input: { targets: [/"agent_id":"([^"]+)/.exec(heard)?.[1]], timeout_ms: 120_000 },
    }),
  },
  setUp: (url, project) => ({ env: { MOCK_KEY: 'dummy' }, files: { '.codex/config.toml': config(url, project) } }),
  // Stands in for the dialog in which a user trusts each hook. The sandbox stays on.
  grants: ['--dangerously-bypass-hook-trust'],
  headless: (prompt) => ['exec', prompt],
  interactive: {
    flags: ['--no-daemon'],
    dialog: { shows: /2\. Trust all/, keys: ['Down', 'Enter'] },
    ready: /Ask Codex/,
  },
  addPlugin: (folder) => [
    ['plugin', 'marketplace', 'add', folder],
    ['plugin', 'add', 'ralph-hooks@ralph-hooks'],
  ],
};
