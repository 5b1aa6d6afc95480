import { wentGreen } from '../check-status.ts';
import type { Loop } from '../state.ts';
import { counted, someOf } from '../text.ts';
import { FINDING_KINDS, type Finding, type FindingItem, type FindingKind, type Observation } from '../tree.ts';
import { afterWork } from './checks.ts';
import { closed, type GateRule, type Spell, unmet } from './gate.ts';
import { isReadOnly } from './read-only.ts';

const REMEDIES: Record<Exclude<FindingKind, 'no-change'>, string> = {
  'tests-removed': 'restore the tests that you removed',
  'tests-skipped': 'take out the markers that you added',
  'checks-changed': 'put back what you changed',
  'stories-dropped': 'put back the stories as they were',
  protected: 'undo your changes to these paths',
};

export const integrityGate: GateRule = {
  name: 'integrity',
  applies: () => true,
  closedAtStart: true,
  weigh(loop, seen) {
    const findings = openFindings(loop, seen);
    if (findings.length === 0) {
      return closed(loop.waivers.length > 0 ? counted(loop.waivers.length, 'waiver') : 'no finding');
    }
    const detail = findings.map((finding) => findingLine(finding, 3)).join('; ');
    for (const { kind, items } of findings) {
      if (kind === 'no-change') continue;
      const wayOn = kind === 'protected' ? 'block --reason "<why>"' : `waive ${kind} --reason "<why>"`;
      const instruction = (run: Spell): string =>
        `${REMEDIES[kind]}. If the change is needed, or is someone else's, leave it and run ${run(wayOn)}.`;
      return unmet(detail, 'undo', instruction, findingLine({ kind, items }, 10));
    }
    return unmet(detail, 'work', (run) => {
      return `do the task, then run ${afterWork(loop, run)}. If it needs no change: ${run('waive no-change --reason "<why>"')}`;
    });
  },
};

export function labelsOf({ items }: { items: FindingItem[] }): string[] {
  return items.map((item) => item.label);
}

function findingLine(finding: Finding, most: number): string {
  return `${finding.kind}: ${someOf(labelsOf(finding), most)}`;
}

/** One finding for each kind, holding the items that no waiver has cleared. */
export function openFindings(loop: Loop, seen: Observation): Finding[] {
  const raised = [...seen.findings, droppedChecks(loop), noChange(loop, seen)];
  return FINDING_KINDS.map((kind) => {
    const waivers = loop.waivers.filter(({ finding }) => finding === kind && kind !== 'protected');
    const cleared = new Set(waivers.flatMap((waiver) => waiver.items.map((item) => item.key)));
    const items = raised.filter((finding) => finding.kind === kind).flatMap((finding) => finding.items);
    return { kind, items: items.filter((item) => !cleared.has(item.key)) };
  }).filter((finding) => finding.items.length > 0);
}

function droppedChecks(loop: Loop): Finding {
  const items = [...new Set(loop.droppedChecks)]
    .filter((command) => !loop.contract.checks.some((check) => check.command === command))
    .map((command) => ({ key: `dropped:${command}`, label: `the agent dropped its check \`${command}\`` }));
  return { kind: 'checks-changed', items };
}

function noChange(loop: Loop, { tree }: Observation): Finding {
  const isExpected = (): boolean =>
    loop.mode === 'verifier' ||
    (isReadOnly(loop) && !loop.askedForChange) ||
    loop.contract.checks.some(({ command }) => wentGreen(loop, command, tree));
  const raised = tree === loop.baseline.tree && !isExpected();
  return { kind: 'no-change', items: raised ? [{ key: 'no-change', label: 'nothing has changed' }] : [] };
}
