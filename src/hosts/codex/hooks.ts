import * as z from 'zod/mini';
import type { Protocol } from '../host.ts';
import { fields, readSession, readStop, readSubagentStop, text, writeReply } from '../payload.ts';

export const codexHooks: Protocol = {
  id: 'codex',
  name: 'Codex',
  invocation: '$ralph',
  witnessesReview: true,
  shell: { markers: ['CODEX_THREAD_ID'], sessionVariable: 'CODEX_SESSION_ID' },
  read: {
    'session-start': readSession,
    prompt(payload) {
      const { prompt: typed, agent_id } = fields(payload, { prompt: z.string(), agent_id: text });
      return agent_id ? undefined : { ...readSession(payload), typed };
    },
    stop: readStop,
    'subagent-stop': readSubagentStop,
  },
  write: writeReply,
};
