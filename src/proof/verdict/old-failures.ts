import { oneLine } from '../../loop/text.ts';
import type { TestRun } from './test-run.ts';

// A check that nobody chose must not block on what was wrong before the work began.

const NOT_INSTALLED =
  /^.*(?:: (?:command )?not found$|command not found: |No module named \w+$|Could not find .* in locally installed gems|Could not open input file|no such command: ).*/m;

/** It fails as the baseline did, and reports no more problems. */
export function failsAsBefore(run: TestRun, base: TestRun | undefined): boolean {
  return run.exitCode === base?.exitCode && (run.problems ?? 0) <= (base.problems ?? 0);
}

/** Why a run that failed says nothing of the code, if that is so. */
export function whyCannotRun({ exitCode, excerpt, tests }: TestRun, isWatching = false): string | undefined {
  if (isWatching) return 'it is in watch mode';
  if (tests?.length) return undefined;
  const [line] = NOT_INSTALLED.exec(excerpt) ?? [];
  return line
    ? oneLine(line.replace(/^\S*sh: (?:line )?\d+: /, ''), 200)
    : exitCode === 126 || exitCode === 127
      ? `it exited ${exitCode}`
      : undefined;
}
