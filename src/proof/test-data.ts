// A data file outside the test folders that only tests read. It may be their fixture, or the very thing that they test.
import { posix } from 'node:path';
import { mayDefineChecks } from '../checks/definitions.ts';
import { pathsIn, valueAt } from '../git/path-table.ts';
import type { Tree } from '../git/snapshot.ts';
import { ancestorsOf } from '../support/paths.ts';
import { isProgram } from './canary.ts';
import { DEVELOPMENT_ONLY, looksLikeTest } from './roles.ts';

const DATA = /\.(?:json[l5]?|ndjson|ya?ml|toml|[ct]sv|txt|xml|bin|dat|in|out|input|expected|hex|rsp)$/i;
/** Tools read these by their place. */
const OF_TOOLS = /(?:^|\/)\.|[-.]lock\.|(?:^|\/)(?:requirements[^/]*|(?:[tj]sconfig|composer|deno|pom)\.[^/]*)$/;
const PART_OF_PATH = /(?<=["'`/])[^"'`/\n]{1,200}(?=["'`/])/g;
const FOLDER_OF_TESTS = /(?:^|[/._-])(?:test(?:s|cases?|suite)?|fixtures?|goldens?)(?:[._-][^/]*)?\//i;

/** Its folder's name leaves no doubt, as with `interop_tests/`. */
export const isInFolderOfTests = (path: string): boolean => FOLDER_OF_TESTS.test(path);

const isData = (path: string): boolean => DATA.test(path) || (isInFolderOfTests(path) && !isProgram(path));

/** Those that only tests name. One tree is enough, or a new mention would turn a fixture into code. */
export function dataOfTests(paths: string[], trees: Tree[]): string[] {
  const data = paths.filter((path) => isData(path) && !OF_TOOLS.test(path) && !mayDefineChecks(path));
  return data.length > 0 ? [...new Set(trees.flatMap((tree) => namedOnlyByTests(data, tree)))] : [];
}

/** A file is named by its own name, or by that of a folder that holds no code. */
function namedOnlyByTests(data: string[], { listing, reader }: Tree): string[] {
  const programs = pathsIn(listing).filter(isProgram);
  const withCode = new Set(programs.flatMap((it) => ancestorsOf(posix.dirname(it))));
  const namesOf = (path: string): string[] =>
    [path, ...ancestorsOf(posix.dirname(path)).filter((it) => !withCode.has(it))].map((it) => posix.basename(it));
  const isNamedIn = (files: string[]): ((path: string) => boolean) => {
    reader.preload?.(files);
    const names = new Set(files.flatMap((file) => reader.read(file).match(PART_OF_PATH) ?? []));
    return (path) => namesOf(path).some((name) => names.has(name));
  };
  const named = data
    .filter((path) => valueAt(listing, path) !== undefined)
    .filter(isNamedIn(programs.filter(looksLikeTest)));
  if (named.length === 0) return [];
  const isOfCode = isNamedIn(programs.filter((path) => !looksLikeTest(path) && !isTooling(path)));
  return named.filter((path) => !isOfCode(path));
}

const isTooling = (path: string): boolean => DEVELOPMENT_ONLY.test(path) || mayDefineChecks(path);
