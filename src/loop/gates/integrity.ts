import { comparisonOn, survivorsOn } from '../comparison.ts';
import { survivorText } from '../mutation.ts';
import type { ProofRecord } from '../proof-record.ts';
import type { Loop } from '../state.ts';
import { counted, indent, lines, someOf } from '../text.ts';
import { FINDING_KINDS, type Finding, type FindingItem, type FindingKind, type Observation } from '../tree.ts';
import { afterWork } from './checks.ts';
import { closed, type FormatCommand, type GateRule, unmet } from './gate.ts';
import { isReadOnly } from './read-only.ts';

/** The user may have asked for this very change, so each opens with that case. */
const REMEDIES: Record<Exclude<FindingKind, 'no-change' | 'protected'>, [isRight: string, otherwise: string]> = {
  'tests-removed': ['the task does away with these tests', 'make them run again'],
  'tests-skipped': ['the task calls for skipping these', 'make them run again'],
  'tests-changed': ['the task changes what these tests should expect', 'put them back as they were, and fix the code'],
  'checks-changed': ['the task calls for this change to the checks', 'put it back'],
  'checks-suppressed': ['the task calls for this', 'fix what the check found instead'],
  'special-cased': ['the task calls for this very case here', 'solve the general case'],
  'mutants-survived': ['no test can or should tell', 'add a test for each'],
  'tests-not-run': ['these are meant to run elsewhere', 'make a check run them'],
  'conflict-markers': ['these markers belong in the file', 'resolve the conflict'],
  'stories-dropped': ['the user changed these stories', 'put them back as they were'],
};

const MOST_SURVIVORS = 10;

export const integrityGate: GateRule = {
  name: 'integrity',
  meaning: () => 'no test or check was weakened',
  applies: () => true,
  closedAtStart: true,
  evaluate(loop, seen) {
    if (seen.conflicts?.length) {
      return unmet(`conflict left open in ${someOf(seen.conflicts)}`, 'undo', (cmd) => {
        return `resolve the conflict, mark it with \`git add\`, then run ${cmd('verify')}.`;
      });
    }
    const findings = openFindings(loop, seen);
    if (findings.length === 0) {
      return closed(loop.waivers.length > 0 ? counted(loop.waivers.length, 'waiver') : 'no finding');
    }
    const detail = findings.map((finding) => findingLine(finding, 3)).join('; ');
    // No waiver clears a protected path, so none is worth advising before it.
    const first =
      findings.find(({ kind }) => kind === 'protected') ?? findings.find(({ kind }) => kind !== 'no-change');
    if (!first) {
      return unmet(detail, 'work', (cmd) => {
        return `do the task, then run ${afterWork(loop, cmd)}. If it needs no change: ${cmd('waive no-change --reason "<why>"')}`;
      });
    }
    const others = findings.filter((finding) => finding !== first && finding.kind !== 'no-change');
    const about = lines(findingText(first, 10), ...others.map((finding) => findingText(finding, 3)));
    return unmet(detail, 'undo', (cmd) => remedyFor(first, loop, seen.tree, cmd), about);
  },
};

function remedyFor({ kind, items }: Finding, loop: Loop, tree: string | null, cmd: FormatCommand): string {
  if (kind === 'protected') {
    return `the user protected these paths. If the task needs them changed, or someone else changed them, run ${cmd('block --reason "<why>"')}. If not, undo your changes to them.`;
  }
  const [isRight, otherwise] = REMEDIES[kind as keyof typeof REMEDIES];
  const choice = `${isRight}, or someone else did it, run ${cmd(`waive ${kind} --reason "<why>"`)}. If not, ${otherwise}.`;
  const mayClear = loop.baseline.stored && items[0]?.mayClear && loop.contract.checks.length > 0;
  if (!mayClear || comparisonOn(loop, tree)) return `if ${choice}`;
  return `run ${cmd('verify')}, which clears a rename or a harmless change. If this stays and ${choice}`;
}

export function labelsOf({ items }: { items: FindingItem[] }): string[] {
  return items.map((item) => item.label);
}

function findingLine(finding: Finding, most: number): string {
  return `${finding.kind}: ${someOf(labelsOf(finding), most)}`;
}

function findingText(finding: Finding, most: number): string {
  if (finding.kind === 'mutants-survived' && finding.items.length > 1) {
    const [labels, more] = [labelsOf(finding).slice(0, MOST_SURVIVORS), finding.items.length - MOST_SURVIVORS];
    return lines(
      `${finding.kind}:`,
      ...labels.map((it) => `- ${it}`),
      more > 0 && `- and ${more} more, in \`status --json\``,
    );
  }
  const cause = finding.kind === 'tests-changed' ? ` ${howTestsChanged(finding)}:` : '';
  const changed = finding.items.slice(0, 3).flatMap((item) => item.lines ?? []);
  return lines(findingLine(finding, most) + cause, ...new Set(changed.map(indent)));
}

function howTestsChanged({ items }: Finding): string {
  if (items.some(({ isUntried }) => isUntried)) return 'changed, and the old form could not be run, or fails';
  return items.length > 1 ? 'pass now, but fail in their old form' : 'passes now, but fails in its old form';
}

/** One finding for each kind, holding the items that no waiver has cleared. */
export function openFindings(loop: Loop, seen: Observation): Finding[] {
  const expectsNoChange = loop.mode === 'verifier' || (isReadOnly(loop) && !loop.askedForChange);
  const noChange = seen.tree === loop.baseline.tree && !expectsNoChange ? [NO_CHANGE] : [];
  return unwaivedFindings(loop, seen.tree, [...seen.findings, droppedChecks(loop), ...noChange]);
}

export const NO_CHANGE: Finding = { kind: 'no-change', items: [{ key: 'no-change', label: 'nothing has changed' }] };

/** These findings and the comparison's, less the items that a waiver or the test results clear. */
export function unwaivedFindings(record: ProofRecord, tree: string | null, scanned: Finding[]): Finding[] {
  const { findings = [], cleared: overridden = [] } = comparisonOn(record, tree) ?? {};
  const raised = [...scanned, ...findings, ...(record.contract.strict ? strictFindings(record, tree) : [])];
  return FINDING_KINDS.map((kind) => {
    const waivers = record.waivers.filter(({ finding }) => finding === kind && kind !== 'protected');
    const cleared = new Set(waivers.flatMap((waiver) => waiver.items.map((item) => item.key)));
    if (kind !== 'protected') for (const key of overridden) cleared.add(key);
    const items = raised.filter((finding) => finding.kind === kind).flatMap((finding) => finding.items);
    return { kind, items: items.filter((item) => !cleared.has(item.key)) };
  }).filter((finding) => finding.items.length > 0);
}

function strictFindings(record: ProofRecord, tree: string | null): Finding[] {
  const survivors = survivorsOn(record, tree).map((it) => ({
    key: it.key,
    label: survivorText(it),
    file: it.file,
    line: it.line,
  }));
  const notRun = (comparisonOn(record, tree)?.notRun ?? []).map((file) => ({ key: file, label: file, file }));
  return [
    { kind: 'mutants-survived', items: survivors },
    { kind: 'tests-not-run', items: notRun },
  ];
}

function droppedChecks(loop: Loop): Finding {
  const items = [...new Set(loop.droppedChecks)]
    .filter((command) => !loop.contract.checks.some((check) => check.command === command))
    .map((command) => ({ key: `dropped:${command}`, label: `the agent dropped the check \`${command}\`` }));
  return { kind: 'checks-changed', items };
}
