export const HOOK_NAMES = ['session-start', 'prompt', 'stop', 'subagent-stop'] as const;
export type HookName = (typeof HOOK_NAMES)[number];
export type Environment = Record<string, string | undefined>;

interface SessionEvent {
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
  /** Its subagent-stop hook hears the reviewer's verdict first-hand. */
  witnessesReview: boolean;
  /** It ends a run whose tool calls repeat, so our commands must differ between iterations. */
  endsRepeatingRuns?: boolean;
  /** Variables that mark its agent's shell, and the one among them that holds the session id. */
  shell: { markers: string[]; sessionVariable?: string };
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

export type Scope = 'user' | 'project';

/** What the installer knows when it asks a host what to write. */
export interface Site {
  scope: Scope;
  /** The shell command that runs one of our hooks. */
  command(hook: HookName): string;
  /** The commands that the agent may run unasked, spelled as it will type them. */
  allowed: string[];
  /** The `/ralph` skill and the reviewer, for a host that needs them in a form of its own. */
  skill: Prose;
  reviewer: Prose;
}

export interface Prose {
  name: string;
  description: string;
  body: string;
}

/** One thing to install. `file` is relative to the host's folder, and `at` is a path of keys in a JSON file. */
export type Addition =
  /** A whole file of our own. */
  | { file: string; text: string }
  /** Our entries in a list that others share. */
  | { file: string; at: string[]; items: unknown[] }
  /** A setting that we supply unless the user has chosen a value. It stays while the file has the key `neededBy`. */
  | { file: string; at: string[]; value: unknown; neededBy?: string };

/** Where a host keeps things, and what we put there. */
export interface Setup {
  /** The host is present if one of these is on PATH, or if its user folder exists. */
  programs: string[];
  /** For a folder that another host uses too: the file in it that shows this one is present. */
  sign?: string;
  /** Relative to the home folder and to the project. `variable` (`NAME` or `NAME/subfolder`) moves the first. */
  folders: { user: string; project: string; variable?: string };
  /** The JSON file that registers our hooks. */
  hooksFile: string;
  allowsComments?: boolean;
  /** It wants JSON from a hook that has nothing to say. */
  needsReply?: boolean;
  /** On Windows it passes quotes on as part of the argument. */
  keepsQuotes?: boolean;
  additions(site: Site): Addition[];
  /** Settings that silence our hooks: a JSON field that is or lists `value`, or a line of another format. */
  switches?: ({ file: string; at: string[]; value: unknown } | { file: string; line: RegExp })[];
  /** Matches the hooks file when the user has switched our plugin on. */
  plugin?: RegExp;
  /** For a host that skips hooks until the user trusts them: the file in its user folder that records each one. */
  trust?: { file: string; key(hooksPath: string, event: string, position: number): string };
  /** What `install` cannot do for the user. */
  userStep?: string;
}

export interface Host extends Protocol {
  setup: Setup;
  /** For the table in docs/hosts.md. `ranOn` is left out for a host built from its documentation. */
  facts: { cap: string; ranOn?: string };
}
