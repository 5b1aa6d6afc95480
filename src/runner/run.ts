import { statSync } from 'node:fs';
import type { OpenLoop } from '../actions/open-loop.ts';
import { updateLedger } from '../actions/update-ledger.ts';
import type { Exit } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import { ended } from '../loop/judge.ts';
import type { Loop } from '../loop/state.ts';
import { loopFile } from '../store/layout.ts';
import { LEDGER } from '../store/ledger.ts';
import type { Agent } from './agent.ts';
import type { Settings } from './settings.ts';

/** Whoever watches the run. */
export interface Display {
  /** Called several times a second. The ledger's lines after this one are new, whichever process wrote them. */
  happened(after: number): void;
  /** What the runner now waits for. */
  doing(activity: string): void;
  close(): void;
}

/** An agent that has ended the loop itself gets this long for its last words. */
const LAST_WORDS_MS = 120_000;

/** One process's hold on a loop. */
export class Run {
  /** What the next prompt should say, beyond what the ledger holds. */
  remarks: string[] = [];
  /** The agent has worked at least once, so it is set up well enough. */
  hasWorked = false;
  private readonly halt = new AbortController();
  private shown: number;
  private size?: number;

  constructor(
    readonly open: OpenLoop,
    readonly agent: Agent,
    readonly settings: Settings,
    private readonly display: Display,
  ) {
    this.shown = open.ledger.entries.findLastIndex(({ type }) => type === 'started' || type === 'resumed');
  }

  get loop(): Loop {
    return this.open.loop;
  }

  /** Fires when whatever we started must end now. */
  get signal(): AbortSignal {
    return this.halt.signal;
  }

  get goesOn(): boolean {
    return isOurs(this.loop) && !this.signal.aborted;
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
    if (size !== this.size) updateLedger(ledger);
    this.size = size;
    const after = this.shown;
    this.shown = ledger.entries.length;
    this.display.happened(after);

    const { ending, mode, lastEventAt } = this.loop;
    const lingers = ending && Date.now() - lastEventAt > LAST_WORDS_MS;
    if (mode !== 'runner' || ending?.by === 'user' || lingers) this.halt.abort();
  }

  /** Adds to the loop, unless it has ended or left our hands. */
  add(decide: (loop: Loop) => LoopEvent[]): void {
    this.open.update((loop) => (isOurs(loop) ? decide(loop) : []));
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
