import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Confinement } from '../support/confinement.ts';
import { isWritable } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { linesOf } from './output.ts';

const DENIAL = /permission denied|operation not permitted/i;
const ABSOLUTE_PATH = /(?<![^\s'"`‘(])\/[^\s'"`’:,)\\]+/g;
const MOST_FOLDERS = 10;

/** The folders in which a confined check says that it could not write, though the user could. */
export function deniedFoldersIn(output: string, { writable }: Confinement): string[] {
  const lines = DENIAL.test(output) ? linesOf(output).filter((line) => DENIAL.test(line)) : [];
  // An earlier path in the line is the program's own.
  const paths = new Set(lines.flatMap((line) => line.match(ABSOLUTE_PATH)?.at(-1) ?? []));
  const folders = [...paths].flatMap((path) => {
    const folder = ancestorsOf(dirname(path)).find(existsSync) ?? '/';
    const isAllowed = writable.some((it) => isInside(it, path) || isInside(it, realpathSync.native(folder)));
    return !isAllowed && isWritable(folder) ? folder : [];
  });
  return [...new Set(folders)].slice(0, MOST_FOLDERS);
}
