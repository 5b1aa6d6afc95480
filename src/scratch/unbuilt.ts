// The parts of the user's ignored builds that a copy lacks once a check has run there.
import { dirname, join } from 'node:path';
import { isCache } from '../git/file-kinds.ts';
import { fromRaw, namesAt, type RawPath, statAt } from '../git/raw-path.ts';
import type { Looks } from '../support/confinement/confinement.ts';
import { ancestorsOf } from '../support/paths.ts';

export interface Unbuilt {
  /** A folder stands for all that is in it. */
  paths: RawPath[];
  /** Those that the check looked for by name. All, where that was not seen. */
  named: RawPath[];
  /** The same, and then those that a listing would have shown it. */
  sought: RawPath[];
}

/** `real` is the worktree, and `root` the copy. */
export function unbuiltIn(root: string, real: string, builds: RawPath[], looks: Looks[] | undefined): Unbuilt {
  const lacking = (path: RawPath): RawPath[] => {
    const copy = statAt(root, path);
    if (!copy) return isCache(path) ? [] : [path];
    return copy.isDirectory() ? namesAt(real, path).flatMap((name) => lacking(`${path}/${name}`)) : [];
  };
  const paths = builds.flatMap(lacking);
  if (!looks || paths.length === 0) return { paths, named: paths, sought: paths };

  const sought = new Set(looks.flatMap((it) => it.sought).flatMap(ancestorsOf));
  const listed = new Set(looks.flatMap((it) => it.listings).map(({ folder }) => folder));
  const placeOf = (path: RawPath): string => join(root, fromRaw(path));
  const named = paths.filter((path) => sought.has(placeOf(path)));
  const inListings = paths.filter((path) => listed.has(dirname(placeOf(path))));
  return { paths, named, sought: [...new Set([...named, ...inListings])] };
}
