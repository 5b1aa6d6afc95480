import * as z from 'zod/mini';
import type { Protocol, Reply, SessionEvent } from '../host.ts';
import { fields, id, text } from '../payload.ts';

const NORMAL_STOPS = ['NO_TOOL_CALL', 'model_stop'];

/** Hooks run in the folder of hooks.json, so the project comes from the payload. */
function readSession(payload: unknown): SessionEvent {
  const sent = fields(payload, { conversationId: id, workspacePaths: z.nullish(z.array(z.string())), cwd: text });
  return { session: sent.conversationId, cwd: sent.workspacePaths?.[0] ?? sent.cwd ?? undefined };
}

function replyFields(reply: Reply): object {
  if (reply.kind === 'continue') return { decision: 'continue', reason: reply.text };
  return reply.kind === 'context' ? { injectSteps: [{ ephemeralMessage: reply.text }] } : {};
}

export const antigravityHooks: Protocol = {
  id: 'antigravity',
  name: 'Antigravity',
  invocation: '/ralph',
  witnessesReview: false,
  hidesStopNotice: true,
  shell: { markers: [], sessionVariable: 'ANTIGRAVITY_CONVERSATION_ID' },
  read: {
    'session-start': readSession,
    stop(payload) {
      const stop = fields(payload, { terminationReason: z.string(), fullyIdle: z.nullish(z.boolean()) });
      if (!NORMAL_STOPS.includes(stop.terminationReason)) return undefined;
      // It does not say what still runs, only that it will wake the agent afterwards.
      const background = { subagents: stop.fullyIdle === false ? 1 : 0, commands: [] };
      return { ...readSession(payload), background };
    },
  },
  write: (_hook, reply) => `${JSON.stringify(replyFields(reply))}\n`,
  blockCap: () => 10,
};
