// Code may look for the user's ignored build, find none in the copy, and go on. So such a run is made again with that
// build, and is believed only if both have one result.
import { isDeepStrictEqual } from 'node:util';
import { fromRaw, overlapping, type RawPath } from '../git/raw-path.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import type { Refusals, RunResult } from '../loop/evidence.ts';
import type { Executed } from './check-runner.ts';
import type { Experiment } from './experiments.ts';
import { haveSameResult, type TestRun } from './verdict/test-run.ts';

interface RunMaker {
  make(experiment: Experiment, tree: StoredTree): Promise<void>;
  read(run: RunResult): TestRun;
}

export class UserBuilds {
  /** For each control, the parts that it did not make. What it does make is new code, which old code must go without. */
  private readonly neverMade = new Map<string, RawPath[]>();

  constructor(
    private readonly runs: RunMaker,
    private readonly openFinal: () => StoredTree,
  ) {}

  /** The refusals of both runs. Undefined if no second one was due. `execute` makes it, with these parts copied in. */
  async recheck(
    experiment: Experiment,
    first: Executed,
    execute: (supplied: RawPath[]) => Promise<Executed>,
  ): Promise<Refusals | undefined> {
    const { of, command, build, omit } = experiment;
    const { paths = [], sought = [] } = first.unbuilt ?? {};
    if (paths.length === 0 && of !== 'control') return undefined;
    const final = this.openFinal();
    const key = `${final.tree} ${build} ${command}`;
    if (of === 'control') this.neverMade.set(key, paths);
    if (of === 'control' || of === 'canary' || first.kept.isUnwatched || first.ending === 'timed-out') return undefined;

    const supplied = this.neverMade.get(key) ?? paths;
    const wanted = sought.find(overlapping(supplied));
    if (!wanted) return undefined;
    const { kept } = await execute(supplied);
    const { deniedFolders, missingFiles, askedForServer, isUnwatched } = { ...first.kept, ...kept };
    const refusals = { deniedFolders, missingFiles, askedForServer, isUnwatched };
    if (haveSameResult(this.runs.read(first.kept), this.runs.read(kept))) return refusals;

    if (!this.neverMade.has(key))
      await this.runs.make({ of: 'control', command, tree: final.tree, build, omit }, final);
    const hadNewCode = !isDeepStrictEqual(this.neverMade.get(key), supplied);
    return hadNewCode ? this.recheck(experiment, first, execute) : { ...refusals, neededBuild: fromRaw(wanted) };
  }
}
