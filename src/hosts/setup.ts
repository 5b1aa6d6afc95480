import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Addition, Environment, HookName, Prose, Setup } from './host.ts';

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

export function markdownAgent({ name, description, body }: Prose, fields: Record<string, string> = {}): string {
  const front = Object.entries({ name, description: JSON.stringify(description), ...fields });
  return `---\n${front.map(([key, value]) => `${key}: ${value}\n`).join('')}---\n${body}`;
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
