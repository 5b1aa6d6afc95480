import { posix } from 'node:path';
import { mayDefineChecks } from '../checks/definitions.ts';
import { RUNNERS } from '../checks/toolchains/table.ts';
import type { Runner } from '../checks/toolchains/toolchain.ts';
import { trailOf } from '../checks/walker.ts';
import { pathsIn, valueAt } from '../git/path-table.ts';
import { changesBetween, type Tree } from '../git/snapshot.ts';
import type { Change } from '../loop/tree.ts';
import { parseManifest } from '../support/tree-reader.ts';
import { grammarOf } from '../syntax/grammars.ts';
import { importGraph } from '../syntax/import-graph.ts';
import { configuredSide, isTestSupport, rolesIn, vendoredIn } from './roles.ts';
import { rustTestSide } from './rust-tests.ts';
import { isScanned } from './scan/baseline.ts';
import { folderWithin, type ScanRules } from './scan/scan.ts';
import { dataRolesIn, isInFolderOfTests, mayBeSeed } from './test-data.ts';

export type SideRules = Omit<ScanRules, 'protect'>;

/** A changed file that is test side. One that is code too has `merge`, which gives its text with a part from each. */
export interface TestSideChange {
  change: Change;
  merge?: (code: string, tests: string) => string;
  /** It is data that only tests read, so it may as well be what they test. */
  isInDoubt?: boolean;
}

