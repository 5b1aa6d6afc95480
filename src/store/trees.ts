import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { catchUp } from '../git/trees/mirror.ts';
import { TreeStore } from '../git/trees/tree-store.ts';
import type { Place } from '../loop/tree.ts';
import { copiesFolder, copyFile, loopFile, stateFolder, TURN_LOOP_ID } from './layout.ts';

/** The stored trees of all loops that began in `root`, mirrored in the home folder, where `git clean` does not reach. */
export function treeStoreOf({ root, id = '' }: { root: string; id?: string }, place: Place): TreeStore {
  if (TURN_LOOP_ID.test(id))
    return new TreeStore(loopFile({ root, id }, 'trees'), place, copyFile({ root, id }, 'trees'));
  const [folder, mirror] = foldersOf(root);
  return new TreeStore(folder, place, mirror);
}

/** For hooks, whose bundle then need not hold the rest of the store. */
export function catchUpTrees(root: string): void {
  catchUp(...foldersOf(root));
}

function foldersOf(root: string): [folder: string, mirror?: string] {
  const inHome = join(copiesFolder(root), 'trees');
  return existsSync(root) ? [join(stateFolder(root), 'trees'), inHome] : [inHome];
}
