import * as z from 'zod/mini';

export const HOOK_NAMES = ['session-start', 'prompt', 'stop', 'subagent-stop'] as const;
export type HookName = (typeof HOOK_NAMES)[number];
export type Environment = Record<string, string | undefined>;

export interface SessionEvent {
  session: string;
  /** Where the agent is now, when the host says. */
  cwd?: string;
  /** Where the host was started, when that can differ from `cwd`. */
  launchFolder?: string;
}

export interface SessionStartEvent extends SessionEvent {}

export interface PromptEvent extends SessionEvent {
  /** What a person typed, with a skill's expansion undone. Empty when the host keeps the words from us. */
  typed: string;
}

export interface StopEvent extends SessionEvent {
  /** The agent's last message alone, without earlier ones. */
  finalMessage?: string;
  /** Work that still runs. Left out on a host that will not wake the agent when it ends. */
  background?: { subagents: number; commands: string[] };
}

export interface SubagentStopEvent extends SessionEvent {
  agentId: string;
  /** The subagent's name, with any plugin prefix. */
  agentType: string;
  message: string;
}

export interface HookEvents {
  'session-start': SessionStartEvent;
  prompt: PromptEvent;
  stop: StopEvent;
  'subagent-stop': SubagentStopEvent;
}

/** `notice` is for the user, `text` for the model. */
export type Reply =
  /** Let the host go on as it would have. */
  | { kind: 'allow'; notice?: string }
  /** Send the agent or subagent back to work. */
  | { kind: 'continue'; text: string; notice?: string }
  /** Add to what the model reads, on session start or with a prompt. */
  | { kind: 'context'; text: string; notice?: string }
  /** Answer a prompt ourselves, with no model call. */
  | { kind: 'answer'; notice: string };

/** How one host talks to hooks and to the commands that its agent runs. */
export interface Protocol {
  id: string;
  name: string;
  /** What the user types: `/ralph` or `$ralph`. */
  invocation: string;
  /** Its subagent-stop hook gives us the reviewer's verdict. */
  witnessesReview: boolean;
  /** It ends a run whose tool calls repeat, so our commands must differ between iterations. */
  endsRepeatingRuns?: boolean;
  /** Variables that mark its agent's shell, and the one among them that holds the session id. */
  shell: { markers: string[]; sessionVariable?: string };
  /** What it writes into a project by itself, in gitignore syntax. */
  scratch?: string[];
  /**
   * Payload in. A reader throws on a payload that it cannot understand. It returns undefined for an event that must
   * not touch a loop: another host running this entry, a wake-up, a subagent's prompt or stop, an interrupt, an API
   * error, plan mode.
   */
  read: { [Name in HookName]?: (payload: unknown, env: Environment) => HookEvents[Name] | undefined };
  /** Reply out: the exact text for stdout. */
  write(hook: HookName, reply: Reply): string;
  /** How many blocks in a row reach the model between two prompts, as the host is set up now. Undefined: no cap. */
  blockCap?(env: Environment, folder: string): number | undefined;
}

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

export const writeReply: Protocol['write'] = (hook, reply) => jsonLine(replyFields(hook, reply));
