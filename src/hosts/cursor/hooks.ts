import * as z from 'zod/mini';
import type { Environment, HookName, Protocol, Reply, SessionEvent } from '../host.ts';
import { fields, id, text } from '../payload.ts';

const SLASH_BEFORE_DRIVE = /^\/(?=[a-z]:)/i;

/** A user's hooks run in Cursor's own folder, so the project comes from the payload. */
function readSession(payload: unknown, env: Environment): SessionEvent {
  const sent = fields(payload, { conversation_id: id, workspace_roots: z.nullish(z.array(z.string())) });
  const root = sent.workspace_roots?.[0]?.replace(SLASH_BEFORE_DRIVE, '');
  return { session: sent.conversation_id, cwd: root ?? env.CURSOR_PROJECT_DIR };
}

function replyFields(hook: HookName, reply: Reply): object {
  if (reply.kind === 'continue') return { followup_message: reply.text };
  if (reply.kind === 'answer') return { continue: false, user_message: reply.notice };
  return {
    ...(hook === 'prompt' && { continue: true }),
    ...(reply.kind === 'context' && { additional_context: reply.text }),
  };
}

export const cursorHooks: Protocol = {
  id: 'cursor',
  name: 'Cursor',
  invocation: '/ralph',
  witnessesReview: false,
  hidesStopNotice: true,
  shell: { markers: ['CURSOR_AGENT'], sessionVariable: 'CURSOR_CONVERSATION_ID' },
  read: {
    'session-start': readSession,
    prompt: (payload, env) => ({ ...readSession(payload, env), typed: fields(payload, { prompt: z.string() }).prompt }),
    // Esc and API errors fire this hook too.
    stop: (payload, env) =>
      fields(payload, { status: text }).status === 'completed' ? readSession(payload, env) : undefined,
  },
  write: (hook, reply) => `${JSON.stringify(replyFields(hook, reply))}\n`,
};
