import type { Snapshot } from '../git/snapshot.ts';
import { type Exit, isFinal } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import { endAtLimit, ended, judge, type Situation } from '../loop/judge.ts';
import { dormancy } from '../loop/limits.ts';
import type { Loop } from '../loop/state.ts';
import type { Observation } from '../loop/tree.ts';
import type { Ledger } from '../store/ledger.ts';
import { secretsSeen } from '../store/secrets-seen.ts';
import { EXIT, type ExitCode, Refusal } from '../support/refusal.ts';
import { adviceAfterEnding, endedLine } from '../views/ending.ts';
import { agentCommand } from '../views/format.ts';
import { type Caller, locate } from './locate.ts';
import { type Observed, observe } from './observe.ts';

type Decide = (loop: Loop, seen: Observation) => LoopEvent[];

/** The loop is not running, so it takes no more work. */
class Ended extends Refusal {
  constructor(
    loop: Loop,
    override readonly exitCode: ExitCode,
  ) {
    super(`${endedLine(loop)}\nNext: ${adviceAfterEnding(loop)}`);
  }
}

/** The agent's events, unless the loop ended in the meantime. They also show that it is back after an interruption. */
export function stillRunning(loop: Loop, events: LoopEvent[]): LoopEvent[] {
  if (loop.status !== 'running') throw new Ended(loop, EXIT.refused);
  return loop.interruption ? [{ type: 'attended' }, ...events] : events;
}

/** After these, the same tree must be scanned again. */
const CHANGES_THE_SCAN: LoopEvent['type'][] = ['amended', 'stories-replaced', 'visual-recorded'];

/**
 * A loop, with its working tree as one command or hook saw it. It keeps the two in step, and ends a loop that has
 * reached a limit, since one turn can last hours. Git is asked outside the ledger's lock.
 */
export class OpenLoop {
  private observed: Observed;
  private hints?: Loop['messages'];

  private constructor(
    readonly ledger: Ledger,
    readonly cwd: string,
    snapshot?: Snapshot,
  ) {
    this.observed = observe(ledger, cwd, snapshot);
  }

  static of(ledger: Ledger, cwd: string, snapshot?: Snapshot): OpenLoop {
    return new OpenLoop(ledger, cwd, snapshot).settle();
  }

  /** For a command that adds to a running loop. */
  static running(caller: Caller, ledger: Ledger = locate(caller)): OpenLoop {
    if (ledger.loop.status !== 'running') throw new Ended(ledger.loop, EXIT.refused);
    const open = OpenLoop.of(ledger, caller.cwd);
    if (open.loop.status !== 'running') throw new Ended(open.loop, EXIT.stop);
    open.noteSecrets();
    // One turn can last hours, so a hint does not wait for the next prompt.
    const { messages, iteration, hintsShownUpTo } = open.loop;
    if (caller.actor === 'agent')
      open.hints = messages.filter((it) => it.isHint && it.iteration === iteration && it.n > hintsShownUpTo);
    if (open.hints?.length) ledger.update(() => [{ type: 'hints-told' }]);
    return open;
  }

  /** `ask`, `block`, `fail`, `pause` and `cancel`. They need no fingerprint, so they always work. */
  static end(caller: Caller, exit: Omit<Exit, 'by'>, ledger: Ledger): Situation {
    return new OpenLoop(ledger, caller.cwd).update((loop, seen) => {
      if (loop.status === exit.status) return [];
      const mayOverride = exit.status === 'cancelled' || (exit.status === 'paused' && loop.status === 'waiting');
      if (loop.ending && (isFinal(loop.status) || !mayOverride)) {
        throw new Refusal(`${endedLine(loop)} It has ended already; \`status\` says how to go on.`);
      }
      return [ended(loop, seen, { ...exit, by: caller.actor })];
    }).situation;
  }

  get loop(): Loop {
    return this.ledger.loop;
  }

  get seen(): Observation {
    return this.observed.seen;
  }

  /** The files of `seen.tree`, from whichever checkout we are asked. Undefined when no fingerprint could be taken. */
  get snapshot(): Snapshot | undefined {
    return this.observed.snapshot;
  }

  get situation(): Situation {
    return { ...judge(this.loop, this.seen), hints: this.hints };
  }

  /** The tree that evidence would belong to. */
  requireTree(): string {
    const { tree, fingerprintError, wrongCheckout } = this.seen;
    if (tree === null) throw new Refusal(`No fingerprint could be taken: ${fingerprintError}`);
    if (wrongCheckout) {
      const rebind = agentCommand(this.loop, 'rebind-worktree');
      throw new Refusal(`Refused here: ${wrongCheckout.detail}. Go back there, or move the loop with: ${rebind}`);
    }
    return tree;
  }

  /** The same tree, with its files. */
  requireSnapshot(): Snapshot {
    this.requireTree();
    return this.observed.snapshot as Snapshot;
  }

  /** Adds to the loop, unless it ended in the meantime. */
  add(decide: Decide): this {
    return this.update((loop, seen) => [...stillRunning(loop, []), ...decide(loop, seen)]);
  }

  /** Appends to a loop in any state. */
  update(decide: Decide): this {
    let events: LoopEvent[] = [];
    this.ledger.update((loop) => {
      events = decide(loop, this.seen);
      return events;
    });
    const isStale = events.some(({ type }) => CHANGES_THE_SCAN.includes(type));
    return isStale ? this.refresh(this.observed.snapshot) : this.enforceLimits();
  }

  /** Looks again, after a check or an agent has run. */
  refresh(snapshot?: Snapshot): this {
    this.observed = observe(this.ledger, this.cwd, snapshot);
    this.noteSecrets();
    return this.settle();
  }

  /** A report shows the diff. */
  private noteSecrets(): void {
    const read = (): string[] => this.seen.changes.map(({ path }) => this.snapshot?.reader.read(path) ?? '');
    const events = this.loop.status === 'running' ? secretsSeen(read, this.loop.secrets) : [];
    if (events.length > 0) this.ledger.update(() => events);
  }

  private settle(): this {
    const { pendingEvents, seen } = this.observed;
    // Any event would hide that a loop is dormant.
    const isActive = (loop: Loop): boolean => loop.status === 'running' && !dormancy(loop, seen.now);
    if (pendingEvents.length > 0 && isActive(this.loop)) {
      this.ledger.update((loop) => (isActive(loop) ? pendingEvents : []));
    }
    return this.enforceLimits();
  }

  /** From another checkout the gates cannot be evaluated, so work that is proven would be cut off. */
  private enforceLimits(): this {
    const ending = (loop: Loop): LoopEvent[] => (this.seen.wrongCheckout ? [] : endAtLimit(loop, this.seen));
    if (ending(this.loop).length > 0) this.ledger.update(ending);
    return this;
  }
}
