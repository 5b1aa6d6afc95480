import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { copyFile } from '../store/layout.ts';
import type { Ledger } from '../store/ledger.ts';
import { replaceFile } from '../support/files.ts';
import { shellWord } from '../views/commands.ts';
import type { Role } from './agent.ts';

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
