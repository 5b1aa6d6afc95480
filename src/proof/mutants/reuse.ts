import type { Tree } from '../../git/snapshot.ts';
import type { Change } from '../../loop/tree.ts';
import type { ImportGraph } from '../../syntax/import-graph.ts';
import { isTestSupport } from '../roles.ts';
import { holdsCases } from '../scan/baseline.ts';
import { onlyGainedCases } from '../test-edits.ts';
import { graphOf } from '../tree-graph.ts';
import type { Fate } from './fate.ts';

// After an edit, only the mutants that it could alter are tried again.

/** How a tree differed from the baseline. */
export interface TreeNotes {
  /** For each changed file, the digest of its content. */
  contents: Record<string, string>;
  /** The text of those that hold tests. */
  tests: Record<string, string>;
}

/** By the mutant's key. */
export type Fates = Record<string, Fate & { file: string }>;

const PROSE = /\.(?:md|markdown|rst|adoc)$|(?:^|\/)(?:LICEN[CS]E|progress)(?:\.txt)?$/i;
/** Here a file reaches another only by importing it. */
const WITH_IMPORTS = /\.(?:[cm]?[jt]sx?|py)$/;

export function notesOn({ reader }: Tree, changes: Change[], testSide: Change[]): TreeNotes {
  const tests = testSide.filter(({ path }) => !path.endsWith('.rs') && holdsCases(reader, path));
  return {
    contents: Object.fromEntries(changes.map(({ path, content }) => [path, content])),
    tests: Object.fromEntries(tests.map(({ path }) => [path, reader.read(path)])),
  };
}

export async function fatesThatHold(
  fates: Fates,
  earlier: TreeNotes,
  now: TreeNotes,
  [base, final]: [Tree, Tree],
): Promise<Fates> {
  const paths = new Set([earlier, now].flatMap(({ contents }) => Object.keys(contents)));
  const edited = [...paths].filter((path) => earlier.contents[path] !== now.contents[path] && !PROSE.test(path));
  const isTest = (path: string): boolean => path in earlier.tests || path in now.tests;
  const [tests, code] = [edited.filter(isTest), edited.filter((path) => !isTest(path))];
  if (code.some((path) => !WITH_IMPORTS.test(path) || isTestSupport(path) || !final.reader.read(path))) return {};

  const graph = graphOf(final);
  const altered = new Set<string>();
  for (const file of new Set(Object.values(fates).map((it) => it.file))) {
    for (const path of code)
      if (!WITH_IMPORTS.test(file) || (await reaches(graph, file, path)) || (await reaches(graph, path, file)))
        altered.add(file);
  }
  const textBefore = (path: string): string => earlier.tests[path] ?? base.reader.read(path);
  const reworked = tests.filter((path) => !onlyGainedCases(path, textBefore(path), final.reader.read(path)));
  // Go names a test's folder, and some runners no file.
  const isIntact = ({ file = '.' }): boolean => !reworked.some((path) => file === '.' || path.startsWith(file));
  const holds = (it: Fates[string]): boolean => {
    if (altered.has(it.file)) return false;
    if (it.fate !== 'caught') return it.fate === 'unbuilt' || tests.length === 0;
    return it.by.length > 0 ? it.by.every(isIntact) : reworked.length === 0;
  };
  return Object.fromEntries(Object.entries(fates).filter(([, it]) => holds(it)));
}

async function reaches(graph: ImportGraph, from: string, to: string): Promise<boolean> {
  const seen = new Set([from]);
  for (const path of seen) if (!seen.has(to)) for (const next of await graph.importsOf(path)) seen.add(next);
  return seen.has(to);
}
