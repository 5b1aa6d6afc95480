import template from '../../../templates/receipt.md';
import { hasWitnessedCheck, lastFailure, lastRunOf, resultOf } from '../../loop/check-status.ts';
import { comparisonOn, namesText, proofOn } from '../../loop/comparison.ts';
import type { Actor } from '../../loop/contract.ts';
import { type Ending, isFinal, type Standing } from '../../loop/ending.ts';
import { reviewOf } from '../../loop/gates/architect.ts';
import { proofGate } from '../../loop/gates/proof.ts';
import { evidenceOf } from '../../loop/gates/table.ts';
import { traitsOf } from '../../loop/mode.ts';
import { isWrappingUp } from '../../loop/run-state.ts';
import type { Loop } from '../../loop/state.ts';
import { evidenceLabel, keptStories, type Story } from '../../loop/story.ts';
import { clip, counted, firstOf, lines, oneLine, present, printable, sentence, wholeWords } from '../../loop/text.ts';
import { endingSummary, wayOn } from '../ending.ts';
import { dollars, duration, render } from '../format.ts';
import { secretMask } from '../secrets.ts';
import { keepGoingHint, runGaps } from './run-notes.ts';

const MOST_STORIES = 12;
const MOST_REJECTIONS = 3;
const LINE_BYTES = 1000;

interface Section {
  title: string;
  items: string[];
}

/** For a person who has ten seconds: the outcome, what proves it, then what might make them doubt it. */
export function receipt(loop: Loop, ending: Ending): string {
  if (ending.status === 'waiting') return `${question(loop, ending)}\n`;
  return filled(loop, {
    headline: verdictLine(loop, ending),
    task: wholeWords(loop.contract.task, 200),
    sections: sectionsOf(loop, ending),
    wayOn: lines(wayOn(loop), keepGoingHint(loop)),
  });
}

/** The receipt as it will read, for the agent's final message. It gives no outcome: that is the driver's to write. */
export function receiptBody(loop: Loop, standing: Standing): string {
  return filled(loop, { headline: closedLine(loop, standing.tree), sections: sectionsOf(loop, { standing }) });
}

/** The same in one line. */
export function receiptLine(loop: Loop, tree: string | null): string {
  return `${closedLine(loop, tree)} Full report: ${reportCommand(loop)}`;
}

function closedLine(loop: Loop, tree: string | null): string {
  return `Ralph: every gate is closed${groundsOf(loop, tree)}`;
}

/** People paste receipts into pull requests, so secrets are masked here too. */
function filled(loop: Loop, values: object): string {
  const mask = secretMask(process.env, [...loop.runsByCheck.keys()]);
  return `${mask(render(template, { ...values, usage: usage(loop), report: reportCommand(loop) }))}\n`;
}

function reportCommand({ id }: Loop): string {
  return `ralph-hooks report --id ${id}`;
}

function question(loop: Loop, { reason }: Ending): string {
  return present('Ralph: not finished, waiting for your answer.', printable(clip(reason, 2000)), wayOn(loop)).join(
    '\n\n',
  );
}

function sectionsOf(loop: Loop, ending: Partial<Ending>): Section[] {
  const { editedTests = [], tree = null } = ending.standing ?? {};
  const edited = comparisonOn(loop, tree)?.edits.count
    ? []
    : editedTests.map((path) => `edited: ${oneLine(path, LINE_BYTES)}`);
  const tests = testLines(loop, tree, 8).filter((line) => line !== NO_PROOF || ending.status !== 'passed');
  return [
    { title: 'Evidence', items: evidenceLines(loop, tree) },
    { title: 'Review', items: reviewLines(loop, tree) },
    { title: 'Dropped checks', items: droppedCheckLines(loop) },
    { title: 'Tests', items: [...tests, ...firstOf(edited, 8)] },
    { title: 'Waivers', items: loop.waivers.map(waiverLine) },
    { title: 'Known gaps', items: knownGaps(loop, ending) },
    { title: 'Changed stories', items: loop.stories.flatMap(storyChangeLine) },
    { title: 'Done', items: done(loop, ending) },
  ].filter(({ items }) => items.length > 0);
}

export function verdictLine(loop: Loop, ending: Ending): string {
  const tree = ending.standing?.tree ?? null;
  const waivers = waiverCount(loop);
  if (isWrappingUp(loop) && ending.status === 'blocked') {
    const kept = keptStories(loop.stories);
    const done = `${kept.filter((story) => story.passes).length} of ${kept.length} stories are done`;
    return `Ralph: not finished: ${done}. ${sentence(wholeWords(ending.reason, 1500))}${waivers}`;
  }
  if (ending.status !== 'passed') return `Ralph: not finished, ${endingSummary(ending)}${waivers}`;
  return `Ralph: passed${groundsOf(loop, tree)}`;
}

