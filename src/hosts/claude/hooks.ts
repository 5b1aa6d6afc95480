import * as z from 'zod/mini';
import type { Environment, Host, StopEvent } from '../host.ts';
import { has, jsonLine, readSession, readSubagentStop, replyFields, text } from '../payload.ts';
import { COMMON_EVENTS, hookEntries, hookGroup, markdownAgent, TIMEOUT_SECONDS } from '../setup.ts';

const SETTINGS = 'settings.json';
const WAKE_UP = /^\s*<(task-notification|agent-message)\b/;

const prompt = z.object({ prompt: z.string(), agent_id: text });
const stop = z.object({
  permission_mode: text,
  last_assistant_message: text,
  background_tasks: z.nullish(z.array(z.object({ type: text, status: text, command: text }))),
});

/** Cursor, Copilot and Codex also run Claude Code's hooks or plugins, each with a payload of its own. */
function ownEvents<Event>(read: (payload: unknown) => Event | undefined) {
  return (payload: unknown, env: Environment) => {
    const event = has(payload, 'cursor_version', 'timestamp', 'turn_id') ? undefined : read(payload);
    return event && { ...event, launchFolder: env.CLAUDE_PROJECT_DIR };
  };
}

function readStop(payload: unknown): StopEvent | undefined {
  const { permission_mode, last_assistant_message, background_tasks } = stop.parse(payload);
  if (permission_mode === 'plan') return undefined;
  const running = (background_tasks ?? []).filter(({ status }) => (status ?? 'running') === 'running');
  const background = {
    subagents: running.filter(({ type }) => type === 'subagent').length,
    commands: running.flatMap(({ command }) => command ?? []),
  };
  return { ...readSession(payload), finalMessage: last_assistant_message ?? undefined, background };
}

export const claude: Host = {
  id: 'claude',
  name: 'Claude Code',
  invocation: '/ralph',
  witnessesReview: true,
  shell: { markers: ['CLAUDECODE'], sessionVariable: 'CLAUDE_CODE_SESSION_ID' },
  read: {
    'session-start': ownEvents(readSession),
    prompt: ownEvents((payload) => {
      const { prompt: typed, agent_id } = prompt.parse(payload);
      return agent_id || WAKE_UP.test(typed) ? undefined : { ...readSession(payload), typed };
    }),
    stop: ownEvents(readStop),
    'subagent-stop': ownEvents(readSubagentStop),
  },
  write(hook, reply) {
    const noEcho = { hookSpecificOutput: { hookEventName: 'UserPromptSubmit', suppressOriginalPrompt: true } };
    return jsonLine({ ...replyFields(hook, reply), ...(reply.kind === 'answer' && noEcho) });
  },
  // No `blockCap`: any tool call resets this host's count, so it cuts off only an agent that has stopped working.
  setup: {
    programs: ['claude'],
    folders: { user: '.claude', project: '.claude', variable: 'CLAUDE_CONFIG_DIR' },
    hooksFile: SETTINGS,
    additions: ({ command, allowed, reviewer }) => [
      ...hookEntries(SETTINGS, { ...COMMON_EVENTS, SubagentStop: 'subagent-stop' }, (hook) =>
        // The model is shown the status message in place of the long command.
        hookGroup(command(hook), { timeout: TIMEOUT_SECONDS, statusMessage: 'Ralph' }),
      ),
      { file: SETTINGS, at: ['permissions', 'allow'], items: allowed.map((prefix) => `Bash(${prefix} *)`) },
      { file: SETTINGS, at: ['env', 'CLAUDE_CODE_STOP_HOOK_BLOCK_CAP'], value: '100' },
      { file: `agents/${reviewer.name}.md`, text: markdownAgent(reviewer, { tools: 'Read, Grep, Glob, Bash' }) },
    ],
    plugin: /"ralph-hooks@[^"]*"\s*:\s*true/,
    switches: [SETTINGS, 'settings.local.json'].map((file) => ({ file, at: ['disableAllHooks'], value: true })),
  },
  facts: { cap: 'None while the agent uses tools', ranOn: '2.1.358' },
};
