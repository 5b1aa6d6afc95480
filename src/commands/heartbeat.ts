import { oneLine } from '../loop/text.ts';
import type { RunOptions } from '../proof/check-runner.ts';
import { duration, scratchTree } from '../views/format.ts';

export const HEARTBEAT_MS = 60_000;

/** A line now and then, for a person who wonders and for a host that ends a silent command. */
export class Heartbeat {
  private doing = 'the checks';
  private readonly timer: NodeJS.Timeout;

  constructor(
    everyMs: number,
    print: (text: string) => void,
    private readonly startedAt = Date.now(),
  ) {
    this.timer = setInterval(() => print(this.text), everyMs);
  }

  readonly onActivity = (doing: string): void => {
    this.doing = doing;
  };

  get text(): string {
    return `RUNNING ${this.doing} (${duration(Date.now() - this.startedAt)} so far)`;
  }

  stop(): void {
    clearInterval(this.timer);
  }
}

/** Listeners that report in words what is running. */
export function activityListeners(onActivity: (doing: string) => void): RunOptions {
  const named = (command: string): string => `\`${oneLine(command, 80)}\``;
  return {
    onRun: (command) => onActivity(named(command)),
    onScratchRun: (command, of, setting) => onActivity(`${named(command)} on ${scratchTree(of, setting)}`),
  };
}