/** What follows the word for a success: the proof, and the waivers. */
function groundsOf(loop: Loop, tree: string | null): string {
  if (hasWitnessedCheck(loop, tree)) return `. ${proofSentence(loop, tree)}`;
  return ` with no witnessed check, on the agent's report.${waiverCount(loop)}`;
}

function waiverCount({ waivers }: Loop): string {
  return waivers.length > 0 ? ` ${counted(waivers.length, 'waiver')}.` : '';
}

const NO_PROOF = 'no test shows this change';

/** The proof, and the number of waivers. */
export function proofSentence(loop: Loop, tree: string | null): string {
  const fixed = comparisonOn(loop, tree)?.fixed.count;
  const proof = {
    shown: fixed ? `Proof shown by ${counted(fixed, 'test')}` : 'Proof shown by a check',
    'not-shown': `But ${NO_PROOF}`,
    unknown: 'Proof unknown',
  }[proofOn(loop, tree).status];
  return `${proof}; ${loop.waivers.length > 0 ? counted(loop.waivers.length, 'waiver') : 'no waivers'}.`;
}

/** What a reviewer should know of the tests, beside the evidence: the proof's gaps, old failures, flakes and edits. */
export function testLines(loop: Loop, tree: string | null, mostEdits: number): string[] {
  const { known, broken, flaky, edits, complete } = comparisonOn(loop, tree) ?? {};
  const { status, reason } = proofOn(loop, tree);
  const editLines = (edits?.first ?? []).map(({ kind, name, file, from }) => {
    const quoted = (text: string): string => `"${wholeWords(text, 300)}"`;
    return `${kind}: ${from ? `${quoted(from)} to ` : ''}${quoted(name)}${file ? ` (${oneLine(file, LINE_BYTES)})` : ''}`;
  });
  return present(
    complete && status === 'not-shown' && tree !== loop.baseline.tree && NO_PROOF,
    complete && status === 'unknown' && `proof unknown: ${reason}`,
    broken?.count && `broken: ${namesText(broken, 10)}`,
    known?.count && `known failures, as before the change: ${namesText(known, 10)}`,
    flaky?.count && `flaky: ${namesText(flaky, 10)}`,
    ...firstOf(editLines, mostEdits, edits?.count),
  );
}

/** A limit matters only while it can still be reached, or once it has been. */
export function usage(loop: Loop, ms = loop.runningMs, ofLimit = ''): string {
  const { unit } = traitsOf(loop);
  const cost = loop.dollars !== undefined && dollars(loop.dollars);
  const parts = isFinal(loop.status)
    ? [loop.iteration > 0 && counted(loop.iteration, unit), duration(ms)]
    : [`${loop.iteration} of ${counted(loop.contract.maxIterations, unit)}`, duration(ms) + ofLimit];
  return present(...parts, cost).join(', ');
}

/** The tests that were fixed, and the counts, come first. */
export function evidenceLines(loop: Loop, tree: string | null): string[] {
  const all = [...(proofGate.evidence?.(loop, tree) ?? []), ...evidenceOf(loop, tree)];
  return [...new Set(all.map(({ source, text, plain }) => `${source}: ${wholeWords(plain ?? text, LINE_BYTES)}`))];
}

const CAUTION =
  /\b(caution|warning|note|caveat|concern|risks?|however|but|although|beware|unverified|untested|should|minor|nit|not|no test)\b|n't\b/i;

/** A reviewer who approves may still warn, anywhere in a long message. */
function cautionIn(findings: string): string {
  const sentences = findings.split(/\n+|(?<=[.!?])\s+(?=\p{Lu})/u);
  const warnings = sentences.filter((it) => CAUTION.test(it));
  return wholeWords(findings.length > 300 && warnings.length > 0 ? warnings.join(' ') : findings, 600);
}

/** What the reviewer said beside the verdict that counts, which is in the evidence. */
function reviewLines(loop: Loop, tree: string | null): string[] {
  const counting = reviewOf(loop, tree);
  const approval = loop.reviews.findLast(({ approved }) => approved);
  const rejections = loop.reviews.filter(({ approved }) => !approved).reverse();
  const rejected = rejections.map(({ tree: its, findings }) => {
    return `rejected ${its === tree ? 'this' : 'an earlier'} tree: ${wholeWords(findings, 400) || 'no reason given'}`;
  });
  const whyNot = approval?.tree === tree ? 'this tree' : `another tree (${approval?.tree})`;
  return present(
    approval && approval !== counting && `an approval of ${whyNot} does not count`,
    approval?.findings && `approved, and said: ${cautionIn(approval.findings)}`,
    ...firstOf(rejected, MOST_REJECTIONS),
  );
}

