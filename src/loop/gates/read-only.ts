import { claimsNoChange } from '../read-only-wording.ts';
import type { Loop } from '../state.ts';
import { someOf } from '../text.ts';
import type { Observation } from '../tree.ts';
import { closed, evidence, type GateRule, unmet } from './gate.ts';

export const readOnlyGate: GateRule = {
  name: 'read_only',
  meaning: () => 'no file has changed',
  applies: ({ readOnly }) => Boolean(readOnly),
  closedAtStart: true,
  evaluate(loop, { tree, changes }) {
    if (!isReadOnly(loop)) return closed('waived');
    if (tree === loop.baseline.tree) return closed('the tree equals the baseline');
    const detail = tree ? `changed: ${someOf(changes.map(({ path }) => path))}` : 'the tree could not be compared';
    return unmet(detail, 'undo', (cmd) => {
      const otherwise =
        loop.contract.readOnly === 'wording'
          ? `If the user did want changes: ${cmd('waive read_only --reason "<why>"')}`
          : `If someone else made them, ${cmd('block --reason "<why>"')}.`;
      return `this task is read-only, so undo your own changes. ${otherwise}`;
    });
  },
  evidence(loop, tree) {
    if (!loop.contract.readOnly || !tree) return [];
    const plain = tree === loop.baseline.tree ? 'no file changed' : 'files changed, though the task was read-only';
    return [{ ...evidence(true, `workspace_cleanliness: ${cleanliness(loop, tree)}`), plain }];
  },
  json: (loop, { tree, changes }) => ({
    workspace_cleanliness: cleanliness(loop, tree),
    modified_files: changes.map(({ path }) => path),
  }),
};

export function isReadOnly({ contract, waivers }: Loop): boolean {
  const waived = waivers.some((waiver) => waiver.finding === 'read_only');
  return contract.readOnly === 'flag' || (contract.readOnly === 'wording' && !waived);
}

function cleanliness({ baseline }: Loop, tree: string | null): 'verified_clean' | 'modified' | 'not_verified' {
  if (tree === null) return 'not_verified';
  return tree === baseline.tree ? 'verified_clean' : 'modified';
}

/** In a read-only task: the sentence to use, when the text says that nothing changed and the fingerprint disagrees. */
export function correctCleanClaim(loop: Loop, { tree, changes }: Observation, text: string): string | undefined {
  if (!loop.contract.readOnly || tree === loop.baseline.tree || !claimsNoChange(text)) return undefined;
  const paths = changes.map(({ path }) => path);
  return tree === null
    ? 'The workspace cleanliness check could not run, so it is not verified that the files are as they were.'
    : `The workspace cleanliness check failed: ${someOf(paths, 5)} changed.`;
}
