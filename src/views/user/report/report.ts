import { hasWitnessedCheck, lastFailure, passed } from '../../../loop/check-status.ts';
import type { Status } from '../../../loop/ending.ts';
import type { CheckRun, HostAndModel, Review } from '../../../loop/evidence.ts';
import { reviewOf } from '../../../loop/gates/architect.ts';
import { folderOf } from '../../../loop/gates/checks.ts';
import { type Situation, standingOf } from '../../../loop/judge.ts';
import { runningMs } from '../../../loop/limits.ts';
import type { Loop } from '../../../loop/state.ts';
import { evidenceLabel, type Story, witnessNote } from '../../../loop/story.ts';
import { present } from '../../../loop/text.ts';
import { resumeAdvice } from '../../ending.ts';
import { summaryJson, testsJson } from '../../json.ts';
import { breakageJson } from '../breakage.ts';
import {
  droppedCheckLines,
  isRealGap,
  knownGaps,
  proofSentence,
  saysSomething,
  secondOpinion,
  shownEvidence,
  storyChangeLine,
  survivorLines,
  testLines,
  usage,
  waiverLine,
} from '../receipt-lines.ts';

export type Report = ReturnType<typeof reportOf>;

/** What every format shows. It is the JSON format too, so keys are added and never renamed or removed. */
export function reportOf({ loop, seen }: Situation) {
  const standing = loop.ending?.standing ?? standingOf(loop, seen);
  const failure = loop.status === 'passed' ? undefined : lastFailure(loop);
  const stale = loop.status === 'passed' && standing.tree !== seen.tree;
  const unwitnessed = loop.status === 'passed' && !hasWitnessedCheck(loop, standing.tree);
  return {
    ...summaryJson(loop, seen.now),
    task: loop.contract.task,
    status: loop.status,
    reason: loop.ending?.reason ?? null,
    verdict: verdictOf(loop.status),
    summary:
      loop.status === 'passed' && !unwitnessed
        ? proofSentence(loop, standing.tree) + secondOpinion(loop, standing.tree)
        : null,
    what_broke: breakageJson(loop),
    cautions: present(
      unwitnessed && "No check was witnessed: the pass rests on the agent's report.",
      stale && 'The tree has changed since the loop passed, so this report does not cover it.',
    ),
    usage: usage(loop, runningMs(loop, seen.now)),
    tree: standing.tree,
    gates: standing.gates,
    stories: loop.stories.map(storyOf),
    changed_stories: loop.stories.flatMap(storyChangeLine),
    evidence: shownEvidence(loop, standing.tree),
    ...testsJson(loop, standing.tree),
    untested: survivorLines(loop, standing.tree, 50),
    test_notes: testLines(loop, standing.tree, 30),
    dropped_checks: droppedCheckLines(loop),
    checks: checksByIteration(loop),
    scores: loop.scores.map(({ round, score }) => ({ round, score })),
    last_failure: failure ? failureOf(loop, failure) : null,
    reviews: loop.reviews.map((review) => {
      const { iteration, approved, witnessed, tree, findings } = review;
      const counts = review === reviewOf(loop, standing.tree);
      const hosts = review.hosts ? hostsOf(review.hosts) : null;
      return { iteration, approved, witnessed, tree, findings, hosts, counts, other_tree: tree !== standing.tree };
    }),
    waivers: loop.waivers.map(waiverLine),
    changed_file_count: standing.changeCount,
    changed_files: standing.changes.map((it) => ({ ...it, edited_test: standing.editedTests.includes(it.path) })),
    gaps: knownGaps(loop, { ...loop.ending, standing }),
    way_on: resumeAdvice(loop) ?? null,
  };
}

function verdictOf(status: Status): string {
  if (status === 'passed') return 'Passed';
  return status === 'running' ? 'Still running' : `Not finished: ${status}`;
}

function hostsOf({ architect, agent }: NonNullable<Review['hosts']>) {
  const named = ({ host, model }: HostAndModel): HostAndModel => ({ host, model });
  return { architect: named(architect), agent: agent.map(named) };
}

function failureOf(loop: Loop, { command, excerpt, log }: CheckRun) {
  return { command, folder: folderOf(loop, command), excerpt, log };
}

function storyOf({ id, title, passes, criteria, evidence, cited, arrivedDone, blockedBy, dropped }: Story) {
  const arrived = arrivedDone && (arrivedDone === 'approved' ? 'approved before this loop' : 'taken on trust');
  return {
    id,
    title,
    passes: passes && !dropped,
    taken_on_trust: arrivedDone === 'trusted',
    blocked: blockedBy ?? null,
    dropped_by: dropped?.by ?? null,
    criteria: criteria.map((criterion, index) => {
      return {
        criterion,
        evidence: evidence[index] ?? arrived ?? null,
        source: evidenceLabel(cited?.[index]),
        note: witnessNote(cited?.[index]),
      };
    }),
  };
}

interface CheckHistory {
  command: string;
  /** Null for a check that runs in the loop's folder, beside its config. */
  folder: string | null;
  source: 'witnessed' | 'reported';
  /** `exit_code` is null for a run that ran out of time, and for a report that gave none. */
  runs: { iteration: number; passed: boolean; exit_code: number | null }[];
}

/** Every result of every check, those that were dropped included. */
function checksByIteration(loop: Loop): CheckHistory[] {
  const { contract, runs, records } = loop;
  const commands = new Set([...contract.checks, ...runs].map(({ command }) => command));
  const witnessed = [...commands].map((command): CheckHistory => {
    const own = runs.filter((run) => run.command === command && !run.cannotRun);
    return {
      command,
      folder: folderOf(loop, command),
      source: 'witnessed',
      runs: own.map((run) => ({ iteration: run.iteration, passed: passed(run), exit_code: run.exitCode })),
    };
  });
  const reported = records
    .filter(({ kind, status }) => kind === 'verification' && status !== 'info')
    .map(({ iteration, status, exitCode }) => ({ iteration, passed: status === 'pass', exit_code: exitCode ?? null }));
  return reported.length > 0
    ? [...witnessed, { command: "the agent's verifier", folder: null, source: 'reported', runs: reported }]
    : witnessed;
}

/** Without the lines that only programs need. */
export function forPeople(report: Report): Report {
  return { ...report, evidence: report.evidence.filter(saysSomething), gaps: report.gaps.filter(isRealGap) };
}
