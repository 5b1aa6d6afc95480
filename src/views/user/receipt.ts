import template from '../../../templates/receipt.md';
import { hasWitnessedCheck, lastFailure, resultOf } from '../../loop/check-status.ts';
import { comparisonOn, namesText, proofOn } from '../../loop/comparison.ts';
import { type Ending, OUTCOMES, type Standing } from '../../loop/ending.ts';
import type { Waiver } from '../../loop/evidence.ts';
import { labelsOf } from '../../loop/gates/integrity.ts';
import { evidenceOf } from '../../loop/gates/table.ts';
import { traitsOf } from '../../loop/mode.ts';
import type { Loop } from '../../loop/state.ts';
import { evidenceLabel, type Story } from '../../loop/story.ts';
import { counted, firstOf, oneLine, present, someOf } from '../../loop/text.ts';
import { endingSummary, wayOn } from '../ending.ts';
import { dollars, duration, render } from '../format.ts';

const MOST_STORIES = 12;

export function receipt(loop: Loop, ending: Ending): string {
  const values = {
    headline: headline(loop, ending),
    id: loop.id,
    usage: usage(loop),
    task: oneLine(loop.contract.task, 200),
    sections: sectionsOf(loop, ending),
    wayOn: wayOn(loop),
  };
  return `${render(template, values)}\n`;
}

/** The receipt as it will read, for the agent's final message. It gives no outcome: that is the driver's to write. */
export function receiptBody(loop: Loop, standing: Standing): string {
  const sections = sectionsOf(loop, { standing });
  return `${render(template, { id: loop.id, usage: usage(loop), sections })}\n`;
}

function sectionsOf(loop: Loop, ending: Partial<Ending>): { title: string; items: string[] }[] {
  const { editedTests = [], tree = null } = ending.standing ?? {};
  const tests = testLines(loop, tree, 8);
  const edited = editedTests.map((path) => oneLine(path));
  return [
    { title: 'Done', items: done(loop, ending) },
    { title: 'Evidence', items: evidenceLines(loop, tree) },
    ...(tests.length > 0 ? [{ title: 'Tests', items: tests }] : []),
    ...(edited.length > 0 && !comparisonOn(loop, tree)?.edits.count
      ? [{ title: 'Edited tests', items: firstOf(edited, 8) }]
      : []),
    { title: 'Waivers', items: loop.waivers.map(waiverLine) },
    { title: 'Known gaps', items: knownGaps(loop, ending) },
  ];
}

export function headline(loop: Loop, ending: Ending): string {
  return `${verdictLine(loop, ending)} Outcome: ${OUTCOMES[ending.status]}.`;
}

export function verdictLine(loop: Loop, ending: Ending): string {
  if (ending.status !== 'passed') return `Ralph: not finished, ${endingSummary(ending)}`;
  if (hasWitnessedCheck(loop, ending.standing?.tree ?? null))
    return `Ralph: passed. ${proofSentence(loop, ending.standing?.tree ?? null)}`;
  return "Ralph: passed with no witnessed check, on the agent's report.";
}

/** The proof, and the number of waivers. */
export function proofSentence(loop: Loop, tree: string | null): string {
  const fixed = comparisonOn(loop, tree)?.fixed.count;
  const proof = {
    shown: fixed ? `Proof shown by ${counted(fixed, 'test')}` : 'Proof shown by a check',
    'not-shown': 'But no test shows this change',
    unknown: 'Proof unknown',
  }[proofOn(loop, tree).status];
  return `${proof}; ${loop.waivers.length > 0 ? counted(loop.waivers.length, 'waiver') : 'no waivers'}.`;
}

/** What a reviewer should know of the tests, beside the evidence: the proof's gaps, old failures, flakes and edits. */
export function testLines(loop: Loop, tree: string | null, mostEdits: number): string[] {
  const { known, broken, flaky, edits, complete } = comparisonOn(loop, tree) ?? {};
  const { status, reason } = proofOn(loop, tree);
  const editLines = (edits?.first ?? []).map(({ kind, name, file, from }) => {
    return `${kind}: ${from ? `"${oneLine(from)}" to ` : ''}"${oneLine(name)}"${file ? ` (${oneLine(file)})` : ''}`;
  });
  return present(
    complete && status === 'not-shown' && tree !== loop.baseline.tree && 'no test shows this change',
    complete && status === 'unknown' && `proof unknown: ${reason}`,
    broken?.count && `broken: ${namesText(broken, 10)}`,
    known?.count && `known failures, as before the change: ${namesText(known, 10)}`,
    flaky?.count && `flaky: ${namesText(flaky, 10)}`,
    ...firstOf(editLines, mostEdits, edits?.count),
  );
}

export function usage(loop: Loop, ms = loop.runningMs, ofLimit = ''): string {
  const budget = counted(loop.contract.maxIterations, traitsOf(loop).unit);
  const cost = loop.dollars !== undefined && dollars(loop.dollars);
  return present(`${loop.iteration} of ${budget}`, duration(ms) + ofLimit, cost).join(', ');
}

export function evidenceLines(loop: Loop, tree: string | null): string[] {
  return evidenceOf(loop, tree).map(({ source, text }) => `${source}: ${oneLine(text, 300)}`);
}

export function waiverLine({ finding, items, reason, by }: Waiver): string {
  const cleared = oneLine(someOf(labelsOf({ items }), 5), 400);
  return `${finding} (${cleared}), waived by the ${by}: ${oneLine(reason, 400)}`;
}

function done(loop: Loop, { standing }: Partial<Ending>): string[] {
  const stories = firstOf(loop.stories.filter((story) => story.passes).map(storyLine), MOST_STORIES);
  if (!standing?.changeCount) return stories;
  const files = firstOf(
    standing.changes.map((change) => oneLine(change.path)),
    5,
    standing.changeCount,
  );
  return [...stories, `${counted(standing.changeCount, 'file')} changed: ${files.join(', ')}`];
}

function storyLine({ id, title, evidence, cited, arrivedDone }: Story): string {
  const arrived =
    arrivedDone === 'approved' ? 'approved before this loop' : 'marked done in the PRD, and taken on trust';
  const told = evidence.map((text, index) => `${evidenceLabel(cited?.[index])}: ${oneLine(text)}`);
  return `${oneLine(`${id} ${title}`)} (${told.join('; ') || `reported: ${arrived}`})`;
}

export function knownGaps(loop: Loop, { standing, tried, needs }: Partial<Ending>): string[] {
  const { status } = loop;
  const gates = (standing?.gates ?? [])
    .filter((gate) => !gate.ok)
    .map(({ name, detail }) => `open gate ${name}: ${detail}`);
  const blocked = loop.stories
    .filter((story) => story.blockedBy)
    .map((it) => `${it.id} is blocked (reported): ${it.blockedBy}`);
  const noted = loop.records.filter(({ kind }) => kind === 'gap' || (kind === 'blocker' && status !== 'passed'));
  const failure = status === 'passed' ? undefined : lastFailure(loop);
  return present(
    ...gates,
    failure && `last failure: \`${failure.command}\` ${resultOf(failure)}; see ${failure.log}`,
    ...firstOf(blocked, MOST_STORIES),
    tried && `tried (reported): ${tried}`,
    needs && `needs (reported): ${needs}`,
    ...noted.map(({ kind, summary }) => `${kind} (reported): ${summary}`),
  ).map((gap) => oneLine(gap, 400));
}
