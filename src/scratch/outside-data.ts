import { existsSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isReadable } from '../support/files.ts';
import { isInside } from '../support/paths.ts';

/** A whole string, a whole value in a `.env` file, or a file's URL. One level alone, such as `/data`, is more likely a route. */
const WRITTEN_PATH =
  /(?:(?<=^\w+=["']?)~|(?<=["'`]|^\w+=|\b(?:file|sqlite):\/{0,3})\/[\w.@-]+)(?:\/[\w.@ -]+)+(?=\/?(?:["'`]|\$\{|\r?$))/gm;
const OF_SYSTEM =
  /^\/(?:usr|s?bin|lib\w*|etc|opt|dev|proc|sys|run|nix|snap|System|Library|Applications|var\/run|var\/\w+$)(?:\/|$)/;

/** The files and folders of data outside the worktree whose paths a text spells out, such as `/srv/shop/uploads`. */
export function outsideDataIn(text: string, worktree: string): string[] {
  const paths = new Set(
    text.match(WRITTEN_PATH)?.map((it) => (it.startsWith('~') ? join(homedir(), it.slice(1)) : it)),
  );
  return [...paths].filter((path) => {
    if (OF_SYSTEM.test(path) || isInside(worktree, path) || !isReadable(path)) return false;
    if ([worktree, homedir(), tmpdir()].some((it) => isInside(path, it))) return false;
    const stat = statSync(path);
    return stat.isDirectory() ? !existsSync(join(path, 'bin')) : stat.isFile() && (stat.mode & 0o111) === 0;
  });
}
