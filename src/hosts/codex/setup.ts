import { COMMON_EVENTS, type Host, hookEntries, hookGroup, TIMEOUT_SECONDS, toml } from '../setup.ts';
import { codexHooks } from './hooks.ts';

const HOOKS = 'hooks.json';

export const codex: Host = {
  ...codexHooks,
  setup: {
    programs: ['codex'],
    folders: { user: '.codex', project: '.codex', variable: 'CODEX_HOME' },
    hooksFile: HOOKS,
    // No allow rule: our commands run unasked in the sandbox, and a rule would lift it.
    additions: ({ command, reviewer: { name, description, body } }) => [
      // Any change to these entries makes every user trust them again.
      ...hookEntries(HOOKS, { ...COMMON_EVENTS, SubagentStop: 'subagent-stop' }, (hook) =>
        hookGroup(command(hook), { timeout: TIMEOUT_SECONDS }),
      ),
      { file: `agents/${name}.toml`, text: toml({ name, description, developer_instructions: body }) },
    ],
    switches: [{ file: 'config.toml', line: /^[ \t]*(features\.)?hooks\s*=\s*false/m }],
    trust: {
      file: 'config.toml',
      key: (hooksPath, event, position) =>
        `${hooksPath}:${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${position}:0`,
    },
    userStep: 'Start `codex`, and trust the folder and the four hooks when it asks (or later in `/hooks`).',
  },
  facts: { cap: 'No limit', ranOn: '0.177.3' },
};
