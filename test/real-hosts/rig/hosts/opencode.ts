import { chatCompletions } from '../chat-completions.ts';
import type { RealHost } from '../host.ts';

const config = (url: string) => ({
  model: 'mock/mock',
  enabled_providers: ['mock'],
  provider: {
    mock: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
      models: { mock: {}, large: {} },
    },
  },
  // By default it asks about no command, which would leave our rules untested.
  permission: { bash: 'ask' },
});

export const opencode: RealHost = {
  id: 'opencode',
  invocation: '/ralph',
  review: 'witnessed',
  wire: chatCompletions,
  tools: {
    shell: (command) => ({ tool: 'bash', input: { command, description: 'Run' } }),
    write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
    spawnArchitect: (prompt) => ({
      tool: 'task',
      input: { subagent_type: 'ralph-architect', description: 'Review', prompt },
    }),
  },
  setUp: (url) => ({
    env: {
      // Otherwise it waits over a minute for a download of its plugin library, which ours does not use.
      npm_config_offline: 'true',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config(url)),
    },
  }),
  grants: [],
  headless: (prompt) => ['run', prompt],
  interactive: { ready: /Ask anything/ },
};
