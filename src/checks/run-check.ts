import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { CAUSE } from '../support/failure-line.ts';
import { startProcessTree, type TreeResult } from '../support/process-tree.ts';
import { type OutputSummary, summarize } from './output.ts';

const PIECE_BYTES = 128 * 1024;
const SEARCHED_BYTES = 32 * 1024 * 1024;

export interface CheckRequest {
  command: string;
  folder: string;
  logPath: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface CheckResult extends TreeResult, OutputSummary {
  durationMs: number;
}

/** The output goes straight to the log: no pipe for a sandbox to break, and none of it in our memory. */
export async function runCheck({ command, folder, logPath, timeoutMs, signal }: CheckRequest): Promise<CheckResult> {
  const log = openSync(logPath, 'a+');
  const startedAt = performance.now();
  try {
    const { done } = startProcessTree(command, [], {
      cwd: folder,
      // People write checks for bash, with `source` and `[[`, and Debian's sh knows neither.
      shell: existsSync('/bin/bash') ? '/bin/bash' : true,
      stdio: ['ignore', log, log],
      timeoutMs,
      signal,
    });
    return { ...(await done), durationMs: performance.now() - startedAt, ...summarize(sampleOf(log)) };
  } finally {
    closeSync(log);
  }
}

/** A short log whole. Of a long one: its start, the first piece that states a cause, and its end. */
function sampleOf(log: number): string {
  const { size } = fstatSync(log);
  const buffer = Buffer.alloc(3 * PIECE_BYTES);
  const read = (position: number, length = PIECE_BYTES): string =>
    buffer.toString('utf8', 0, readSync(log, buffer, 0, length, position));
  if (size <= buffer.length) return read(0, size);

  const lastPiece = size - PIECE_BYTES;
  let middle = '';
  for (let start = PIECE_BYTES; start < Math.min(lastPiece, SEARCHED_BYTES) && !middle; start += PIECE_BYTES) {
    const piece = read(start, Math.min(PIECE_BYTES, lastPiece - start));
    if (CAUSE.test(piece)) middle = piece;
  }
  const cutsDropped = [
    read(0).replace(/\n.*$/, ''),
    middle.replace(/^.*\n|\n.*$/g, ''),
    read(lastPiece).replace(/^.*\n/, ''),
  ];
  return cutsDropped.join('\n');
}
