import { type RawPath, toRaw } from '../../git/raw-path.ts';
import { MODE } from '../../git/trees/files.ts';
import { type StoredTree, storedTree } from '../../git/trees/stored-tree.ts';
import { passed, statusOf } from '../../loop/check-status.ts';
import type { Check } from '../../loop/contract.ts';
import { oneLine } from '../../loop/text.ts';
import { Refusal } from '../../support/refusal.ts';
import type { Build, Experiment } from '../experiments.ts';
import type { Runs } from '../runs.ts';
import { withoutTestFiles } from '../selection.ts';
import { hasUnloaded, lacksServer } from '../verdict/control-run.ts';
import { copyHint, refusalIn } from '../verdict/copy-bounds.ts';
import { haveSameResult, statusIn, type TestRun, testsOf } from '../verdict/test-run.ts';
import { type Fate, fateOf } from './fate.ts';
import { mutatedText, type PlannedMutant } from './plan.ts';

/** A mutant that takes this much longer than usual hangs. It must be compiled, which the control may have been spared. */
const HANG = { times: 3, moreMs: 4000, moreMsCompiled: 20_000 };
/** A shorter run goes on to its end, so that it names every test that catches the mutant. */
const STOP_EARLY_AFTER_MS = 5000;
/** Where more of the tests than this cannot run in a copy, "no test fails" would say too much. */
const MOST_TESTS_LOST = 0.1;

export const OUT_OF_TIME = 'out of time';
export const UNBUILT = 'did not build';

/** A check that runs tests, and is green on the final tree. */
export interface Suite {
  check: Check;
  final: TestRun;
  durationMs: number;
  /** In the order to try them. */
  builds: Build[];
  /** The test files that are not the change's own. */
  others: string[];
  toolsAlone?: TestRun;
  /** A survivor takes one more where a server is withheld, and one where the copy lacks the user's build. */
  runsPerSurvivor: number;
}

type MutantRun = TestRun & { unbuilt: RawPath[] };

/** Runs mutants of the final tree in the scratch checkout. A Refusal says why one is neither caught nor missed. */
export class MutantRunner {
  /** A run was cut off at its first failure, so other tests may have caught that mutant too. */
  hasStoppedEarly = false;
  readonly made: Experiment[] = [];
  private readonly builds = new Map<Suite, Build>();

  constructor(
    private readonly runs: Runs,
    private readonly final: StoredTree,
    private readonly deadline: number,
  ) {}

  get msLeft(): number {
    const { signal, msLeft = () => Infinity } = this.runs.options;
    return signal?.aborted ? -1 : Math.min(this.deadline - Date.now(), msLeft());
  }

  /** Undefined when the change's own test files do not work without the others, or without a server. */
  async withOwnTests(suite: Suite, mutant: PlannedMutant): Promise<Fate | undefined> {
    const setting = await this.soundSetting(suite, suite.others);
    const control = setting && (await this.control(suite, setting));
    if (!setting || refusalIn(control, control)) return undefined;
    return this.fateIn(await this.run(suite, setting, [mutant]), suite, setting, [mutant]);
  }

  async withAllTests(suite: Suite, mutants: PlannedMutant[]): Promise<Fate> {
    const build = this.builds.get(suite);
    const setting = build ? this.settingOf(suite, build, []) : await this.soundSetting(suite, []);
    if (!setting) throw new Refusal(this.whyUnsound(suite));
    return this.fateInAll(suite, setting, mutants);
  }

  private async fateInAll(suite: Suite, setting: Experiment, mutants: PlannedMutant[]): Promise<Fate> {
    const run = await this.run(suite, setting, mutants);
    const passing = testsOf(suite.final, 'passed');
    const lost = passing.filter((test) => statusIn(run, test) !== 'passed');
    // A run in which every test passes needs no control.
    const fate: Fate =
      passed(run) && lost.length === 0 ? { fate: 'missed' } : await this.fateIn(run, suite, setting, mutants);
    const isOwn = ({ file = '' }): boolean => suite.others.length > 0 && !suite.others.includes(file);
    const mayBeBlind =
      lost.length > (run.withheld || setting.isOffline ? 0 : MOST_TESTS_LOST * passing.length) || lost.some(isOwn);
    if (fate.fate === 'missed' && mayBeBlind) throw new Refusal('some tests do not work in a copy');
    requireNoRefusal(run, suite.toolsAlone ?? run);
    if (fate.fate !== 'missed') return fate;
    // A test may have given up at the stand-in for the user's address, or for lack of their build.
    if (run.withheld && !setting.isOffline) return this.fateInAll(suite, { ...setting, isOffline: true }, mutants);
    if (run.unbuilt.length === 0 || haveSameResult(run, await this.run(suite, setting, mutants, run.unbuilt)))
      return fate;
    throw new Refusal('the tests have another result with your ignored build. Make it in a check');
  }

