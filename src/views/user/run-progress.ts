import type { Gate } from '../../loop/ending.ts';
import { runningMs } from '../../loop/limits.ts';
import type { Loop } from '../../loop/state.ts';
import { present } from '../../loop/text.ts';
import { dollars, duration } from '../format.ts';
import { paint, type Screen, storyBar } from './screen.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 250;

export interface Activity {
  text: string;
  since: number;
  /** As the runner last judged them. */
  gates: Gate[];
}

/** The lines that stay at the foot of the terminal during `run`. */
export function runProgress(loop: Loop, { text, since, gates }: Activity, now: number, screen: Screen): string[] {
  const spinner = SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length];
  const numbers = present(
    `iteration ${loop.iteration}/${loop.contract.maxIterations}`,
    loop.stories.length > 0 && `stories ${storyBar(loop, screen, 12)}`,
    duration(runningMs(loop, now)),
    loop.dollars !== undefined && dollars(loop.dollars),
  );
  const marks = gates.map(({ name, ok }) => paint(screen, ok ? 'good' : 'quiet', `${ok ? '✓' : '○'} ${name}`));
  return [
    '',
    `${spinner} ${screen.colors.bold(text)} ${paint(screen, 'quiet', `(${duration(now - since)})`)}`,
    `  ${numbers.join(paint(screen, 'quiet', ' · '))}`,
    `  ${marks.join(marks.length > 6 ? ' ' : '  ')}`,
  ];
}
