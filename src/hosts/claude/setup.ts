import { SETTINGS } from '../settings.ts';
import { COMMON_EVENTS, type Host, hookEntries, hookGroup, markdownAgent, TIMEOUT_SECONDS } from '../setup.ts';
import { claudeHooks } from './hooks.ts';

export const claude: Host = {
  ...claudeHooks,
  setup: {
    programs: ['claude'],
    folders: { user: '.claude', project: '.claude', variable: 'CLAUDE_CONFIG_DIR' },
    projectVariable: 'CLAUDE_PROJECT_DIR',
    hooksFile: SETTINGS,
    additions: ({ command, allowed, reviewer }) => [
      ...hookEntries(SETTINGS, { ...COMMON_EVENTS, SubagentStop: 'subagent-stop' }, (hook) =>
        // The model is shown the status message in place of the long command.
        hookGroup(command(hook), { timeout: TIMEOUT_SECONDS, statusMessage: 'Ralph' }),
      ),
      { file: SETTINGS, at: ['permissions', 'allow'], items: allowed.map((prefix) => `Bash(${prefix} *)`) },
      { file: SETTINGS, at: ['env', 'CLAUDE_CODE_STOP_HOOK_BLOCK_CAP'], value: '100' },
      markdownAgent(reviewer, { tools: 'Read, Grep, Glob, Bash' }),
    ],
    plugin: /"ralph-hooks@[^"]*"\s*:\s*true/,
    offSwitches: [SETTINGS, 'settings.local.json'].map((file) => ({ file, at: ['disableAllHooks'], value: true })),
  },
  facts: { cap: 'No limit while the agent uses tools', ranOn: '2.1.358' },
};
