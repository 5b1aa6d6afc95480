import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Output } from '../hosts/answer.ts';
import { ifWritable, PRIVATE } from '../support/files.ts';
import { startProcessTree } from '../support/process-tree.ts';
import type { CommandLine } from './agent.ts';

/** The last message, the cost and any error all come at the end. */
const TAIL_BYTES = 4 * 2 ** 20;
const WATCH_MS = 250;

interface Launch extends CommandLine {
  folder: string;
  prompt?: string;
  /** The prompt, the output and the errors are kept beside each other, under this name. */
  logStem: string;
  timeoutMs: number;
  signal: AbortSignal;
  /** A file whose time says until when the program ran, even after a kill or a power cut. */
  endMark?: string;
  /** Gets each line of stdout as it is written. */
  onLine?: (line: string) => void;
  /** Asked several times a second. True ends the program. */
  shouldStop?: () => boolean;
}

export async function launch(request: Launch): Promise<Output & { timedOut: boolean }> {
  const { program, args, shell, folder, env, prompt, logStem, timeoutMs, onLine, shouldStop, endMark } = request;
  mkdirSync(dirname(logStem), { recursive: true });
  if (prompt) writeFileSync(`${logStem}.prompt.md`, prompt, { mode: PRIVATE });
  const stdout = openSync(`${logStem}.log`, 'w+', PRIVATE);
  const stderr = openSync(`${logStem}.err.log`, 'w+', PRIVATE);
  const stopper = new AbortController();
  const options = { cwd: folder, env, shell, timeoutMs, endMark, signal: stopper.signal };
  const { child, done } = startProcessTree(program, args, { ...options, stdio: ['pipe', stdout, stderr] });
  const readLines = onLine && lineReader(stdout, onLine);
  const markTime = (): void => ifWritable(() => endMark && writeFileSync(endMark, '\n'));
  const watcher = setInterval(() => {
    readLines?.(false);
    markTime();
    if (request.signal.aborted || shouldStop?.()) stopper.abort();
  }, WATCH_MS);
  try {
    // An agent may leave without reading its prompt.
    child.stdin?.on('error', () => {}).end(`${prompt ?? ''}\n`);
    const { ending, exitCode } = await done;
    markTime();
    readLines?.(true);
    return {
      // Our own signal is no failure of the program's. What it printed says whether it failed.
      exitCode: stopper.signal.aborted ? 0 : exitCode,
      timedOut: ending === 'timed-out',
      stdout: readFrom(stdout, 0).bytes.toString(),
      stderr: readFrom(stderr, 0).bytes.toString(),
    };
  } finally {
    clearInterval(watcher);
    closeSync(stdout);
    closeSync(stderr);
  }
}

/** Each call passes on the lines that are new. The last one counts without its newline only at the end. */
function lineReader(file: number, onLine: (line: string) => void): (atEnd: boolean) => void {
  let offset = 0;
  return (atEnd) => {
    const { bytes, start } = readFrom(file, offset);
    const length = atEnd ? bytes.length : bytes.lastIndexOf('\n') + 1;
    offset = start + length;
    for (const line of bytes.toString('utf8', 0, length).split('\n')) if (line) onLine(line);
  };
}

/** Read through the descriptor, since the agent may have run `git clean`. */
function readFrom(file: number, offset: number): { bytes: Buffer; start: number } {
  const { size } = fstatSync(file);
  const start = Math.min(size, Math.max(offset, size - TAIL_BYTES));
  const bytes = Buffer.alloc(size - start);
  readSync(file, bytes, 0, bytes.length, start);
  return { bytes, start };
}
