import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { nextStory } from '../loop/story.ts';
import { shellWord } from '../loop/text.ts';
import { copyFile } from '../store/layout.ts';
import { replaceFile } from '../support/files.ts';
import type { Role } from './agent.ts';
import type { Run } from './run.ts';

/** With `RALPH_HOOKS_LOOP` set, our hooks stay silent, and our commands know the loop and that the agent calls. */
export function agentEnvironment({ open, env }: Run, role: Role): NodeJS.ProcessEnv {
  const { ref, loop } = open.ledger;
  // `run` needs no install, so the agent is handed the very program that is running.
  const command = copyFile(ref, 'bin/ralph-hooks');
  replaceFile(command, `#!/bin/sh\nexec ${process.argv.slice(0, 2).map(shellWord).join(' ')} "$@"\n`);
  chmodSync(command, 0o755);
  return {
    ...env,
    PATH: [dirname(command), env.PATH].join(delimiter),
    PWD: loop.folder,
    RALPH_HOOKS_LOOP: loop.id,
    RALPH_HOOKS_ROLE: role,
    RALPH_HOOKS_STORY: loop.contract.story ?? (role === 'agent' ? nextStory(loop.stories)?.id : undefined) ?? '',
    RALPH_HOOKS_ITERATION: String(loop.iteration),
  };
}
