import { oneLine } from '../../loop/text.ts';
import { isExpected } from '../../support/refusal.ts';
import type { Fate } from './fate.ts';
import type { MutantRunner, Suite } from './mutant-runner.ts';
import { covers, type PlannedMutant } from './plan.ts';

/** A run in a copy takes about this many times what the check took in the worktree. */
const SLACK = 1.5;

/** Decides what to run next. The change's own tests go first, and a mutant survives only if all the others miss it too. */
export class Trial {
  readonly fates = new Map<PlannedMutant, Fate>();
  /** Why a mutant has no fate. */
  readonly reasons = new Map<PlannedMutant, string>();
  /** Missed by the change's own tests, and still to be shown to the others. */
  private waiting: PlannedMutant[] = [];
  private readonly wholeMs: number;

  constructor(
    private readonly runner: MutantRunner,
    private readonly suites: Suite[],
  ) {
    this.wholeMs =
      SLACK * suites.reduce((sum, { durationMs, runsPerSurvivor }) => sum + durationMs * runsPerSurvivor, 0);
  }

  /** It lies in code that can be switched off whole, and so needs no trial of its own. */
  isCovered(mutant: PlannedMutant): boolean {
    return [...this.fates].some(([outer, { fate }]) => fate === 'missed' && covers(outer, mutant));
  }

  async run(mutants: PlannedMutant[]): Promise<void> {
    const narrow = this.suites.filter(({ others }) => others.length > 0);
    const later: PlannedMutant[] = [];
    for (const mutant of mutants.filter((it) => !this.fates.has(it))) {
      if (this.runner.msLeft < SLACK * this.wholeMs) await this.settleWaiting();
      if (this.isCovered(mutant)) continue;
      if (this.waiting.some((it) => covers(it, mutant) || covers(mutant, it))) later.push(mutant);
      else if (narrow.length > 0) await this.attempt([mutant], () => this.withOwnTests(narrow, mutant));
      else await this.withAllTests([mutant]);
    }
    await this.settleWaiting();
    if (later.length > 0) await this.run(later);
  }

  private async withOwnTests(suites: Suite[], mutant: PlannedMutant): Promise<void> {
    for (const suite of suites) {
      const fate = await this.runner.withOwnTests(suite, mutant);
      if (fate?.fate === 'caught' || (fate?.fate === 'unbuilt' && mutant.language.isCompiled)) {
        this.fates.set(mutant, fate);
        return;
      }
    }
    this.waiting.push(mutant);
  }

  /** Where there is no time to show each to the whole suite, one run with them all can still show that all survive. */
  private async settleWaiting(): Promise<void> {
    const { waiting } = this;
    this.waiting = [];
    if (waiting.length > 1 && this.runner.msLeft < this.wholeMs * (waiting.length + 1))
      await this.withAllTests(waiting);
    for (const mutant of waiting) if (!this.fates.has(mutant)) await this.withAllTests([mutant]);
  }

  private withAllTests(mutants: PlannedMutant[]): Promise<void> {
    return this.attempt(mutants, async () => {
      let fate: Fate = { fate: 'missed' };
      for (const suite of this.suites)
        if (fate.fate === 'missed') fate = await this.runner.withAllTests(suite, mutants);
      if (fate.fate === 'missed' || mutants.length === 1) for (const mutant of mutants) this.fates.set(mutant, fate);
    });
  }

  private async attempt(mutants: PlannedMutant[], work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!isExpected(error)) throw error;
      for (const mutant of mutants) this.reasons.set(mutant, oneLine(error.message, 200));
    }
  }
}
