import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type * as Cosmiconfig from 'cosmiconfig';
import type { LoaderSync, PublicExplorerSync } from 'cosmiconfig';
import * as z from 'zod/mini';
import { DEFAULTS } from '../loop/contract.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import { someOf } from '../loop/text.ts';
import { isReadable, namesIn } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { ancestorsOf, isInside, portableRelative } from '../support/paths.ts';
import { readText } from '../support/text-file.ts';
import { text, texts, validate } from './validate.ts';

const count = z.int().check(z.positive());
const option = <T extends z.ZodMiniType>(schema: T, description: string, fallback?: unknown): z.ZodMiniOptional<T> =>
  z.optional(schema).check(z.meta({ description, ...(fallback !== undefined && { default: fallback }) }));

const CheckObject = z.strictObject({
  run: text.check(z.meta({ description: 'The command.' })),
  cwd: option(text, "Where it runs, from this config's folder."),
  final: option(z.boolean(), 'Run it only once the other checks pass.', false),
  reports: option(texts, 'The test report files that it writes.'),
});
const Check = z.union([text, CheckObject], 'must be a command, or an object with run, cwd, final and reports');

export const ConfigFile = z.strictObject({
  $schema: z.optional(z.string()),
  extends: option(text, 'Another config in this repository, or its folder, from the folder of this one.'),
  checks: option(z.array(Check), 'Commands that must exit 0 on the final tree.'),
  maxIterations: option(count, 'Continuations before a loop is exhausted.', DEFAULTS.maxIterations),
  maxMinutes: option(z.number().check(z.positive()), 'Running time before a loop is exhausted.', DEFAULTS.maxMinutes),
  stallWindow: option(count, 'Equal failures, or idle stops, that stall a loop.', DEFAULTS.stallWindow),
  protect: option(texts, 'Paths that must not change, as .gitignore patterns.'),
  ignore: option(texts, 'Paths to leave out of the fingerprint, as .gitignore patterns.'),
  deslop: option(z.boolean(), 'Require a cleanup pass.', true),
  light: option(z.boolean(), 'Require only checks and integrity.', false),
  allowKnownFailures: option(z.boolean(), 'Let tests that already failed at the start keep failing.', false),
  requireProof: option(z.boolean(), 'Require a test that fails without the change and passes with it.', false),
  host: option(text, 'The host that `run` starts.'),
  maxCost: option(z.number().check(z.positive()), 'Dollars for a whole `run`, where the host reports cost.'),
});
type ConfigFile = z.infer<typeof ConfigFile>;

export interface ConfigCheck {
  command: string;
  /** Absolute. Without it, the check runs in the loop's folder. */
  cwd?: string;
  final?: true;
  reports?: string[];
  /** The folder of the config that lists it. */
  configFolder: string;
}

/** A config file, merged with those that it extends. */
export interface Config extends Omit<ConfigFile, '$schema' | 'extends' | 'checks'> {
  checks: ConfigCheck[];
  /** The absolute path of each file, the nearest last. */
  files: string[];
  warnings: string[];
}

interface Source {
  path: string;
  values: ConfigFile;
}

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

/** A path that left the worktree would name something else in each clone, and in a checkout of another commit. */
function pathInside(worktree: string, configPath: string, key: string, given: string): string {
  const path = resolve(dirname(configPath), given.replaceAll('\\', '/'));
  if (!isAbsolute(given) && isInside(worktree, path)) return path;
  throw new UsageError(`${configPath}: ${key}: ${given} must be a relative path that stays inside the repository.`);
}

/** Lists add up. For any other key, the last config that has it wins. */
function merge(sources: Source[], worktree: string): Config {
  const {
    $schema: _schema,
    extends: _extends,
    ...values
  }: ConfigFile = Object.assign({}, ...sources.map((it) => it.values));
  const checks = sources.flatMap((source) => checksOf(source, worktree));
  const protect = sources.flatMap(({ path, values: { protect = [] } }) => {
    const folder = sources.length > 1 ? portableRelative(worktree, dirname(path)) : '';
    return protect.map((pattern) => patternFromTop(folder, pattern));
  });
  return {
    ...values,
    checks: [...new Map(checks.map((check) => [`${check.cwd}\0${check.command}`, check])).values()],
    protect,
    ignore: sources.flatMap((source) => source.values.ignore ?? []),
    files: sources.map((source) => source.path),
    warnings: [],
  };
}

function checksOf({ path, values }: Source, worktree: string): ConfigCheck[] {
  return (values.checks ?? []).map((check) => {
    const { run, cwd, final, reports }: z.infer<typeof CheckObject> =
      typeof check === 'string' ? { run: check } : check;
    return {
      command: run.trim(),
      ...(cwd && { cwd: pathInside(worktree, path, 'cwd', cwd) }),
      ...(final && { final }),
      ...(reports && { reports }),
      configFolder: dirname(path),
    };
  });
}

/** Rewrites a .gitignore pattern of a folder for the top. One with no slash before its end matches at any depth. */
function patternFromTop(folder: string, pattern: string): string {
  if (folder === '' || pattern.startsWith('#')) return pattern;
  const [negation, glob] = pattern.startsWith('!') ? ['!', pattern.slice(1)] : ['', pattern];
  const below = glob.trimEnd().slice(0, -1).includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`;
  return `${negation}/${folder.replace(/[[\]*?\\]/g, '\\$&')}/${below}`;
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
