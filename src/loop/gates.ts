import { lastRunOf, reportedVerification, resultOf, runOn } from './check-status.ts';
import { type Contract, VISUAL_THRESHOLD } from './contract.ts';
import type { Gate } from './ending.ts';
import type { Review } from './evidence.ts';
import { isReadOnly, openFindings } from './findings.ts';
import type { Dated, Loop } from './state.ts';
import { counted, someOf } from './text.ts';
import type { Observation } from './tree.ts';

type Weight = Omit<Gate, 'name'>;

interface GateRule {
  name: Gate['name'];
  applies(contract: Contract): boolean;
  weigh(loop: Loop, seen: Observation): Weight;
}

const always = (): boolean => true;
const unlessLight = (contract: Contract): boolean => !contract.light;

const GATES: GateRule[] = [
  { name: 'context', applies: unlessLight, weigh: context },
  // Stories that the user brought are part of the task, however light the loop.
  { name: 'stories', applies: (it) => !it.light || Boolean(it.prd ?? it.plan), weigh: stories },
  { name: 'checks', applies: always, weigh: checks },
  { name: 'integrity', applies: always, weigh: integrity },
  { name: 'cleanup', applies: (it) => !it.light && it.deslop, weigh: cleanup },
  { name: 'architect', applies: unlessLight, weigh: architect },
  { name: 'visual', applies: (it) => Boolean(it.visual), weigh: visual },
  { name: 'read_only', applies: (it) => Boolean(it.readOnly), weigh: readOnly },
  { name: 'audit', applies: unlessLight, weigh: audit },
];

export function weighGates(loop: Loop, seen: Observation): Gate[] {
  return GATES.filter((gate) => gate.applies(loop.contract)).map(({ name, weigh }) => ({ name, ...weigh(loop, seen) }));
}

const closed = (detail: string): Weight => ({ ok: true, detail });
const open = (detail: string): Weight => ({ ok: false, detail });

function context(loop: Loop): Weight {
  return loop.context ? closed('snapshot written') : open('no context snapshot');
}

function stories(loop: Loop): Weight {
  const left = loop.stories.filter((story) => !story.passes).map((story) => story.id);
  if (loop.stories.length === 0) return open('no story yet');
  return left.length > 0 ? open(`no evidence for ${someOf(left)}`) : closed('every criterion has evidence');
}

function checks(loop: Loop, seen: Observation): Weight {
  if (seen.tree === null) return open(`no fingerprint: ${seen.fingerprintError}`);
  if (seen.wrongCheckout) return open(seen.wrongCheckout.detail);
  const commands = loop.contract.checks.map((check) => check.command);
  if (commands.length === 0) return reportedChecks(loop, seen.tree);
  const lacking = commands.flatMap((command) => {
    const run = runOn(loop, command, seen.tree);
    if (run) return run.exitCode === 0 ? [] : `\`${command}\` ${resultOf(run)}`;
    return `\`${command}\` has not run${lastRunOf(loop, command) ? ' since the last edit' : ''}`;
  });
  return lacking.length > 0
    ? open(someOf(lacking, 2))
    : closed(`${counted(commands.length, 'check')} passed (witnessed)`);
}

function reportedChecks(loop: Loop, tree: string): Weight {
  const report = reportedVerification(loop, tree);
  if (!report) return open('no check, and no verification of this tree');
  return report.status === 'pass' ? closed('passed (reported)') : open(`failed (reported): ${report.summary}`);
}

function integrity(loop: Loop, seen: Observation): Weight {
  const findings = openFindings(loop, seen).map(({ kind, items }) => `${kind}: ${someOf(items.map((it) => it.label))}`);
  if (findings.length > 0) return open(findings.join('; '));
  return closed(loop.waivers.length > 0 ? counted(loop.waivers.length, 'waiver') : 'no finding');
}

function cleanup(loop: Loop, seen: Observation): Weight {
  if (seen.tree === loop.baseline.tree) return closed('nothing to clean up');
  const done = loop.reports.some(
    (it) => it.kind === 'deslop' && it.status === 'pass' && it.tree !== loop.baseline.tree,
  );
  return done ? closed('done (reported)') : open('no cleanup pass recorded');
}

/** Where a hook or the runner can hear the verdict, the agent's word for it does not count. */
export function needsWitnessedReview(loop: Loop): boolean {
  return !loop.contract.selfReview && (loop.unattended || Boolean(loop.owner?.witnessesReview));
}

export function reviewOf(loop: Loop, tree: string | null): Dated<Review> | undefined {
  return loop.reviews.findLast((review) => review.tree === tree && (review.witnessed || !needsWitnessedReview(loop)));
}

function isAfterLastWaiver(loop: Loop, evidence: { n: number }): boolean {
  return evidence.n > (loop.waivers.at(-1)?.n ?? 0);
}

function architect(loop: Loop, seen: Observation): Weight {
  const review = reviewOf(loop, seen.tree);
  if (!review) {
    if (loop.reviews.some(({ tree }) => tree === seen.tree)) return open('a reported verdict does not count');
    return open(loop.reviews.length > 0 ? 'not reviewed since the last edit' : 'not reviewed');
  }
  if (!review.approved) return open('rejected');
  if (!isAfterLastWaiver(loop, review)) return open('not reviewed since the last waiver');
  if (review.n < loop.lastStoryLine) return open('not reviewed since a story was added');
  return closed(`approved (${review.witnessed ? 'witnessed' : 'reported'})`);
}

function visual(loop: Loop, seen: Observation): Weight {
  const last = loop.visuals.at(-1);
  if (!last) return open('no visual verdict');
  if (last.tree !== seen.tree) return open('no visual verdict since the last edit');
  if (!seen.screenshotExists) return open(`the screenshot ${last.screenshot} is gone`);
  if (last.verdict === 'pass' && last.score >= VISUAL_THRESHOLD) return closed(`pass at ${last.score} (reported)`);
  return open(`${last.verdict} at ${last.score}; needs pass at ${VISUAL_THRESHOLD} or more`);
}

function readOnly(loop: Loop, seen: Observation): Weight {
  if (!isReadOnly(loop)) return closed('waived');
  if (seen.tree === null) return open('the tree could not be compared');
  if (seen.tree === loop.baseline.tree) return closed('the tree equals the baseline');
  return open(`changed: ${someOf(seen.changes.map((change) => change.path))}`);
}

function audit(loop: Loop, seen: Observation): Weight {
  if (!loop.audit) return open(loop.auditRefusal ? '`complete` was refused' : '`complete` has not run');
  if (loop.audit.n < loop.lastStoryLine) return open('`complete` has not run since a story was added');
  return loop.audit.tree === seen.tree ? closed('accepted') : open('`complete` has not run since the last edit');
}
