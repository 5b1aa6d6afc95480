import type { Comparison } from './comparison.ts';
import type { Baseline, Contract } from './contract.ts';
import type { CheckRun, ScratchRun, Waiver } from './evidence.ts';
import type { Place } from './tree.ts';

/** What the proof is asked, and what it has seen so far. A loop has one in its ledger; `prove` and a merge, in memory. */
export interface ProofRecord<Run extends CheckRun = CheckRun> {
  contract: Pick<
    Contract,
    | 'checks'
    | 'protect'
    | 'testSide'
    | 'shareServices'
    | 'sharePaths'
    | 'allowUnconfined'
    | 'repeat'
    | 'allowKnownFailures'
    | 'lenient'
    | 'requireProof'
    | 'strict'
    | 'mutateSeconds'
  >;
  place: Place;
  /** Where checks run. */
  folder: string;
  baseline: Pick<Baseline, 'tree' | 'head' | 'stored'>;
  runsByCheck: Map<string, Run[]>;
  scratchRuns: ScratchRun[];
  /** By tree. */
  comparisons: Map<string, Comparison>;
  waivers: Waiver[];
}
