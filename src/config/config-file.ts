import { basename, join } from 'node:path';
import type * as Cosmiconfig from 'cosmiconfig';
import type { LoaderSync, PublicExplorerSync } from 'cosmiconfig';
import * as z from 'zod/mini';
import { DEFAULTS } from '../loop/contract.ts';
import { UsageError } from '../loop/refusal.ts';
import { namesIn } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { readText } from '../support/text-file.ts';
import { texts, validate } from './validate.ts';

const count = z.int().check(z.positive());
const option = <T extends z.ZodMiniType>(schema: T, description: string, fallback?: unknown): z.ZodMiniOptional<T> =>
  z.optional(schema).check(z.meta({ description, ...(fallback !== undefined && { default: fallback }) }));

export const Config = z.strictObject({
  $schema: z.optional(z.string()),
  checks: option(texts, 'Commands that must exit 0 on the final tree.'),
  maxIterations: option(count, 'Continuations before a loop is exhausted.', DEFAULTS.maxIterations),
  maxMinutes: option(z.number().check(z.positive()), 'Running time before a loop is exhausted.', DEFAULTS.maxMinutes),
  stallWindow: option(count, 'Equal failures, or idle stops, that stall a loop.', DEFAULTS.stallWindow),
  protect: option(texts, 'Paths that must not change, as .gitignore patterns.'),
  ignore: option(texts, 'Paths to leave out of the fingerprint, as .gitignore patterns.'),
  deslop: option(z.boolean(), 'Require a cleanup pass.', true),
  light: option(z.boolean(), 'Require only checks and integrity.', false),
});
export type Config = z.infer<typeof Config>;

const NAME = 'ralph-hooks';
const RC = `.${NAME}rc`;
const FILES = [RC, `${RC}.json`, `${RC}.yaml`, `${RC}.yml`];
const EXAMPLE = '{"checks": ["npm test"], "maxIterations": 20}';

/** Loaded late, because only the start of a loop reads config. */
const library = (): typeof Cosmiconfig => require('cosmiconfig');

/** The nearest config between this folder and the top of its worktree. */
export function loadConfig(folder: string, worktree: string): Config {
  const explorer = dataOnlyExplorer();
  for (const candidate of ancestorsOf(folder).filter((ancestor) => isInside(worktree, ancestor))) {
    refuseOtherCase(candidate);
    const found = search(explorer, candidate);
    if (found) return validate(Config, found.config, found.filepath, EXAMPLE);
  }
  return {};
}

/** Such a file would count on macOS and be passed over on Linux, with the checks that it holds. */
function refuseOtherCase(folder: string): void {
  const name = namesIn(folder).find((it) => !FILES.includes(it) && FILES.includes(it.toLowerCase()));
  if (name) throw new UsageError(`${join(folder, name)} has capitals in its name. Rename it to ${name.toLowerCase()}.`);
}

function search(explorer: PublicExplorerSync, folder: string): ReturnType<PublicExplorerSync['search']> {
  try {
    return explorer.search(folder);
  } catch (error) {
    throw new UsageError(`${(error as Error).message}\nExample of a config: ${EXAMPLE}`);
  }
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
      searchPlaces: [...FILES, 'package.json'],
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
