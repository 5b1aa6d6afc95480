// Whether a file's old names still mean what they meant, and its new imports do nothing to its old tests.
import { posix } from 'node:path';
import { gistOfShape } from '../../syntax/shape.ts';
import { looksLikeTest } from '../roles.ts';
import { type Import, importsIn, isImport } from './imports.ts';
import type { ParsedChange, ParsedTree } from './parsed-change.ts';
import { freeNamesIn, isHook, isInert, moduleMocksIn, sharedSetUpIn } from './statements.ts';
import type { TestFile } from './test-file.ts';

export async function keepsImports(old: TestFile, now: TestFile, change: ParsedChange): Promise<boolean> {
  const [oldImports, newImports] = [importsIn(old.root), importsIn(now.root)];
  const [oldNames, newNames] = [freeNamesIn(old.root), freeNamesIn(now.root)];
  const isDropped = ({ name }: Import): boolean => !newImports.some((it) => it.name === name);
  // A name that is still used would now be a global, or someone else's.
  if (oldImports.some((it) => isDropped(it) && newNames.has(it.name))) return false;

  const loaded = new Set(await change.base.graph.importsOf(old.path));
  for (const it of newImports) {
    const namesakes = oldImports.filter(({ name }) => name === it.name);
    const was = namesakes.find(({ picked }) => picked === it.picked);
    if (was ? !(await isSameModule([old, was], [now, it], change)) : oldNames.has(it.name)) return false;
    if (was) for (const path of change.final.graph.resolve(it.source, now.path)) loaded.add(path);
  }
  return !(await loadsSetUp(now.path, loaded, change));
}

/** A module that has only moved is the same. */
async function isSameModule(
  [old, was]: [TestFile, Import],
  [now, is]: [TestFile, Import],
  { base, final }: ParsedChange,
): Promise<boolean> {
  const isWrittenAlike = was.source.replace(/^node:/, '') === is.source.replace(/^node:/, '');
  if (isWrittenAlike && (posix.dirname(old.path) === posix.dirname(now.path) || !is.source.startsWith('.')))
    return true;
  const [[from], [to]] = [base.graph.resolve(was.source, old.path), final.graph.resolve(is.source, now.path)];
  if (!from || !to) return false;
  const contentOf = async (tree: ParsedTree, path: string): Promise<string> => {
    const file = await tree.parsed(path);
    return file ? gistOfShape(file.root, isImport) : tree.reader.read(path);
  };
  return from === to || (await contentOf(base, from)) === (await contentOf(final, to));
}

/** A helper that the file did not load before may mock or hook as it loads. One that is new may run nothing at all. */
async function loadsSetUp(path: string, loaded: Set<string>, { final, changes }: ParsedChange): Promise<boolean> {
  const files = new Set([path]);
  for (const importer of files) {
    for (const helper of await final.graph.importsOf(importer)) {
      const kind = changes.find((it) => it.path === helper)?.kind;
      if (loaded.has(helper) || files.has(helper) || !(kind || looksLikeTest(helper))) continue;
      files.add(helper);
      const root = (await final.parsed(helper))?.root;
      if (!root) continue;
      const runs = kind === 'added' && !root.parts.every((it) => isImport(it) || isInert(it));
      const isAutomatic = root.parts.some((it) => it.kind === 'decorated_definition' && isHook(it));
      if (runs || isAutomatic || moduleMocksIn(root).length + sharedSetUpIn(root).length > 0) return true;
    }
  }
  return false;
}
