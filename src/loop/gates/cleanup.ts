import type { AgentRecord } from '../evidence.ts';
import { closed, evidence, type GateRule, recordCommand, unmet } from './gate.ts';

const isCleanup = ({ kind, status }: AgentRecord): boolean => kind === 'deslop' && status === 'pass';

export const cleanupGate: GateRule = {
  name: 'cleanup',
  applies: ({ light, deslop }) => !light && deslop,
  closedAtStart: true,
  weigh({ baseline, records }, seen) {
    if (seen.tree === baseline.tree) return closed('nothing to clean up');
    if (records.some((it) => isCleanup(it) && it.tree !== baseline.tree)) return closed('done (reported)');
    return unmet('no cleanup pass recorded', 'cleanup', (run) => {
      return `clean up the files that you changed, keeping their behaviour, then run ${run(recordCommand('deslop', '<what you did>'))}`;
    });
  },
  evidence({ records }) {
    const cleanup = records.findLast(isCleanup);
    return cleanup ? [evidence(false, `cleanup: ${cleanup.summary}`)] : [];
  },
};
