// Data outside the test folders that only tests use. It may be their fixture, or the very thing that they test.
import { posix } from 'node:path';
import { mayDefineChecks } from '../checks/definitions.ts';
import { memoize } from '../support/memoize.ts';
import { namesFile, namesFolder } from '../support/path-mentions.ts';
import { ancestorsOf } from '../support/paths.ts';
import type { TreeReader } from '../support/tree-reader.ts';
import type { ImportGraph } from '../syntax/import-graph.ts';
import { isProgram } from './canary.ts';
import { NAME_OF_FIXTURES, usersOfFixtures } from './fixture-users.ts';
import { isTestSupport, looksLikeTest, MANIFESTS, type Roles } from './roles.ts';
import { isSubjectOf } from './test-helpers.ts';

const DATA = /\.(?:json[l5]?|ndjson|ya?ml|toml|[ct]sv|txt|xml|bin|dat|in|out|input|expected|hex|rsp)$/i;
/** Tools and servers read these by their place. */
const OF_TOOLS =
  /(?:^|\/)(?:\.|public\/|static\/|(?:requirements[^/]*|(?:[tj]sconfig|composer|deno|pom)\.[^/]*)$)|[-.]lock\.|compose\b[^/]*\.ya?ml$/;
const FOLDER_OF_TESTS = /(?:^|[/._-])(?:test(?:s|cases?|suite)?|fixtures?|goldens?)(?:[._-][^/]*)?\//i;
const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|php)$/;
const SHOWS_USE = /^(?:examples?|demos?|docs?)\//;
const OTHER_TESTS = /(?:^|\/)(?:cypress\/|tests?\.rs$|tests\/)/;
const RUST_TESTS = /#\[cfg\(test\)\]\s*mod \w+ \{/;
const COLLECTION = /(?:=|\bdefault|\breturn)\s*(?:\w+\.\w+\()?[[({]\s*[^\s\])}]/;

/** Its folder's name leaves no doubt, as with `interop_tests/`. */
export const isInFolderOfTests = (path: string): boolean => FOLDER_OF_TESTS.test(path);

/** Outside the test folders, an application may keep its seed data in `fixtures/`. */
export function mayBeSeed(path: string): boolean {
  return DATA.test(path) && isTestSupport(path) && !isTestSupport(path.replace(/(?<=^|\/)fixtures\//, ''));
}

export interface DataRoles {
  /** A data file, a module of plain values or one named for fixtures, that only tests use. */
  isTestData(path: string): Promise<boolean>;
  /** The product loads this file of `fixtures/`. */
  isSeed(path: string): Promise<boolean>;
}

/** For the `files` of one tree. */
export function dataRolesIn(files: string[], reader: TreeReader, graph: ImportGraph, roles: Roles): DataRoles {
  const holdsCode = memoize((folder: string) =>
    files.some((it) => (folder === '.' || it.startsWith(`${folder}/`)) && isProgram(it)),
  );
  const sources = memoize((part: 'code' | 'tests'): { path: string; text: string }[] => {
    const found = files.filter((it) => isProgram(it) && (it.endsWith('.rs') || isOfTests(it) === (part === 'tests')));
    reader.preload?.(found);
    return found.map((path) => ({ path, text: partsOf(path, reader.read(path))[part] }));
  });
  const anyIsCode = async (paths: string[]): Promise<boolean> => {
    for (const path of paths) if (await roles.isCode(path)) return true;
    return false;
  };
  const naming = (path: string, folders: string[]): string[] => {
    const isPackage = (folder: string): boolean => MANIFESTS.some((it) => files.includes(posix.join(folder, it)));
    const top = ancestorsOf(posix.dirname(path)).find(isPackage) ?? '.';
    return sources('code').flatMap(({ path: file, text }) => {
      // Another package of the workspace has its own `data` folder.
      const mayMeanIt = top === '.' || file.startsWith(`${top}/`) || text.includes(posix.basename(top));
      return mayMeanIt && !SHOWS_USE.test(file) && names(text, path, folders) ? file : [];
    });
  };

  async function isFileOfTests(path: string): Promise<boolean> {
    const folders = ancestorsOf(posix.dirname(path)).filter((it) => !holdsCode(it));
    // A test may add the extension as it runs.
    const stem = posix.join(posix.basename(posix.dirname(path)), posix.parse(path).name);
    const isNamed = sources('tests').some(
      ({ text }) => names(text, path, folders) || (stem.includes('/') && text.includes(stem)),
    );
    return isNamed && !(await anyIsCode([...naming(path, folders), ...(await graph.allImportersOf(path))]));
  }

  async function isModuleOfTests(path: string): Promise<boolean> {
    const isNamedSo = NAME_OF_FIXTURES.test(path);
    if (roles.isEntryPoint(path)) return false;
    if (!isNamedSo && !(await holdsOnlyValues(path, graph, reader))) return false;
    const users = await (isNamedSo ? usersOfFixtures(path, graph, reader, roles) : graph.allImportersOf(path));
    if (!users?.some(looksLikeTest) || (await anyIsCode(users)) || (await isSubjectOf(users, [path], graph)))
      return false;
    // A computed import names only the folder.
    return isNamedSo || !(await anyIsCode(naming(path, [posix.dirname(path)])));
  }

  async function isTestData(path: string): Promise<boolean> {
    if (OF_TOOLS.test(path) || mayBeSeed(path) || mayDefineChecks(path)) return false;
    if (isProgram(path)) return SCRIPT.test(path) && isModuleOfTests(path);
    return (DATA.test(path) || isInFolderOfTests(path)) && isFileOfTests(path);
  }

  async function isSeed(path: string): Promise<boolean> {
    // Django's `loaddata` takes the name without its extension.
    const loads = (source: string): boolean => source.includes('loaddata') && namesFile(source, path.replace(DATA, ''));
    const loading = sources('code').flatMap((it) => (loads(it.text) ? it.path : []));
    return anyIsCode([...naming(path, [posix.dirname(path)]), ...loading, ...(await graph.allImportersOf(path))]);
  }

  return { isTestData, isSeed };
}

const isOfTests = (path: string): boolean => looksLikeTest(path) || OTHER_TESTS.test(path);

/** Rust keeps its tests at the end of a source file. */
function partsOf(path: string, text: string): Record<'code' | 'tests', string> {
  if (isOfTests(path)) return { code: '', tests: text };
  const [code = '', ...tests] = text.split(RUST_TESTS);
  return { code, tests: tests.join('') };
}

function names(source: string, path: string, folders: string[]): boolean {
  return namesFile(source, path) || folders.some((folder) => namesFolder(source, folder));
}

/** A list or a table, with no function, class or import beside it. */
async function holdsOnlyValues(path: string, graph: ImportGraph, reader: TreeReader): Promise<boolean> {
  const text = reader.read(path);
  if (!COLLECTION.test(text) || /^[\w ]*\bclass \w/m.test(text)) return false;
  const { imports, functions } = await graph.outline(path);
  return imports.length + functions.length === 0;
}
