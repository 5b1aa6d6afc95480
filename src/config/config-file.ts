import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type * as Cosmiconfig from 'cosmiconfig';
import type { LoaderSync, PublicExplorerSync } from 'cosmiconfig';
import { someOf } from '../loop/text.ts';
import { isReadable, namesIn } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { ancestorsOf, isInside, portableRelative } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { readText } from '../support/text-file.ts';
import { readProjectFile } from '../support/tree-reader.ts';
import { ConfigFile } from './config-schema.ts';
import { type Config, type ConfigSource, merge, pathInside } from './merge-configs.ts';
import { validate } from './validate.ts';

const NAME = 'ralph-hooks';
export const RC = `.${NAME}rc`;
const FILES = [RC, `${RC}.json`, `${RC}.yaml`, `${RC}.yml`];
export const CONFIG_PLACES = [...FILES, 'package.json'];
const OUR_KEY = /"ralph-hooks"\s*:\s*[{[]/;
const EXAMPLE = '{"checks": ["npm test"], "maxIterations": 20}';

/** Loaded late, because only the start of a loop reads config. */
const library = (): typeof Cosmiconfig => require('cosmiconfig');

/** Called before a config file is read, or a folder is searched for one. It may put the files there. */
type Fetch = (path: string) => void;
/** Reads a config file, or the one in a folder. */
type Read = (path: string) => ConfigSource | undefined;

/** The nearest config between this folder and the top of its worktree. It reads nothing but files, and no git. */
export function loadConfig(folder: string, worktree: string, fetch: Fetch = () => {}): Config {
  const read = readerOf(fetch);
  const folders = ancestorsOf(folder).filter((ancestor) => isInside(worktree, ancestor));
  for (const [index, candidate] of folders.entries()) {
    const nearest = read(candidate);
    if (!nearest) continue;
    const config = merge(withExtended(read, [nearest], worktree), worktree);
    const hidden = folders.slice(index + 1).flatMap((outer) => hiddenProtectWarnings(read, outer, config, worktree));
    return { ...config, warnings: [...hiddenSiblingWarnings(read, nearest.path, config, worktree), ...hidden] };
  }
  return { checks: [], files: [], warnings: [] };
}

function readerOf(fetch: Fetch): Read {
  let explorer: PublicExplorerSync | undefined;
  return (path) => {
    fetch(path);
    const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
    if (!isFile) refuseSkippedConfig(path);
    // Most projects have none, and loading the library would be a fifth of a prompt's time.
    const mayHold = (name: string): boolean =>
      FILES.includes(name) || (name === 'package.json' && OUR_KEY.test(readProjectFile(join(path, name))));
    if (!isFile && !namesIn(path).some(mayHold)) return undefined;
    explorer ??= dataOnlyExplorer(fetch);
    let found: ReturnType<PublicExplorerSync['search']>;
    try {
      found = isFile ? explorer.load(path) : explorer.search(path);
    } catch (error) {
      throw new UsageError(`${(error as Error).message}\nExample of a config: ${EXAMPLE}`);
    }
    if (!found || found.isEmpty) return undefined;
    return { path: found.filepath, values: validate(ConfigFile, found.config, found.filepath, EXAMPLE) };
  };
}

/** Prepends the chain of configs that the first one extends. */
function withExtended(read: Read, sources: [ConfigSource, ...ConfigSource[]], worktree: string): ConfigSource[] {
  const [{ path, values }] = sources;
  if (values.extends === undefined) return sources;
  const base = read(pathInside(worktree, path, 'extends', values.extends));
  if (!base) {
    throw new UsageError(
      `${path}: extends: there is no config at ${values.extends}. Example: "extends": "../../${RC}.json"`,
    );
  }
  if (sources.some((source) => realpathSync(source.path) === realpathSync(base.path))) {
    const cycle = [base, ...sources].map((source) => portableRelative(worktree, source.path)).reverse();
    throw new UsageError(`Configs extend each other in a cycle: ${cycle.join(' -> ')}. Remove one "extends".`);
  }
  return withExtended(read, [base, ...sources], worktree);
}

function hiddenProtectWarnings(read: Read, outer: string, config: Config, worktree: string): string[] {
  const nearest = config.files.at(-1) ?? '';
  return ignoringRefusal(() => {
    const source = read(outer);
    if (!source || config.files.includes(source.path)) return [];
    const { protect = [] } = merge(withExtended(read, [source], worktree), worktree);
    const hidden = protect.filter((pattern) => !config.protect?.includes(pattern));
    if (hidden.length === 0) return [];
    const [inner, hiddenFile] = [nearest, source.path].map((path) => portableRelative(worktree, path));
    const fix = `"extends": "${portableRelative(dirname(nearest), source.path)}"`;
    return [`${inner} hides ${hiddenFile}, which protects ${someOf(hidden)}. To keep that, add ${fix}.`];
  });
}

/** Of two configs in one folder, only the first is read. */
function hiddenSiblingWarnings(read: Read, nearest: string, { files }: Config, worktree: string): string[] {
  return CONFIG_PLACES.map((name) => join(dirname(nearest), name))
    .filter((path) => !files.includes(path) && existsSync(path))
    .flatMap((path) => {
      const [used, hidden] = [nearest, path].map((it) => portableRelative(worktree, it));
      return ignoringRefusal(() => (read(path) ? [`${used} hides the config in ${hidden}. Keep one of them.`] : []));
    });
}

/** A broken config that is not in use must not stop a loop. */
function ignoringRefusal(warnings: () => string[]): string[] {
  try {
    return warnings();
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** cosmiconfig silently skips an unreadable config, and on Linux one with capitals. Its checks would be lost. */
function refuseSkippedConfig(folder: string): void {
  const name = namesIn(folder).find((it) => !FILES.includes(it) && FILES.includes(it.toLowerCase()));
  if (name) throw new UsageError(`${join(folder, name)} has capitals in its name. Rename it to ${name.toLowerCase()}.`);
  const unreadable = namesIn(folder).find((it) => FILES.includes(it) && !isReadable(join(folder, it)));
  if (unreadable) throw new UsageError(`${join(folder, unreadable)} cannot be read. Fix its permissions or its link.`);
}

const textOf = (path: string): string => readText(path, LIMITS.configBytes) ?? '';
const yaml: LoaderSync = (path) => library().defaultLoadersSync['.yaml'](path, textOf(path));
const json: LoaderSync = (path, content) => {
  // A broken package.json may be what the task is to fix, so it is ignored unless it has our key.
  if (basename(path) === 'package.json' && !OUR_KEY.test(content)) return {};
  return parseJson(textOf(path), path, { comments: true });
};
const script: LoaderSync = (path) => {
  throw new UsageError(`${path} is a script, and config is data only. Move its values into ${RC}.json.`);
};

/** cosmiconfig runs scripts that `$import` names, and one in the working directory as it starts. Hooks must not. */
function dataOnlyExplorer(fetch: Fetch): PublicExplorerSync {
  const fetchingImports =
    (load: LoaderSync): LoaderSync =>
    (path, content) => {
      const values = load(path, content);
      for (const name of [values?.$import, values?.[NAME]?.$import].flat())
        if (typeof name === 'string') fetch(resolve(dirname(path), name));
      return values;
    };
  const { cosmiconfigSync } = library();
  const cwd = process.cwd();
  process.chdir(__dirname);
  try {
    return cosmiconfigSync(NAME, {
      searchStrategy: 'none',
      searchPlaces: CONFIG_PLACES,
      loaders: {
        ...Object.fromEntries(['.js', '.cjs', '.mjs', '.ts'].map((extension) => [extension, script])),
        '.json': fetchingImports(json),
        '.yaml': fetchingImports(yaml),
        '.yml': fetchingImports(yaml),
        noExt: fetchingImports(yaml),
      },
    });
  } finally {
    process.chdir(cwd);
  }
}
