import { chatCompletions } from '../chat-completions.ts';
import type { RealHost } from '../host.ts';

export const copilot: RealHost = {
  id: 'copilot',
  invocation: '/ralph',
  review: 'witnessed',
  wire: chatCompletions,
  tools: {
    shell: (command) => ({ tool: 'bash', input: { command, description: 'Run', initial_wait: 120 } }),
    write: (path, file_text) => ({ tool: 'create', input: { path, file_text } }),
    spawnArchitect: (prompt) => ({
      tool: 'task',
      input: { agent_type: 'ralph-architect', name: 'review', description: 'Review', prompt, mode: 'sync' },
    }),
  },
  setUp: (url, project) => ({
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
      COPILOT_MODEL: 'mock-model',
    },
    files: { '.copilot/config.json': JSON.stringify({ trustedFolders: [project] }) },
  }),
  // Copilot has no allow rule that an installer could write for every project.
  grants: ['--allow-tool=write', '--allow-tool=shell(~/.local/bin/ralph-hooks:*)'],
  headless: (prompt) => ['-p', prompt],
  interactive: { ready: /\? help/ },
  addPlugin: (folder) => [
    ['plugin', 'marketplace', 'add', folder],
    ['plugin', 'install', 'ralph-hooks@ralph-hooks'],
  ],
};
