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
  const event = (type: string, text: string, story?: string): void =>
    sayJson({ type, at: new Date().toISOString(), iteration: open.loop.iteration, text, story });
  return {
    happened: (after) => momentsAfter(open, after).forEach(print),
    doing: (text, story) => json && event('activity', text, story),
    used: (tool, story) => (json ? event('tool', tool, story) : print(toolMoment(open, tool, story))),
    close() {},
  };
}

function sayJson(event: object): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function momentsAfter({ ledger }: OpenLoop, n: number): Moment[] {
  return ledger.entries.length > n ? timeline(ledger.entries, n) : [];
}

/** Tool calls are shown like the ledger's moments, under a borrowed `type`. Only the turn's log keeps them. */
function toolMoment({ loop }: OpenLoop, tool: string, story?: string): Moment {
  const text = `${story ? `${story} ` : ''}> ${tool}`;
  return { n: 0, at: new Date().toISOString(), iteration: loop.iteration, type: 'job-told', text, tone: 'quiet' };
}

function live(open: OpenLoop): Display {
  const foot = new LiveLines();
  /** Keyed by each job's story. The run's own activity has the empty key. */
  const activities = new Map<string, Activity>([['', { text: 'starting', since: Date.now() }]]);
  const draw = (moments: Moment[]): void => {
    const news = moments.flatMap((moment) => momentLines(moment, screen()));
    foot.draw(runProgress(open.situation, activities, Date.now(), screen()), news);
  };
  return {
    happened(after) {
      const moments = momentsAfter(open, after);
      // The agent's commands close gates while it works. A job's commands change nothing in this checkout.
      if (after > 0 && moments.some(({ type }) => !type.startsWith('job'))) open.refresh();
      draw(moments);
    },
    doing: (text, story = '') => activities.set(story, { text, since: Date.now() }),
    used: (tool, story) => draw([toolMoment(open, tool, story)]),
    close: () => foot.draw([], ['']),
  };
}
