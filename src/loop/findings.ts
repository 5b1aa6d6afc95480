import { wentGreen } from './check-status.ts';
import type { Waiver } from './evidence.ts';
import type { Loop } from './state.ts';
import { FINDING_KINDS, type Finding, type FindingItem, type Observation } from './tree.ts';

/** One finding for each kind, holding the items that no waiver has cleared. */
export function openFindings(loop: Loop, seen: Observation): Finding[] {
  const raised = [...seen.findings, droppedChecks(loop), noChange(loop, seen)];
  return FINDING_KINDS.map((kind) => {
    const items = raised.filter((finding) => finding.kind === kind).flatMap((finding) => finding.items);
    return { kind, items: kind === 'protected' ? items : unwaived(loop, kind, items) };
  }).filter((finding) => finding.items.length > 0);
}

function unwaived(loop: Loop, kind: Waiver['finding'], items: FindingItem[]): FindingItem[] {
  const waivers = loop.waivers.filter((waiver) => waiver.finding === kind);
  const cleared = new Set(waivers.flatMap((waiver) => waiver.items.map((item) => item.key)));
  return items.filter((item) => !cleared.has(item.key));
}

function droppedChecks(loop: Loop): Finding {
  const items = [...new Set(loop.droppedChecks)]
    .filter((command) => !loop.contract.checks.some((check) => check.command === command))
    .map((command) => ({ key: `dropped:${command}`, label: `the agent dropped its check \`${command}\`` }));
  return { kind: 'checks-changed', items };
}

function noChange(loop: Loop, seen: Observation): Finding {
  const { goal, checks } = loop.contract;
  const expected = goal || isReadOnly(loop) || checks.some(({ command }) => wentGreen(loop, command, seen.tree));
  const raised = seen.tree === loop.baseline.tree && !expected;
  return { kind: 'no-change', items: raised ? [{ key: 'no-change', label: 'nothing has changed' }] : [] };
}

export function isReadOnly(loop: Loop): boolean {
  const waived = loop.waivers.some((waiver) => waiver.finding === 'read_only');
  return loop.contract.readOnly === 'flag' || (loop.contract.readOnly === 'wording' && !waived);
}
