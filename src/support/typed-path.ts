import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { ancestorsOf, isInside } from './paths.ts';

/**
 * Resolves a path that was typed, so that it compares with the loop's folders, which are real paths. An absolute one
 * may reach the project through a link, as /tmp and /var are on macOS. Its last part need not exist, and is not followed.
 */
export function resolveTyped(cwd: string, typed: string): string {
  const path = resolve(cwd, typed);
  if (!isAbsolute(typed) || isInside(cwd, path)) return path;
  const folder = ancestorsOf(dirname(path)).find(existsSync);
  return folder ? join(realpathSync.native(folder), relative(folder, path)) : path;
}
