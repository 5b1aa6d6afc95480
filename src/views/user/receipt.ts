import template from '../../../templates/receipt.md';
import { everyCommand, hasWitnessedCheck } from '../../loop/check-status.ts';
import { comparisonOn } from '../../loop/comparison.ts';
import type { Ending, Standing } from '../../loop/ending.ts';
import { hostsNote, reviewOf } from '../../loop/gates/architect.ts';
import { isWrappingUp } from '../../loop/run-state.ts';
import type { Loop } from '../../loop/state.ts';
import { evidenceLabel, keptStories, type Story, storiesDone, witnessNote } from '../../loop/story.ts';
import {
  clip,
  counted,
  firstOf,
  indent,
  lines,
  oneLine,
  present,
  printable,
  sentence,
  wholeWords,
} from '../../loop/text.ts';
import { secretMask } from '../../support/secrets.ts';
import { endingSummary, resumeAdvice } from '../ending.ts';
import { nonEmptySections, render } from '../format.ts';
import { breakageJson, breakageTexts } from './breakage.ts';
import {
  droppedCheckLines,
  evidenceLines,
  isRealGap,
  knownGaps,
  LINE_BYTES,
  MAX_STORIES,
  NO_FILE,
  NO_PROOF,
  proofSentence,
  secondOpinion,
  storyChangeLine,
  survivorLines,
  testLines,
  usage,
  waiverLine,
} from './receipt-lines.ts';
import { keepGoingHint } from './run-notes.ts';

const MAX_REJECTIONS = 3;
const CAUTION_BYTES = 600;
const CODE_OR_MENTION = /`[^`\n]+`|(?<![\w/])@[a-z\d][\w-]*(?:[./][\w-]+)*/gi;

/** For a person who has ten seconds: the outcome, what proves it, then what might make them doubt it. */
export function receipt(loop: Loop, ending: Ending): string {
  if (ending.status === 'waiting') {
    const question = printable(clip(ending.reason, 2000));
    return `${present('Ralph: not finished, waiting for your answer.', question, resumeAdvice(loop)).join('\n\n')}\n`;
  }
  return renderReceipt(loop, {
    headline: verdictLine(loop, ending),
    broke: breakageLines(loop),
    task: wholeWords(loop.contract.task, 200),
    sections: sectionsOf(loop, ending),
    wayOn: lines(resumeAdvice(loop), keepGoingHint(loop)),
  });
}

function breakageLines(loop: Loop): string {
  return lines(
    ...breakageTexts(breakageJson(loop)).flatMap(({ title, summary, details, log }) => [
      `${title} ${wholeWords(summary, LINE_BYTES)}`,
      indent(printable(lines(...details, log))),
    ]),
  );
}

/** The receipt as it will read, for the agent's final message. It gives no outcome: that is the driver's to write. */
export function receiptBody(loop: Loop, standing: Standing): string {
  return renderReceipt(loop, { headline: closedLine(loop, standing.tree), sections: sectionsOf(loop, { standing }) });
}

/** The same in one line. */
export function receiptLine(loop: Loop, tree: string | null): string {
  return `${closedLine(loop, tree)} Full report: ${reportCommand(loop)}`;
}

function closedLine(loop: Loop, tree: string | null): string {
  return `Ralph: every gate is closed${proofSuffix(loop, tree)}`;
}

/** People paste receipts into pull requests, so secrets are masked here too, and `@name` is set as code. */
function renderReceipt(loop: Loop, values: object): string {
  const mask = secretMask([process.env], everyCommand(loop), loop.secrets);
  const text = mask(render(template, { ...values, usage: usage(loop), report: reportCommand(loop) }));
  return `${text.replace(CODE_OR_MENTION, (found) => (found.startsWith('@') ? `\`${found}\`` : found))}\n`;
}

function reportCommand({ id }: Loop): string {
  return `ralph-hooks report --id ${id}`;
}

function sectionsOf(loop: Loop, ending: Partial<Ending>): ReturnType<typeof nonEmptySections> {
  const { editedTests = [], tree = null } = ending.standing ?? {};
  const edited = comparisonOn(loop, tree)?.edits.count
    ? []
    : editedTests.map((path) => `edited: ${oneLine(path, LINE_BYTES)}`);
  const tests = testLines(loop, tree, 8).filter((line) => line !== NO_PROOF || ending.status !== 'passed');
  return nonEmptySections({
    Evidence: evidenceLines(loop, tree),
    Untested: survivorLines(loop, tree, 12),
    Review: reviewLines(loop, tree),
    'Dropped checks': droppedCheckLines(loop),
    Tests: [...tests, ...firstOf(edited, 8)],
    Waivers: loop.waivers.map(waiverLine),
    'Known gaps': knownGaps(loop, ending).filter(isRealGap),
    'Changed stories': loop.stories.flatMap(storyChangeLine),
    Done: done(loop, ending),
  });
}

export function verdictLine(loop: Loop, ending: Ending): string {
  const waivers = waiverCount(loop);
  if (isWrappingUp(loop) && ending.status === 'blocked') {
    const kept = keptStories(loop.stories);
    const done = `${storiesDone(kept).length} of ${kept.length} stories are done`;
    return `Ralph: not finished: ${done}. ${sentence(wholeWords(ending.reason, 1500))}${waivers}`;
  }
  if (ending.status !== 'passed') return `Ralph: not finished, ${endingSummary(ending)}${waivers}`;
  return `Ralph: passed${proofSuffix(loop, ending.standing?.tree ?? null)}`;
}

/** What follows "passed" in a headline: the proof, and the waivers. */
function proofSuffix(loop: Loop, tree: string | null): string {
  if (hasWitnessedCheck(loop, tree)) return `. ${proofSentence(loop, tree)}${secondOpinion(loop, tree)}`;
  return ` with no witnessed check, on the agent's report.${waiverCount(loop)}${secondOpinion(loop, tree)}`;
}

