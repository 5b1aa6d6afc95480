import { randomBytes } from 'node:crypto';
import { join, relative } from 'node:path';
import { type CheckResult, runCheck } from '../checks/run-check.ts';
import { languageOf } from '../checks/toolchains/table.ts';
import { testsIn } from '../integrity/baseline.ts';
import type { PastRun } from '../integrity/test-history.ts';
import type { TestRun } from '../integrity/test-run.ts';
import { passed, statusOf } from '../loop/check-status.ts';
import { NO_STORED_BASELINE } from '../loop/comparison.ts';
import type { Check } from '../loop/contract.ts';
import type { CheckRun, ScratchRun } from '../loop/evidence.ts';
import { remainingMs } from '../loop/limits.ts';
import { Refusal } from '../loop/refusal.ts';
import type { TestResult } from '../loop/test-result.ts';
import { clip } from '../loop/text.ts';
import type { Change } from '../loop/tree.ts';
import { loopFile } from '../store/layout.ts';
import type { Ledger } from '../store/ledger.ts';
import { readResults, writeResults } from '../store/results.ts';
import { treeStoreOf } from '../store/trees.ts';
import { namesIn } from '../support/files.ts';
import { portableRelative } from '../support/paths.ts';
import { statAt, toRaw } from '../tree/raw-path.ts';
import { diskReader } from '../tree/reader.ts';
import { type CrossTree, type Scratch, ScratchCheckout } from '../tree/scratch-checkout.ts';
import type { Snapshot } from '../tree/snapshot.ts';
import type { TreeStore } from '../tree/tree-store.ts';
import { snapshotOf } from './observe.ts';
import { stillRunning } from './open-loop.ts';
import { updateLedger } from './update-ledger.ts';

const LEAST_SCRATCH_MS = 120_000;

type StoredRun = Pick<CheckRun, 'exitCode' | 'excerpt' | 'results' | 'unheard'>;

export type Executed = Omit<CheckResult, 'exitCode'> &
  StoredRun & {
    log: string;
    /** The files of the tree that it changed in a scratch checkout. */
    rewrote?: Change[];
  };

export interface RunOptions {
  /** Seconds for each run. */
  timeout?: number;
  signal?: AbortSignal;

  /** Called before a check runs in the worktree. */
  onRun?: (command: string) => void;
  /** Called before a check runs on another tree. */
  onScratchRun?: (command: string, of: ScratchRun['of']) => void;
}

export const DEFAULT_TIMEOUT_SECONDS = 1800;

/** Runs a loop's checks, here or on another tree, and reads what earlier runs said. */
export class TestRuns {
  /** The tree that every check judges, where none runs in the worktree. */
  readonly frozen?: Snapshot;
  /** It serves one cross run after another, until a check runs in the worktree and changes its ignored files. */
  private checkout?: ScratchCheckout;

  constructor(
    private readonly ledger: Ledger,
    private readonly options: RunOptions,
    readonly store: TreeStore = treeStoreOf(ledger.ref.root, ledger.loop.place),
  ) {}

  /** Runs a check on the present tree. The run is not recorded. */
  async execute(check: Check): Promise<Executed> {
    await this.close();
    return this.executeIn({ root: this.ledger.loop.place.worktree }, check);
  }

  /** Whether its run had something of another check's making that its cross runs lack. */
  mayNeedOtherChecks(_check: Check): boolean {
    return false;
  }

  async close(): Promise<void> {
    await this.checkout?.remove();
    this.checkout = undefined;
  }

  /** `top` is the worktree, or stands in for it. */
  protected async executeIn(
    { root: top, env }: Pick<Scratch, 'root'> & Partial<Scratch>,
    check: Check,
    limitMs = Infinity,
  ): Promise<Executed> {
    const { loop, ref } = this.ledger;
    const { timeout = DEFAULT_TIMEOUT_SECONDS, signal } = this.options;
    const logPath = loopFile(ref, `logs/${loop.runs.length + 1}-${randomBytes(2).toString('hex')}.log`);
    const timeoutMs = Math.min(timeout * 1000, limitMs, Math.max(1000, remainingMs(loop, Date.now())));
    const folder = join(top, check.folder ?? relative(loop.place.worktree, loop.folder));
    const result = await runCheck({
      command: check.command,
      reports: check.reports,
      folder,
      root: top,
      logPath,
      timeoutMs,
      signal,
      env,
    });
    const heard =
      'results' in result.tests
        ? { results: writeResults(ref, checkedAgainstSource(result.tests, top)) }
        : { unheard: result.tests.unknown };
    const exitCode = result.ending === 'exited' ? result.exitCode : null;
    return { ...result, ...heard, exitCode, log: portableRelative(ref.root, logPath) };
  }

