// The test side of a change, parsed, and what each file's edit may have done to the old tests.
import { posix } from 'node:path';
import { pathsIn } from '../../git/path-table.ts';
import type { Tree } from '../../git/snapshot.ts';
import type { Change } from '../../loop/tree.ts';
import { memoize } from '../../support/memoize.ts';
import { ancestorsOf } from '../../support/paths.ts';
import type { ImportGraph } from '../../syntax/import-graph.ts';
import { allIn, gistOfShape, type Shape } from '../../syntax/shape.ts';
import { looksLikeTest } from '../roles.ts';
import { filesMentioning } from '../selection.ts';
import { graphOf } from '../tree-graph.ts';
import { Additions } from './additions.ts';
import { keepsImports } from './import-edits.ts';
import { declaredIn, moduleMocksIn } from './statements.ts';
import { pairCases, type TestFile, testFileOf } from './test-file.ts';

/** A tree whose files are parsed once, when they are asked for. */
export interface ParsedTree extends Tree {
  graph: ImportGraph;
  parsed(path: string): Promise<TestFile | undefined>;
  /** The test files and helpers that import this one, directly or not. */
  importingTests(path: string): Promise<string[]>;
}

export interface ParsedChange {
  base: ParsedTree;
  final: ParsedTree;
  /** The changed files that are wholly test side. */
  changes: Change[];
  /** What those files declare, and did not before. */
  newNames: Set<string>;
  /** Undefined where we cannot parse the file. */
  editOf(path: string): Promise<FileEdit | undefined>;
}

export interface FileEdit {
  /** Each old case. One that is gone has no `fate`. */
  cases: { name: string; fate?: 'same' | 'extended' | 'rewritten' }[];
  /** The names of the new cases. */
  added: string[];
  /** Nothing beside the cases could make one easier to pass. */
  keepsSetUp: boolean;
}

export async function parsedChange(before: Tree, after: Tree, changes: Change[]): Promise<ParsedChange> {
  const [base, final] = [parsedTree(before), parsedTree(after)];
  const newNames = new Set<string>();
  for (const { path } of changes) {
    const old = new Set(await declaredInFile(path, base));
    for (const name of await declaredInFile(path, final)) if (!old.has(name)) newNames.add(name);
  }
  const editOf = memoize((path: string) => compareFiles(change, path, path));
  const change: ParsedChange = { base, final, changes, newNames, editOf };
  return change;
}

function parsedTree(tree: Tree): ParsedTree {
  const graph = graphOf(tree);
  const importingTests = memoize(async (path: string) => {
    const files = new Set([path]);
    for (const file of files) for await (const it of graph.importersOf(file, looksLikeTest)) files.add(it);
    return [...files].slice(1);
  });
  const parsed = memoize((path: string) => testFileOf(path, tree.reader.read(path)));
  return { ...tree, graph, parsed, importingTests };
}

export async function compareFiles(change: ParsedChange, path: string, newPath: string): Promise<FileEdit | undefined> {
  const [old, now] = [await change.base.parsed(path), await change.final.parsed(newPath)];
  if (!old || !now) return undefined;
  const pairs = pairCases(old, now);
  const paths = [...new Set([newPath, ...change.changes.map((it) => it.path)])];
  const inherited = await inheritedBy(path, change.base);
  const additions = new Additions({
    old,
    now,
    pairs,
    isUsed: (name, { text }) =>
      paths.reduce((sum, it) => sum + countOf(name, change.final.reader.read(it)), 0) > countOf(name, text),
    isInherited: (name) => filesMentioning([name], inherited, change.base).length > 0,
    newNames: change.newNames,
  });
  const cases = old.cases.map((it): FileEdit['cases'][number] => {
    const { name, statement } = it;
    const heir = pairs.get(it);
    if (!heir) return { name };
    if (gistOfShape(statement) === gistOfShape(heir.statement)) return { name, fate: 'same' };
    return { name, fate: additions.keepCase(it, heir) ? 'extended' : 'rewritten' };
  });
  const oldMocks = new Set(moduleMocksIn(old.root).map(({ parts }) => mockedBy(parts)));
  const keepsMocks = moduleMocksIn(now.root).every(({ parts }) => oldMocks.has(mockedBy(parts)));
  const oldNames = new Set([...old.cases, ...pairs.values()].map(({ name }) => name));
  const added = now.cases.flatMap(({ name }) => (oldNames.has(name) ? [] : name));
  return { cases, added, keepsSetUp: keepsMocks && additions.keepSetUp() && (await keepsImports(old, now, change)) };
}

const mockedBy = (parts: Shape[]): string => parts.map((it) => gistOfShape(it)).join();
const countOf = (name: string, text: string): number => text.split(/[^\w$]+/).filter((it) => it === name).length;

/** The old files whose fixtures and base classes this one has, or that have its own. */
async function inheritedBy(path: string, { graph, listing }: ParsedTree): Promise<string[]> {
  const folder = posix.dirname(path);
  const isBelow = (it: string): boolean => it.endsWith('.py') && ancestorsOf(posix.dirname(it)).includes(folder);
  const below = path.endsWith('conftest.py') ? pathsIn(listing).filter(isBelow) : [];
  const conftests = ancestorsOf(folder).map((it) => posix.join(it, 'conftest.py'));
  return [...(await graph.importsOf(path)), ...conftests, ...below].filter(looksLikeTest);
}

async function declaredInFile(path: string, { parsed }: ParsedTree): Promise<string[]> {
  const file = await parsed(path);
  return file ? allIn(file.root).flatMap(declaredIn) : [];
}
