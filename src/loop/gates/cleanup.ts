import type { LoopEvent } from '../events.ts';
import type { AgentRecord } from '../evidence.ts';
import { closed, evidence, type GateRule, unmet } from './gate.ts';

const isCleanup = ({ kind, status }: AgentRecord): boolean => kind === 'deslop' && status === 'pass';

/** The agent's report that it has cleaned up this tree. */
export function cleanedUp(summary: string | undefined, tree: string): LoopEvent[] {
  return summary ? [{ type: 'recorded', report: { kind: 'deslop', status: 'pass', summary, evidence: [], tree } }] : [];
}

export const cleanupGate: GateRule = {
  name: 'cleanup',
  meaning: () => 'the change is tidied',
  applies: ({ light, deslop }) => !light && deslop,
  closedAtStart: true,
  evaluate({ baseline, records }, seen) {
    if (seen.tree === baseline.tree) return closed('nothing to clean up');
    if (records.some((it) => isCleanup(it) && it.tree !== baseline.tree)) return closed('done (reported)');
    return unmet('no cleanup pass recorded', 'cleanup', (cmd) => {
      return `clean up the files that you changed, keeping their behaviour, then run ${cmd('record cleanup "<what you did>"')}`;
    });
  },
  evidence({ records }) {
    const cleanup = records.findLast(isCleanup);
    return cleanup ? [evidence(false, `cleanup: ${cleanup.summary}`)] : [];
  },
};
