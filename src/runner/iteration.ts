import { runChecks } from '../actions/run-checks.ts';
import type { CheckOutcome } from '../loop/check-status.ts';
import type { Entry } from '../loop/events.ts';
import { advance } from '../loop/judge.ts';
import type { Loop } from '../loop/state.ts';
import { oneLine, present } from '../loop/text.ts';
import { removeVerifyFile } from '../store/verify-file.ts';
import { iterationPrompt } from '../views/agent/runner-prompt.ts';
import { outcomeText, survivorsSeen, survivorsText } from '../views/agent/verify.ts';
import { claimCheckEdits } from './own-work/check-edits.ts';
import type { Run } from './run.ts';
import { takeTurn, withinBudget } from './turn.ts';

// The parts of one iteration: the checks, and the agent's turn.

export async function verify(run: Run): Promise<void> {
  const { open, loop, signal, settings } = run;
  if (loop.contract.checks.length === 0) return;
  run.doing('running the checks');
  // The agent may have left a detached run behind, which would collide with ours.
  removeVerifyFile(open.ledger.ref);
  // An older failure gets another go even on the same tree: what it lacked may be outside the tree.
  const keepFailuresAfter =
    open.ledger.entries.findLast(({ type }) => type === 'advanced' || type === 'resumed')?.n ?? 0;
  const options = { signal, env: run.env, timeout: settings.timeout, failFast: true, keepFailuresAfter };
  const voided = async (): Promise<CheckOutcome | undefined> =>
    (await runChecks(open, options)).find(({ kind }) => kind === 'void');
  const seen = survivorsSeen(loop);
  let outcome = await voided();
  // The user's edit during a check is no reason to spend a turn of the agent.
  if (outcome && !run.parent && run.isActive && !(await claimCheckEdits(run, outcome)) && run.isActive)
    outcome = await voided();
  if (outcome) run.remarks.push(outcomeText(outcome));
  run.remarks.push(...present(survivorsText(run.loop, open.seen.tree, seen)));
}

/** Has the judge pass the loop, end it or count an iteration, and then gives the agent its turn. */
export async function agentTurn(run: Run): Promise<void> {
  const { open, parent } = run;
  const { proven } = open.situation;
  if (!proven && !withinBudget(run)) return;
  if (open.seen.wrongCheckout) return run.end({ status: 'paused', reason: open.seen.wrongCheckout.detail });
  if (!proven && parent && !hasIterationsLeft(parent.loop))
    return run.end({ status: 'exhausted', reason: 'the run has no iteration left' });
  const mustJudge = proven || open.seen.tree === null;
  if (mustJudge || !wasInterrupted(open.ledger.entries)) run.add((loop) => [advance(loop, open.seen)]);
  // A job's turn is paid from the whole run's budget. Whether it is idle is for the job's own loop to say.
  if (run.isActive)
    parent?.add(({ marks }) => marks.slice(-1).map((mark) => ({ type: 'advanced', mark, idle: false })));

  const answers = (parent?.loop.answers ?? []).map((it) => `${oneLine(it.question, 600)} The user said: ${it.answer}`);
  const remarks = [...answers, ...handover(open.ledger.entries), ...run.remarks.splice(0)];
  const turn = await takeTurn(run, 'agent', () => iterationPrompt(open.situation, remarks, run.topLevel.settings));
  if (!turn) return;
  const failure = turn.failure && oneLine(turn.failure.text, 300);
  run.add(() => [{ type: 'turn-ended', message: oneLine(turn.message.slice(-2000), 600), failure, log: turn.log }]);
}

export function hasIterationsLeft({ iteration, contract }: Loop): boolean {
  return iteration < contract.maxIterations;
}

/** A turn that was cut short (by Ctrl-C, a question, a failing host) is taken again, and costs no second iteration. */
function wasInterrupted(entries: readonly Entry[]): boolean {
  const types: Entry['type'][] = ['advanced', 'turn-ended', 'story-set-aside', 'job'];
  return entries.findLast(({ type }) => types.includes(type))?.type === 'advanced';
}

/** What the turn before this one left for it. */
function handover(entries: readonly Entry[]): string[] {
  const last = entries.findLast((entry) => entry.type === 'turn-ended' || entry.type === 'story-set-aside');
  if (last?.type === 'story-set-aside') return [`${last.id} was set aside and its edits taken out. Leave it alone.`];
  if (last?.failure) return [`The last turn failed: ${last.failure}`];
  return last?.message ? [`The last turn said (unverified): ${last.message}`] : [];
}
