import { lastRunOf, reportedVerification, resultOf, runOn, wentGreen } from './check-status.ts';
import type { Check } from './contract.ts';
import type { CompletionAudit } from './evidence.ts';
import { reviewOf } from './gates.ts';
import { bestScore } from './limits.ts';
import type { Loop } from './state.ts';
import type { Story } from './story.ts';

/** One piece of evidence, and whether we saw it or were told. */
export interface Evidence {
  source: 'witnessed' | 'reported';
  text: string;
}

const sourceOf = (witnessed: boolean): Evidence['source'] => (witnessed ? 'witnessed' : 'reported');

/** What the ledger can show for one tree. The receipt, the report and the audit all list this. */
export function evidenceOf(loop: Loop, tree: string | null): Evidence[] {
  const proofs = loop.contract.checks.flatMap((check) => checkProof(loop, check, tree) ?? []);
  const report = reportedVerification(loop, tree);
  if (report) {
    const text = [`verification ${report.status === 'pass' ? 'passed' : 'failed'}`, report.summary].filter(Boolean);
    proofs.push({ source: 'reported', text: text.join(': ') });
  }
  const best = bestScore(loop);
  if (best) {
    proofs.push({ source: sourceOf(Boolean(best.command)), text: `best score ${best.score}, in round ${best.round}` });
  }
  const review = reviewOf(loop, tree);
  if (review) {
    const text = `the architect ${review.approved ? 'approved' : 'rejected'} tree ${tree}`;
    proofs.push({ source: sourceOf(review.witnessed), text });
  }
  const visual = loop.visuals.findLast((it) => it.tree === tree);
  if (visual) {
    proofs.push({
      source: 'reported',
      text: `visual verdict ${visual.verdict} at ${visual.score} (${visual.screenshot})`,
    });
  }
  const cleanup = loop.reports.findLast((it) => it.kind === 'deslop' && it.status === 'pass');
  if (cleanup) proofs.push({ source: 'reported', text: `cleanup: ${cleanup.summary}` });
  if (loop.contract.readOnly && tree !== null) {
    const result = tree === loop.baseline.tree ? 'verified_clean' : 'modified';
    proofs.push({ source: 'witnessed', text: `workspace_cleanliness: ${result}` });
  }
  return proofs;
}

function checkProof(loop: Loop, { command, by }: Check, tree: string | null): Evidence | undefined {
  const run = runOn(loop, command, tree) ?? lastRunOf(loop, command);
  if (!run) return undefined;
  const result = wentGreen(loop, command, tree) ? 'failed before, passes now' : resultOf(run);
  const age = run.tree === tree ? '' : ' on an earlier tree';
  return { source: 'witnessed', text: `\`${command}\` ${result}${age} (chosen by the ${by})` };
}

export function hasWitnessedCheck(loop: Loop, tree: string | null): boolean {
  return loop.contract.checks.some(({ command }) => runOn(loop, command, tree)?.exitCode === 0);
}

/** The audit that `complete` builds when it is given none. */
export function auditFromLedger(loop: Loop): CompletionAudit {
  return { passed: true, prompt_to_artifact_checklist: loop.stories.flatMap(checklistOf), verification_evidence: [] };
}

function checklistOf(story: Story): string[] {
  return story.criteria.map((criterion, index) => {
    return `${story.id}: ${criterion} -> ${story.evidence[index] ?? 'already done in the PRD'} (reported)`;
  });
}
