import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import type { Grant, Headless } from '../hosts/headless.ts';
import { HEADLESS, HEADLESS_IDS, type HeadlessId } from '../hosts/table.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import { shellWord } from '../loop/text.ts';
import { copyFile } from '../store/layout.ts';
import type { Ledger } from '../store/ledger.ts';
import { replaceFile } from '../support/files.ts';
import { commandName, findOnPath } from '../support/paths.ts';
import type { Settings } from './settings.ts';

export type Role = 'agent' | 'architect';

/** What `run` starts: a host that we know, or the user's own command. */
export interface Agent {
  name: string;
  host?: Headless;
  commandLine(
    role: Role,
    maxDollars: number | undefined,
  ): { program: string; args: string[]; shell: boolean; env?: NodeJS.ProcessEnv };
}

/** The first words of our commands that each role may run. */
export type RoleCommands = Record<Role, string[]>;
const READING_GIT = ['git diff', 'git log', 'git show', 'git status'];

/** With neither `--host` nor `--agent`, the one host that is installed. */
export function withAgentChosen(settings: Settings): Settings {
  if (settings.host || settings.agent) return settings;
  const found = HEADLESS_IDS.filter(isInstalled);
  if (found.length === 1) return { ...settings, host: found[0] };
  throw new UsageError(
    found.length > 1
      ? `Several hosts are installed (${found.join(', ')}). Choose one. Example: --host ${found[0]}`
      : `No host is on PATH (${HEADLESS_IDS.join(', ')}). Install one, or give a command that reads the prompt on stdin: --agent "<command>"`,
  );
}

export function agentOf({ host: id, agent, hostArg = [], maxCost }: Settings, commands: RoleCommands): Agent {
  if (id && agent) throw new UsageError('Give --host or --agent, not both. Example: --host claude');
  const host = id && HEADLESS[id];
  if (maxCost !== undefined && !host?.reportsCost) {
    throw new UsageError(
      `--max-cost cannot hold: ${id ?? 'an --agent command'} reports no cost. Use --max-iterations or --max-minutes.`,
    );
  }
  if (!host) {
    if (hostArg.length > 0) throw new UsageError('--host-arg goes with --host. Put the flag in the --agent command.');
    return { name: 'the agent', commandLine: () => ({ program: agent ?? '', args: [], shell: true }) };
  }
  if (!isInstalled(id)) throw new Refusal(`\`${host.program}\` is not on PATH. Install it, or choose another --host.`);
  return {
    name: host.program,
    host,
    commandLine: (role, maxDollars) => {
      const grant = { ...grantFor(role, commands), maxDollars };
      return {
        program: host.program,
        args: host.args(grant, hostArg),
        shell: false,
        env: host.env?.(grant, process.env),
      };
    },
  };
}

function grantFor(role: Role, commands: RoleCommands): Grant {
  const spellings = [...new Set([commandName(), 'ralph-hooks'])];
  const ours = spellings.flatMap((name) => commands[role].map((word) => `${name} ${word}`));
  return { edits: role === 'agent', commands: [...ours, ...READING_GIT] };
}

function isInstalled(id: HeadlessId): boolean {
  return findOnPath(HEADLESS[id].program) !== undefined;
}

/** With `RALPH_HOOKS_LOOP` set, our hooks stay silent, and our commands know the loop and that the agent calls. */
export function agentEnvironment({ ref, loop }: Ledger, role: Role): NodeJS.ProcessEnv {
  // `run` needs no install, so the agent is handed the very program that is running.
  const command = copyFile(ref, 'bin/ralph-hooks');
  replaceFile(command, `#!/bin/sh\nexec ${process.argv.slice(0, 2).map(shellWord).join(' ')} "$@"\n`);
  chmodSync(command, 0o755);
  return {
    ...process.env,
    PATH: [dirname(command), process.env.PATH].join(delimiter),
    PWD: loop.folder,
    RALPH_HOOKS_LOOP: loop.id,
    RALPH_HOOKS_ROLE: role,
    RALPH_HOOKS_ITERATION: String(loop.iteration),
  };
}
