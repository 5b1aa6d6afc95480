import {
  blockedByKnownFailures,
  type CheckOutcome,
  isPass,
  passed,
  resultOf,
  statusOf,
} from '../../loop/check-status.ts';
import { type Comparison, comparisonOn, namesText } from '../../loop/comparison.ts';
import { isScored } from '../../loop/contract.ts';
import { inFolder } from '../../loop/gates/checks.ts';
import type { Situation } from '../../loop/judge.ts';
import { bestScore } from '../../loop/limits.ts';
import { mutationText, survivorText } from '../../loop/mutation.ts';
import type { Loop } from '../../loop/state.ts';
import { firstOf, indent, lines, oneLine, someOf } from '../../loop/text.ts';
import { agentCommand, duration } from '../format.ts';

export function outcomeText(outcome: CheckOutcome): string {
  const command = `\`${oneLine(outcome.command)}\`${inFolder(outcome.folder)}`;
  if (outcome.kind === 'killed' && outcome.isOnOtherTree)
    return `STOPPED ${command} on another tree: interrupted, so the comparison is still to be made.`;
  if (outcome.kind === 'killed') return `STOPPED ${command}: interrupted, so it does not count.`;
  if (outcome.kind === 'held') return `LATER ${command}: it runs once the stories are done and the other checks pass.`;
  if (outcome.kind === 'reused' && passed(outcome.run) && !outcome.run.excused)
    return `PASS ${command} (passed on this tree before; --force runs it again)`;
  const { run } = outcome;
  if (run.cannotRun) return `DROPPED ${command}, which cannot run here: ${run.cannotRun}`;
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
  const notRun = run.notRun?.length ? ` Not run because of them: ${run.notRun.join(', ')}.` : '';
  if (run.excused && !run.results) return `PASS ${command}, but for what failed at the start. Full output: ${run.log}`;
  if (run.excused)
    return lines(
      `PASS ${command}, but for known failures, which are allowed unless they are your task.${notRun}`,
      indent(run.excerpt),
    );
  if (passed(run)) return `PASS ${command} (${duration(run.durationMs)}${score})`;
  const longer = statusOf(run) === 'timed-out' && !run.watching ? ' (--timeout <seconds> allows longer)' : '';
  return lines(`FAIL ${command} ${resultOf(run)}${longer}${score}. Full output: ${run.log}`, indent(run.excerpt));
}

export function outcomeJson(outcome: CheckOutcome): object {
  const run = 'run' in outcome ? outcome.run : undefined;
  return {
    command: outcome.command,
    passed: isPass(outcome) && !run?.cannotRun,
    result: run?.cannotRun ? 'dropped' : outcome.kind,
    exit_code: run?.exitCode ?? null,
    duration_ms: run?.durationMs ?? null,
    score: run?.score ?? null,
    log: run?.log ?? null,
    excerpt: run?.excerpt ?? '',
    ...(outcome.kind === 'void' && { changed_files: outcome.files, gitignore_lines: outcome.ignoreLines }),
  };
}

export function isUnproven(loop: Loop, { complete, proof, tree, mutation }: Comparison): boolean {
  return complete && proof.status === 'not-shown' && tree !== loop.baseline.tree && !mutation?.isOfOldCode;
}

/** The keys of the survivors of every tree so far. */
export function survivorsSeen({ comparisons }: Loop): string[] {
  return [...comparisons.values()].flatMap(({ mutation }) => mutation?.survivors.map(({ key }) => key) ?? []);
}

/** The agent is asked once about each. Under `--strict` they are findings, which say the same. */
export function survivorsText(loop: Loop, tree: string | null, seen: string[] = []): string {
  const { mutation, notRun = [] } = comparisonOn(loop, tree) ?? {};
  if (loop.contract.strict) return '';
  const survivors = mutation?.survivors ?? [];
  const fresh = survivors.filter(({ key }) => !seen.includes(key)).map((it) => `- ${survivorText(it)}`);
  const older = survivors.filter(({ key }) => seen.includes(key)).map(({ file, line }) => `${file}:${line}`);
  const why = agentCommand(loop, 'record gap "<why it needs none>"');
  return lines(
    fresh.length > 0 && lines('Untested:', ...firstOf(fresh, 10), `Add a test for each, or say why not: \`${why}\``),
    older.length > 0 && `Still untested: ${someOf(older, 5)}`,
    mutation && mutation.untried > 0 && `Mutants: ${mutationText(mutation)}.`,
    notRun.length > 0 && `No check runs ${someOf(notRun)}.`,
  );
}

/** What the comparison with the baseline adds to the checks' own lines. The advice on proof is given once. */
export function comparisonText({ loop, seen: { tree }, step }: Situation, mayAdvise: boolean): string {
  const comparison = comparisonOn(loop, tree);
  if (!comparison || (tree === loop.baseline.tree && comparison.flaky.count === 0)) return '';
  const { fixed, flaky, proof, complete } = comparison;

  const advises =
    mayAdvise &&
    step.stage !== 'undo' &&
    isUnproven(loop, comparison) &&
    !loop.contract.requireProof &&
    loop.mode !== 'verifier';
  return lines(
    fixed.count > 0 && `Fixed (red without your change): ${namesText(fixed)}`,
    flaky.count > 0 && `Flaky, so no fix: ${namesText(flaky)}`,
    blockedByKnownFailures(loop, tree) &&
      step.stage !== 'ask' &&
      'These tests failed before your edit. If they are not your task, leave them and go on.',
    advises &&
      'No test shows this change. If it alters behaviour, add one that fails without it. A refactor or docs need none.',
    complete && proof.status === 'unknown' && `Proof is unknown: ${proof.reason}.`,
  );
}

export function scoreText(loop: Loop): string | undefined {
  if (!isScored(loop.contract)) return undefined;
  const best = bestScore(loop);
  return best
    ? `Best score: ${best.score}, in round ${best.round}.`
    : 'No score yet: the check must print a line `score: <number>`.';
}
