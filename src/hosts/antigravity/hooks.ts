import * as z from 'zod/mini';
import type { Host, Reply } from '../host.ts';
import { id, text } from '../payload.ts';
import { type EventNames, hookEntries, markdownAgent, TIMEOUT_SECONDS } from '../setup.ts';

const HOOKS = 'hooks.json';
const HOOK_NAME = 'ralph-hooks';
const EVENTS: EventNames = { SessionStart: 'session-start', Stop: 'stop' };
const NORMAL_STOPS = ['NO_TOOL_CALL', 'model_stop'];

const session = z.object({ conversationId: id, workspacePaths: z.nullish(z.array(z.string())), cwd: text });
const stop = z.object({ terminationReason: z.string(), fullyIdle: z.nullish(z.boolean()) });

/** Hooks run in the folder of hooks.json, so the project comes from the payload. */
function readSession(payload: unknown): { session: string; cwd?: string } {
  const { conversationId, workspacePaths, cwd } = session.parse(payload);
  return { session: conversationId, cwd: workspacePaths?.[0] ?? cwd ?? undefined };
}

function replyFields(reply: Reply): object {
  if (reply.kind === 'continue') return { decision: 'continue', reason: reply.text };
  return reply.kind === 'context' ? { injectSteps: [{ ephemeralMessage: reply.text }] } : {};
}

export const antigravity: Host = {
  id: 'antigravity',
  name: 'Antigravity',
  invocation: '/ralph',
  witnessesReview: false,
  shell: { markers: [], sessionVariable: 'ANTIGRAVITY_CONVERSATION_ID' },
  read: {
    'session-start': readSession,
    stop(payload) {
      const { terminationReason, fullyIdle } = stop.parse(payload);
      if (!NORMAL_STOPS.includes(terminationReason)) return undefined;
      // It does not say what still runs, only that it will wake the agent afterwards.
      const background = { subagents: fullyIdle === false ? 1 : 0, commands: [] };
      return { ...readSession(payload), background };
    },
  },
  write: (_hook, reply) => `${JSON.stringify(replyFields(reply))}\n`,
  blockCap: () => 10,
  setup: {
    programs: ['agy', 'antigravity'],
    folders: { user: '.gemini/config', project: '.agents' },
    hooksFile: HOOKS,
    needsReply: true,
    keepsQuotes: true,
    // One stray key makes it ignore the whole file.
    additions: ({ command, reviewer }) => [
      ...hookEntries(
        HOOKS,
        EVENTS,
        (hook) => ({ type: 'command', command: command(hook), timeout: TIMEOUT_SECONDS }),
        HOOK_NAME,
      ),
      { file: `agents/${reviewer.name}.md`, text: markdownAgent(reviewer) },
    ],
    switches: [{ file: HOOKS, at: [HOOK_NAME, 'enabled'], value: false }],
    userStep: 'Approve `ralph-hooks` commands when Antigravity asks.',
  },
  facts: { cap: '10, then the loop pauses' },
};
