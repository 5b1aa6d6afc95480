import * as z from 'zod/mini';
import type { Protocol, Reply, SessionEvent } from '../host.ts';
import { fields, has, id, jsonLine, text } from '../payload.ts';
import { vscodeHooks } from '../vscode/hooks.ts';

const SKILL_CALL = /^The user explicitly invoked the "(\/[^"]+)" skill\./;
const SKILL_ARGUMENTS = /\nARGUMENTS: (.*?)\n*<\/skill-context>\s*$/s;

function readSession(payload: unknown): SessionEvent {
  const { sessionId, cwd } = fields(payload, { sessionId: id, cwd: text });
  return { session: sessionId, cwd: cwd ?? undefined };
}

function mainSession(payload: unknown): SessionEvent | undefined {
  return fields(payload, { agentId: text }).agentId ? undefined : readSession(payload);
}

/** In its interactive interface, Copilot shows hooks the expanded skill in place of the typed line. */
function asTyped(expanded: string): string {
  const command = SKILL_CALL.exec(expanded)?.[1];
  return command ? `${command} ${SKILL_ARGUMENTS.exec(expanded)?.[1] ?? ''}` : expanded;
}

function decision(reply: Reply): object {
  if (reply.kind === 'context') return { additionalContext: reply.text };
  // An explicit "allow" would cancel another tool's block.
  return reply.kind === 'continue' ? { decision: 'block', reason: reply.text } : {};
}

export const copilotHooks: Protocol = {
  id: 'copilot',
  name: 'Copilot CLI',
  invocation: '/ralph',
  witnessesReview: true,
  shell: { markers: ['COPILOT_CLI'], sessionVariable: 'COPILOT_AGENT_SESSION_ID' },
  read: {
    'session-start': mainSession,
    prompt(payload) {
      const main = mainSession(payload);
      return main && { ...main, typed: asTyped(fields(payload, { prompt: z.string() }).prompt) };
    },
    stop: mainSession,
    'subagent-stop'(payload) {
      const { agentId, ...stop } = fields(payload, { agentId: id, agentType: text, response: text });
      return { ...readSession(payload), agentId, agentType: stop.agentType ?? '', message: stop.response ?? '' };
    },
  },
  realSender: (payload) => (has(payload, 'session_id', 'hookEventName') ? vscodeHooks : undefined),
  write(_hook, reply) {
    if (reply.kind === 'answer') return jsonLine({ decision: 'block', reason: reply.notice });
    return jsonLine(reply.notice ? { type: 'progress', message: reply.notice } : {}) + jsonLine(decision(reply));
  },
  blockCap: () => 8,
};
