// macOS reports a look at a link, but none for a path that is not there. So each of the user's files that the copy
// lacks gets a decoy in its place: a link that leads to nothing.
import { type Dirent, lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isCache } from '../git/file-kinds.ts';
import { entriesIn, isFolder } from '../support/files.ts';
import type { Layout } from './missing-files.ts';

/** Unrelated programs share these, so each entry gets a decoy of its own. */
const SHARED_FOLDER = /\/(?:\.cache|\.config|\.local(?:\/share|\/state)?)$/;
/** It makes these beside a database's stand-in, and refuses a link there. */
const MADE_BY_SQLITE = /-(?:shm|journal)$/;
/** Each folder is a rule in the sandbox's profile, which has a limit. */
const MOST = { decoys: 20_000, folders: 100 };

export interface Decoys {
  links: Set<string>;
  /** The folders that hold them. */
  folders: string[];
}

/** They lead into `blanks`, so that a write still works. Undefined where it would take too many. */
export function placeDecoys(layout: Layout, blanks: string): Decoys | undefined {
  const lacking = [
    ...lackingIn(layout.mirror.top, layout),
    ...Array.from(layout.leftOut, ([place, source]) => ({ place, isFile: !isFolder(source) })),
    ...layout.foreign.flatMap((it) => foreignPlaces(it, layout)).map((place) => ({ place, isFile: false })),
  ];
  const folders = [...new Set(lacking.map(({ place }) => dirname(place)))];
  if (lacking.length > MOST.decoys || folders.length > MOST.folders) return undefined;
  rmSync(blanks, { recursive: true, force: true });
  mkdirSync(blanks);
  for (const [index, { place, isFile }] of lacking.entries()) {
    const blank = join(blanks, `${index}`);
    if (!isFile) mkdirSync(blank);
    rmSync(place, { recursive: true, force: true });
    mkdirSync(dirname(place), { recursive: true });
    symlinkSync(blank, place);
  }
  return { links: new Set(lacking.map(({ place }) => place)), folders };
}

/** Cargo builds the copy's tests in `target/debug`, so there only the other profiles get a decoy. */
function foreignPlaces(place: string, { root, mirror }: Layout): string[] {
  if (place !== join(root, 'target')) return [place];
  const isProfile = (entry: Dirent): boolean => entry.isDirectory() && !['debug', 'tmp'].includes(entry.name);
  return entriesIn(mirror.sourceOf(place) ?? '')
    .filter(isProfile)
    .map(({ name }) => join(place, name));
}

function lackingIn(folder: string, layout: Layout): { place: string; isFile: boolean }[] {
  if (isCache(basename(folder)) && !layout.moves.some(([, to]) => to.startsWith(folder))) return [];
  return entriesIn(layout.mirror.sourceOf(folder) ?? '').flatMap((entry) => {
    const place = join(folder, entry.name);
    if (layout.moves.some(([, to]) => to === place)) return [];
    const present = lstatSync(place, { throwIfNoEntry: false });
    if (present) return present.isDirectory() ? lackingIn(place, layout) : [];
    if (isCache(entry.name) || MADE_BY_SQLITE.test(entry.name)) return [];
    if (!entry.isDirectory() || !SHARED_FOLDER.test(place)) return [{ place, isFile: entry.isFile() }];
    mkdirSync(place);
    return lackingIn(place, layout);
  });
}
