import type { Tree } from '../../git/snapshot.ts';
import type { StoredTree } from '../../git/trees/stored-tree.ts';
import { capped } from '../../loop/comparison.ts';
import { type Mutation, mutateSecondsOf } from '../../loop/mutation.ts';
import type { Experiment } from '../experiments.ts';
import type { Runs } from '../runs.ts';
import type { TreeChange } from '../verdict/tree-change.ts';
import type { Fate } from './fate.ts';
import { MutantRunner, OUT_OF_TIME, type Suite, UNBUILT } from './mutant-runner.ts';
import type { MutantPlan, PlannedMutant } from './plan.ts';
import { type Fates, fatesThatHold, notesOn, type TreeNotes } from './reuse.ts';
import { Trial } from './trial.ts';

const MAX_NAMED = 20;

interface MutationRequest {
  plan: MutantPlan;
  suites: Suite[];
  trees: [base: Tree, final: StoredTree];
  change: TreeChange;
  /** Why no mutant can be tried. */
  obstacle?: string;
}

/** What is stored beside the ledger, for the next tree to reuse. */
interface Details {
  fates: Fates;
  notes: TreeNotes;
}

/** Breaks the changed code one place at a time, and sees whether a test notices. `made` gets the runs. */
export async function mutate(
  runs: Runs,
  { plan, suites, trees, change, obstacle }: MutationRequest,
  made: Experiment[],
): Promise<Mutation> {
  const { log } = runs;
  const [{ contract, comparisons }, [, final]] = [log.record, trees];
  const seconds = mutateSecondsOf(contract);
  const own = comparisons.get(final.tree)?.mutation;
  if (own?.seconds === seconds) return own;

  const notes = notesOn(final, change.changes, change.testSide);
  const last = own ?? [...comparisons.values()].findLast((it) => it.mutation)?.mutation;
  const earlier = last && log.readResults<Details>(last.details);
  const kept = earlier ? await fatesThatHold(earlier.fates, earlier.notes, notes, trees) : {};
  const runner = new MutantRunner(runs, final, Date.now() + seconds * 1000);
  const trial = new Trial(runner, suites);
  for (const mutant of plan.mutants) if (kept[mutant.key]) trial.fates.set(mutant, kept[mutant.key] as Fate);
  const isFresh = trial.fates.size === 0;
  if (!obstacle) await trial.run(plan.mutants);
  made.push(...runner.made);

  const counted = plan.mutants.filter((it) => trial.fates.get(it)?.fate === 'caught' || !trial.isCovered(it));
  const withFate = (fate?: Fate['fate']): PlannedMutant[] => counted.filter((it) => trial.fates.get(it)?.fate === fate);
  const [caught, survivors] = [withFate('caught'), withFate('missed')];
  const reasons = [
    ...plan.skipped,
    ...withFate('unbuilt').map(() => UNBUILT),
    ...withFate(undefined).map((it) => obstacle ?? trial.reasons.get(it) ?? OUT_OF_TIME),
  ];
  const catchers = [...trial.fates.values()].flatMap((it) =>
    it.fate === 'caught' ? it.by.map(({ name }) => name) : [],
  );
  const fates = Object.fromEntries(Array.from(trial.fates, ([{ key, file }, fate]) => [key, { ...fate, file }]));
  return {
    seconds,
    tried: caught.length + survivors.length,
    caught: caught.length,
    untried: reasons.length,
    reasons: [...new Set(reasons)],
    untriedFunctions: withFate(undefined)
      .flatMap(({ rank, within }) => (rank === 0 && within ? within : []))
      .slice(0, MAX_NAMED),
    survivors: survivors
      .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
      .map(({ key, file, line, subject, effect }) => ({ key, file, line, subject, effect })),
    catchers: capped([...new Set(catchers)]),
    isExhaustive: isFresh && reasons.length === 0 && !runner.hasStoppedEarly,
    details: log.writeResults({ fates, notes } satisfies Details),
  };
}
