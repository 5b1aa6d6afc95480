import type { createColors } from 'picocolors';
import type { Status } from '../../loop/ending.ts';
import type { Loop } from '../../loop/state.ts';
import { keptStories, storiesDone } from '../../loop/story.ts';
import { printable } from '../../loop/text.ts';

/** Where a view is shown. Views make text safe and fit it first, and colour it last. */
export interface Screen {
  colors: ReturnType<typeof createColors>;
  columns: number;
}

export type Tone = 'good' | 'bad' | 'warn' | 'quiet' | 'plain';

export function paint({ colors }: Screen, tone: Tone, text: string): string {
  return { good: colors.green, bad: colors.red, warn: colors.yellow, quiet: colors.dim, plain: String }[tone](text);
}

export function toneOf(status: Status): Tone {
  if (status === 'running') return 'plain';
  if (status === 'passed') return 'good';
  return status === 'waiting' || status === 'paused' || status === 'cancelled' ? 'warn' : 'bad';
}

export function widthOf(text: string): number {
  const wide =
    /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;
  return [...text.replace(/\p{M}/gu, '').replace(wide, '  ')].length;
}

function head(text: string, columns: number): string {
  let kept = '';
  let width = 0;
  for (const character of text) {
    width += widthOf(character);
    if (width > columns && kept) break;
    kept += character;
  }
  return kept;
}

/** One safe line, cut to the room there is. */
export function cut(text: string, columns: number): string {
  const line = printable(text.slice(0, columns * 8)).replace(/[\t\n]/g, ' ');
  return widthOf(line) <= columns ? line : `${head(line, columns - 1).trimEnd()}…`;
}

/** Safe lines, broken between words where possible. What does not fit in `most` lines is cut. */
export function wrap(text: string, columns: number, most = Number.POSITIVE_INFINITY): string[] {
  const lines: string[] = [];
  let rest = printable(text).trim().replace(/\s+/g, ' ');
  while (lines.length < most - 1 && head(rest, columns) !== rest) {
    const room = head(rest, columns);
    const space = rest.lastIndexOf(' ', room.length);
    const end = space > 0 ? space : room.length;
    lines.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return rest ? [...lines, cut(rest, columns)] : lines;
}

/** `██████░░░ 2/3`. It is full only when every story is done, and empty only when none is. */
export function storyBar(loop: Loop, screen: Screen, cells: number): string {
  const stories = keptStories(loop.stories);
  const done = storiesDone(stories).length;
  const full = Math.max(Math.floor((cells * done) / (stories.length || 1)), Math.min(done, 1));
  const bar = paint(screen, 'good', '█'.repeat(full)) + paint(screen, 'quiet', '░'.repeat(cells - full));
  return `${bar} ${done}/${stories.length}`;
}

/** Each line broken between words, keeping its margin. The lines of a list item hang under its first word. */
export function fitLines(text: string, { columns }: Screen): string {
  const fitLine = (line: string): string => {
    const [margin = ''] = /^ *(?:[-✓✗] )?/.exec(line) ?? [];
    return margin + wrap(line.slice(margin.length), columns - margin.length).join(`\n${' '.repeat(margin.length)}`);
  };
  return printable(text)
    .split('\n')
    .map((line) => (widthOf(line) > columns ? fitLine(line) : line))
    .join('\n');
}
