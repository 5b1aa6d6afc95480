import { mayDefineChecks } from '../checks/definitions.ts';
import { fromRaw } from '../git/raw-path.ts';
import { MODE } from '../git/trees/files.ts';
import { type StoredTree, storedTree } from '../git/trees/stored-tree.ts';
import { grammarOf } from '../syntax/grammars.ts';
import { looksLikeTest } from './roles.ts';

/** No language can load this, and PHP would only print it without the tag. */
const BROKEN_SOURCE = '<?php )( ralph-hooks broke this copy, to see whether the tests load it\n';

/** A change of these needs no canary, as a compiler reads them where they lie. They are broken with the rest. */
const COMPILED = /\.(?:rs|kt|scala|cs|swift|c|cc|cpp)$/;

/** The tree with every source file broken. Tests that pass on it get their code from somewhere else. */
export function canaryOf(tree: StoredTree): StoredTree {
  return withBroken(tree, (path) => isSource(path) || COMPILED.test(path));
}

/** The same with its tests broken too. What a run is refused there, a tool wanted. */
export function toolsAloneOf(canary: StoredTree): StoredTree {
  return withBroken(canary, (path) => looksLikeTest(path) && grammarOf(path) !== undefined && !mayDefineChecks(path));
}

function withBroken(tree: StoredTree, isBroken: (path: string) => boolean): StoredTree {
  const broken = { mode: MODE.executable, blob: tree.repository.writeBlob(Buffer.from(BROKEN_SOURCE)) };
  const files = new Map(tree.files);
  for (const [path, { absent }] of files) if (!absent && isBroken(fromRaw(path))) files.set(path, broken);
  return storedTree(tree, files, tree.repository);
}

/** Code or a test, in any language that we know. */
export const isProgram = (path: string): boolean => grammarOf(path) !== undefined || COMPILED.test(path);

export const isSource = (path: string): boolean =>
  grammarOf(path) !== undefined && !looksLikeTest(path) && !mayDefineChecks(path);
