import { everyCommand, lastFailure, lastRunOf, resultOf, runOn, unrunnableChecks } from '../../loop/check-status.ts';
import { comparisonOn, namesText, proofOn, provingTests, survivorsOn } from '../../loop/comparison.ts';
import { isLenient } from '../../loop/contract.ts';
import { type Ending, isFinal } from '../../loop/ending.ts';
import type { Waiver } from '../../loop/evidence.ts';
import { hostName } from '../../loop/gates/architect.ts';
import { inFolder, runSummary } from '../../loop/gates/checks.ts';
import type { Evidence } from '../../loop/gates/gate.ts';
import { testEvidence } from '../../loop/gates/proof.ts';
import { evidenceOf } from '../../loop/gates/table.ts';
import { traitsOf } from '../../loop/mode.ts';
import { mutationText, survivorText } from '../../loop/mutation.ts';
import type { ProofRecord } from '../../loop/proof-record.ts';
import type { Loop } from '../../loop/state.ts';
import type { Story } from '../../loop/story.ts';
import { counted, firstOf, oneLine, present, someOf, wholeWords } from '../../loop/text.ts';
import type { FindingItem } from '../../loop/tree.ts';
import { dollars, duration } from '../format.ts';
import { runGaps } from './run-notes.ts';

// The lines that the receipt, `report` and `prove` have in common.

export const MAX_STORIES = 12;
export const LINE_BYTES = 1000;

export const NO_PROOF = 'no test shows this change';

export const NO_CHECK_WORKS = 'no check passes here, with the change or without it';

export const NO_FILE = 'it changed no file';

/** A reviewer can be asked again until one says yes. */
export function secondOpinion({ reviews }: Loop, tree: string | null): string {
  const rejections = reviews.filter((it) => it.tree === tree && !it.approved).length;
  return rejections > 0 ? ` This same tree was rejected by ${counted(rejections, 'earlier review')}.` : '';
}

/** The proof, the places that no test checks, and the number of waivers. */
export function proofSentence(record: ProofRecord, tree: string | null): string {
  const comparison = comparisonOn(record, tree);
  const [fixed, mutation] = [comparison && provingTests(comparison), comparison?.mutation];
  const { caught = 0, tried = 0, survivors = [], isOfOldCode } = mutation ?? {};
  const score = `caught ${caught} of ${counted(tried, 'mutant')}`;
  const proof = {
    shown: fixed?.count ? `Proof shown by ${counted(fixed.count, 'test')}` : 'Proof shown by a check',
    'not-shown':
      isOfOldCode && tried > 0
        ? `Only tests changed, and they ${score}`
        : `But ${NO_PROOF}${caught > 0 ? `, though the tests ${score}` : ''}`,
    unknown: 'Proof unknown',
  }[proofOn(record, tree).status];
  const waivers = record.waivers.length > 0 ? counted(record.waivers.length, 'waiver') : 'no waivers';
  const red = record.contract.checks.filter(({ command }) => {
    const run = runOn(record, command, tree);
    return run?.onlyKnown && !run.cannotRun && isLenient(record.contract, command);
  });
  const stillRed = red.length && `${counted(red.length, 'check')} red as before`;
  return `${present(proof, survivors.length && counted(survivors.length, 'untested place'), stillRed, waivers).join('; ')}.`;
}

export function survivorLines(record: ProofRecord, tree: string | null, most: number): string[] {
  return firstOf(survivorsOn(record, tree).map(survivorText), most);
}

/** What a reviewer should know of the tests, beside the evidence: the proof's gaps, old failures, flakes and edits. */
export function testLines(record: ProofRecord, tree: string | null, mostEdits: number): string[] {
  const { known, broken, flaky, edits, complete, greenBefore, judgedByText, notRun, mutation } =
    comparisonOn(record, tree) ?? {};
  const { status, reason, onlyLackedCode } = proofOn(record, tree);
  const editLines = (edits?.first ?? []).map(({ kind, name, file, from }) => {
    const quoted = (text: string): string => `"${wholeWords(text, 300)}"`;
    return `${kind}: ${from ? `${quoted(from)} to ` : ''}${quoted(name)}${file ? ` (${oneLine(file, LINE_BYTES)})` : ''}`;
  });
  return present(
    complete && status === 'not-shown' && tree !== record.baseline.tree && !mutation?.isOfOldCode && NO_PROOF,
    complete && status === 'unknown' && `proof unknown: ${reason}`,
    onlyLackedCode &&
      `the tests failed on the old code only because the new code was not there, and ${mutation?.tried ? 'they caught no mutant' : 'no mutant was tried'}`,
    mutation && !mutation.tried && mutationText(mutation),
    notRun?.length && `new, and run by no check: ${someOf(notRun, 10)}`,
    greenBefore?.count && `new, and green before the change: ${namesText(greenBefore, 10)}`,
    judgedByText?.count && `old form not run in a copy, so judged by its text alone: ${namesText(judgedByText)}`,
    broken?.count && `broken: ${namesText(broken, 10)}`,
    known?.count && `known failures, as before the change: ${namesText(known, 10)}`,
    flaky?.count && `flaky: ${namesText(flaky, 10)}`,
    ...firstOf(editLines, mostEdits, edits?.count),
  );
}

