import { posix } from 'node:path';
import { pathsIn } from '../git/path-table.ts';
import { childOf, foldersOf, fromRaw } from '../git/raw-path.ts';
import type { Tree } from '../git/snapshot.ts';
import { MODE } from '../git/trees/files.ts';
import { type StoredTree, storedTree } from '../git/trees/stored-tree.ts';
import type { TestResult } from '../loop/test-result.ts';
import type { Change } from '../loop/tree.ts';
import { ancestorsOf } from '../support/paths.ts';
import { escapeRegExp } from '../support/regexp.ts';
import { withWantedCases } from './case-spans.ts';
import type { Subject } from './experiments.ts';
import { isTestFile } from './roles.ts';
import { holdsCases, testsIn } from './scan/baseline.ts';
import { groupedBy, TestIndex, type TestRun, testsOf } from './verdict/test-run.ts';
import type { TreeChange } from './verdict/tree-change.ts';

// On another tree, only the test files that matter run. The others are taken out of the checkout, which serves any runner.

/** Below this, the whole baseline is worth its time: it gives the counts from before the change. */
const SLOW_SUITE_MS = 10_000;

/** What a runner calls a test's file. Go names its folder. */
export const resultFileOf = (path: string): string => (path.endsWith('_test.go') ? posix.dirname(path) : path);
/** A snapshot goes with its test file: Jest fails on one that is left alone. */
export const ownerOf = (path: string): string => path.replace(/__snapshots__\/([^/]+)\.snap$/, '$1');

export function untouchedFiles(
  run: TestRun,
  durationMs: number,
  { testSide, editedSupport = [] }: TreeChange,
  [base, final]: [Tree, StoredTree],
): Pick<Subject, 'untouched' | 'untouchedOnBase'> {
  const touched = testSide.map(({ path }) => ownerOf(path));
  const hasCases = (path: string): boolean => [base, final].some(({ reader }) => holdsCases(reader, path));
  if (!touched.every(hasCases) || editedSupport.some(({ usedBy }) => !usedBy))
    return { untouched: [], untouchedOnBase: [] };

  const results = groupedBy(testsOf(run), ({ file }) => [file]);
  const ownFiles = [...final.files.keys()].map(fromRaw).filter(isTestFile);
  const changed = new Set(touched.map(resultFileOf));
  const files = ownFiles.filter((path) => results.has(resultFileOf(path)) && !changed.has(resultFileOf(path)));
  final.reader.preload?.(files);
  const needed = new Set(neededBeside(testSide, files, final).map(resultFileOf));
  const untouched = [...new Set(files.map(resultFileOf))].filter((file) => !needed.has(file));
  if (durationMs < SLOW_SUITE_MS || touched.length === 0) return { untouched, untouchedOnBase: [] };
  // The code can stop a test from running. Where fewer ran than are written, only the baseline tells whether it did.
  const isShort = (path: string): boolean => {
    const tests = results.get(resultFileOf(path)) ?? [];
    return (
      tests.some(({ status }) => status !== 'passed') || tests.length < (testsIn(final.reader, path)?.cases.length ?? 0)
    );
  };
  const short = new Set(files.filter(isShort).map(resultFileOf));
  return { untouched, untouchedOnBase: untouched.filter((file) => !short.has(file)) };
}

/** The test files that may import a touched one. And a neighbour of each new one, since a runner fails with no test at all. */
function neededBeside(testSide: Change[], files: string[], { reader }: Tree): string[] {
  const importing = filesMentioning(
    testSide.map(({ path }) => posix.parse(path).name),
    files,
    { reader },
  );
  const neighbours = testSide.flatMap(({ path, kind }) => {
    if (kind !== 'added' || path.endsWith('.go')) return [];
    const sizeOf = (file: string): number => reader.read(file).length;
    const within = ancestorsOf(posix.dirname(path)).map((folder) =>
      files.filter((file) => folder === '.' || file.startsWith(`${folder}/`)),
    );
    return within.find(({ length }) => length > 0)?.sort((a, b) => sizeOf(a) - sizeOf(b))[0] ?? [];
  });
  return [...importing, ...neighbours];
}

/** The files of the results that may rest on this one. Undefined when any may, as with a file that the runner loads. */
export function resultFilesUsing(path: string, final: Tree): string[] | undefined {
  const hasCases = (file: string): boolean => holdsCases(final.reader, file);
  // Cargo names only the top file of a test's crate.
  if (path.endsWith('.rs')) return undefined;
  if (hasCases(ownerOf(path))) return [resultFileOf(ownerOf(path))];
  const files = pathsIn(final.listing).filter((file) => file !== path && isTestFile(file));
  final.reader.preload?.(files);
  const users = filesMentioning([posix.parse(path).name], files, final);
  return users.length > 0 && users.every(hasCases) ? users.map(resultFileOf) : undefined;
}

export function filesMentioning(names: string[], files: string[], { reader }: Pick<Tree, 'reader'>): string[] {
  const mention = RegExp(`\\b(?:${names.map(escapeRegExp).join('|')})\\b`);
  return names.length > 0 ? files.filter((file) => mention.test(reader.read(file))) : [];
}

export function withoutTestFiles(tree: StoredTree, omit: string[]): StoredTree {
  const omitted = new Set(omit);
  const isOmitted = (path: string): boolean => isTestFile(path) && omitted.has(resultFileOf(path));
  if (omit.length === 0) return tree;
  const kept = new Map([...tree.files].filter(([path]) => !isOmitted(ownerOf(fromRaw(path)))));
  // A runner's config may name a folder that is now empty.
  const folders = foldersOf(kept.keys());
  const emptied = [...foldersOf(tree.files.keys())].filter((folder) => !folders.has(folder));
  const blob = emptied.length > 0 ? tree.repository.writeBlob(Buffer.alloc(0)) : '';
  for (const folder of emptied) kept.set(childOf(folder, '.gitkeep'), { mode: MODE.plain, blob });
  return storedTree(tree, kept, tree.repository);
}

/** In the files of these tests, no other test is left. */
export function withOnlyCases(tree: StoredTree, tests: TestResult[]): StoredTree {
  const index = new TestIndex(tests);
  const files = new Map(tree.files);
  for (const [rawPath, { mode, crlf }] of tree.files) {
    const path = fromRaw(rawPath);
    if (!isTestFile(path) || !index.covers(path) || mode === MODE.link) continue;
    const text = tree.reader.read(path);
    const kept = withWantedCases(path, text, (name) => index.find(path, name).length > 0);
    if (kept !== text) files.set(rawPath, { mode, crlf, blob: tree.repository.writeBlob(Buffer.from(kept)) });
  }
  return storedTree(tree, files, tree.repository);
}