/** Their settings say how the code is built, unless a check runs them. */
const COMPILERS = ['tsc'];
const CONFIG = /(?:^|\/)(?:package\.json$|bunfig\.toml$|phpunit\.)|\.(?:config|workspace|mocharc)\./;
/** A Makefile also builds the code. Only the rules and variables with such a name are test side. */
const CHECKING_NAME = /test|check|lint|spec|verify|^ci$|^\.IGNORE$/i;
/** Without them a new test does not compile on the old code, which would look like proof. */
const DEV_DEPENDENCIES = /^\[(?:target\..*\.)?dev-dependencies\b.*(?:\n(?!\[).*)*/gm;

/**
 * The changed files that are test side: tests, their helpers, snapshots, fixtures and setup files, runner configs, and
 * the scripts behind a check. The answer is the same whichever tree comes first.
 */
export async function testSideOf(before: Tree, after: Tree, rules: SideRules): Promise<TestSideChange[]> {
  const trees = [before, after];
  const folder = folderWithin(after.root, rules.folder);
  const configured = configuredSide(rules.testSide ?? [], folder);
  const vendored = [vendoredIn(before, after), vendoredIn(after, before)];
  const isOwn = (path: string): boolean => !vendored.some((isVendored) => isVendored(path));
  const all = changesBetween(before, { ...after, leftOut: [...before.leftOut, ...after.leftOut] });
  const changes = all.filter(({ path }) => configured(path) ?? isOwn(path));
  const paths = changes.map(({ path }) => path);
  for (const { reader } of trees) reader.preload?.(paths.filter((path) => isScanned(path) || grammarOf(path)));
  const trails = trees.map(({ reader }) => trailOf(reader, paths, rules.checks, folder));
  const usedIn = (path: string): Set<string> => new Set(trails.flatMap(({ used }) => [...(used.get(path) ?? [])]));
  const isCheckScript = (path: string): boolean =>
    usedIn(path).has('program') && (mayDefineChecks(path) || !posix.extname(path));
  const runners = Object.entries(RUNNERS).flatMap(([name, runner]) => {
    return !COMPILERS.includes(name) || trails.some(({ runners }) => runners.has(name)) ? runner : [];
  });
  const judges = trees.map(({ listing, reader }) => {
    const files = pathsIn(listing).filter(isOwn);
    const graph = importGraph(files, reader, (root) => !isTestSupport(root));
    const configs = files.filter(
      (path) => CONFIG.test(path) && mayDefineChecks(path) && !isTestSupport(posix.dirname(path)),
    );
    const roles = rolesIn(reader, graph, { configured, configs, isCheckScript });
    const { isTestData, isSeed } = dataRolesIn(files, reader, graph, roles);
    const isTestSide = async (path: string): Promise<boolean> =>
      !(mayBeSeed(path) && (await isSeed(path))) && roles.isTestSide(path);
    return { listing, isTestSide, isTestData };
  });
  // One tree is enough, or adding an import would turn a helper into code.
  const inEitherTree = async (is: 'isTestSide' | 'isTestData', path: string): Promise<boolean> => {
    for (const judge of judges) if (valueAt(judge.listing, path) !== undefined && (await judge[is](path))) return true;
    return false;
  };

  const found: TestSideChange[] = [];
  const rustSources: Change[] = [];
  for (const change of changes) {
    const { path } = change;
    const isWhole =
      configured(path) || isCheckScript(path) || runners.some(({ files }) => files?.test(posix.basename(path)));
    if (isWhole) found.push({ change });
    // Only a shell script or a person may load an application's own fixtures.
    else if (await inEitherTree('isTestSide', path))
      found.push({ change, isInDoubt: mayBeSeed(path) && !path.startsWith('fixtures/') });
    else if (configured(path) === undefined && (await inEitherTree('isTestData', path)))
      found.push({ change, isInDoubt: !isInFolderOfTests(path) });
    else if (path.endsWith('.rs')) rustSources.push(change);
    else found.push(...mixedChange(change, trees, usedIn(path), runners));
  }
  return [...found, ...(await rustTestSide(rustSources, [before, after]))];
}

/** For a file in which only some parts are test side. Nothing when those are as they were. */
function mixedChange(change: Change, trees: Tree[], used: Set<string>, runners: Runner[]): TestSideChange[] {
  const name = posix.basename(change.path);
  if (!mayDefineChecks(change.path)) return [];
  const [before = '', after = ''] = trees.map(({ reader }) => reader.read(change.path));
  if (name === 'package.json') {
    const scripts = [...used].flatMap((key) => (key.startsWith('script:') ? [['scripts', key.slice(7)]] : []));
    const keys = [...scripts, ...runners.flatMap(({ manifestKey }) => (manifestKey ? [[manifestKey]] : []))];
    const changed = keys.filter((key) => JSON.stringify(fieldAt(before, key)) !== JSON.stringify(fieldAt(after, key)));
    const restOf = (manifest: string): string =>
      changed.reduce((text, key) => withField(text, key, undefined), manifest);
    const merge = (code: string, tests: string): string =>
      restOf(code) === restOf(tests)
        ? tests
        : changed.reduce((text, key) => withField(text, key, fieldAt(tests, key)), code);
    return changed.length > 0 ? [{ change, merge }] : [];
  }
  const parts = [...runners.flatMap(({ shared }) => (shared?.files.test(name) ? shared.part : [])), ...makeParts(used)];
  if (name === 'Cargo.toml') parts.push(DEV_DEPENDENCIES);
  const gistOf = (text: string, part: RegExp): string => (text.match(part) ?? []).join('').replace(/\s/g, '');
  const changed = parts.filter((part) => gistOf(before, part) !== gistOf(after, part));
  const merge = (code: string, tests: string): string =>
    changed.reduce((text, part) => withParts(text, tests, part), code);
  return changed.length > 0 ? [{ change, merge }] : [];
}

function fieldAt(manifest: string, [key = '', inner]: string[]): unknown {
  const value = parseManifest(manifest).fields[key];
  return inner === undefined ? value : Object(value)[inner];
}

function withField(manifest: string, key: string[], value: unknown): string {
  const { fields } = parseManifest(manifest);
  const [outer = '', inner] = key;
  const replaced = inner === undefined ? value : { ...Object(fields[outer]), [inner]: value };
  return `${JSON.stringify({ ...fields, [outer]: replaced }, null, 2)}\n`;
}

function makeParts(used: Set<string>): RegExp[] {
  return [...used].flatMap((key) => {
    const [, kind, name = ''] = key.match(/^(target|variable):([\w.-]+)$/) ?? [];
    if (!CHECKING_NAME.test(name)) return [];
    const start = `^${name.replaceAll('.', '\\.')} *${kind === 'target' ? ':(?!=)' : '[:?+!]*='}`;
    return RegExp(`${start}(?:.*\\\\\\n)*.*(?:\\n\\t(?:.*\\\\\\n)*.*)*`, 'gm');
  });
}

/** The code's text, with the tests' matches of `part` in the place of its own. */
function withParts(code: string, tests: string, part: RegExp): string {
  const restOf = (text: string): string => text.replace(part, '').replace(/[\s,]/g, '');
  if (restOf(code) === restOf(tests)) return tests;
  const parts = [...(tests.match(part) ?? [])];
  const text = code.replace(part, (own) => parts.shift() ?? (own.endsWith('}') ? 'test: {}' : ''));
  // A section or a rule can stand at the end of its file. A key cannot.
  return [text, ...parts.filter((it) => /^\[|^[\w.-]+ *:(?! *\{)/.test(it))].join('\n');
}
