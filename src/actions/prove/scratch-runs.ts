import { readFileSync } from 'node:fs';
import type { TestRun } from '../../integrity/test-run.ts';
import type { Check } from '../../loop/contract.ts';
import { Refusal } from '../../loop/refusal.ts';
import type { Change } from '../../loop/tree.ts';
import { fromRaw, locate, statAt } from '../../tree/raw-path.ts';
import { type Scratch, withScratchCheckout } from '../../tree/scratch-checkout.ts';
import type { StoredFiles } from '../../tree/stored-files.ts';
import type { OpenLoop } from '../open-loop.ts';
import { type Executed, type RunOptions, TestRuns } from '../test-runs.ts';

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;

/** Runs the checks of the present tree in a scratch checkout too, so that nothing writes in the worktree. */
export class ScratchRuns extends TestRuns {
  constructor(
    private readonly open: OpenLoop,
    options: RunOptions,
  ) {
    super(open.ledger, options);
  }

  override execute(check: Check, scratch: Partial<Scratch>, limitMs?: number): Promise<Executed> {
    if (scratch.root) return super.execute(check, scratch, limitMs);
    const [tree, { worktree }] = [this.open.requireTree(), this.open.loop.place];
    if (check.command.includes(worktree))
      throw new Refusal(`\`${check.command}\` names the checkout by its full path. Use a relative one, or --in-place.`);
    const run = async (copy: Scratch): Promise<Executed> => {
      const since = Date.now() - CLOCK_SLACK_MS;
      const result = await super.execute(check, copy, limitMs);
      const rewrote = rewrittenFiles(this.store.open(tree).files, worktree, copy.root, since);
      return rewrote.length > 0 ? { ...result, rewrote } : result;
    };
    return withScratchCheckout(this.store, tree, worktree, run, this.options.spare);
  }

  /** A control run asks whether this tree passes in a scratch checkout, which its own run has shown. */
  override find(check: Check, key: string): TestRun | undefined {
    return super.find(check, key.replace(/^control:/, ''));
  }
}

/** A check that edits the code before it tests it says nothing of the code. New files do no harm in a copy. */
function rewrittenFiles(files: StoredFiles, worktree: string, root: string, since: number): Change[] {
  return [...files.keys()].flatMap((path): Change[] => {
    const stats = statAt(root, path);
    if ((stats && stats.ctimeMs < since) || !statAt(worktree, path)?.isFile()) return [];
    if (stats?.isFile() && readFileSync(locate(root, path)).equals(readFileSync(locate(worktree, path)))) return [];
    return [{ path: fromRaw(path), kind: stats ? 'modified' : 'deleted', content: '' }];
  });
}
