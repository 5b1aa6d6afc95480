import { onlyLints } from '../checks/check-steps.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import { runOn, statusOf } from '../loop/check-status.ts';
import { type Comparison, capped } from '../loop/comparison.ts';
import { inRunOrder } from '../loop/contract.ts';
import { mutateSecondsOf } from '../loop/mutation.ts';
import { oneLine } from '../loop/text.ts';
import type { TreeScan } from '../loop/tree.ts';
import { isExpected } from '../support/refusal.ts';
import { isSource } from './canary.ts';
import { folderOfCheck } from './check-folder.ts';
import { crossTrees } from './cross-trees.ts';
import { type DependencyEdits, dependencyEdits } from './dependency-edits.ts';
import { type Due, type Experiment, planRuns, type Subject, type TreeIds } from './experiments.ts';
import { judgeLineByLine } from './line-by-line.ts';
import { type ChangedSource, changedSources } from './mutants/changed-lines.ts';
import type { Runs } from './runs.ts';
import { holdsCases } from './scan/baseline.ts';
import { scanRules } from './scan/scan.ts';
import { untouchedFiles } from './selection.ts';
import { specialCases } from './special-cases.ts';
import { testDetections } from './test-detection.ts';
import {
  addedCases,
  addedSuppressions,
  changedCases,
  changedLinesIn,
  filesWithEditedExamples,
  onlyCommentsChanged,
} from './test-edits.ts';
import { testSideOf } from './test-side.ts';
import { compareRuns } from './verdict/compare.ts';
import type { CheckRuns } from './verdict/cross-runs.ts';
import { editedConfigs, rewrittenTests, type TreeChange } from './verdict/tree-change.ts';
import { editedInlineSupport, editedSupport } from './weakening/edited-support.ts';
import { keptTests } from './weakening/kept-tests.ts';
import { parsedChange } from './weakening/parsed-change.ts';

/**
 * `none`: the checks are not green, so the comparison is provisional. `free`: they are, but more work is due, so it is
 * complete only if that takes no run. `all`: the runs that it lacks are made.
 */
export type Effort = 'none' | 'free' | 'all';

const DOCS = /(?:^docs?\/.*|(?:^|\/)(?:README|CHANGE(?:LOG|S)|CONTRIBUTING)[^/]*)\.(?:md|rst|adoc)$/i;

interface Sides {
  change: TreeChange;
  /** The code that changed, line by line. */
  sources?: ChangedSource[];
  dependencies?: DependencyEdits;
  trees?: Record<Experiment['of'], StoredTree>;
  /** Why there are none, as when the disk is full. The checks still count. */
  fault?: string;
}

/** Judges a tree's runs against the baseline's. `scan` compares the same two. Undefined when no check has run on it. */
export async function compareTrees(
  runs: Runs,
  final: Snapshot,
  scan: TreeScan,
  effort: Effort,
): Promise<Comparison | undefined> {
  const sides = await sidesOf(runs, final, scan);
  const { trees, change, dependencies, fault, sources = [] } = sides;
  const ids = treeIds(sides, runs.log.record.baseline.tree, final.tree);
  let subjects = subjectsOf(runs, final, sides);
  if (subjects.length === 0) return undefined;

  const faults = new Map(fault ? subjects.map(({ command }) => [command, fault]) : []);
  const lacking = (key: Due, failed = faults): Experiment | undefined =>
    subjects.flatMap((it) => (failed.has(it.command) ? [] : (planRuns(it, ids, runs)[key] ?? [])))[0];
  const made: Experiment[] = [];
  const makeAll = async (key: Due, failed = faults): Promise<void> => {
    for (let next = lacking(key, failed); trees && next; next = lacking(key, failed)) {
      const { command, of } = next;
      made.push(next);
      await runs.make(next, trees[of]).catch((error) => failed.set(command, causeOf(error)));
      // That changes the builds to try.
      if (runs.inScratch(next)?.isBuildRefused) subjects = subjectsOf(runs, final, sides);
    }
  };
  const needsMutants = sources.length > 0 && mutateSecondsOf(runs.log.record.contract) > 0;
  const isFree = !fault && change.testSide.length === 0 && !lacking('next') && !needsMutants;
  const checks = (): (CheckRuns & { subject: Subject })[] =>
    subjects.map((subject) => ({
      ...planRuns(subject, ids, runs).runs,
      fault: faults.get(subject.command),
      subject,
      dependencies,
      history: runs.history(subject.command),
    }));
  const judge = (): Comparison =>
    compareRuns(final.tree, checks(), change, effort === 'all' || (effort === 'free' && isFree));
  if (effort === 'all') await makeAll('next');
  let comparison = judge();
  const madeBefore = made.length;
  if (comparison.proof.status === 'not-shown' && !change.isCosmetic && !change.isOnlyDocs)
    await makeAll('beforeNotShown');
  // The proof stands without these.
  if (effort === 'all') await makeAll('beforeGreen', new Map(faults));
  if (made.length > madeBefore) comparison = judge();
  if (trees && comparison.complete)
    comparison = await judgeLineByLine(
      runs,
      { comparison, checks: checks(), change, sources, trees: [trees.baseline, trees.control] },
      made,
    );
  if (trees && runs.log.record.contract.shareServices) await endOnFinalTree(runs, made, trees.control);
  // Without both trees, a check that went green may have done so through its tests.
  return fault
    ? { ...comparison, fixed: capped([]), wentGreen: [], proof: { status: 'unknown', reason: fault } }
    : comparison;
}

