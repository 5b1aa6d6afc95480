// Test side or code? Hooks use the rules that go by path, so the parser comes in only as a type.
import { posix } from 'node:path';
import ignore from 'ignore';
import { mayDefineChecks } from '../checks/definitions.ts';
import { languageOf, TOOLCHAINS } from '../checks/toolchains/table.ts';
import { hasFolder, valueAt } from '../git/path-table.ts';
import type { Tree } from '../git/snapshot.ts';
import { memoize } from '../support/memoize.ts';
import { parseManifest, type TreeReader } from '../support/tree-reader.ts';
import type { ImportGraph } from '../syntax/import-graph.ts';
import { holdsCases } from './scan/baseline.ts';
import { hasOwnTest, isGoHelper, isHelperOf, mayBeHelper } from './test-helpers.ts';

const TEST_FOLDER =
  /(?:^|\/)(?:tests?|spec|e2e|test[-_]?(?:data|fixtures)|fixtures|__(?:tests?|snapshots|mocks|fixtures)__|[\w.]+\.Tests?)\//i;
/** Not `testing`, which many a library offers to its users. */
const TEST_KIT = /(?:^|[/._-])test(?:ing)?[-_]?(?:util|helper|kit|support)s?[/.]/i;
const SNAPSHOT = /\.(?:snap|snapshot|ambr|golden)$|\.(?:approved|verified)\.\w+$/;
/** These are modules of the crate, even in a folder named tests. */
const RUST_MODULE = /(?:^|\/)src\/.*\.rs$/;
/** Paths that runners leave out, or that people make them leave out. `src/backup/` is neither. */
const EXCLUDED_PATHS = [
  /(?:^|\/)(?:\.|(?:disabled|skipped|quarantined?|testdata)\/)/i,
  /(?:^|(?:^|\/)_*(?:tests?|specs?)_*\/)(?:_(?!_)|_*(?:skip|old|bak|wip|broken|archived?|fixtures)_*\/)/i,
  /\.(?:disabled|skip|old|bak)\.[^/]*$/i,
  /(?:^|\/)_.*\.go$/,
];
const INSTALLED =
  /(?:^|\/)(?:(?:site|dist)-packages|bower_components|third[-_]?party|Pods|\.yarn|\.terraform|pkg\/mod|\.cargo\/registry)\//;
