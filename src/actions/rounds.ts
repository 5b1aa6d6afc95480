import { isDrivenByNext } from '../loop/authority.ts';
import { isScored } from '../loop/contract.ts';
import { advance, ended, judge, PASS, type Situation } from '../loop/judge.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { agentCommand } from '../views/commands.ts';
import type { Caller } from './caller.ts';
import { locate } from './locate.ts';
import { Work } from './open-loop.ts';

/** Advances a manual loop. Where a hook or `run` drives, it only shows the next step. */
export function next(caller: Caller): Situation {
  const work = new Work(locate(caller), caller.cwd);
  const { status, interruption } = work.loop;
  if (status !== 'running') return work.situation;
  if (isDrivenByNext(work.loop)) {
    work.requireTree();
    work.ledger.update((loop) => (loop.status === 'running' ? [advance(loop, work.seen)] : []));
  } else if (work.enforceLimits().loop.status === 'running' && interruption) work.add(() => []);
  return work.situation;
}

export interface RoundResult {
  exitCode: number;
  note?: string;
  score?: number;
}

/** The agent's report of its own verifier. */
export function check(caller: Caller, { exitCode, note = '', score }: RoundResult): Situation {
  const work = Work.running(caller);
  const tree = work.requireTree();
  work.add((loop) => {
    refuseCheck(loop, { exitCode, note, score });
    return [{ type: 'round-checked', tree, exitCode, note: note.trim(), score }];
  });
  work.add((loop) => (loop.driver === 'manual' && judge(loop, work.seen).proven ? [ended(loop, work.seen, PASS)] : []));
  return work.enforceLimits().situation;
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
