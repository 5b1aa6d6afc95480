import type { OpenLoop } from '../actions/open-loop.ts';
import type { Display } from '../runner/run.ts';
import { type Activity, runProgress } from '../views/user/run-progress.ts';
import { type Moment, momentLines, plainMoment, timeline } from '../views/user/timeline.ts';
import { say } from './output.ts';
import { isTerminal, LiveLines, screen } from './terminal.ts';

/** Events with `--json`, live progress on a terminal, and plain lines in a pipe. */
export function displayFor(open: OpenLoop, json: boolean): Display {
  if (!json && isTerminal()) return live(open);
  const print = (moment: Moment): void => (json ? sayJson(moment) : say(plainMoment(moment)));
  return {
    happened: (after) => momentsAfter(open, after).forEach(print),
    doing(text) {
      if (json) sayJson({ type: 'activity', at: new Date().toISOString(), iteration: open.loop.iteration, text });
    },
    close() {},
  };
}

function sayJson(event: object): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function momentsAfter({ ledger }: OpenLoop, n: number): Moment[] {
  return ledger.entries.length > n ? timeline(ledger.entries, n) : [];
}

function live(open: OpenLoop): Display {
  const foot = new LiveLines();
  let activity: Activity = { text: 'starting', since: Date.now(), gates: [] };
  return {
    happened(after) {
      const news = momentsAfter(open, after).flatMap((moment) => momentLines(moment, screen()));
      // The agent's commands close gates while it works.
      if (news.length > 0 && after > 0) open.refresh();
      activity.gates = open.situation.gates;
      foot.draw(runProgress(open.loop, activity, Date.now(), screen()), news);
    },
    doing(text) {
      activity = { ...activity, text, since: Date.now() };
    },
    close: () => foot.draw([], ['']),
  };
}
