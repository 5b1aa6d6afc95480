import type { Work } from '../actions/open-loop.ts';
import type { Audience } from '../runner/run.ts';
import { type Activity, runProgress } from '../views/user/run-progress.ts';
import { type Moment, momentLines, plainMoment, timeline } from '../views/user/timeline.ts';
import { say } from './output.ts';
import { isTerminal, LiveLines, screen } from './terminal.ts';

export interface Display extends Audience {
  close(): void;
}

/** Events with `--json`, live progress on a terminal, and plain lines in a pipe. */
export function displayFor(work: Work, json: boolean): Display {
  if (!json && isTerminal()) return live(work);
  const print = (moment: Moment): void => (json ? sayJson(moment) : say(plainMoment(moment)));
  return {
    happened: (after) => momentsAfter(work, after).forEach(print),
    doing(text) {
      if (json) sayJson({ type: 'activity', at: new Date().toISOString(), iteration: work.loop.iteration, text });
    },
    close() {},
  };
}

function sayJson(event: object): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function momentsAfter({ ledger }: Work, n: number): Moment[] {
  return ledger.entries.length > n ? timeline(ledger.entries, n) : [];
}

function live(work: Work): Display {
  const foot = new LiveLines();
  let activity: Activity = { text: 'starting', since: Date.now(), gates: [] };
  return {
    happened(after) {
      const news = momentsAfter(work, after).flatMap((moment) => momentLines(moment, screen()));
      // The agent's commands close gates while it works.
      if (news.length > 0 && after > 0) work.lookAgain();
      activity.gates = work.situation.gates;
      foot.draw(runProgress(work.loop, activity, Date.now(), screen()), news);
    },
    doing(text) {
      activity = { ...activity, text, since: Date.now() };
    },
    close: () => foot.draw([], ['']),
  };
}
