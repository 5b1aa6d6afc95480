import { existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isInside } from '../support/paths.ts';

/** Code reaches what lies beside the project by `../`, so those of the `shared` paths are linked beside the copy. */
export function linkNeighbours(shared: string[], worktree: string, root: string): void {
  const paths = shared.filter((it) => existsSync(it)).map((it) => realpathSync.native(it));
  // A folder comes before what is in it.
  for (const path of paths.sort()) {
    const place = join(root, relative(worktree, path));
    if (!isInside(dirname(root), place) || isInside(root, place) || existsSync(place)) continue;
    mkdirSync(dirname(place), { recursive: true });
    symlinkSync(path, place, 'junction');
  }
}
