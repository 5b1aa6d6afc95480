import { countNewProblems } from '../../checks/problems.ts';
import type { CheckRun } from '../../loop/evidence.ts';
import { lines, oneLine } from '../../loop/text.ts';
import { NO_HOST } from '../../support/confinement/no-host.ts';
import { refusalIn } from './copy-bounds.ts';
import type { TestRun } from './test-run.ts';

// A check that nobody chose must not block on what was wrong before the work began.

const NOT_INSTALLED =
  /^.*(?:: (?:command )?not found$|command not found: |No module named \w+$|Could not find .* in locally installed gems|Could not open input file|no such command: ).*/m;

/** It fails as the baseline did, and reports no more problems. */
export function failsAsBefore(run: TestRun, base: TestRun | undefined): boolean {
  return run.exitCode === base?.exitCode && (run.problems ?? 0) <= (base.problems ?? 0);
}

/** For a run that failed with no failing test to name. */
export function judgeOtherFailure(run: TestRun, base: TestRun | undefined, isWatching = false): Partial<CheckRun> {
  const added = run.problemIds && base?.problemIds ? countNewProblems(run.problemIds, base.problemIds) : 0;
  // It may well have passed in the worktree.
  const isBaseInDoubt = refusalIn(base) || base?.excerpt.includes(NO_HOST);
  if (isBaseInDoubt && !(run.problemIds?.length && base?.problemIds)) return {};
  if ((failsAsBefore(run, base) && added === 0) || (isWatching && base?.exitCode === null))
    return { onlyKnown: true, cannotRun: whyCannotRun(run, isWatching) };
  if (!base?.problems || run.exitCode !== base.exitCode) return {};
  const { problems = 0 } = run;
  const old = Math.min(base.problems, problems - added);
  const note = `Before your edit it reported ${old} of these ${problems} problems. Fix only your own.`;
  return { excerpt: lines(run.excerpt, note) };
}

/** Why a run that failed says nothing of the code, if that is so. */
function whyCannotRun({ exitCode, excerpt, tests }: TestRun, isWatching: boolean): string | undefined {
  if (isWatching) return 'it is in watch mode';
  if (tests?.length) return undefined;
  const [line] = NOT_INSTALLED.exec(excerpt) ?? [];
  if (line) return oneLine(line.replace(/^\S*sh: (?:line )?\d+: /, ''), 200);
  return exitCode === 126 || exitCode === 127 ? `it exited ${exitCode}` : undefined;
}
