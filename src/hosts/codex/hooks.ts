import * as z from 'zod/mini';
import type { Host } from '../host.ts';
import { jsonLine, readSession, readSubagentStop, replyFields, text } from '../payload.ts';
import { COMMON_EVENTS, hookEntries, hookGroup, TIMEOUT_SECONDS, toml } from '../setup.ts';

const HOOKS = 'hooks.json';

const prompt = z.object({ prompt: z.string(), agent_id: text });
const stop = z.object({ permission_mode: text, last_assistant_message: text });

export const codex: Host = {
  id: 'codex',
  name: 'Codex',
  invocation: '$ralph',
  witnessesReview: true,
  shell: { markers: ['CODEX_THREAD_ID'], sessionVariable: 'CODEX_SESSION_ID' },
  read: {
    'session-start': readSession,
    prompt(payload) {
      const { prompt: typed, agent_id } = prompt.parse(payload);
      return agent_id ? undefined : { ...readSession(payload), typed };
    },
    stop(payload) {
      const { permission_mode, last_assistant_message } = stop.parse(payload);
      if (permission_mode === 'plan') return undefined;
      return { ...readSession(payload), finalMessage: last_assistant_message ?? undefined };
    },
    'subagent-stop': readSubagentStop,
  },
  write: (hook, reply) => jsonLine(replyFields(hook, reply)),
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
  facts: { cap: 'None', ranOn: '0.177.3' },
};
