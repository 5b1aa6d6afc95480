import template from '../../../templates/receipt.md';
import { hasWitnessedCheck, lastFailure, resultOf } from '../../loop/check-status.ts';
import { type Ending, OUTCOMES, type Standing } from '../../loop/ending.ts';
import type { Waiver } from '../../loop/evidence.ts';
import { labelsOf } from '../../loop/gates/integrity.ts';
import { evidenceOf } from '../../loop/gates/table.ts';
import { traitsOf } from '../../loop/mode.ts';
import type { Loop } from '../../loop/state.ts';
import type { Story } from '../../loop/story.ts';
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
  const edited = editedTests.map((path) => oneLine(path));
  return [
    { title: 'Done', items: done(loop, ending) },
    { title: 'Evidence', items: evidenceLines(loop, tree) },
    ...(edited.length > 0 ? [{ title: 'Edited tests', items: firstOf(edited, 8) }] : []),
    { title: 'Waivers', items: loop.waivers.map(waiverLine) },
    { title: 'Known gaps', items: knownGaps(loop, ending) },
  ];
}

export function headline(loop: Loop, ending: Ending): string {
  return `${verdictLine(loop, ending)} Outcome: ${OUTCOMES[ending.status]}.`;
}

export function verdictLine(loop: Loop, ending: Ending): string {
  if (ending.status !== 'passed') return `Ralph: not finished, ${endingSummary(ending)}`;
  if (hasWitnessedCheck(loop, ending.standing?.tree ?? null)) return 'Ralph: passed.';
  return "Ralph: passed with no witnessed check, on the agent's report.";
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

function storyLine({ id, title, evidence, arrivedDone }: Story): string {
  const arrived =
    arrivedDone === 'approved' ? 'approved before this loop' : 'marked done in the PRD, and taken on trust';
  return `${oneLine(`${id} ${title}`)} (reported: ${evidence.length > 0 ? oneLine(evidence.join('; ')) : arrived})`;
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
