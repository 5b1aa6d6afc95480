import { type EventNames, type Host, hookEntries, markdownAgent, TIMEOUT_SECONDS } from '../setup.ts';
import { cursorHooks } from './hooks.ts';

const HOOKS = 'hooks.json';
const EVENTS: EventNames = { sessionStart: 'session-start', beforeSubmitPrompt: 'prompt', stop: 'stop' };

export const cursor: Host = {
  ...cursorHooks,
  setup: {
    programs: ['cursor', 'cursor-agent'],
    folders: { user: '.cursor', project: '.cursor' },
    hooksFile: HOOKS,
    additions: ({ command, reviewer }) => [
      { file: HOOKS, at: ['version'], value: 1, neededBy: 'hooks' },
      ...hookEntries(HOOKS, EVENTS, (hook) => ({
        command: command(hook),
        timeout: TIMEOUT_SECONDS,
        ...(hook === 'stop' && { loop_limit: null }),
      })),
      markdownAgent(reviewer),
    ],
    userStep: 'Approve `ralph-hooks` commands when Cursor asks.',
  },
  facts: { cap: 'No limit (`install` lifts its 5)' },
};