export function droppedCheckLines(loop: Loop): string[] {
  return [...new Set([...loop.droppedChecks, ...loop.runsByCheck.keys()])]
    .filter((command) => !loop.contract.checks.some((check) => check.command === command))
    .map((command) => {
      const [by, run] = [loop.droppedChecks.includes(command) ? 'agent' : 'user', lastRunOf(loop, command)];
      return `\`${wholeWords(command, LINE_BYTES)}\`, by the ${by}, ${run ? `after it ${resultOf(run)}` : 'before it ran'}`;
    });
}

/** Every file is named. Only further tests of a file that is named already are left to a count. */
export function waiverLine(waiver: { finding: string; items: { label: string }[]; reason: string; by: Actor }): string {
  const { finding, items, reason, by } = waiver;
  const files = new Set<string>();
  const named = items
    .map(({ label }) => label)
    .filter((label, index) => {
      const file = /^".*" \((.+)\)$/.exec(label)?.[1] ?? label;
      const isNewFile = !files.has(file);
      files.add(file);
      return isNewFile || index < 10;
    });
  const rest = items.length - named.length;
  const labels = named.map((label) => wholeWords(label, LINE_BYTES));
  const cleared = present(...labels, rest && `and ${counted(rest, 'more test')} in those files`).join(', ');
  return `${finding} (${cleared}), waived by the ${by}: ${wholeWords(reason, LINE_BYTES)}`;
}

export function storyChangeLine({ id, title, dropped, original }: Story): string[] {
  const name = wholeWords(`${id} ${title}`, 200);
  if (dropped)
    return [`${name}: dropped by the ${dropped.by}${dropped.reason ? `: ${wholeWords(dropped.reason, 400)}` : ''}`];
  if (!original) return [];
  return [`${name}: edited; it was "${wholeWords(`${original.title}: ${original.criteria.join('; ')}`, 400)}"`];
}

function done(loop: Loop, { standing }: Partial<Ending>): string[] {
  const stories = firstOf(loop.stories.filter((story) => story.passes && !story.dropped).map(storyLine), MOST_STORIES);
  if (!standing?.changeCount) return stories;
  const files = firstOf(
    standing.changes.map((change) => oneLine(change.path, LINE_BYTES)),
    5,
    standing.changeCount,
  );
  const commits = loop.commits > 0 && `${counted(loop.commits, 'commit')} on ${loop.place.branch}, not pushed`;
  return present(...stories, `${counted(standing.changeCount, 'file')} changed: ${files.join(', ')}`, commits);
}

function storyLine({ id, title, evidence, cited, arrivedDone }: Story): string {
  const arrived =
    arrivedDone === 'approved' ? 'approved before this loop' : 'marked done in the PRD, and taken on trust';
  const told = evidence.map((text, index) => `${evidenceLabel(cited?.[index])}: ${wholeWords(text, 400)}`);
  return `${wholeWords(`${id} ${title}`, 200)} (${told.join('; ') || `reported: ${arrived}`})`;
}

export function knownGaps(loop: Loop, { standing, tried, needs }: Partial<Ending>): string[] {
  const { status } = loop;
  const gates = (standing?.gates ?? [])
    .filter((gate) => !gate.ok)
    .map(({ name, detail }) => `open gate ${name}: ${detail}`);
  const blocked = loop.stories
    .filter((story) => story.blockedBy && !story.dropped && !story.setAside)
    .map((it) => `${it.id} is blocked (reported): ${it.blockedBy}`);
  const noted = loop.records.filter(({ kind }) => kind === 'gap' || (kind === 'blocker' && status !== 'passed'));
  const failure = status === 'passed' ? undefined : lastFailure(loop);
  return present(
    ...gates,
    failure && `last failure: \`${failure.command}\` ${resultOf(failure)}; see ${failure.log}`,
    ...firstOf(blocked, MOST_STORIES),
    ...runGaps(loop),
    tried && `tried (reported): ${tried}`,
    needs && `needs (reported): ${needs}`,
    ...noted.map(({ kind, summary }) => `${kind} (reported): ${summary}`),
  ).map((gap) => wholeWords(gap, 600));
}
