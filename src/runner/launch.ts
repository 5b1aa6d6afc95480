import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Output } from '../hosts/answer.ts';
import { startProcessTree } from '../support/process-tree.ts';

/** The last message, the cost and any error all come at the end. */
const TAIL_BYTES = 4 * 2 ** 20;

export interface Launch {
  program: string;
  args: string[];
  shell: boolean;
  folder: string;
  env: NodeJS.ProcessEnv;
  prompt: string;
  /** The prompt, the output and the errors are kept beside each other, under this name. */
  logStem: string;
  timeoutMs: number;
  signal: AbortSignal;
}

export async function launch(request: Launch): Promise<Output & { timedOut: boolean }> {
  const { program, args, shell, folder, env, prompt, logStem, timeoutMs, signal } = request;
  mkdirSync(dirname(logStem), { recursive: true });
  writeFileSync(`${logStem}.prompt.md`, prompt);
  const stdout = openSync(`${logStem}.log`, 'w+');
  const stderr = openSync(`${logStem}.err.log`, 'w+');
  const options = { cwd: folder, env, shell, timeoutMs, signal };
  const { child, done } = startProcessTree(program, args, { ...options, stdio: ['pipe', stdout, stderr] });
  try {
    // An agent may leave without reading its prompt.
    child.stdin?.on('error', () => {}).end(`${prompt}\n`);
    const { ending, exitCode } = await done;
    return { exitCode, timedOut: ending === 'timed-out', stdout: tailOf(stdout), stderr: tailOf(stderr) };
  } finally {
    closeSync(stdout);
    closeSync(stderr);
  }
}

/** Read through the descriptor, since the agent may have run `git clean`. */
function tailOf(file: number): string {
  const { size } = fstatSync(file);
  const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
  readSync(file, tail, 0, tail.length, size - tail.length);
  return tail.toString();
}
