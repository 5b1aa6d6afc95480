// What a check's confinement kept it from doing.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, normalize } from 'node:path';
import type { Refusals } from '../loop/evidence.ts';
import type { Confinement } from '../support/confinement/confine.ts';
import { NO_HOST } from '../support/confinement/no-host.ts';
import { isWritable, readIfPresent } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { linesOf } from './output.ts';

const DENIAL = /\bEACCES\b|permission denied|operation not permitted/i;
const BLOCKED_CONNECTION = /connect.{0,200}(?:EPERM|not permitted)/i;
const ABSOLUTE_PATH = /(?<![^\s'"`‘(])\/[^\s'"`’:,)\\]+/g;
/** Git touches an object that the copy borrows, and writes its own where it may not. */
const GIT_OBJECT = /\/objects\/(?:[\da-f]{2}|pack)\/[^/]+$/;
const SERVER = 'server';
const MOST_FOLDERS = 10;

/** `logPath` is that of guard.pl. Where there is none, we know only what the check says. */
export function refusalsOf(confinement: Confinement, logPath: string, output: string): Refusals {
  const log = readIfPresent(logPath);
  const entries = log?.split('\0') ?? entriesInOutput(confinement, output);
  const paths = [...new Set(entries)].filter((it) => it.startsWith('/') && !GIT_OBJECT.test(it));
  // A folder in which the user could not write either is no fault of the copy.
  const folders = [...new Set(paths.map(folderOf))].filter(isWritable).slice(0, MOST_FOLDERS);
  return {
    ...(folders.length > 0 && { deniedFolders: folders }),
    ...(entries.includes(SERVER) && { askedForServer: true }),
    ...(log === undefined && { isUnwatched: true }),
  };
}

function entriesInOutput({ writable }: Confinement, output: string): string[] {
  const lines = linesOf(output);
  // An earlier path in the line is the program's own.
  const paths = lines.filter((line) => DENIAL.test(line)).flatMap((line) => line.match(ABSOLUTE_PATH)?.at(-1) ?? []);
  const isOutside = (path: string): boolean => {
    const folder = realpathSync.native(folderOf(path));
    return !writable.some((it) => isInside(it, folder));
  };
  const namesServer = output.includes(NO_HOST) || lines.some((line) => BLOCKED_CONNECTION.test(line));
  return [...paths.filter(isOutside), ...(namesServer ? [SERVER] : [])];
}

const folderOf = (path: string): string => ancestorsOf(dirname(normalize(path))).find(existsSync) ?? '/';