  read({ exitCode, excerpt, results, unheard }: StoredRun, scratch = false): TestRun {
    const tests = results === undefined ? undefined : readResults(this.ledger.ref, results);
    return { exitCode, excerpt, scratch, tests, unheard: unheard ?? 'its results were not kept' };
  }

  history({ command }: Check): PastRun[] {
    const runs = this.ledger.loop.runsByCheck.get(command) ?? [];
    return runs.map((run) => ({
      tree: run.tree,
      exitCode: run.exitCode,
      results: run.results,
      read: () => this.read(run),
    }));
  }

  /** The run of this content, if one was made: in a scratch checkout, or here while the tree was just that. */
  find({ command }: Check, key: string): TestRun | undefined {
    const { loop, ref } = this.ledger;
    const isWhole = (run: StoredRun): boolean =>
      run.results === undefined || readResults(ref, run.results) !== undefined;
    const isIt = (run: CheckRun): boolean =>
      (run.tree === key || run.standsFor === key) && statusOf(run) !== 'timed-out';
    const real = loop.runsByCheck.get(command)?.findLast(isIt);
    if (real && isWhole(real)) return this.read(real);
    const scratch = loop.scratchRuns.findLast((run) => run.command === command && run.key === key);
    return scratch && isWhole(scratch) ? this.read(scratch, true) : undefined;
  }

  /** The same, running it if need be. It throws when that cannot be done. */
  async obtain(
    check: Check,
    of: ScratchRun['of'],
    key: string,
    content: () => string | CrossTree,
    usualMs: number,
  ): Promise<TestRun> {
    const found = this.find(check, key);
    if (found) return found;
    const { baseline, place } = this.ledger.loop;
    if (!baseline.stored) throw new Refusal(NO_STORED_BASELINE);
    if (check.command.includes(place.worktree))
      throw new Refusal(`\`${check.command}\` names the worktree by its full path, so it cannot run on another tree`);
    this.options.onScratchRun?.(check.command, of);
    // A test of a fixed hang hangs on the old code.
    const limitMs = Math.max(LEAST_SCRATCH_MS, 10 * usualMs);
    const scratch = await this.checkOut(content());
    const { ending, exitCode, excerpt, log, results, unheard } = await this.executeIn(scratch, check, limitMs);
    if (ending === 'killed') throw new Refusal('it was interrupted');
    const run: ScratchRun = {
      command: check.command,
      of,
      key,
      exitCode,
      log,
      results,
      unheard,
      excerpt: passed({ exitCode }) ? '' : clip(excerpt, 600),
    };
    updateLedger(this.ledger, (loop) => stillRunning(loop, [{ type: 'scratch-ran', run }]));
    return this.read(run, true);
  }

  baseline(check: Check, usualMs: number): Promise<TestRun> {
    const { tree } = this.ledger.loop.baseline;
    return this.obtain(check, 'baseline', tree, () => tree, usualMs);
  }

  protected checkOut(content: string | CrossTree): Promise<Scratch> {
    const { baseline, place } = this.ledger.loop;
    this.checkout ??= new ScratchCheckout(snapshotOf(baseline, place.worktree));
    return this.checkout.checkOut(this.store, content);
  }
}

/** A result for a whole file means something else when the file does not hold what the runner took it for. */
function checkedAgainstSource(
  { results, partial }: { results: TestResult[]; partial?: string },
  root: string,
): TestResult[] {
  const hasCases = (file: string): boolean => Boolean(testsIn(diskReader(root), file)?.cases.length);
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
