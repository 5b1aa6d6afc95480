import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type * as Cosmiconfig from 'cosmiconfig';
import type { LoaderSync, PublicExplorerSync } from 'cosmiconfig';
import { Refusal, UsageError } from '../loop/refusal.ts';
import { someOf } from '../loop/text.ts';
import { isReadable, namesIn } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { ancestorsOf, isInside, portableRelative } from '../support/paths.ts';
import { readText } from '../support/text-file.ts';
import { ConfigFile } from './config-schema.ts';
import { type Config, merge, pathInside, type Source } from './merge-configs.ts';
import { validate } from './validate.ts';

const NAME = 'ralph-hooks';
export const RC = `.${NAME}rc`;
const FILES = [RC, `${RC}.json`, `${RC}.yaml`, `${RC}.yml`];
export const CONFIG_PLACES = [...FILES, 'package.json'];
const EXAMPLE = '{"checks": ["npm test"], "maxIterations": 20}';

/** Loaded late, because only the start of a loop reads config. */
const library = (): typeof Cosmiconfig => require('cosmiconfig');

/** The nearest config between this folder and the top of its worktree. It reads nothing but files, and no git. */
export function loadConfig(folder: string, worktree: string): Config {
  const explorer = dataOnlyExplorer();
  const folders = ancestorsOf(folder).filter((ancestor) => isInside(worktree, ancestor));
  for (const [index, candidate] of folders.entries()) {
    const nearest = readSource(explorer, candidate);
    if (!nearest) continue;
    const config = merge(withExtended(explorer, [nearest], worktree), worktree);
    const hidden = folders.slice(index + 1).flatMap((outer) => hiddenProtect(explorer, outer, config, worktree));
    return { ...config, warnings: hidden };
  }
  return { checks: [], files: [], warnings: [] };
}

/** Reads a config file, or the one in a folder. */
function readSource(explorer: PublicExplorerSync, path: string): Source | undefined {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
  if (!isFile) refuseOverlooked(path);
  let found: ReturnType<PublicExplorerSync['search']>;
  try {
    found = isFile ? explorer.load(path) : explorer.search(path);
  } catch (error) {
    throw new UsageError(`${(error as Error).message}\nExample of a config: ${EXAMPLE}`);
  }
  if (!found || found.isEmpty) return undefined;
  return { path: found.filepath, values: validate(ConfigFile, found.config, found.filepath, EXAMPLE) };
}

/** Puts before these configs each one that they extend. */
function withExtended(explorer: PublicExplorerSync, sources: [Source, ...Source[]], worktree: string): Source[] {
  const [{ path, values }] = sources;
  if (values.extends === undefined) return sources;
  const base = readSource(explorer, pathInside(worktree, path, 'extends', values.extends));
  if (!base) {
    throw new UsageError(
      `${path}: extends: there is no config at ${values.extends}. Example: "extends": "../../${RC}.json"`,
    );
  }
  if (sources.some((source) => realpathSync(source.path) === realpathSync(base.path))) {
    const cycle = [base, ...sources].map((source) => portableRelative(worktree, source.path)).reverse();
    throw new UsageError(`Configs extend each other in a cycle: ${cycle.join(' -> ')}. Remove one "extends".`);
  }
  return withExtended(explorer, [base, ...sources], worktree);
}

function hiddenProtect(explorer: PublicExplorerSync, outer: string, config: Config, worktree: string): string[] {
  const nearest = config.files.at(-1) ?? '';
  try {
    const source = readSource(explorer, outer);
    if (!source || config.files.includes(source.path)) return [];
    const { protect = [] } = merge(withExtended(explorer, [source], worktree), worktree);
    const hidden = protect.filter((pattern) => !config.protect?.includes(pattern));
    if (hidden.length === 0) return [];
    const [inner, hiddenFile] = [nearest, source.path].map((path) => portableRelative(worktree, path));
    const fix = `"extends": "${portableRelative(dirname(nearest), source.path)}"`;
    return [`${inner} hides ${hiddenFile}, which protects ${someOf(hidden)}. To keep that, add ${fix}.`];
  } catch (error) {
    // A broken config that is not in use must not stop a loop.
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** Such a file would count on macOS and be passed over on Linux, with the checks that it holds. */
function refuseOverlooked(folder: string): void {
  const name = namesIn(folder).find((it) => !FILES.includes(it) && FILES.includes(it.toLowerCase()));
  if (name) throw new UsageError(`${join(folder, name)} has capitals in its name. Rename it to ${name.toLowerCase()}.`);
  const unreadable = namesIn(folder).find((it) => FILES.includes(it) && !isReadable(join(folder, it)));
  if (unreadable) throw new UsageError(`${join(folder, unreadable)} cannot be read. Fix its permissions or its link.`);
}

const textOf = (path: string): string => readText(path, LIMITS.configBytes) ?? '';
const yaml: LoaderSync = (path) => library().defaultLoadersSync['.yaml'](path, textOf(path));
const json: LoaderSync = (path, content) => {
  // A broken package.json may be the very task, and is none of our business unless it holds our key.
  if (basename(path) === 'package.json' && !/"ralph-hooks"\s*:\s*[{[]/.test(content)) return {};
  return parseJson(textOf(path), path, { comments: true });
};
const script: LoaderSync = (path) => {
  throw new UsageError(`${path} is a script, and config is data only. Move its values into ${RC}.json.`);
};

/** cosmiconfig runs scripts that `$import` names, and one in the working directory as it starts. Hooks must not. */
function dataOnlyExplorer(): PublicExplorerSync {
  const { cosmiconfigSync } = library();
  const cwd = process.cwd();
  process.chdir(__dirname);
  try {
    return cosmiconfigSync(NAME, {
      searchStrategy: 'none',
      searchPlaces: CONFIG_PLACES,
      loaders: {
        ...Object.fromEntries(['.js', '.cjs', '.mjs', '.ts'].map((extension) => [extension, script])),
        '.json': json,
        '.yaml': yaml,
        '.yml': yaml,
        noExt: yaml,
      },
    });
  } finally {
    process.chdir(cwd);
  }
}
