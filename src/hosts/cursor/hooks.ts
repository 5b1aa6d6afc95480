import * as z from 'zod/mini';
import type { Environment, HookName, Host, Reply } from '../host.ts';
import { id, text } from '../payload.ts';
import { type EventNames, hookEntries, markdownAgent, TIMEOUT_SECONDS } from '../setup.ts';

const HOOKS = 'hooks.json';
const EVENTS: EventNames = { sessionStart: 'session-start', beforeSubmitPrompt: 'prompt', stop: 'stop' };
const SLASH_BEFORE_DRIVE = /^\/(?=[a-z]:)/i;

const session = z.object({ conversation_id: id, workspace_roots: z.nullish(z.array(z.string())) });
const prompt = z.object({ prompt: z.string() });
const stop = z.object({ status: text });

/** A user's hooks run in Cursor's own folder, so the project comes from the payload. */
function readSession(payload: unknown, env: Environment): { session: string; cwd?: string } {
  const { conversation_id, workspace_roots } = session.parse(payload);
  return {
    session: conversation_id,
    cwd: workspace_roots?.[0]?.replace(SLASH_BEFORE_DRIVE, '') ?? env.CURSOR_PROJECT_DIR,
  };
}

function replyFields(hook: HookName, reply: Reply): object {
  if (reply.kind === 'continue') return { followup_message: reply.text };
  if (reply.kind === 'answer') return { continue: false, user_message: reply.notice };
  return {
    ...(hook === 'prompt' && { continue: true }),
    ...(reply.kind === 'context' && { additional_context: reply.text }),
  };
}

export const cursor: Host = {
  id: 'cursor',
  name: 'Cursor',
  invocation: '/ralph',
  witnessesReview: false,
  shell: { markers: ['CURSOR_AGENT'], sessionVariable: 'CURSOR_CONVERSATION_ID' },
  read: {
    'session-start': readSession,
    prompt: (payload, env) => ({ ...readSession(payload, env), typed: prompt.parse(payload).prompt }),
    // Esc and API errors fire this hook too.
    stop: (payload, env) => (stop.parse(payload).status === 'completed' ? readSession(payload, env) : undefined),
  },
  write: (hook, reply) => `${JSON.stringify(replyFields(hook, reply))}\n`,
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
      { file: `agents/${reviewer.name}.md`, text: markdownAgent(reviewer) },
    ],
    userStep: 'Approve `ralph-hooks` commands when Cursor asks.',
  },
  facts: { cap: 'None (`install` lifts the limit of 5)' },
};
