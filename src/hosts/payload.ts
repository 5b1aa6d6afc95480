import * as z from 'zod/mini';
import type { HookName, Reply, SubagentStopEvent } from './host.ts';

// The dialect that Claude Code began and that Codex, Gemini and Qwen share, each with differences of its own.

export const id = z.string().check(z.minLength(1));
export const text = z.nullish(z.string());

const session = z.object({ session_id: id, cwd: text });
const subagentStop = z.object({ agent_id: id, agent_type: text, last_assistant_message: text });

export function readSession(payload: unknown): { session: string; cwd?: string } {
  const { session_id, cwd } = session.parse(payload);
  return { session: session_id, cwd: cwd ?? undefined };
}

export function readSubagentStop(payload: unknown): SubagentStopEvent {
  const { agent_id, agent_type, last_assistant_message } = subagentStop.parse(payload);
  return {
    ...readSession(payload),
    agentId: agent_id,
    agentType: agent_type ?? '',
    message: last_assistant_message ?? '',
  };
}

export function has(payload: unknown, ...keys: string[]): boolean {
  return typeof payload === 'object' && payload !== null && keys.some((key) => key in payload);
}

/** One line of JSON, or nothing when every field is undefined. */
export function jsonLine(fields: object): string {
  const json = JSON.stringify(fields);
  return json === '{}' ? '' : `${json}\n`;
}

/** Adds no key beyond these, because Codex drops a reply that has one it does not know. */
export function replyFields(hook: HookName, reply: Reply, promptEvent = 'UserPromptSubmit'): object {
  if (reply.kind === 'answer') return { decision: 'block', reason: reply.notice };
  const systemMessage = reply.notice;
  if (reply.kind === 'allow') return { systemMessage };
  if (reply.kind === 'continue') return { decision: 'block', reason: reply.text, systemMessage };
  const hookEventName = hook === 'prompt' ? promptEvent : 'SessionStart';
  return { hookSpecificOutput: { hookEventName, additionalContext: reply.text }, systemMessage };
}
