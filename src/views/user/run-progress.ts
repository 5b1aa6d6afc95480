import type { Situation } from '../../loop/judge.ts';
import { runningMs } from '../../loop/limits.ts';
import { storiesInJobs } from '../../loop/run-state.ts';
import { present, printable } from '../../loop/text.ts';
import { dollars, duration } from '../format.ts';
import { paint, type Screen, storyBar } from './screen.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 250;

export interface Activity {
  text: string;
  since: number;
}

/** The lines that stay at the foot of the terminal during `run`. */
export function runProgress(
  { loop, gates }: Situation,
  activities: Map<string, Activity>,
  now: number,
  screen: Screen,
): string[] {
  const spinner = SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length];
  const numbers = present(
    `iteration ${loop.iteration}/${loop.contract.maxIterations}`,
    loop.stories.length > 0 && `stories ${storyBar(loop, screen, 12)}`,
    duration(runningMs(loop, now)),
    loop.dollars !== undefined && dollars(loop.dollars),
  );
  const marks = gates.map(({ name, ok }) => paint(screen, ok ? 'good' : 'quiet', `${ok ? '✓' : '○'} ${name}`));
  const busy = ['', ...storiesInJobs(loop)].flatMap((story) => {
    const { text, since } = activities.get(story) ?? { text: 'starting', since: now };
    const label = story ? `  ${printable(story)}: ${text}` : `${spinner} ${screen.colors.bold(text)}`;
    return `${label} ${paint(screen, 'quiet', `(${duration(now - since)})`)}`;
  });
  return [
    '',
    ...busy,
    `  ${numbers.join(paint(screen, 'quiet', ' · '))}`,
    `  ${marks.join(marks.length > 6 ? ' ' : '  ')}`,
  ];
}
