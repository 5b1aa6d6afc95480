import { countsText, type TestCounts } from '../../loop/comparison.ts';
import type { CheckRun } from '../../loop/evidence.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { clip, lines, present } from '../../loop/text.ts';
import { digest } from '../../support/digest.ts';
import { mayLackSomething, NEEDS_ADDRESS, refusalIn } from './copy-bounds.ts';
import { failsAsBefore } from './old-failures.ts';
import { countsOf } from './table-rows.ts';
import { classifyFailures, failingAlike, failuresText, isOnlyKnown, type PastRun } from './test-history.ts';
import { countRan, idOf, statusIn, stoppedTests, type TestRun, testsOf } from './test-run.ts';

/** Of the new failures, in each run's line of the ledger. */
const MAX_KEPT = { tests: 5, messageBytes: 400 };

/** A run in which tests failed. */
export interface FailedRun {
  run: TestRun;
  /** The same check on the baseline, which is `run` itself when this is the baseline. */
  base?: TestRun;
  /** With this run as its last. */
  history: PastRun[];
  /** Of the output. */
  signature: string;
  /** Why not all tests ran, and what failed beside them. */
  partial?: string;
  otherFailure?: string;
  /** The commands that the failure kept from running. */
  cutShort: string[];
  /** A lost test that no waiver names is still an open finding. */
  isLossWaived: boolean;
  /** The final tree ran in a copy too, so a file that loads in neither may load in the worktree. */
  isInCopy?: boolean;
  /** Whatever failed on the baseline is known, and not only its tests. */
  isLenient?: boolean;
  /** Flaky tests that count as known failures. */
  forgiven?: TestResult[];
}

/** The failing tests, which take the place of the output, and whether all of them failed on the baseline too. */
export function judgeFailure(
  failed: FailedRun,
): Pick<CheckRun, 'excerpt' | 'signature' | 'newFailures' | 'onlyKnown' | 'notRun'> {
  const { run, base, partial, otherFailure } = failed;
  const failing = testsOf(run, 'failed');
  const failures = classifyFailures(run, base, failed.history, failed.forgiven);
  const stopped = stoppedTests(testsOf(base), run);
  const hasVanished = stopped.length > 0 && (countRan(run) < countRan(base) || stopped.some((it) => statusIn(run, it)));
  const hasRun = countRan(run) > 0 && !(failed.isInCopy && failing.some((test) => test.wholeFile));
  const isOnlyTests = hasRun && !otherFailure && (run.exitCode === base?.exitCode || Boolean(failed.forgiven?.length));
  const isKnown = isOnlyKnown(failures) && (isOnlyTests || Boolean(failed.isLenient && failsAsBefore(run, base)));
  const isBlockedByLoss = isKnown && hasVanished && !failed.isLossWaived;
  const counts = countsOf([run]) as TestCounts;
  // A file that does not load has no test to name, so there the cause is what tells two failures apart.
  const cause = failing.some((test) => test.wholeFile) ? failed.signature : '';
  const notRun = present(...failed.cutShort.map((command) => `\`${command}\``), partial && `some tests (${partial})`);
  const fresh = [...failures.broken, ...failures.others];
  const alike = refusalIn(base) ? failingAlike(run, base) : [];
  const mayBeOld = (test: TestResult): boolean => alike.includes(test) || statusIn(base, test) === 'skipped';
  const isUnsure = mayLackSomething(base) && failures.others.some(mayBeOld);
  const first = fresh.slice(0, MAX_KEPT.tests).map(({ name, file, place, message }) => {
    return { name, file, place, message: message && clip(message, MAX_KEPT.messageBytes) };
  });
  return {
    newFailures: { count: fresh.length, first, other: otherFailure },
    excerpt: lines(
      failuresText(failures, run === base),
      otherFailure,
      isUnsure &&
        `Some of these may be old failures. That is unknown, as old code ${refusalIn(base) ?? NEEDS_ADDRESS}.`,
      isBlockedByLoss && 'Tests have also stopped running. Restore them or waive that, then verify again.',
      `Tests: ${countsText(counts)}${partial ? ` (${partial})` : ''}.`,
    ),
    signature: digest([...failing.map(idOf).sort(), counts.passed, cause].join('\n')),
    ...(isKnown && !isBlockedByLoss && { onlyKnown: true, notRun }),
  };
}
