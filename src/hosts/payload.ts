import * as z from 'zod/mini';
import type { HookName, PromptEvent, Protocol, Reply, SessionEvent, StopEvent, SubagentStopEvent } from './host.ts';

// The dialect that Claude Code began and that Codex, Gemini and Qwen share, each with differences of its own.

export const id = z.string().check(z.minLength(1));
export const text = z.nullish(z.string());

/** Throws on a payload of another shape. The schema is built here, so a hook pays only for the one that it uses. */
export function fields<Shape extends z.core.$ZodLooseShape>(payload: unknown, shape: Shape) {
  return z.object(shape).parse(payload);
}

export function readSession(payload: unknown): SessionEvent {
  const { session_id, cwd } = fields(payload, { session_id: id, cwd: text });
  return { session: session_id, cwd: cwd ?? undefined };
}

/** Ignores a subagent's prompt, which no person typed. */
export function readPrompt(payload: unknown): PromptEvent | undefined {
  const { prompt: typed, agent_id } = fields(payload, { prompt: z.string(), agent_id: text });
  return agent_id ? undefined : { ...readSession(payload), typed };
}

export function readSubagentStop(payload: unknown): SubagentStopEvent {
  const stop = fields(payload, { agent_id: id, agent_type: text, last_assistant_message: text });
  const message = stop.last_assistant_message ?? '';
  return { ...readSession(payload), agentId: stop.agent_id, agentType: stop.agent_type ?? '', message };
}

/** Ignores a stop in plan mode, where the agent cannot work. */
export function readStop(payload: unknown): StopEvent | undefined {
  const stop = fields(payload, { permission_mode: text, last_assistant_message: text });
  if (stop.permission_mode === 'plan') return undefined;
  return { ...readSession(payload), finalMessage: stop.last_assistant_message ?? undefined };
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

/** For a host that sends this dialect unchanged. */
export const COMMON_READERS: Protocol['read'] = {
  'session-start': readSession,
  prompt: readPrompt,
  stop: readStop,
  'subagent-stop': readSubagentStop,
};

export const writeReply: Protocol['write'] = (hook, reply) => jsonLine(replyFields(hook, reply));