function treeIds({ trees, change, fault }: Sides, baseline: string, control: string): TreeIds {
  const isCrossed = change.testSide.length > 0 || (fault !== undefined && !change.isKnown);
  // A tree that could not be made has no fingerprint, so no run is found for it.
  const idOf = (of: Experiment['of']): string => trees?.[of].tree ?? of;
  const [old, fresh] = isCrossed ? [idOf('old-tests'), idOf('new-tests')] : [control, baseline];
  return {
    baseline,
    control,
    'old-tests': old,
    'old-repeat': old,
    'new-tests': fresh,
    repeat: fresh,
    canary: hasNewCode(change) ? idOf('canary') : control,
    'tools-alone': idOf('tools-alone'),
  };
}

function subjectsOf(runs: Runs, snapshot: Snapshot, { trees, change }: Sides): Subject[] {
  const { record } = runs.log;
  return inRunOrder(record.contract.checks).flatMap((check): Subject[] => {
    const { command } = check;
    const last = runOn(record, command, snapshot.tree);
    if (!last || last.cannotRun || statusOf(last) === 'timed-out') return [];
    const final = runs.read(last);
    const files = trees && untouchedFiles(final, last.durationMs, change, [trees.baseline, trees.control]);
    const isBuild = runs.runner.builds.isBuild(check);
    const isLinter = !final.tests && (isBuild || onlyLints(command, folderOfCheck(record, check)));
    const builds = runs.runner.builds.toTry(check, snapshot);
    const mayBeStale = !isBuild && last.usedBuild && builds.includes('copied') && !change.isOnlyDocs;
    const build = { builds, canBuildMore: runs.runner.builds.canBuildMore(check), mayBeStale };
    const { editedCases, editedSupport = [] } = change;
    const mayBeWeaker = editedSupport.length > 0 || editedCases.some((it) => it.mayBeWeaker);
    const support = [...editedSupport, ...editedConfigs(change)];
    const edits = { rewritten: rewrittenTests(final, change), editedSupport: support, mayBeWeaker };
    return [{ command, final, isLinter, ...build, ...edits, untouched: [], untouchedOnBase: [], ...files }];
  });
}

function hasNewCode({ isCosmetic, changes }: TreeChange): boolean {
  return !isCosmetic && changes.some(({ path }) => isSource(path));
}

/** Old code may have left its schema in a shared database, so each check has its last run on the final tree. */
async function endOnFinalTree(runs: Runs, made: Experiment[], final: StoredTree): Promise<void> {
  for (const last of new Map(made.map((it) => [it.command, it])).values())
    if (last.tree !== final.tree && !runs.interrupted)
      await runs.make({ ...last, of: 'control' }, final).catch(causeOf);
}

async function sidesOf(
  runs: Runs,
  snapshot: Snapshot,
  { changes, findings: scanned, editedTests }: TreeScan,
): Promise<Sides> {
  const unread: TreeChange = {
    changes,
    scanned,
    testSide: [],
    editedCases: [],
    suppressions: [],
    changedLines: () => '',
  };
  if (snapshot.tree === runs.log.record.baseline.tree) return { change: unread };
  let change = unread;
  try {
    const base = runs.openBase();
    // Read from the disk, so that what was edited is known even where no copy can be made.
    const sides = await testSideOf(base, snapshot, scanRules(runs.log.record));
    const testSide = sides.map((it) => it.change);
    const code = changes.filter(({ path }) => !sides.some((it) => it.change.path === path && !it.merge));
    const sources = changedSources(base, snapshot, code);
    const parsed = await parsedChange(
      base,
      snapshot,
      sides.flatMap((it) => (it.merge ? [] : it.change)),
    );
    const support = [...(await editedSupport(parsed)), ...(await editedInlineSupport(base, snapshot, sides))];
    const suspects = support.map((it) => it.change.path);
    const linesOf = changedLinesIn(base, snapshot, [...testSide.map(({ path }) => path), ...editedTests], suspects);
    change = {
      specialCases: [...(await specialCases(sources, snapshot)), ...testDetections(sources, code, [base, snapshot])],
      newTestFiles: testSide.flatMap(({ path, kind }) =>
        kind === 'added' && holdsCases(snapshot.reader, path) ? path : [],
      ),
      changes,
      scanned,
      testSide,
      isKnown: true,
      isCosmetic: code.length > 0 && onlyCommentsChanged(base, snapshot, code),
      isOnlyDocs: changes.every(({ path }) => DOCS.test(path)) && testSide.length === 0,
      possibleFixtures: sides.flatMap((it) => (it.isInDoubt ? it.change.path : [])),
      editedCases: await changedCases(parsed),
      addedCases: await addedCases(parsed),
      kept: await keptTests(parsed),
      editedSupport: support,
      editedExamples: filesWithEditedExamples(base, snapshot).filter((path) => code.some((it) => it.path === path)),
      suppressions: addedSuppressions(base, snapshot),
      changedLines: ({ file = '', name }) => linesOf(`${file} ${name}`),
    };
    return {
      trees: crossTrees(base, runs.scratch.save(snapshot, base.repository.folder), sides),
      change,
      sources,
      dependencies: dependencyEdits(base, snapshot, code),
    };
  } catch (error) {
    return { change, fault: causeOf(error) };
  }
}

function causeOf(error: unknown): string {
  if (!isExpected(error)) throw error;
  return oneLine(error.message, 300);
}
