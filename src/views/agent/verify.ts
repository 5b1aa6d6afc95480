import { passed, resultOf, statusOf } from '../../loop/check-status.ts';
import { isScored } from '../../loop/contract.ts';
import type { CheckRun } from '../../loop/evidence.ts';
import { bestScore } from '../../loop/limits.ts';
import type { Loop } from '../../loop/state.ts';
import { indent, lines, oneLine, someOf } from '../../loop/text.ts';
import { duration } from '../format.ts';

export type CheckOutcome = { command: string } & (
  | { kind: 'ran' | 'reused'; run: CheckRun }
  /** The tree changed while it ran, so it proves nothing. */
  | { kind: 'void'; run: CheckRun; files: string[]; ignoreLines: string[]; tracked: string[] }
  | { kind: 'killed' }
);

export function isPass(outcome: CheckOutcome): boolean {
  return (outcome.kind === 'ran' || outcome.kind === 'reused') && passed(outcome.run);
}

export function outcomeText(outcome: CheckOutcome): string {
  const command = `\`${oneLine(outcome.command)}\``;
  if (outcome.kind === 'killed') return `STOPPED ${command}: interrupted, so it does not count.`;
  if (outcome.kind === 'reused') return `PASS ${command} (passed on this tree before; --force runs it again)`;
  const { run } = outcome;
  const score = run.score === undefined ? '' : `, score ${run.score}`;
  if (outcome.kind === 'void') {
    const ignore =
      outcome.ignoreLines.length > 0
        ? `If the check writes them, add to .gitignore: ${outcome.ignoreLines.map((it) => `\`${it}\``).join(', ')}`
        : 'Keep them, and run it again.';
    const untrack =
      outcome.tracked.length > 0 ? `, and untrack with \`git rm --cached\`: ${someOf(outcome.tracked, 5)}` : '';
    const changed = someOf(outcome.files, 5);
    return lines(
      `VOID ${command} ${resultOf(run)}, but the tree changed while it ran: ${changed}. ${ignore}${untrack}`,
      indent(run.excerpt),
    );
  }
  if (passed(run)) return `PASS ${command} (${duration(run.durationMs)}${score})`;
  const longer = statusOf(run) === 'timed-out' ? ' (--timeout <seconds> allows longer)' : '';
  return lines(`FAIL ${command} ${resultOf(run)}${longer}${score}. Full output: ${run.log}`, indent(run.excerpt));
}

export function outcomeJson(outcome: CheckOutcome): object {
  const run = outcome.kind === 'killed' ? undefined : outcome.run;
  return {
    command: outcome.command,
    passed: isPass(outcome),
    result: outcome.kind,
    exit_code: run?.exitCode ?? null,
    duration_ms: run?.durationMs ?? null,
    score: run?.score ?? null,
    log: run?.log ?? null,
    excerpt: run?.excerpt ?? '',
    ...(outcome.kind === 'void' && { changed_files: outcome.files, gitignore_lines: outcome.ignoreLines }),
  };
}

export function scoreText(loop: Loop): string | undefined {
  if (!isScored(loop.contract)) return undefined;
  const best = bestScore(loop);
  return best
    ? `Best score: ${best.score}, in round ${best.round}.`
    : 'No score yet: the check must print a line `score: <number>`.';
}
