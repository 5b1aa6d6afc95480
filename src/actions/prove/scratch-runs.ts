import type { TestRun } from '../../integrity/test-run.ts';
import type { Check } from '../../loop/contract.ts';
import { Refusal } from '../../loop/refusal.ts';
import type { CrossTree, Scratch, ScratchCheckout } from '../../tree/scratch-checkout.ts';
import type { Snapshot } from '../../tree/snapshot.ts';
import type { TreeStore } from '../../tree/tree-store.ts';
import type { OpenLoop } from '../open-loop.ts';
import { type Executed, type RunOptions, TestRuns } from '../test-runs.ts';

/** Runs the checks of the present tree in the scratch checkout too, so that nothing writes in the worktree. */
export class ScratchRuns extends TestRuns {
  override readonly frozen: Snapshot;
  /** The checkout holds this tree, with what earlier checks have built. */
  private hasOutput = false;
  private readonly ranFresh = new Set<string>();

  /** `own` is the caller's to remove. */
  constructor(
    open: OpenLoop,
    options: RunOptions,
    store: TreeStore,
    private readonly own: ScratchCheckout,
  ) {
    super(open.ledger, options, store);
    this.frozen = open.requireSnapshot();
  }

  override async execute(check: Check): Promise<Executed> {
    const { tree, root } = this.frozen;
    if (check.command.includes(root))
      throw new Refusal(`\`${check.command}\` names the checkout by its full path. Use a relative one, or --in-place.`);
    // As in the worktree, a check finds what those before it have built.
    const built = this.hasOutput && this.own.asItIs();
    if (!built) this.ranFresh.add(check.command);
    const result = await this.executeIn(built || (await this.checkOut(tree)), check);
    // A check that edits the code before it tests it says nothing of the code.
    const { rewrote, hasOutput } = this.own.traces();
    this.hasOutput = hasOutput && rewrote.length === 0;
    return rewrote.length > 0 ? { ...result, rewrote } : result;
  }

  /** A control run asks whether this tree passes in a fresh scratch checkout, which its own run may have shown. */
  override find(check: Check, key: string): TestRun | undefined {
    return super.find(check, this.ranFresh.has(check.command) ? key.replace(/^control:/, '') : key);
  }

  protected override checkOut(content: string | CrossTree): Promise<Scratch> {
    this.hasOutput = false;
    return this.own.checkOut(this.store, content);
  }
}
