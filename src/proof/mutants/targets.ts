import { posix } from 'node:path';
import { pathsIn } from '../../git/path-table.ts';
import type { Tree } from '../../git/snapshot.ts';
import type { Change } from '../../loop/tree.ts';
import { mutableLanguageOf } from '../../syntax/languages.ts';
import type { Scope } from '../../syntax/mutants.ts';
import { looksLikeTest } from '../roles.ts';
import { graphOf } from '../tree-graph.ts';
import { type ChangedSource, changedLines, isProductSource } from './changed-lines.ts';

const MAX_FILES_UNDER_TEST = 20;

/** A file to mutate, and where. */
export interface Target {
  path: string;
  scope: Scope;
}

export const changedTargets = (sources: ChangedSource[]): Target[] =>
  sources.map(({ path, lines }) => ({ path, scope: { lines } }));

/** When only tests changed: the functions that their new lines name, in the code that they import or lie beside. */
export async function targetsUnderTest(base: Tree, final: Tree, testSide: Change[]): Promise<Target[]> {
  const code = pathsIn(final.listing).filter((path) => isProductSource(path) && !looksLikeTest(path));
  const graph = graphOf(final);
  const [words, files] = [new Set<string>(), new Set<string>()];
  for (const { path } of testSide.filter((it) => it.kind !== 'deleted' && mutableLanguageOf(it.path))) {
    const text = final.reader.read(path);
    const lines = changedLines(base.reader.read(path), text);
    const added = text
      .split('\n')
      .filter((line, index) => lines.has(index + 1) && !/^\s*(?:import|from|use)\b|\brequire\(/.test(line));
    for (const word of added.join('\n').match(/[\w$]+[?!]?/g) ?? []) words.add(word);
    const imported = [...(await graph.importsOf(path))];
    // An index file only passes the code on.
    for (const file of [...imported]) imported.push(...(await graph.importsOf(file)));
    for (const file of [...imported.filter((it) => code.includes(it)), ...code.filter((it) => isBeside(path, it))])
      files.add(file);
  }
  return [...files]
    .slice(0, MAX_FILES_UNDER_TEST)
    .map((path) => ({ path, scope: { isWanted: (name) => words.has(name) } }));
}

/** The test is named after the file, or is in its Go package or Rust crate. */
function isBeside(test: string, path: string): boolean {
  const stem = posix.parse(test).name.replace(/^test_|[._]?(?:tests?|spec)$/i, '');
  const folders = /\.(?:go|rs)$/.test(path) ? [posix.dirname(test), posix.join(test, '../../src')] : [];
  return posix.parse(path).name === stem || folders.includes(posix.dirname(path));
}