function waiverCount({ waivers }: Loop): string {
  return waivers.length > 0 ? ` ${counted(waivers.length, 'waiver')}.` : '';
}

const WARNING = /\b(caution|warning|caveat|concerns?|risks?|beware|watch|unverified|untested)\b/i;
const RESERVATION =
  /\b(note|however|but|although|though|except|unless|should|might|missing|minor|nit|not|no test)\b|n't\b/i;

/** A reviewer who approves may still warn, anywhere in a long message. The plainest warnings come first. */
function reviewerCaveats(findings: string): string {
  const sentences = findings.split(/\n+|(?<=[.!?])\s+(?=\p{Lu})/u);
  const doubts = new Set([WARNING, RESERVATION].flatMap((sign) => sentences.filter((it) => sign.test(it))));
  const isWhole = Buffer.byteLength(findings) <= CAUTION_BYTES || doubts.size === 0;
  return wholeWords(isWhole ? findings : [...doubts].join(' '), CAUTION_BYTES);
}

/** What the reviewer said beside the verdict that counts, which is in the evidence. */
function reviewLines(loop: Loop, tree: string | null): string[] {
  const counting = reviewOf(loop, tree);
  const approval = loop.reviews.findLast(({ approved }) => approved);
  const rejections = loop.reviews.filter(({ approved }) => !approved).reverse();
  const rejected = rejections.map(({ tree: its, findings, hosts }) => {
    const which = its === tree ? 'this tree' : `an earlier tree${hostsNote({ hosts })}`;
    return `rejected ${which}: ${wholeWords(findings, 400) || 'no reason given'}`;
  });
  const whyNot = approval?.tree === tree ? 'this tree' : `another tree (${approval?.tree})`;
  return present(
    approval && approval !== counting && `an approval of ${whyNot} does not count${hostsNote(approval)}`,
    approval?.findings && `approved, and said: ${reviewerCaveats(approval.findings)}`,
    ...firstOf(rejected, MAX_REJECTIONS),
  );
}

function done(loop: Loop, { standing }: Partial<Ending>): string[] {
  const stories = firstOf(loop.stories.filter((story) => story.passes && !story.dropped).map(storyLine), MAX_STORIES);
  if (!standing?.changeCount) return stories;
  const paths = standing.changes.map((change) => oneLine(change.path, LINE_BYTES));
  const files = firstOf(paths, 5, standing.changeCount);
  const commits = loop.commits > 0 && `${counted(loop.commits, 'commit')} on ${loop.place.branch}, not pushed`;
  return present(...stories, `${counted(standing.changeCount, 'file')} changed: ${files.join(', ')}`, commits);
}

function storyLine({ id, title, evidence, cited, arrivedDone, files }: Story): string {
  const arrived =
    arrivedDone === 'approved' ? 'approved before this loop' : 'marked done in the PRD, and taken on trust';
  const items = evidence.map(
    (text, index) => `${evidenceLabel(cited?.[index])}: ${wholeWords(text, 400)}${witnessNote(cited?.[index])}`,
  );
  return `${wholeWords(`${id} ${title}`, 200)} (${items.join('; ') || `reported: ${arrived}`})${files.length > 0 || arrivedDone ? '' : `; ${NO_FILE}`}`;
}