  private async fateIn(run: TestRun, suite: Suite, setting: Experiment, mutants: PlannedMutant[]): Promise<Fate> {
    const control = await this.control(suite, setting);
    requireNoRefusal(run, suite.toolsAlone ?? control);
    return fateOf(run, control, mutants[0]?.language.isCompiled);
  }

  private whyUnsound(suite: Suite): string {
    const command = oneLine(suite.check.command, 60);
    if (!passed(suite.final)) return `too few tests of \`${command}\` pass`;
    const control = this.runs.inScratch(this.settingOf(suite, suite.builds[0] ?? 'none', []));
    return passed(this.runs.inScratch(this.settingOf(suite, 'copied', [])))
      ? `\`${command}\` needs an ignored build that no check makes. Build it in a check`
      : `\`${command}\` does not pass in a copy${copyHint({ control })}`;
  }

  private settingOf({ check }: Suite, build: Build, omit: string[]): Experiment {
    return { of: 'control', command: check.command, tree: this.final.tree, build, omit };
  }

  private async control(suite: Suite, setting: Experiment): Promise<TestRun> {
    const find = (): TestRun | undefined => this.runs.inScratch(setting, { exactly: true });
    if (!find() && this.msLeft > (setting.omit.length > 0 ? 0 : suite.durationMs))
      await this.runs.make(setting, this.final, undefined, this.msLeft);
    const control = find();
    if (!control) throw new Refusal(OUT_OF_TIME);
    return control;
  }

  /** The first build with which the tests load the copy's own code, and most of them pass. */
  private async soundSetting(suite: Suite, omit: string[]): Promise<Experiment | undefined> {
    for (const build of suite.builds.filter((it) => it !== 'copied')) {
      const setting = this.settingOf(suite, build, omit);
      const control = await this.control(suite, setting);
      const mostPass = testsOf(control, 'passed').length > testsOf(control, 'failed').length;
      if (suite.final.tests ? mostPass && !hasUnloaded(control, suite.final) : passed(control)) {
        this.builds.set(suite, build);
        return setting;
      }
      if (lacksServer({ control, final: suite.final })) break;
    }
    return undefined;
  }

  private async run(
    suite: Suite,
    setting: Experiment,
    mutants: PlannedMutant[],
    supplied?: RawPath[],
  ): Promise<MutantRun> {
    const control = this.runs.inScratch({ ...setting, isOffline: undefined }, { exactly: true });
    requireNoRefusal(control, suite.toolsAlone ?? control);
    const usualMs = control?.durationMs ?? suite.durationMs;
    if (this.msLeft < usualMs) throw new Refusal(OUT_OF_TIME);
    const hangMs = HANG.times * usualMs + (mutants[0]?.language.isCompiled ? HANG.moreMsCompiled : HANG.moreMs);
    const limitMs = Math.min(hangMs, this.msLeft);
    const stopsEarly = usualMs > STOP_EARLY_AFTER_MS && passed(control);
    const tree = withoutTestFiles(this.treeWith(mutants), setting.omit);
    this.made.push({ ...setting, tree: tree.tree });
    const result = await this.runs.runner.inScratch(
      suite.check,
      tree,
      {
        build: setting.build,
        of: 'mutant',
        isOffline: setting.isOffline,
        supplied,
        stopsEarly,
        lacksTests: setting.omit.length > 0,
        failedBuilds: control?.failedBuilds,
      },
      limitMs,
    );
    if (result.ending === 'killed') {
      this.runs.interrupted ??= suite.check;
      throw new Refusal('it was interrupted');
    }
    if (result.hasBuildFailed) throw new Refusal(UNBUILT);
    if (statusOf(result.kept) === 'timed-out' && limitMs < hangMs) throw new Refusal(OUT_OF_TIME);
    this.hasStoppedEarly ||= stopsEarly;
    const tests = 'results' in result.tests ? result.tests.results : undefined;
    return { ...result.kept, tests, scratch: true, unbuilt: result.unbuilt?.paths ?? [] };
  }

  private treeWith(mutants: PlannedMutant[]): StoredTree {
    const { final } = this;
    const files = new Map(final.files);
    for (const file of new Set(mutants.map((it) => it.file))) {
      const text = mutatedText(
        final.reader.read(file),
        mutants.filter((it) => it.file === file),
      );
      const { mode = MODE.plain, crlf } = files.get(toRaw(file)) ?? {};
      files.set(toRaw(file), {
        mode: mode === MODE.link ? MODE.plain : mode,
        crlf,
        blob: final.repository.writeBlob(Buffer.from(text)),
      });
    }
    return storedTree(final, files, final.repository);
  }
}

/** Code that is refused something takes another path than it does for the user. */
function requireNoRefusal(run: TestRun | undefined, toolsAlone: TestRun | undefined): void {
  const refusal = refusalIn(run, toolsAlone);
  if (refusal) throw new Refusal(`the code ${refusal}`);
}