/** Elsewhere than at a project's top, these may well be the names of its own modules. */
const AT_PROJECT_TOP = /^(.*?\/)??(?:_?vendor|vendored|\.bundle|_deps)\//;
export const MANIFESTS = ['go.mod', 'composer.json', 'Gemfile', 'Cargo.toml', 'package.json', 'pyproject.toml'];
/** These may import a fixture without making it part of the product. */
const DEVELOPMENT_ONLY = /^(?:scripts?|tools|bench\w*|\.\w+)\/|\.stories\.\w+$/;
/** Bun's `preload` outside `[test]` serves the product too, and PHPUnit's `bootstrap` may be the product itself. */
const SETUP_FILES =
  /(?<=\b(?:setupFiles\w*|globalSetup|globalTeardown|require)['"]?:|\[test\](?:\n(?!\[)|.)*?\bpreload *=|\bbootstrap=(?!.(?:\.\/)?(?:src|lib|app)\/))\s*(?:\[[^\]]*\]|[^,\n]*)/g;

/** Whether a file belongs with the tests, though it may hold none: a snapshot, a fixture, a helper or a setup file. */
export function isTestSupport(path: string): boolean {
  if (RUST_MODULE.test(path)) return false;
  return TEST_FOLDER.test(path) || SNAPSHOT.test(path) || TOOLCHAINS.some(({ testSupport }) => testSupport?.test(path));
}

/** By its name. Source that may hold its own tests, as Rust's does, is none. */
export const isTestFile = (path: string): boolean => languageOf(path) !== undefined && !languageOf(path)?.inline;

export const isTestPath = (path: string): boolean => isTestSupport(path) || isTestFile(path);

export const isExcluded = (path: string): boolean => EXCLUDED_PATHS.some((pattern) => pattern.test(path));

/** Tells other people's code: installed and vendored packages, and clones that only one of the trees has. */
export function vendoredIn(before: Pick<Tree, 'listing' | 'nested'>, after: Tree): (path: string) => boolean {
  const isInBoth = (folder: string): boolean => [before, after].every(({ listing }) => hasFolder(listing, folder));
  const clones = [...before.nested, ...after.nested].filter((folder) => !isInBoth(folder));
  return (path) => {
    if (INSTALLED.test(path) || clones.some((folder) => path.startsWith(`${folder}/`))) return true;
    const [match, parent] = path.match(AT_PROJECT_TOP) ?? [];
    return match !== undefined && (!parent || MANIFESTS.some((name) => valueAt(before.listing, parent + name)));
  };
}

/** What the config's `testSide` says of a path, if anything. The last pattern that matches wins. */
export function configuredSide(patterns: string[], folder: string): (path: string) => boolean | undefined {
  const rules = patterns.map((pattern) => ({
    isTestSide: !pattern.startsWith('!'),
    matcher: ignore({ allowRelativePaths: true }).add(pattern.replace(/^!/, '').replace(/^\.\//, '/')),
  }));
  return (path) => {
    const spellings = [path, posix.relative(`/${folder}`, `/${path}`)];
    return rules.findLast(({ matcher }) => spellings.some((it) => matcher.ignores(it)))?.isTestSide;
  };
}

export const looksLikeTest = (path: string): boolean => isTestPath(path) || TEST_KIT.test(path);

export interface RoleRules {
  configured(path: string): boolean | undefined;
  /** The package.json files and the runners' configs. */
  configs: string[];
  isCheckScript(path: string): boolean;
}

/** What the files of one tree are, by what they hold and by who imports them. */
export interface Roles {
  isTestSide(path: string): Promise<boolean>;
  /** It is the product, or the product imports it, or it is a script under test. */
  isCode(path: string): Promise<boolean>;
  isEntryPoint(path: string): boolean;
}

export function rolesIn(reader: TreeReader, graph: ImportGraph, rules: RoleRules): Roles {
  const hasCases = memoize((path: string) => holdsCases(reader, path));
  const namedIn = memoize((partOf: (text: string, path: string) => string) => {
    reader.preload?.(rules.configs);
    const named = rules.configs.flatMap((config) => {
      const names = partOf(reader.read(config), config).match(/(?<=['">])[\w./-]+(?=['"])/g) ?? [];
      return names.flatMap((name) => graph.resolve(`./${name}`, config));
    });
    return new Set(named);
  });

  /** The tests, helpers and configs that import a file, directly or not. Undefined when the product does. */
  async function testsUsing(path: string): Promise<string[] | undefined> {
    const users = new Set([path]);
    for (const file of users) {
      if (hasCases(file)) continue;
      if (namedIn(entryPoints).has(file)) return undefined;
      for await (const importer of graph.importersOf(file)) {
        if (!users.has(importer) && (await isProduct(importer))) return undefined;
        users.add(importer);
      }
    }
    return [...users].slice(1);
  }

  const isProduct = memoize(async (path: string): Promise<boolean> => {
    const isTooling = DEVELOPMENT_ONLY.test(path) || rules.configs.includes(path) || rules.isCheckScript(path);
    if (rules.configured(path) ?? (looksLikeTest(path) || isTooling || namedIn(setupFiles).has(path))) return false;
    return !(await isHelperOf(await graph.allImportersOf(path, looksLikeTest), path, graph, reader));
  });

  async function isTestSide(path: string): Promise<boolean> {
    if (await isGoHelper(path, graph, reader)) return true;
    const isNamedSo = looksLikeTest(path) || namedIn(setupFiles).has(path);
    const users = isNamedSo || mayBeHelper(path, reader) ? await testsUsing(path) : undefined;
    if (!users) return false;
    // It has a test's name only by unittest's pattern.
    const mayBeOffered = path.endsWith('/testing.py') && !isTestSupport(path) && !hasCases(path);
    if (isNamedSo) return !(mayBeOffered && (await hasOwnTest(users, [path], graph)));
    return (
      users.some((it) => looksLikeTest(it) || rules.configs.includes(it)) && isHelperOf(users, path, graph, reader)
    );
  }

  async function isCode(path: string): Promise<boolean> {
    const mayBeTool = DEVELOPMENT_ONLY.test(path) || mayDefineChecks(path);
    const users = !mayBeTool && (await isProduct(path)) ? undefined : await testsUsing(path);
    return !users || (mayBeTool && !looksLikeTest(path) && users.some(hasCases));
  }

  return { isTestSide, isCode, isEntryPoint: (path) => namedIn(entryPoints).has(path) };
}

function entryPoints(manifest: string, path: string): string {
  const { main, module, exports, bin, private: isPrivate } = parseManifest(manifest).fields;
  // A workspace's private package is what its importers make of it: it may well be the tests' kit.
  if (isPrivate && path.includes('/')) return '';
  const built = JSON.stringify([main, module, exports, bin]);
  return built + built.replace(/\b(?:dist|build|lib)\//g, 'src/');
}

const setupFiles = (config: string): string => config.match(SETUP_FILES)?.join() ?? '';
