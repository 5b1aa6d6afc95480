import { join } from 'node:path';
import type { CheckResult } from '../checks/run-check.ts';
import { languageOf } from '../checks/toolchains/table.ts';
import { isAmong } from '../git/patterns.ts';
import { worktreesOf } from '../git/place.ts';
import { statAt, toRaw } from '../git/raw-path.ts';
import type { RunResult } from '../loop/evidence.ts';
import type { ProofRecord } from '../loop/proof-record.ts';
import type { TestResult } from '../loop/test-result.ts';
import { namesIn } from '../support/files.ts';
import { portableRelative } from '../support/paths.ts';
import { diskReader } from '../support/tree-reader.ts';
import type { RunLog } from './run-log.ts';
import { holdsCases } from './scan/baseline.ts';

/** Stores the test results of a run in `root`, and gives the rest of what the log keeps of it. */
export function keepResult(result: CheckResult, root: string, log: RunLog): Omit<RunResult, 'log'> {
  const { tests, ending, exitCode, excerpt, problems, problemIds } = result;
  const read =
    'results' in tests
      ? { results: log.writeResults(markOtherWorktrees(checkedAgainstSource(tests, root), log.record)) }
      : { unheard: tests.unknown, unreadable: tests.unreadable };
  const hasFailedTest = 'results' in tests && tests.results.some(({ status }) => status === 'failed');
  const failure = exitCode !== 0 && problems > 0 && { problems, problemIds: hasFailedTest ? undefined : problemIds };
  return { exitCode: ending === 'exited' ? exitCode : null, excerpt, ...failure, ...read };
}

function markOtherWorktrees(results: TestResult[], { place }: ProofRecord): TestResult[] {
  const folders = worktreesOf(place).map((folder) => `${portableRelative(place.worktree, folder)}/`);
  return results.map((test) => (test.file && isAmong(test.file, folders) ? { ...test, inOtherWorktree: true } : test));
}

/** A result for a whole file means something else when the file does not hold what the runner took it for. */
function checkedAgainstSource(
  { results, partial }: { results: TestResult[]; partial?: string },
  root: string,
): TestResult[] {
  const hasCases = (file: string): boolean => holdsCases(diskReader(root), file);
  return results.flatMap((test): TestResult[] => {
    const { file, wholeFile } = test;
    if (!wholeFile || !file) return [test];
    // Node counts a file that exits before its tests have run as one passing test.
    if (test.status !== 'failed') return test.status === 'passed' && hasCases(file) ? [] : [test];
    // A conftest.py, a Cargo.toml or a Go package with no tests stopped the runner, and has no test to lose.
    const isPackage = statAt(root, toRaw(file))?.isDirectory();
    const holdsTests = isPackage ? namesIn(join(root, file)).some(languageOf) : !partial || hasCases(file);
    return [holdsTests ? test : { ...test, file: undefined }];
  });
}
