import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifWritable, isFolder, makePrivateFolder, namesIn, replaceFile } from '../../support/files.ts';

/** Where a store names its trees, each by its fingerprint. */
export const TREE_REFS = 'refs/trees';

/** Gives a store and its mirror what only the other has. When they agree, it costs two directory listings. */
export function catchUp(folder: string, mirror?: string): void {
  if (!mirror) return;
  const [ours, theirs] = [namesIn(join(folder, TREE_REFS)), namesIn(join(mirror, TREE_REFS))];
  const all = new Set([...ours, ...theirs]);
  if (theirs.length < all.size) copyMissing(folder, mirror);
  if (ours.length < all.size) copyMissing(mirror, folder);
}

/** Objects and refs never change, so a file that is there is the same, unless a crash has left it empty. */
export function copyMissing(from: string, to: string): void {
  const pathsUnder = (name: string): string[] =>
    isFolder(`${from}/${name}`) ? readdirSync(`${from}/${name}`).map((it) => `${name}/${it}`) : [];
  const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  ifWritable(() => {
    // Refs are listed first and copied last, so that none comes without its objects.
    const refs = pathsUnder(TREE_REFS);
    const paths = [...pathsUnder('objects').flatMap(pathsUnder), ...refs].filter((path) =>
      /[\da-f]{12}(?:\.pack|\.idx)?$/.test(path),
    );
    if (refs.length === 0) return;
    makePrivateFolder(to);
    for (const path of ['.gitignore', 'info/attributes', 'config', 'HEAD', ...paths])
      if (sizeOf(`${to}/${path}`) === 0) replaceFile(join(to, path), readFileSync(join(from, path)));
  });
}
