import { pathsIn } from '../git/path-table.ts';
import type { Tree } from '../git/snapshot.ts';
import { type ImportGraph, importGraph } from '../syntax/import-graph.ts';
import { isTestSupport } from './roles.ts';

/** The imports among a tree's files. */
export const graphOf = (tree: Tree): ImportGraph =>
  importGraph(pathsIn(tree.listing), tree.reader, (root) => !isTestSupport(root));