/** A limit matters only while it can still be reached, or once it has been. */
export function usage(loop: Loop, ms = loop.runningMs, ofLimit = ''): string {
  const { unit } = traitsOf(loop);
  const cost = costText(loop);
  const parts = isFinal(loop.status)
    ? [loop.iteration > 0 && counted(loop.iteration, unit), duration(ms)]
    : [`${loop.iteration} of ${counted(loop.contract.maxIterations, unit)}`, duration(ms) + ofLimit];
  return present(...parts, cost).join(', ');
}

/** Of two hosts, only one may report what it spent. */
export function costText(loop: Loop): string | undefined {
  if (loop.dollars === undefined) return undefined;
  const used = loop.reviews.flatMap(({ hosts }) => (hosts ? [...hosts.agent, hosts.architect] : []));
  const uncounted = new Set(used.filter((it) => !it.reportsCost).map((it) => hostName({ ...it, model: null })));
  return dollars(loop.dollars) + (uncounted.size > 0 ? ` not counting ${[...uncounted].join(' and ')}` : '');
}

/** The tests that were fixed, and the counts, come first. */
export function shownEvidence(loop: Loop, tree: string | null): Evidence[] {
  const all = [...testEvidence(loop, tree), ...evidenceOf(loop, tree)];
  return [...new Map(all.map((it) => [`${it.source}: ${it.text}`, it])).values()];
}

const NO_CLEANUP =
  /^cleanup: \W*(?:nothing|none|n\/?a|no (?:\w+ )?(?:clean-?up|changes?))\b(?!.*\b(?:but|except|beyond|besides|other than)\b)/i;
const NO_AUDIT = 'open gate audit: `complete` has not run';

/** The JSON has these too, but a person learns nothing from them. */
export const saysSomething = ({ text }: Evidence): boolean => !NO_CLEANUP.test(text);
export const isRealGap = (gap: string): boolean => !gap.startsWith(NO_AUDIT);

export function evidenceLines(loop: Loop, tree: string | null): string[] {
  return shownEvidence(loop, tree)
    .filter(saysSomething)
    .map((it) => `${it.source}: ${wholeWords(it.plain ?? it.text, LINE_BYTES)}`);
}

export function unrunnableLines(record: ProofRecord): string[] {
  return unrunnableChecks(record).map(
    ({ command, folder, cause }) =>
      `\`${wholeWords(command, LINE_BYTES)}\`${inFolder(folder)} cannot run here: ${cause}`,
  );
}

export function droppedCheckLines(loop: Loop): string[] {
  const dropped = everyCommand(loop)
    .filter((command) => !loop.contract.checks.some((check) => check.command === command))
    .map((command) => {
      const [by, run] = [loop.droppedBy.get(command), lastRunOf(loop, command)];
      const when = run ? `after it ${resultOf(run)}` : by ? 'before it ran' : 'in an earlier loop';
      return `\`${wholeWords(command, LINE_BYTES)}\`, by the ${by ?? 'agent'}, ${when}`;
    });
  return [...dropped, ...unrunnableLines(loop)];
}

type ShownWaiver = Pick<Waiver, 'reason' | 'by'> & { finding: string; items: Pick<FindingItem, 'label' | 'file'>[] };

/** Every file is named. Only further tests of a file that is named already are left to a count. */
export function waiverLine({ finding, items, reason, by }: ShownWaiver): string {
  const files = new Set<string>();
  const named = items.filter(({ label, file = label }, index) => {
    const isNewFile = !files.has(file);
    files.add(file);
    return isNewFile || index < 10;
  });
  const rest = items.length - named.length;
  const labels = named.map(({ label }) => wholeWords(label, LINE_BYTES));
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
    failure && `last failure: ${runSummary(loop, failure)}; see ${failure.log}`,
    ...firstOf(blocked, MAX_STORIES),
    ...runGaps(loop),
    tried && `tried (reported): ${tried}`,
    needs && `needs (reported): ${needs}`,
    ...noted.map(({ kind, summary }) => `${kind} (reported): ${summary}`),
  ).map((gap) => wholeWords(gap, 600));
}
