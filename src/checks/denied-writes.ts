import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize } from 'node:path';
import type { Confinement } from '../support/confinement/confine.ts';
import { isWritable, readIfPresent } from '../support/files.ts';
import { ancestorsOf } from '../support/paths.ts';
import { linesOf } from './output.ts';

const DENIAL = /permission denied|operation not permitted/i;
const ABSOLUTE_PATH = /(?<![^\s'"`‘(])\/[^\s'"`’:,)\\]+/g;
const MOST_FOLDERS = 10;

/** The folders in which a confined check could not write, though the user could. `writeLog` may be missing. */
export function deniedFolders({ writable }: Confinement, output: string, writeLog: string): string[] {
  const lines = DENIAL.test(output) ? linesOf(output).filter((line) => DENIAL.test(line)) : [];
  // An earlier path in the line is the program's own.
  const named = lines.flatMap((line) => line.match(ABSOLUTE_PATH)?.at(-1) ?? []);
  const tried = (readIfPresent(writeLog) ?? '').split('\0').filter(isAbsolute);
  const isOutside = (path: string): boolean => !writable.some((it) => `${path}/`.startsWith(join(it, '/')));
  const paths = [...new Set([...named, ...tried])].map((it) => normalize(it)).filter(isOutside);
  const folders = new Set(paths.map((path) => ancestorsOf(dirname(path)).find(existsSync) ?? '/'));
  return [...folders].filter((it) => isWritable(it) && isOutside(realpathSync.native(it))).slice(0, MOST_FOLDERS);
}
