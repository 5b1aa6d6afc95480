import { existsSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isFolder, isReadable, isWritable } from '../support/files.ts';
import { ancestorsOf, expandHome, isInside } from '../support/paths.ts';
import { readProjectFile } from '../support/tree-reader.ts';
import { databaseFilesIn } from './databases.ts';

/** A whole string, a whole value in a `.env` file, or a file's URL. One level alone, such as `/data`, is more likely a route. */
const WRITTEN_PATH =
  /(?:(?<=^\w+=["']?)~|(?<=["'`]|^\w+=|\b(?:file|sqlite):\/{0,3})\/[\w.@-]+)(?:\/[\w.@ -]+)+(?=\/?(?:["'`]|\$\{|\r?$))/gm;
/** Such a string only ends a path, as in `root + '/var/cache/app'` or `join(root, '/../lib/a')`. */
const END_OF_PATH = /[\w)\]]\s*[+.]\s*["'`]\/|["'`]\/\.\.?\//g;
/** As in `env.A`, `ENV['A']`, `environ.get("A")` or `env::var("A")`. The copy's own home stands in for XDG's folders. */
const VARIABLE_READ = /(?:[Ee]nv|ENV)[\w.:]{0,24}?[.([]["']?(?!XDG_)([A-Z][A-Z\d_]+)\b/g;
const OF_SYSTEM =
  /^\/(?:usr|s?bin|lib\w*|etc|opt|dev|proc|sys|run|nix|snap|System|Library|Applications|var\/run|var\/\w+$)(?:\/|$)/;

/** The files and folders of data outside the worktree whose paths a text spells out, such as `/srv/shop/uploads`. */
export function outsideDataIn(text: string, worktree: string): string[] {
  const paths = text.replace(END_OF_PATH, ' ').match(WRITTEN_PATH)?.map(expandHome);
  return [...new Set(paths)].filter((path) => isOutsideData(path, worktree));
}

/** The same for the variables that source code reads, such as `process.env.UPLOADS`. */
export function outsideDataReadBy(source: string, worktree: string, env = process.env): string[] {
  const values = Array.from(source.matchAll(VARIABLE_READ), ([, name = '']) => env[name] ?? '');
  const paths = [...new Set(values)].flatMap((it) => (isAbsolute(it) && !it.includes(delimiter) ? resolve(it) : []));
  const isToolchain = (path: string): boolean => (env.PATH ?? '').split(delimiter).some((it) => isInside(path, it));
  return paths.filter((it) => !isToolchain(it) && isOutsideData(it, worktree));
}

function isOutsideData(path: string, worktree: string): boolean {
  if (OF_SYSTEM.test(path) || isInside(worktree, path)) return false;
  if (!isReadable(path)) return isYetToBeMade(path);
  if ([worktree, homedir(), tmpdir()].some((it) => isInside(path, it))) return false;
  const stat = statSync(path);
  return stat.isDirectory() ? !existsSync(join(path, 'bin')) : stat.isFile() && (stat.mode & 0o111) === 0;
}

/** A route such as `/home/feed` lies right under a folder of the system, or under none. */
function isYetToBeMade(path: string): boolean {
  return !existsSync(path) && dirname(path).lastIndexOf('/') > 0 && isWritable(`${dirname(path)}/`);
}

/** What a check may write to outside the worktree: a database's file, data, and dependencies that lie outside it. */
export function outsidePathsOf(
  worktree: string,
  settingsFiles: string[],
  {
    commands = [],
    scripts = [],
    env = process.env,
  }: { commands?: string[]; scripts?: string[]; env?: NodeJS.ProcessEnv },
): string[] {
  const read = (path: string): string => readProjectFile(join(worktree, path));
  const settings = settingsFiles.map(read);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const paths = [
    ...[env.VIRTUAL_ENV, env.UV_PROJECT_ENVIRONMENT].flatMap((it) => (it && isFolder(join(it, 'lib')) ? it : [])),
    ...ancestorsOf(dirname(worktree))
      .map((it) => join(it, 'node_modules'))
      .filter(isFolder),
    ...settings.flatMap((text) => outsideDataIn(text, worktree)),
    ...databaseFilesIn([...variables, ...commands, ...settings, ...scripts.map(read)]),
  ];
  return paths.filter((it) => isAbsolute(it) && !isInside(worktree, it));
}
