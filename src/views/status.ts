import type { Situation } from '../loop/judge.ts';
import { runningMs } from '../loop/limits.ts';
import { repairNotice, storyCount } from './briefing.ts';
import { failureText } from './continuation.ts';
import { wayOn } from './ending.ts';
import { headline, usage } from './receipt.ts';
import { stepText } from './step.ts';
import { lines, oneLine, printable } from './text.ts';

export function statusText(situation: Situation): string {
  const { loop, seen, gates } = situation;
  return printable(
    lines(
      repairNotice(loop),
      loop.ending ? headline(loop, loop.ending) : 'Ralph: running.',
      `Loop ${loop.id}: ${usage(loop, runningMs(loop, seen.now))}.`,
      `Task: ${oneLine(loop.contract.task, 200)}`,
      ...gates.map(({ name, ok, detail }) => `  ${ok ? 'ok  ' : 'open'} ${name.padEnd(10)} ${detail}`),
      loop.stories.length > 0 && `Stories: ${storyCount(loop)}`,
      failureText(loop),
      loop.ending ? wayOn(loop) : stepText(situation),
    ),
  );
}
