import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment, HookName, Protocol } from './host.ts';

export type Scope = 'user' | 'project';

/** What the installer knows when it asks a host what to write. */
export interface SetupContext {
  scope: Scope;
  platform: string;
  /** The project has us among its dependencies. */
  hasOwnCopy: boolean;
  /** `install --always` is on for some project of this user's. */
  judgesTurns: boolean;
  /** The shell command that runs one of our hooks, on this platform unless another is named. */
  command(hook: HookName, platform?: string): string;
  /** The commands that the agent may run unasked, spelled as it will type them. */
  allowed: string[];
  /** The `/ralph` skill and the reviewer, for a host that needs them in a form of its own. */
  skill: PromptFile;
  reviewer: PromptFile;
}

export interface PromptFile {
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
  markerFile?: string;
  /** Relative to the home folder and to the project. `variable` (`NAME` or `NAME/subfolder`) moves the first. */
  folders: { user: string; project: string; variable?: string };
  /** The file that registers our hooks. */
  hooksFile: string;
  allowsComments?: boolean;
  /** Names the project in a hook's environment, for a host that runs hooks wherever the agent has gone. */
  projectVariable?: string;
  /** It wants JSON from a hook that has nothing to say. */
  needsReply?: boolean;
  /** On Windows it passes quotes on as part of the argument. */
  keepsQuotes?: boolean;
  additions(context: SetupContext): Addition[];
  /** Settings that disable our hooks: a JSON field that is or lists `value`, or a line of another format. */
  offSwitches?: ({ file: string; at: string[]; value: unknown } | { file: string; line: RegExp })[];
  /** Variables that, when set, mean that our hooks cannot block a stop. */
  offVariables?: Record<string, { problem: string; fix: string }>;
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

/** Room to fingerprint a large tree on a busy machine. */
export const TIMEOUT_SECONDS = 120;

/** Our hooks, by the host's names for their events. */
export type EventNames = Record<string, HookName>;

export const COMMON_EVENTS: EventNames = { SessionStart: 'session-start', UserPromptSubmit: 'prompt', Stop: 'stop' };

/** One entry for each event, in the lists under the file's key `under`. */
export function hookEntries(
  file: string,
  events: EventNames,
  entry: (hook: HookName) => object,
  under = 'hooks',
): Addition[] {
  return Object.entries(events).map(([event, hook]) => ({ file, at: [under, event], items: [entry(hook)] }));
}

export function hookGroup(command: string, fields: object): object {
  return { hooks: [{ type: 'command', command, ...fields }] };
}

/** A project's file also reaches Windows, where `sh` and `|| exit 0` are errors. `key` is the host's field. */
export function forWindows({ scope, platform, command }: SetupContext, key: string, hook: HookName): object {
  return scope === 'project' && platform !== 'win32' ? { [key]: command(hook, 'win32') } : {};
}

export function markdownAgent({ name, description, body }: PromptFile, fields: object = {}): Addition {
  const front = Object.entries({ name, description: JSON.stringify(description), ...fields });
  return {
    file: `agents/${name}.md`,
    text: `---\n${front.map(([key, value]) => `${key}: ${value}\n`).join('')}---\n${body}`,
  };
}

/** JSON's strings, numbers and lists of them are valid TOML. */
export function toml(fields: Record<string, string | number | string[]>): string {
  return Object.entries(fields)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join('');
}

export function userFolder({ user, variable }: Setup['folders'], env: Environment): string {
  const [name = '', ...below] = variable?.split('/') ?? [];
  const moved = env[name];
  return moved ? resolve(moved, ...below) : join(homedir(), user);
}
