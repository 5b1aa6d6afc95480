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
  /** The checkout holds this tree, and no check has changed its files. */
  private isUsable = false;
  /** The checks that ran with nothing that another had built. */
  private readonly ranAlone = new Set<string>();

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
    if (!this.isUsable || !this.own.holdsBuild()) this.ranAlone.add(check.command);
    const result = await this.executeIn((this.isUsable && this.own.asItIs()) || (await this.checkOut(tree)), check);
    // A check that edits the code before it tests it says nothing of the code.
    const rewrote = this.own.rewritten();
    this.isUsable = rewrote.length === 0;
    return this.isUsable ? result : { ...result, rewrote };
  }

  override mayNeedOtherChecks({ command }: Check): boolean {
    return !this.ranAlone.has(command);
  }

  /** A control run asks whether this tree passes in a scratch checkout, which its own run has shown if it ran alone. */
  override find(check: Check, key: string): TestRun | undefined {
    return super.find(check, this.mayNeedOtherChecks(check) ? key : key.replace(/^control:/, ''));
  }

  protected override checkOut(content: string | CrossTree): Promise<Scratch> {
    this.isUsable = false;
    return this.own.checkOut(this.store, content);
  }
}
