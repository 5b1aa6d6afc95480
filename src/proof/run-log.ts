import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { excuseKnownFailures } from '../loop/check-status.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { ProofRecord } from '../loop/proof-record.ts';
import type { TestResult } from '../loop/test-result.ts';
import { digest } from '../support/digest.ts';

export type RunEvent = Extract<LoopEvent, { type: 'check-ran' | 'check-voided' | 'scratch-ran' }>;

/** Where the proof finds its terms and its earlier runs, and keeps new ones. */
export interface RunLog {
  readonly record: ProofRecord;
  add(event: RunEvent): void;
  /** Returns their name, which is equal for equal results. */
  writeResults(results: object): string;
  /** Undefined when they are lost. */
  readResults<Results = TestResult[]>(name: string): Results | undefined;
  /** A new file for a check's output, and how to name it to people. */
  newOutputFile(): { path: string; name: string };
}

/** For a proof that nothing outlives. The checks' output goes into `folder`. */
export function memoryLog(
  terms: Pick<ProofRecord, 'contract' | 'place' | 'folder' | 'baseline'>,
  folder: string,
): RunLog {
  const record: ProofRecord = {
    ...terms,
    runsByCheck: new Map(),
    scratchRuns: [],
    comparisons: new Map(),
    waivers: [],
  };
  const kept = new Map<string, object>();
  return {
    record,
    add(event) {
      if (event.type === 'scratch-ran') record.scratchRuns.push(event.run);
      if (event.type !== 'check-ran') return;
      const { run } = event;
      excuseKnownFailures(record, [run]);
      record.runsByCheck.set(run.command, [...(record.runsByCheck.get(run.command) ?? []), run]);
    },
    writeResults(results) {
      const name = digest(JSON.stringify(results));
      kept.set(name, results);
      return name;
    },
    readResults: <Results>(name: string) => kept.get(name) as Results | undefined,
    newOutputFile: () => ({ path: join(folder, `${randomUUID()}.log`), name: '' }),
  };
}
