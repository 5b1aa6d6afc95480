import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath } from '../support/paths.ts';

/**
 * Puts a script in front of a program on the PATH of `env`, and returns its folder. The script runs `line`, then the
 * real program. It takes itself off the PATH first, or a version manager would find it again, for ever.
 */
export function addShim(home: string, env: NodeJS.ProcessEnv, program: string, line: string): string | undefined {
  if (process.platform === 'win32' || !findOnPath(program, env)) return undefined;
  const folder = join(home, 'shims', program);
  const entry = quoted(`${folder}:`);
  const leavePath = `case $PATH in *${entry}*) PATH=\${PATH%%${entry}*}\${PATH#*${entry}} ;; esac`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, program), `#!/bin/sh\n${leavePath}\n${line}\nexec ${program} "$@"\n`, { mode: 0o755 });
  env.PATH = `${folder}:${env.PATH}`;
  return folder;
}

export function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
