import { closeSync, existsSync, openSync } from 'node:fs';
import { startProcessTree, type TreeResult } from '../support/process-tree.ts';
import { sampleOf } from './log-sample.ts';
import { type OutputSummary, summarize } from './output.ts';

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
