import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isInside } from '../support/paths.ts';
import type { Move } from './relocate.ts';

const MISSING = /^.*(?:\bENOENT\b|No such file or directory|Cannot find module '\/).*/gim;
const PATH = /(?<=['"])[^'"\n]*\/[^'"\n]*(?=['"])|(?<=\s)(?:\.\.)?\/[^\s'":]+/g;
const MOST_PATHS = 5;

/**
 * The user's files that a failure's text calls missing, since the copy does not have them: they lie beside the project
 * or a stand-in, or were left out of `data`. `folder` is where the check ran, and the first move is the worktree's.
 */
export function missingFilesIn(text: string, folder: string, moves: Move[], data: string[]): string[] {
  const named = new Set(text.match(MISSING)?.flatMap((line) => line.match(PATH) ?? []));
  const missing = [...named].map((it) => resolve(folder, it)).filter((it) => !existsSync(it));
  const [[worktree = ''] = []] = moves;
  const isLeftOut = (path: string): boolean => !isInside(worktree, path) || data.some((it) => isInside(it, path));
  const real = missing.flatMap((path) => moves.map(([from, to]) => resolve(from, relative(to, path))));
  return [...new Set(real)].filter((it) => isLeftOut(it) && existsSync(it)).slice(0, MOST_PATHS);
}
