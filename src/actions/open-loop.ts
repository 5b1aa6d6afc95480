import type { LoopEvent } from '../loop/events.ts';
import { ended, judge, type Situation, situationOf } from '../loop/judge.ts';
import { EXIT, type ExitCode, Refusal } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import type { Observation } from '../loop/tree.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Snapshot } from '../tree/snapshot.ts';
import { adviceAfterEnding, endedLine } from '../views/ending.ts';
import { agentCommand } from '../views/format.ts';
import { type Caller, locate } from './locate.ts';
import { observe } from './observe.ts';

/** The loop is not running, so it takes no more work. */
class Ended extends Refusal {
  constructor(
    loop: Loop,
    override readonly exitCode: ExitCode,
  ) {
    super(`${endedLine(loop)}\nNext: ${adviceAfterEnding(loop)}`);
  }
}

/** A loop, with the world as one command or hook found it. Git is asked here, so that no lock waits on it. */
export class OpenLoop {
  seen!: Observation;

  constructor(
    readonly ledger: Ledger,
    readonly cwd: string,
    snapshot?: Snapshot,
  ) {
    this.lookAgain(snapshot);
  }

  /** For a command that adds to a running loop. */
  static running(caller: Caller, ledger: Ledger = locate(caller)): OpenLoop {
    if (ledger.loop.status !== 'running') throw new Ended(ledger.loop, EXIT.refused);
    const open = new OpenLoop(ledger, caller.cwd).enforceLimits();
    if (open.loop.status !== 'running') throw new Ended(open.loop, EXIT.stop);
    return open;
  }

  get loop(): Loop {
    return this.ledger.loop;
  }

  get situation(): Situation {
    return situationOf(this.loop, this.seen);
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

  lookAgain(snapshot?: Snapshot): void {
    const { seen, news } = observe(this.ledger, this.cwd, snapshot);
    this.seen = seen;
    // A dormant loop learns nothing: any event would hide that it is dormant.
    const learns = (loop: Loop): boolean => loop.status === 'running' && judge(loop, seen).limit?.status !== 'paused';
    if (news.length > 0 && learns(this.loop)) this.ledger.update((loop) => (learns(loop) ? news : []));
  }

  /** Ends the loop if it has reached a limit. Every command does this, since one turn can last hours. */
  enforceLimits(): this {
    const limitOf = (loop: Loop): LoopEvent[] => {
      const { limit } = judge(loop, this.seen);
      return limit ? [ended(loop, this.seen, limit)] : [];
    };
    if (limitOf(this.loop).length > 0) this.ledger.update(limitOf);
    return this;
  }

  /** Adds to the loop, unless it ended in the meantime. */
  add(decide: (loop: Loop) => LoopEvent[]): this {
    this.ledger.update((loop) => {
      if (loop.status !== 'running') throw new Ended(loop, EXIT.refused);
      return [...(loop.interruption ? [{ type: 'attended' } as const] : []), ...decide(loop)];
    });
    return this;
  }
}
