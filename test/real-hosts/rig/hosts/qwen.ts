import { chatCompletions } from '../chat-completions.ts';
import type { RealHost } from '../host.ts';

const SETTINGS = {
  security: { auth: { selectedType: 'openai' } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
};

export const qwen: RealHost = {
  id: 'qwen',
  invocation: '/ralph',
  review: 'reported',
  wire: chatCompletions,
  tools: {
    shell: (command) => ({ tool: 'run_shell_command', input: { command, is_background: false } }),
    write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
    spawnArchitect: (prompt) => ({
      tool: 'agent',
      input: { subagent_type: 'ralph-architect', description: 'Review', prompt, run_in_background: false },
    }),
  },
  setUp: (url) => ({
    env: { OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'mock' },
    files: { '.qwen/settings.json': JSON.stringify(SETTINGS) },
  }),
  grants: ['--approval-mode=auto-edit'],
  headless: (prompt) => ['-p', prompt],
  interactive: { ready: /Type your message/ },
};
