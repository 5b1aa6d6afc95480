// What a check's confinement kept it from doing.
import { existsSync } from 'node:fs';
import { dirname, normalize } from 'node:path';
import type { Refusals } from '../loop/evidence.ts';
import { SERVER } from '../support/confinement/confinement.ts';
import { isWritable } from '../support/files.ts';
import { ancestorsOf } from '../support/paths.ts';

/** Git touches an object that the copy borrows, and writes its own where it may not. */
const GIT_OBJECT = /\/objects\/(?:[\da-f]{2}|pack)\/[^/]+$/;
const MOST_FOLDERS = 10;

export function refusalsOf(refused: string[] | undefined): Refusals {
  if (!refused) return { isUnwatched: true };
  const paths = [...new Set(refused)].filter((it) => it.startsWith('/') && !GIT_OBJECT.test(it));
  // A folder in which the user could not write either is no fault of the copy.
  const folders = [...new Set(paths.map(folderOf))].filter(isWritable).slice(0, MOST_FOLDERS);
  return {
    ...(folders.length > 0 && { deniedFolders: folders }),
    ...(refused.includes(SERVER) && { askedForServer: true }),
  };
}

/** A build that was refused something may differ from the user's, and so may the tests that load it. */
export function withRefusalsOf(builds: Refusals[], own: Refusals): Refusals {
  const all = [...builds, own];
  const folders = [...new Set(all.flatMap(({ deniedFolders = [] }) => deniedFolders))];
  const files = all.flatMap(({ missingFiles = [] }) => missingFiles);
  return {
    ...Object.assign({}, ...all),
    ...(files.length > 0 && { missingFiles: files }),
    ...(folders.length > 0 && { deniedFolders: folders }),
    ...(builds.some((it) => it.askedForServer || it.deniedFolders || it.missingFiles) && { isBuildRefused: true }),
  };
}

const folderOf = (path: string): string => ancestorsOf(dirname(normalize(path))).find(existsSync) ?? '/';
