import { posix } from 'node:path';
import type { Tree } from '../git/snapshot.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import { runOn } from '../loop/check-status.ts';
import type { Comparison } from '../loop/comparison.ts';
import { mutateSecondsOf } from '../loop/mutation.ts';
import type { Experiment, Subject } from './experiments.ts';
import type { ChangedSource } from './mutants/changed-lines.ts';
import type { Suite } from './mutants/mutant-runner.ts';
import { mutate } from './mutants/mutate.ts';
import { type MutantPlan, planMutants } from './mutants/plan.ts';
import { changedTargets, targetsUnderTest } from './mutants/targets.ts';
import type { Runs } from './runs.ts';
import { filesMentioning } from './selection.ts';
import { confirmProof } from './verdict/confirm.ts';
import type { CrossRuns } from './verdict/cross-runs.ts';
import type { TreeChange } from './verdict/tree-change.ts';

/** A quicker suite is run whole at once, since a survivor would cost it two runs. */
const WORTH_NARROWING_MS = 1500;

export interface Compared {
  comparison: Comparison;
  checks: (CrossRuns & { subject: Subject })[];
  change: TreeChange;
  sources: ChangedSource[];
  trees: [base: Tree, final: StoredTree];
}

/** Adds to a complete comparison what the mutants say. `made` gets their runs. */
export async function judgeLineByLine(runs: Runs, compared: Compared, made: Experiment[]): Promise<Comparison> {
  const { comparison, checks, change, sources, trees } = compared;
  const [base, final] = trees;
  if (mutateSecondsOf(runs.log.record.contract) === 0 || change.isCosmetic)
    return confirmProof(comparison, checks, null, []);

  const isEmpty = ({ mutants, skipped }: MutantPlan): boolean => mutants.length + skipped.length === 0;
  let plan = await planMutants(changedTargets(sources), final);
  // Rust's inline tests change a source file, and no line of its code.
  const isOnlyTests = sources.every(({ path }) => change.testSide.some((it) => it.path === path));
  const isOfOldCode = isEmpty(plan) && isOnlyTests && change.testSide.length > 0;
  if (isOfOldCode) plan = await planMutants(await targetsUnderTest(base, final, change.testSide), final);
  if (isEmpty(plan)) return confirmProof(comparison, checks, null, []);

  const suites = suitesOf(runs, compared, plan);
  const obstacle = comparison.proof.isCodeUnloaded
    ? 'the tests do not load this code'
    : suites.length === 0
      ? 'no check runs tests'
      : undefined;
  const mutation = { ...(await mutate(runs, { plan, suites, trees, change, obstacle }, made)), isOfOldCode };
  const isNew = (name: string, file: string): boolean =>
    !base.reader
      .read(file)
      .split(/[^\w$?!]+/)
      .includes(name);
  const newNames = plan.mutants.flatMap(({ rank, within, file }) =>
    rank === 0 && within && isNew(within, file) ? within : [],
  );
  return confirmProof(comparison, checks, mutation, newNames);
}

function suitesOf(
  { log: { record } }: Runs,
  { checks, change, trees: [, final] }: Compared,
  plan: MutantPlan,
): Suite[] {
  const names = [...new Set(plan.mutants.map(({ file }) => posix.parse(file).name))];
  const suites = checks.flatMap(({ subject, build = 'none', toolsAlone, newTests }): Suite[] => {
    const { command, isLinter, builds, untouched } = subject;
    const check = record.contract.checks.find((it) => it.command === command);
    const durationMs = runOn(record, command, final.tree)?.durationMs ?? 0;
    // With no test touched, those that name the changed files are the likeliest to notice.
    const own = change.testSide.length > 0 ? [] : filesMentioning(names, untouched, final);
    const isNarrowed = durationMs > WORTH_NARROWING_MS && own.length + change.testSide.length > 0;
    const others = isNarrowed ? untouched.filter((file) => !own.includes(file)) : [];
    if (!check || isLinter) return [];
    const left = builds.slice(builds.indexOf(build));
    const runsPerSurvivor =
      1 + Number(Boolean(newTests?.withheld)) + Number(build === 'none' && builds.includes('copied'));
    return [{ check, final: subject.final, durationMs, builds: left, others, toolsAlone, runsPerSurvivor }];
  });
  // Beside a test runner, a check with no results is a linter or a build.
  return suites.some((it) => it.final.tests) ? suites.filter((it) => it.final.tests) : suites;
}
