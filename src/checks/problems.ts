import { basename, resolve } from 'node:path';
import { digest } from '../support/digest.ts';
import { memoize } from '../support/memoize.ts';
import { readProjectFile } from '../support/tree-reader.ts';

export interface Problems {
  /** How many lines report an error or name a place in a file, as a linter's do. */
  problems: number;
  /**
   * For each one that names a place, short digests of its message, its file's name and each word of its line, joined by
   * spaces. Left out when the tool did not show them all, or there are too many to keep.
   */
  problemIds?: string[];
}

const PROBLEM = /\berror\b|^\s*(?:--> )?\S+\.\w+[:(]\d+|^\[warn\] \S+$/i;
const NO_PROBLEM = /\bwarning\b|(?<![:\d])\d+ error\b|^npm /i;
/** ESLint gives the file on a line of its own, above its problems. */
const PLACE = /^\s*(?:--> )?(?<file>\S+\.\w+)[:(](?<line>\d+)[\d:,)]*|^\s+(?<row>\d+):\d+(?= +error)/;
/** Prettier names only the file. */
const UNFORMATTED = /^\[warn\] (\S+)$/;
const FILE = /^\S.*\.\w+$/;
/** What changes in an old problem's message as the code around it does: a quoted type, a path, a count, the layout. */
const DETAIL = /(['"`])(?![\w$]+\1)(?<!\w\1).*?\1|\S*\/\S*\.\w+\S*|\b(?:0x[\da-f]+|\d+)\b|[\s━]+/g;
const CUT_SHORT = /diagnostics not shown|too many errors|stopping now/i;
const MOST_IDS = 500;
const MOST_WORDS = 10;

/** What a linter or a compiler reports in its output. It names files from `folder`. */
export function problemsIn(lines: string[], folder: string): Problems {
  const problems = lines.filter((line) => PROBLEM.test(line) && !NO_PROBLEM.test(line)).length;
  const placed = placedIn(lines);
  if (lines.some((line) => CUT_SHORT.test(line))) {
    const total = lines.reduce((sum, line) => sum + Number(/\bFound (\d+) errors/.exec(line)?.[1] ?? 0), 0);
    return { problems: problems + Math.max(0, total - placed.length) };
  }
  if (placed.length > MOST_IDS) return { problems };
  const sourceOf = memoize((file: string) => readProjectFile(resolve(folder, file)).split('\n'));
  const problemIds = placed.map(({ message, file, line }) => {
    // A whole file has two words, so it stays the same problem through a rename, or through an edit.
    const ofWholeFile = (): string[] => ['file', sourceOf(file).join('\n') || basename(file)];
    const words = line === 0 ? ofWholeFile() : (sourceOf(file)[line - 1]?.match(/[\p{L}\p{N}_$]+/gu) ?? []);
    const parts = [message.replace(DETAIL, ''), basename(file), ...new Set(words.slice(0, MOST_WORDS))];
    return parts.map((it) => digest(it).slice(0, 4)).join(' ');
  });
  return { problems, problemIds };
}

function placedIn(lines: string[]): { message: string; file: string; line: number }[] {
  let heading = '';
  return lines.flatMap((text, at) => {
    const [, unformatted] = UNFORMATTED.exec(text) ?? [];
    if (unformatted) return { message: 'unformatted', file: unformatted, line: 0 };
    const place = PLACE.exec(text)?.groups;
    if (!place && FILE.test(text)) heading = text;
    // Cargo and Ruff give the place on a line of its own, after the message.
    const message = /^\s*--> /.test(text) ? (lines[at - 1] ?? '') : text.replace(PLACE, '');
    if (!place || NO_PROBLEM.test(message)) return [];
    return { message, file: place.file ?? heading, line: Number(place.line ?? place.row) };
  });
}

/** A problem is an old one if it kept its line, as in a move, or else its file and half of that line, as in an edit. */
export function countNewProblems(now: string[], before: string[]): number {
  const old = before.map((id) => id.split(' '));
  const withoutOld = (problems: string[][], isSame: typeof wasMoved): string[][] =>
    problems.filter((problem) => {
      const at = old.findIndex((other) => other[0] === problem[0] && isSame(problem, other));
      if (at >= 0) old.splice(at, 1);
      return at < 0;
    });
  const isUntouched: typeof wasMoved = (one, other) => one.join() === other.join();
  return [isUntouched, wasMoved, wasEdited].reduce(
    withoutOld,
    now.map((id) => id.split(' ')),
  ).length;
}

function wasMoved(one: string[], other: string[]): boolean {
  return one.slice(2).join() === other.slice(2).join();
}

function wasEdited([, file, ...words]: string[], [, oldFile, ...oldWords]: string[]): boolean {
  return file === oldFile && 2 * oldWords.filter((it) => words.includes(it)).length >= oldWords.length;
}
