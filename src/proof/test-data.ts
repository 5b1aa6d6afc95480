// A data file outside the test folders that only tests read. It may be their fixture, or the very thing that they test.
import { posix } from 'node:path';
import { mayDefineChecks } from '../checks/definitions.ts';
import { pathsIn } from '../git/path-table.ts';
import type { Tree } from '../git/snapshot.ts';
import { ancestorsOf } from '../support/paths.ts';
import { isProgram } from './canary.ts';
import { DEVELOPMENT_ONLY, looksLikeTest } from './roles.ts';

const DATA = /\.(?:json[l5]?|ndjson|ya?ml|toml|[ct]sv|txt|xml|bin|dat|in|out|input|expected)$/i;
/** Tools read these by their place. */
const OF_TOOLS = /(?:^|\/)\.|[-.]lock\.|(?:^|\/)(?:requirements[^/]*|(?:[tj]sconfig|composer|deno|pom)\.[^/]*)$/;
const PART_OF_PATH = /(?<=["'`/])[^"'`/\n]{1,200}(?=["'`/])/g;
const FOLDER_OF_TESTS = /(?:^|[/._-])(?:test(?:s|cases?|suite)?|fixtures?|goldens?)(?:[._-][^/]*)?\//i;

/** Its folder's name leaves no doubt, as with `interop_tests/`. */
export const isInFolderOfTests = (path: string): boolean => FOLDER_OF_TESTS.test(path);

/** Those of these files that a test names, by their own name or a folder's that holds no code, and that no code names. */
export function dataOfTests(paths: string[], trees: Tree[]): string[] {
  const data = paths.filter((path) => DATA.test(path) && !OF_TOOLS.test(path) && !mayDefineChecks(path));
  if (data.length === 0) return [];
  const programs = trees.flatMap(({ listing }) => pathsIn(listing).filter(isProgram));
  const withCode = new Set(programs.flatMap((it) => ancestorsOf(posix.dirname(it))));
  const namesOf = (path: string): string[] =>
    [path, ...ancestorsOf(posix.dirname(path)).filter((it) => !withCode.has(it))].map((it) => posix.basename(it));
  const ofTests = namesIn(trees, looksLikeTest);
  const named = data.filter((path) => namesOf(path).some((name) => ofTests.has(name)));
  if (named.length === 0) return [];
  const ofCode = namesIn(trees, (path) => !looksLikeTest(path) && !isTooling(path));
  return named.filter((path) => !namesOf(path).some((name) => ofCode.has(name)));
}

/** Every string, and every part of a path in one. */
function namesIn(trees: Tree[], isWanted: (path: string) => boolean): Set<string> {
  const names = new Set<string>();
  for (const { listing, reader } of trees) {
    const files = pathsIn(listing).filter((path) => isProgram(path) && isWanted(path));
    reader.preload?.(files);
    for (const file of files) for (const [name] of reader.read(file).matchAll(PART_OF_PATH)) names.add(name);
  }
  return names;
}

const isTooling = (path: string): boolean => DEVELOPMENT_ONLY.test(path) || mayDefineChecks(path);
