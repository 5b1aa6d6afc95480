import {
  COMMON_EVENTS,
  type EventNames,
  forWindows,
  type Host,
  hookEntries,
  hookGroup,
  TIMEOUT_SECONDS,
  toml,
} from '../setup.ts';
import { codexHooks } from './hooks.ts';

const HOOKS = 'hooks.json';

export const codex: Host = {
  ...codexHooks,
  setup: {
    programs: ['codex'],
    folders: { user: '.codex', project: '.codex', variable: 'CODEX_HOME' },
    hooksFile: HOOKS,
    // No allow rule: our commands run unasked in the sandbox, and a rule would lift it.
    additions(context) {
      const { name, description, body } = context.reviewer;
      // A `/goal` fires no prompt hook, so its first tool call is the last moment to see the tree untouched.
      const forGoals: EventNames = context.judgesTurns ? { PreToolUse: 'prompt' } : {};
      return [
        // A change to the command or the timeout makes every user trust these entries again.
        ...hookEntries(HOOKS, { ...COMMON_EVENTS, SubagentStop: 'subagent-stop', ...forGoals }, (hook) =>
          hookGroup(context.command(hook), {
            timeout: TIMEOUT_SECONDS,
            ...forWindows(context, 'commandWindows', hook),
          }),
        ),
        { file: `agents/${name}.toml`, text: toml({ name, description, developer_instructions: body }) },
      ];
    },
    offSwitches: [{ file: 'config.toml', line: /^[ \t]*(features\.)?hooks\s*=\s*false/m }],
    trust: {
      file: 'config.toml',
      key: (hooksPath, event, position) =>
        `${hooksPath}:${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${position}:0`,
    },
    userStep: 'Start `codex`, and trust the folder and our hooks when it asks (or later in `/hooks`).',
  },
  facts: { cap: 'No limit', ranOn: '0.177.3' },
};
