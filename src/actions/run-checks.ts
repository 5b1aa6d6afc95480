import { takeSnapshot } from '../git/snapshot.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import { type CheckOutcome, checkPasses, runOn, showsNothingNew } from '../loop/check-status.ts';
import { checkpointEvent, isGreen, lastGood } from '../loop/checkpoints.ts';
import { comparedEvents, NO_STORED_BASELINE } from '../loop/comparison.ts';
import type { Check } from '../loop/contract.ts';
import { isOpen } from '../loop/ending.ts';
import { storiesDue } from '../loop/gates/stories.ts';
import { passAtCheck } from '../loop/judge.ts';
import { remainingMs } from '../loop/limits.ts';
import { traitsOf } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import type { Effort } from '../proof/compare-trees.ts';
import { Proof, type ProofOptions } from '../proof/proof.ts';
import { ScratchFolder } from '../scratch/folder.ts';
import { discardKeptCopy, keptCopyPath } from '../store/kept-copy.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { agentCommand } from '../views/format.ts';
import { saveTree, storeOf } from './checkpoints.ts';
import { citeAgain } from './citations.ts';
import { ledgerLog } from './ledger-log.ts';
import type { OpenLoop } from './open-loop.ts';

export interface VerifyOptions extends ProofOptions {
  only?: string[];
  /** A failure on this tree that is newer than this ledger line is not run again. */
  keepFailuresAfter?: number;
}

/** One `verify`. Its runs are recorded as they end, but a stall is judged on all the checks of a tree, at the end. */
export async function runChecks(open: OpenLoop, options: VerifyOptions = {}): Promise<CheckOutcome[]> {
  open.requireTree();
  const { only, keepFailuresAfter = Infinity } = options;
  const { place, baseline } = open.loop;
  const checks = select(open.loop, only);
  const scratch = new ScratchFolder(place.worktree, () => keptCopyPath(open.ledger.ref, place.worktree));
  const proof = new Proof(
    () => openBaseline(open),
    takeSnapshot(place.worktree, baseline),
    ledgerLog(open.ledger),
    scratch,
    {
      ...options,
      finalChecks: only ? 'now' : storiesDue(open.loop) > 0 ? 'later' : undefined,
      keepsFailure: (command, tree) => (runOn(open.loop, command, tree)?.n ?? 0) > keepFailuresAfter,
      msLeft: () => remainingMs(open.loop, Date.now()),
    },
  );
  try {
    const outcomes = await proof.runChecks(checks);
    await conclude(open, proof, options.signal);
    if (!proof.interrupted || outcomes.at(-1)?.kind === 'killed') return outcomes;
    const { command, folder } = proof.interrupted;
    const stopped: CheckOutcome = { kind: 'killed', isOnOtherTree: true, command, folder };
    options.onOutcome?.(stopped);
    return [...outcomes, stopped];
  } finally {
    scratch.remove();
    if (!isOpen(open.loop.status)) discardKeptCopy(open.ledger.ref);
  }
}

function openBaseline(open: OpenLoop): StoredTree {
  if (!open.loop.baseline.stored) throw new Refusal(NO_STORED_BASELINE);
  return storeOf(open).open(open.loop.baseline.tree);
}

/** The comparison comes before any limit is checked: it may be what proves the work. */
async function conclude(open: OpenLoop, proof: Proof, signal?: AbortSignal): Promise<void> {
  const { tree } = proof.snapshot;
  if (open.seen.tree !== tree) open.refresh(proof.snapshot);
  const { loop, seen } = open;
  if (loop.status !== 'running' || seen.tree === null || seen.wrongCheckout) return;
  // It is saved now, since the files may change while other trees run.
  const checkpoint = isGreen(loop, tree) && lastGood(loop).tree !== tree && trySaving(open);
  const comparison = signal?.aborted ? undefined : await proof.compare(seen, effortOn(loop, tree));
  open.add((latest) => (comparison && !signal?.aborted ? comparedEvents(latest, comparison) : []));
  const citations = citeAgain(open, tree);
  if (citations.length > 0) open.update(() => citations);
  if (checkpoint instanceof Refusal) throw checkpoint;
  if (checkpoint) open.update((latest) => [checkpointEvent(latest, { tree, cause: 'green' })]);
  if (open.loop.scratchRuns.length > loop.scratchRuns.length) open.refresh();
  if (open.loop.status === 'running' && traitsOf(open.loop).passesAtCheck) open.add(passAtCheck);
}

/** A full disk costs the checkpoint, and not the comparison. */
function trySaving(open: OpenLoop): string | Refusal {
  try {
    return saveTree(open);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Other trees run only when this `verify` could be the last: every check is green, and at most one story is open. */
function effortOn(loop: Loop, tree: string): Effort {
  // A full loop runs them despite known failures, since its reviewer will want their result.
  const isGood = loop.contract.light ? checkPasses : showsNothingNew;
  if (!loop.contract.checks.every((check) => isGood(loop, check, tree))) return 'none';
  return storiesDue(loop) <= 1 ? 'all' : 'free';
}

/** `--only` takes a check's whole command, its number, or a part that only it has. */
function select(loop: Loop, only: string[] | undefined): Check[] {
  const commands = loop.contract.checks.map(({ command }) => command);
  if (commands.length === 0)
    throw new Refusal(`This loop has no check. Add one: ${agentCommand(loop, 'start --verify "<command>"')}`);
  const named = (name: string): string => {
    const partly = commands.filter((command) => command.includes(name));
    const command =
      commands.find((it) => it === name) ?? commands[Number(name) - 1] ?? (partly.length === 1 && partly[0]);
    if (command) return command;
    const choices = commands.map((it, index) => `${index + 1}. ${it}`).join('; ');
    throw new UsageError(`--only "${name}" does not name one check (${choices}). Example: --only 1`);
  };
  const chosen = only?.map(named) ?? commands;
  return loop.contract.checks.filter(({ command }) => chosen.includes(command));
}
