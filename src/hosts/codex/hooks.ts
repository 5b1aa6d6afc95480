import type { PromptEvent, Protocol } from '../host.ts';
import { COMMON_READERS, fields, has, readPrompt, readSession, readStop, text, writeReply } from '../payload.ts';

function readToolCall(payload: unknown): PromptEvent | undefined {
  return fields(payload, { agent_id: text }).agent_id
    ? undefined
    : { ...readSession(payload), typed: '', isToolCall: true };
}

function withTurn<Event>(event: Event | undefined, payload: unknown): Event | undefined {
  return event && { ...event, turn: fields(payload, { turn_id: text }).turn_id ?? undefined };
}

export const codexHooks: Protocol = {
  id: 'codex',
  name: 'Codex',
  invocation: '$ralph',
  witnessesReview: true,
  shell: { markers: ['CODEX_THREAD_ID'], sessionVariable: 'CODEX_SESSION_ID' },
  read: {
    ...COMMON_READERS,
    prompt(payload) {
      const event = has(payload, 'tool_name') ? readToolCall(payload) : readPrompt(payload);
      return withTurn(event, payload);
    },
    stop: (payload) => withTurn(readStop(payload), payload),
  },
  write: writeReply,
};
