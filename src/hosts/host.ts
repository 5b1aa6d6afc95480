import type { Background } from '../loop/stop.ts';

export const HOOK_NAMES = ['session-start', 'prompt', 'stop', 'subagent-stop'] as const;
export type HookName = (typeof HOOK_NAMES)[number];
export type Environment = Record<string, string | undefined>;

export interface SessionEvent {
  session: string;
  /** Where the agent is now, when the host says. */
  cwd?: string;
  /** Where the host was started, when that can differ from `cwd`. */
  launchFolder?: string;
  /** Its id, on a host where a turn can begin with no prompt. */
  turn?: string;
}

export interface PromptEvent extends SessionEvent {
  /** What a person typed, with a skill's expansion undone. Empty when the host does not send it. */
  typed: string;
  /** Nobody typed. The agent is about to use a tool, perhaps in a turn that had no prompt. */
  isToolCall?: boolean;
}

export interface StopEvent extends SessionEvent {
  /** The agent's last message alone, without earlier ones. */
  finalMessage?: string;
  /** The absolute paths that the agent has written since a time, where the host can tell. */
  filesWritten?(since: number): string[] | undefined;
  /** Left out on a host that will not wake the agent when this work ends. */
  background?: Background;
}

export interface SubagentStopEvent extends SessionEvent {
  agentId: string;
  /** The subagent's name, with any plugin prefix. */
  agentType: string;
  message: string;
}

export interface HookEvents {
  'session-start': SessionEvent;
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

interface ShellLimits {
  totalMs?: number;
  /** With no output. */
  silentMs?: number;
  /** For a slow command that it has moved to the background. Few suites take so long. */
  backgroundMs?: number;
}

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
  /** Its stop hook cannot show the user a message, so the agent must print the receipt. */
  hidesStopNotice?: boolean;
  /** Variables that mark its agent's shell, and the one among them that holds the session id. */
  shell: { markers: string[]; sessionVariable?: string };
  /** When its shell ends a command, as the host is set up now. */
  shellLimits?(env: Environment, folder: string): ShellLimits;
  /** What it writes into a project by itself, in gitignore syntax. */
  scratch?: string[];
  /**
   * Payload in. A reader throws on a payload that it cannot understand. It returns undefined for an event that must
   * not touch a loop: another host running this hook, a wake-up, a subagent's prompt or stop, an interrupt, an API
   * error, plan mode.
   */
  read: { [Name in HookName]?: (payload: unknown, env: Environment) => HookEvents[Name] | undefined };
  /** Another program that loads this host's hooks and speaks a dialect of its own, if it sent this payload. */
  realSender?(payload: unknown): Protocol | undefined;
  /** Reply out: the exact text for stdout. */
  write(hook: HookName, reply: Reply): string;
  /** How many blocks in a row reach the model between two prompts, as the host is set up now. Undefined: no cap. */
  blockCap?(env: Environment, folder: string): number | undefined;
}
