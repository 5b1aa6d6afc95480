// Rust keeps tests in its source files, so their syntax says what is test side.
import { posix } from 'node:path';
import { valueAt } from '../git/path-table.ts';
import type { Tree } from '../git/snapshot.ts';
import type { Change } from '../loop/tree.ts';
import { memoize } from '../support/memoize.ts';
import { ancestorsOf } from '../support/paths.ts';
import { type RustItem, rustItems } from '../syntax/rust-items.ts';
import { movesAmong, spliced, testsDiffer } from './rust-splice.ts';
import type { TestSideChange } from './test-side.ts';

const { basename, dirname, join } = posix;

/** The top file of a crate, or a `mod.rs`. Any other file has its modules in a folder of its own name. */
const OWNS_ITS_FOLDER = /(?:^|\/)(?:mod|lib|main|build|(?:bin|examples|benches)\/[^/]+)\.rs$/;

interface Search {
  tree: Tree;
  parse(text: string): Promise<RustItem>;
  /** A new file's `mod` line is in one of these, whatever that is called. */
  changed: string[];
}

/** A `mod name;`, and a file that it may mean. */
type Declaration = { file: string; isTest: boolean };

/** The test side of these changes to Rust source. A source file that only one tree has is code, tests and all. */
export async function rustTestSide(changes: Change[], trees: [Tree, Tree]): Promise<TestSideChange[]> {
  const parse = memoize(rustItems);
  const isIn = ({ listing }: Tree, path: string): boolean => valueAt(listing, path) !== undefined;
  const changed = changes.map(({ path }) => path);
  const found: TestSideChange[] = [];
  const sources: { change: Change; path: string; before: RustItem; after: RustItem }[] = [];
  for (const change of changes) {
    const { path } = change;
    const holders = trees.filter((tree) => isIn(tree, path));
    const owners = await Promise.all(holders.map((tree) => testModuleOwner(path, { tree, parse, changed })));
    // The file goes where its `mod` line goes.
    if (owners.every((owner) => owner && trees.every((tree) => isIn(tree, owner)))) found.push({ change });
    else {
      const [before, after] = [await parse(trees[0].reader.read(path)), await parse(trees[1].reader.read(path))];
      sources.push({ change, path, before, after });
    }
  }
  const hasMoved = movesAmong(sources);
  for (const { change, before, after } of sources) {
    if (!before.text || !after.text || !testsDiffer(before, after, hasMoved)) continue;
    const versionOf = (text: string): RustItem => (text === before.text ? before : after);
    found.push({ change, merge: (code, tests) => spliced(versionOf(code), versionOf(tests), hasMoved) });
  }
  return found;
}

/** The source file whose `#[cfg(test)] mod name;` brings this file in, directly or not. */
async function testModuleOwner(path: string, search: Search, seen = [path]): Promise<string | undefined> {
  const { tree, parse, changed } = search;
  const name = basename(path) === 'mod.rs' ? basename(dirname(path)) : basename(path, '.rs');
  const parents = ancestorsOf(dirname(path))
    .flatMap((folder) => [`${folder}.rs`, ...['mod.rs', 'lib.rs', 'main.rs'].map((file) => join(folder, file))])
    // By custom, a `#[path]` leads from `sum.rs` to `sum_tests.rs`.
    .concat(path.replace(/[_.-]tests?\.rs$/, '.rs'), changed)
    .filter((parent) => !seen.includes(parent) && valueAt(tree.listing, parent) !== undefined);
  for (const parent of new Set(parents)) {
    const text = tree.reader.read(parent);
    if (!text.includes(`mod ${name};`) && !text.includes('#[path')) continue;
    const folder = OWNS_ITS_FOLDER.test(parent) ? dirname(parent) : parent.slice(0, -'.rs'.length);
    const own = declarationsIn(await parse(text), folder, dirname(parent)).filter(({ file }) => file === path);
    if (own.length === 0) continue;
    const owner = await testModuleOwner(parent, search, [...seen, parent]);
    return owner ?? (own.every(({ isTest }) => isTest) ? parent : undefined);
  }
  return undefined;
}

/** Modules are looked for in `folder`, and a `#[path]` starts from `pathBase`. */
function declarationsIn(parent: RustItem, folder: string, pathBase = folder): Declaration[] {
  return (parent.body?.items ?? []).flatMap((item) => {
    if (!item.module) return [];
    const { name, path } = item.module;
    const place = path ? join(pathBase, path) : join(folder, name);
    if (item.body) return declarationsIn(item, place);
    return (path ? [place] : [`${place}.rs`, join(place, 'mod.rs')]).map((file) => ({ file, isTest: item.isTest }));
  });
}
