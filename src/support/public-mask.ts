import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { dotenvsUnder } from './dotenv.ts';
import { isFolder } from './files.ts';
import { SCRATCH_PREFIX } from './paths.ts';
import { escapeRegExp } from './regexp.ts';
import { type Mask, secretMask } from './secrets.ts';
import { tempFolder } from './temp.ts';

/** What a path in a copy has in front of the user's own. */
const MIRROR = RegExp(`(?:/[^\\s/'"(]+){1,20}/${SCRATCH_PREFIX}\\w+/tree(?=/)`, 'g');

/** Where the work was done, and with what commands. The last worktree is the present one. */
interface Setting {
  worktrees: string[];
  folder: string;
  commands: string[];
  secrets?: string[];
}

/** Makes text fit to leave this machine: no secret's value, and no path that exists only here. */
export function publicMask({ worktrees, folder, commands, secrets }: Setting): Mask {
  const worktree = worktrees.at(-1) ?? folder;
  const withoutSecrets = secretMask(
    [process.env, ...dotenvsUnder([worktree, folder].filter(isFolder))],
    commands,
    secrets,
  );
  const tops = folderPattern(worktrees.toSorted((a, b) => b.length - a.length).flatMap(spellings));
  const home = folderPattern(spellings(homedir()));
  // Every machine has /tmp, and advice may name a path there for the config.
  const temp = folderPattern(spellings(tempFolder()).filter((it) => it !== '/tmp'));
  return (text) =>
    withoutSecrets(text)
      .replace(MIRROR, '')
      .replace(tops, (_, slash) => (slash ? '' : '.'))
      .replace(home, '~$1')
      .replace(temp, '$$TMPDIR$1');
}

/** A stack trace may give a folder as a URL, with `%20` for a space, and without links, as macOS's TMPDIR has one. */
function spellings(folder: string): string[] {
  const paths = isFolder(folder) ? [realpathSync.native(folder), resolve(folder)] : [folder];
  return paths.flatMap((path) => [path, encodeURI(path)]).map(escapeRegExp);
}

/** Matches a whole folder, also after a compiler's `-I` or an escaped line break. Its group is the slash after it. */
function folderPattern(folders: string[]): RegExp {
  const named = folders.filter((folder) => folder.length > 1).join('|') || '(?!)';
  return new RegExp(`(?:file://|(?<![\\w.-])|(?<=\\B-[A-Z]|\\\\n))(?:${named})(?![\\w-]|\\.\\w)(/?)`, 'g');
}
