import { lastFailure, runnableChecks } from '../loop/check-status.ts';
import { comparisonOn, proofOn } from '../loop/comparison.ts';
import { type Contract, isScored } from '../loop/contract.ts';
import { OUTCOMES } from '../loop/ending.ts';
import { labelsOf, openFindings } from '../loop/gates/integrity.ts';
import { gatesOf } from '../loop/gates/table.ts';
import type { Situation } from '../loop/judge.ts';
import { bestScore, runningMs } from '../loop/limits.ts';
import { storedMode } from '../loop/mode.ts';
import type { ProofRecord } from '../loop/proof-record.ts';
import { storiesInJobs } from '../loop/run-state.ts';
import type { Loop } from '../loop/state.ts';
import { isWitnessed, type Story, storiesDone } from '../loop/story.ts';
import { stepText } from './agent/step.ts';
import { loopPath } from './format.ts';
import { breakageJson } from './user/breakage.ts';

// Every key here is public: programs read them, so keys are added and never renamed or removed.

/** What the ledger alone can say. */
export function summaryJson(loop: Loop, now: number): object {
  return {
    id: loop.id,
    task: loop.contract.task,
    status: loop.status,
    active: loop.status === 'running',
    outcome: OUTCOMES[loop.status],
    reason: loop.ending?.reason ?? null,
    ended_by: loop.ending?.by ?? null,
    phase: loop.phase,
    waiting_for: loop.awaited ?? null,
    driver: storedMode(loop.mode).driver,
    session_id: loop.owner?.session ?? null,
    host: loop.owner?.host ?? null,
    iteration: loop.iteration,
    max_iterations: loop.contract.maxIterations,
    running_seconds: Math.round(runningMs(loop, now) / 1000),
    max_minutes: loop.contract.maxMinutes,
    cost_usd: loop.dollars ?? null,
    started_at: new Date(loop.startedAt).toISOString(),
    updated_at: new Date(loop.lastEventAt).toISOString(),
    worktree: loop.place.worktree,
    branch: loop.place.branch,
  };
}

export function statusJson(situation: Situation): object {
  const { loop, seen, gates } = situation;
  const { contract } = loop;
  const failure = lastFailure(loop);

  return {
    exists: true,
    what_broke: breakageJson(loop),
    ...summaryJson(loop, seen.now),
    tree: seen.tree,
    baseline_tree: loop.baseline.tree,
    context_snapshot_path: loop.context?.path ?? null,
    receipt_path: loop.ending ? loopPath(loop, 'receipt.md') : null,
    gates,
    checks: runnableChecks(loop),
    ...testsJson(loop, loop.ending?.standing?.tree ?? seen.tree),
    stories: loop.stories.map(storyJson),
    jobs: storiesInJobs(loop),
    findings: openFindings(loop, seen).map((it) => ({ kind: it.kind, items: labelsOf(it) })),
    waivers: loop.waivers.map((it) => ({ finding: it.finding, items: labelsOf(it), reason: it.reason, by: it.by })),
    last_failure: failure
      ? { command: failure.command, exit_code: failure.exitCode, excerpt: failure.excerpt, log: failure.log }
      : null,
    completion_audit: loop.audit?.audit ?? null,
    completion_audit_gate: gateOfAudit(situation),
    completion_audit_refusal: loop.auditRefusal ?? null,
    completed_slices: loop.completedSlices,
    host_objective: loop.hostObjective?.text ?? null,
    host_objective_source: loop.hostObjective?.source ?? null,
    keep_policy: contract.keepPolicy,
    ...(isScored(contract) && {
      best_score: bestScore(loop)?.score ?? null,
      best_round: bestScore(loop)?.round ?? null,
    }),
    ...Object.assign({}, ...gatesOf(loop).map((gate) => gate.json?.(loop, seen))),
    ...prdJson(loop),
    ...planJson(contract.plan),
    next: stepText(situation),
  };
}

/** `tests` is null until test results have been read on this tree. A list holds at most 200 names. */
export function testsJson(record: ProofRecord, tree: string | null): object {
  const { status, reason = null } = proofOn(record, tree);
  const it = comparisonOn(record, tree);
  const tests = it?.counts && {
    ...it.counts,
    before: it.before,
    fixed: it.fixed.first,
    broken: it.broken.first,
    known: it.known.first,
    flaky: it.flaky.first,
    totals: { fixed: it.fixed.count, broken: it.broken.count, known: it.known.count, flaky: it.flaky.count },
    edits: it.edits.first,
    green_before: it.greenBefore?.first ?? [],
    judged_by_text: it.judgedByText?.first ?? [],
    not_run: it.notRun ?? [],
  };
  const { tried = 0, caught = 0, untried = 0, reasons = [], survivors = [] } = it?.mutation ?? {};
  const mutants = {
    tried,
    caught,
    untried,
    untried_reasons: reasons,
    survivors: survivors.map(({ file, line, subject, effect }) => ({ file, line, change: `${subject} ${effect}` })),
  };
  return { proof: status, proof_reason: reason, tests: tests ?? null, mutants };
}

function gateOfAudit({ loop, seen }: Situation): 'passed' | 'blocked' | null {
  if (loop.auditRefusal) return 'blocked';
  return loop.audit && (loop.audit.tree === seen.tree || loop.status === 'passed') ? 'passed' : null;
}

export function storyJson(story: Story): object {
  const { id, title, passes, criteria, evidence, files } = story;
  const sources = evidence.map((_, index) => (isWitnessed(story.cited?.[index]) ? 'witnessed' : 'reported'));
  return {
    id,
    title,
    passes,
    acceptanceCriteria: criteria,
    evidence,
    evidence_sources: sources,
    files,
    blocked: story.blockedBy ?? null,
    set_aside: story.setAside ?? null,
    dropped: story.dropped ?? null,
    description: story.description ?? null,
    details: story.details ?? null,
  };
}

function prdJson({ contract: { prd }, stories }: Loop): object {
  if (!prd) return { prd_mode: false };
  return {
    prd_mode: true,
    required_prd_json_path: prd.path,
    canonical_prd_path: prd.canonicalPath,
    prd_story_count: stories.length,
    prd_completed_story_count: storiesDone(stories).length,
    prd_startup_gate: 'passed',
  };
}

export function planJson(plan: Contract['plan']): object {
  if (!plan) return {};
  return {
    approved_plan_path: plan.sourcePath,
    approved_plan: {
      source_path: plan.sourcePath,
      test_spec_paths: plan.testSpecPaths,
      deep_interview_spec_paths: plan.deepInterviewSpecPaths,
      command: plan.command,
      task: plan.task,
    },
    approved_test_spec_paths: plan.testSpecPaths,
    approved_deep_interview_spec_paths: plan.deepInterviewSpecPaths,
    available_agent_types: plan.staffing.agentTypes,
    staffing_summary: plan.staffing.summary,
    staffing_allocations: plan.staffing.allocations,
  };
}
