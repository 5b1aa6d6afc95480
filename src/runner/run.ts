import { statSync } from 'node:fs';
import type { OpenLoop } from '../actions/open-loop.ts';
import type { Exit } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import { ended } from '../loop/judge.ts';
import type { Loop } from '../loop/state.ts';
import { loopFile } from '../store/layout.ts';
import { LEDGER } from '../store/ledger.ts';
import type { Agent } from './agent.ts';
import { type Settings, settingsFor } from './settings.ts';

const FOLLOW_MS = 250;

/** Whoever watches the run. Under `--jobs`, `story` says whose agent it is. */
export interface Display {
  /** Called several times a second. The ledger's lines after this one are new, whichever process wrote them. */
  happened(after: number): void;
  /** What the runner now waits for. */
  doing(activity: string, story?: string): void;
  /** The agent has called a tool. */
  used(tool: string, story?: string): void;
  close(): void;
}

/** Drives one loop in this process: the user's, or that of one job in a copy of the project. */
export class Run {
  /** What the next prompt should say, beyond what the ledger holds. */
  remarks: string[] = [];
  /** The agent has worked at least once, so it is set up well enough. */
  hasWorked = false;
  /** The last commit that this process made, which cannot have been pushed yet. */
  lastCommit?: string;
  /** The iteration in which `commitRest` last ran. */
  restCommittedIn?: number;
  private readonly halt = new AbortController();
  private shown: number;
  private size?: number;

  constructor(
    readonly open: OpenLoop,
    readonly agent: Agent,
    readonly settings: Settings,
    readonly display: Display,
    readonly parent?: Run,
    /** For the agent and the checks. A job's leads into its copy. */
    readonly env = process.env,
  ) {
    const { entries } = open.ledger;
    this.shown = parent
      ? entries.length
      : entries.findLastIndex(({ type }) => type === 'started' || type === 'resumed');
  }

  get loop(): Loop {
    return this.open.loop;
  }

  /** The user's loop, whose ledger is the record of the run and holds its budgets. */
  get topLevel(): Run {
    return this.parent ?? this;
  }

  /** Fires when whatever we started must end now. */
  get signal(): AbortSignal {
    return this.topLevel.halt.signal;
  }

  get isActive(): boolean {
    return isOurs(this.loop) && isOurs(this.topLevel.loop) && !this.signal.aborted;
  }

  /** Read each time, because `resume --max-cost` may raise it from another terminal. */
  get maxCost(): number | undefined {
    return settingsFor(this.topLevel.open.ledger.ref, {}).maxCost ?? this.settings.maxCost;
  }

  interrupt(): void {
    this.halt.abort();
  }

  doing(activity: string): void {
    this.follow();
    this.display.doing(activity);
  }

  /** Catches up with the agent's commands, and with the user's in another terminal. */
  follow(): void {
    const { ledger } = this.open;
    const size = statSync(loopFile(ledger.ref, LEDGER), { throwIfNoEntry: false })?.size;
    if (size !== this.size) ledger.update();
    this.size = size;
    const after = this.shown;
    this.shown = ledger.entries.length;
    this.display.happened(after);
    if (this.loop.mode !== 'runner' || this.loop.ending?.by === 'user') this.halt.abort();
  }

  /** Keeps the run in step with its ledger, and the display with both, while this work goes on. */
  async following(work: () => Promise<void>): Promise<void> {
    const follower = setInterval(() => {
      // The next step reads the ledger again, and can end the run properly if it is still unreadable.
      try {
        this.follow();
      } catch {}
    }, FOLLOW_MS);
    await work().finally(() => clearInterval(follower));
  }

  /** Adds to the loop, unless it has ended or moved to a session. */
  add(decide: (loop: Loop) => LoopEvent[]): void {
    this.open.update((loop) => (isOurs(loop) ? decide(loop) : []));
    this.follow();
  }

  /** Adds what has happened, such as money spent or work saved, even when the loop has ended meanwhile. */
  record(decide: (loop: Loop) => LoopEvent[]): void {
    this.open.ledger.update(decide);
    this.follow();
  }

  end(exit: Exit): void {
    this.open.refresh();
    this.add((loop) => [ended(loop, this.open.seen, exit)]);
  }
}

function isOurs({ status, mode }: Loop): boolean {
  return status === 'running' && mode === 'runner';
}
