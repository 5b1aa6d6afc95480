// The copy lies in a mirror of the disk: `/home/a/shop` becomes `MIRROR/home/a/shop`. So does each stand-in, and a
// relative path leads from one to the other as it does for the user.
import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { toRaw } from '../git/raw-path.ts';
import { isFolder, namesIn } from '../support/files.ts';
import { isInside } from '../support/paths.ts';
import { type Copier, prune } from './copier.ts';
import type { Move } from './relocate.ts';

const DRIVE = /^([A-Z]):/i;

export class Mirror {
  constructor(readonly top: string) {}

  placeOf(path: string): string {
    return join(this.top, resolve(path).replace(DRIVE, '$1'));
  }

  /** Undefined for a place outside the mirror. */
  sourceOf(place: string): string | undefined {
    if (!isInside(this.top, place)) return undefined;
    const path = relative(this.top, place);
    return process.platform === 'win32' ? path.replace(/^\w/, '$&:') : sep + path;
  }

  /** The first move is the project's own, which is there already. All else in the mirror goes. */
  copyStandIns(moves: Move[], copier: Copier): void {
    const standIns = moves.slice(1).filter(([from]) => !moves.some(([it]) => it !== from && isInside(it, from)));
    const places = moves.map(([, to]) => toRaw(to));
    prune(toRaw(this.top), (path) => {
      if (places.includes(path)) return 'keep';
      return places.some((it) => isInside(path, it)) ? 'enter' : 'remove';
    });
    // SQLite keeps recent writes in a `-wal` file.
    for (const [from, to] of standIns) for (const it of ['', '-wal']) copier.copy(toRaw(from + it), toRaw(to + it));
  }

  /** Links the user's `shared` paths and `tools` into it, around the paths that were `copied`. A tool's file is copied. */
  link(shared: string[], tools: string[], copied: string[]): void {
    const add = (path: string, isShared: boolean): void => {
      const place = this.placeOf(path);
      if (!existsSync(path) || copied.some((it) => isInside(it, path))) return;
      if (copied.some((it) => isInside(path, it))) for (const name of namesIn(path)) add(join(path, name), isShared);
      if (existsSync(place)) return;
      mkdirSync(dirname(place), { recursive: true });
      if (isShared || isFolder(path)) symlinkSync(path, place, 'junction');
      else copyFileSync(path, place);
    };
    // A folder comes before what is in it.
    for (const path of [...shared, ...tools].sort()) add(path, shared.includes(path));
  }
}
