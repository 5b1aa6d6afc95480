import { acceptAudit } from '../actions/accept-audit.ts';
import type { Step } from '../loop/gates/gate.ts';
import { readVerdict } from '../loop/review.ts';
import { isWrappingUp } from '../loop/run-state.ts';
import { oneLine } from '../loop/text.ts';
import { Refusal } from '../support/refusal.ts';
import { reviewPrompt } from '../views/agent/runner-prompt.ts';
import type { Run } from './run.ts';
import { takeTurn } from './turn.ts';

const MAX_REVIEWERS = 3;

export async function reviewAndAudit(run: Run): Promise<void> {
  const isNext = (stage: Step['stage']): boolean => run.isActive && run.open.situation.step.stage === stage;
  if (isNext('review')) await review(run);
  if (isNext('complete') && !isWrappingUp(run.loop)) audit(run);
}

async function review(run: Run): Promise<void> {
  const { tree } = run.open.seen;
  const { hosts, workers } = run.agent;
  const who = workers.architect.isSecondHost ? `the architect (${workers.architect.name})` : 'the architect';
  for (let reviewers = 1; run.open.seen.tree === tree; reviewers++) {
    const turn = await takeTurn(run, 'architect', () => reviewPrompt(run.open.situation));
    if (!turn) return;
    const verdict = readVerdict(turn.message);
    if (verdict?.tree === tree)
      return run.add(() => [{ type: 'reviewed', review: { ...verdict, witnessed: true, hosts } }]);
    if (reviewers === MAX_REVIEWERS) {
      const cause = turn.failure ? `: ${oneLine(turn.failure.text, 300)}` : '';
      return run.end({ status: 'blocked', reason: `${who} gave no verdict on ${tree} (${turn.log})${cause}` });
    }
    run.add(() => [{ type: 'reviewer-sent-back', agentId: turn.log }]);
  }
}

function audit(run: Run): void {
  try {
    acceptAudit(run.open);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    run.remarks.push(`The audit was refused: ${error.message}`);
  }
}
