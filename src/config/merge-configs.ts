import { dirname, isAbsolute, resolve } from 'node:path';
import type * as z from 'zod/mini';
import { patternFromTop } from '../support/gitignore.ts';
import { isInside, portableRelative } from '../support/paths.ts';
import { UsageError } from '../support/refusal.ts';
import type { CheckObject, ConfigFile } from './config-schema.ts';

interface ConfigCheck {
  command: string;
  /** Absolute. Without it, the check runs in the loop's folder. */
  cwd?: string;
  final?: true;
  reports?: string[];
  /** The config that lists it. */
  file: string;
}

/** A config file, merged with those that it extends. */
export interface Config extends Omit<ConfigFile, '$schema' | 'extends' | 'checks'> {
  checks: ConfigCheck[];
  /** The absolute path of each file, the nearest last. */
  files: string[];
  warnings: string[];
}

export interface ConfigSource {
  path: string;
  values: ConfigFile;
}

/** A path that left the worktree would name something else in each clone, and in a checkout of another commit. */
export function pathInside(worktree: string, configPath: string, key: string, given: string): string {
  const path = resolve(dirname(configPath), given.replaceAll('\\', '/'));
  if (!isAbsolute(given) && isInside(worktree, path)) return path;
  throw new UsageError(`${configPath}: ${key}: ${given} must be a relative path that stays inside the repository.`);
}

/** Lists add up. For any other key, the last config that has it wins. */
export function merge(sources: ConfigSource[], worktree: string): Config {
  const merged: ConfigFile = Object.assign({}, ...sources.map((it) => it.values));
  const { $schema: _schema, extends: _extends, ...values } = merged;
  const anchored = (key: 'protect' | 'testSide'): string[] =>
    sources.flatMap(({ path, values: { [key]: patterns = [] } }) => {
      const folder = sources.length > 1 ? portableRelative(worktree, dirname(path)) : '';
      return patterns.map((pattern) => patternFromTop(folder, pattern));
    });
  return {
    ...values,
    checks: sources.flatMap((source) => checksOf(source, worktree)),
    protect: anchored('protect'),
    testSide: anchored('testSide'),
    ignore: sources.flatMap((source) => source.values.ignore ?? []),
    sharePaths: sources.flatMap((source) => source.values.sharePaths ?? []),
    files: sources.map((source) => source.path),
    warnings: [],
  };
}

function checksOf({ path, values }: ConfigSource, worktree: string): ConfigCheck[] {
  return (values.checks ?? []).map((check) => {
    const { run, cwd, final, reports }: z.infer<typeof CheckObject> =
      typeof check === 'string' ? { run: check } : check;
    return {
      command: run.trim(),
      ...(cwd && { cwd: pathInside(worktree, path, 'cwd', cwd) }),
      ...(final && { final }),
      ...(reports && { reports: reports.map((glob) => glob.replace(/\\(?=[\w*.])/g, '/')) }),
      file: path,
    };
  });
}
