import { isScored } from '../loop/contract.ts';
import { advance, ended, judge, PASS, type Situation } from '../loop/judge.ts';
import { isDrivenByNext } from '../loop/mode.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { agentCommand } from '../views/format.ts';
import { type Caller, locate } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

/** Advances a manual loop. Where a hook or `run` drives, it only shows the next step. */
export function next(caller: Caller): Situation {
  const open = new OpenLoop(locate(caller), caller.cwd);
  const { status, interruption } = open.loop;
  if (status !== 'running') return open.situation;
  if (isDrivenByNext(open.loop)) {
    open.requireTree();
    open.ledger.update((loop) => (loop.status === 'running' ? [advance(loop, open.seen)] : []));
  } else if (open.enforceLimits().loop.status === 'running' && interruption) open.add(() => []);
  return open.situation;
}

export interface RoundResult {
  exitCode: number;
  note?: string;
  score?: number;
}

/** The agent's report of its own verifier. */
export function check(caller: Caller, { exitCode, note = '', score }: RoundResult): Situation {
  const open = OpenLoop.running(caller);
  const tree = open.requireTree();
  open.add((loop) => {
    refuseCheck(loop, { exitCode, note, score });
    return [{ type: 'round-checked', tree, exitCode, note: note.trim(), score }];
  });
  open.add((loop) => (loop.driver === 'manual' && judge(loop, open.seen).proven ? [ended(loop, open.seen, PASS)] : []));
  return open.enforceLimits().situation;
}

function refuseCheck(loop: Loop, { exitCode, note, score }: RoundResult): void {
  const { contract } = loop;
  if (!contract.goal || contract.checks.length > 0) {
    throw new Refusal(
      `\`check\` is for a --goal loop that has no check of its own. Run: ${agentCommand(loop, 'verify')}`,
    );
  }
  if (loop.iteration === 0) throw new Refusal(`No round has begun. Run first: ${agentCommand(loop, 'next')}`);
  if (isScored(contract) && score === undefined)
    throw new UsageError('A scored loop needs --score on each check. Example: --score 71.5');
  if (!isScored(contract) && score !== undefined) {
    throw new UsageError('--score needs a loop that was started with --keep-policy score_improvement. Leave it out.');
  }
  if (exitCode !== 0 && !note)
    throw new UsageError('A failure needs a --note that says what failed. Example: --note "TestParse fails"');
}
