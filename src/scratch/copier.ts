import * as fs from 'node:fs';
import { dirname, isAbsolute, posix, resolve } from 'node:path';
import { isCache } from '../git/file-kinds.ts';
import { childOf, fromRaw, locate, namesAt, type RawPath, statAt, toRaw } from '../git/raw-path.ts';
import { isFolder, isReadable } from '../support/files.ts';
import { isInside } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { mayNameDatabase } from './databases.ts';
import { isDependencyFolder } from './ignored-files.ts';
import type { Relocation } from './relocate.ts';

const MB = 1024 * 1024;
/** Of data, which is all but dependencies. What does not fit is left out, never linked. */
const DATA_LIMIT = { filesInFolder: 10_000, bytes: 512 * MB };
const LARGEST_TEXT_BYTES = 128 * MB;
const MAX_LINKS_FOLLOWED = 3;
/** The disk is never filled to the last of this, or to the last 2% of a small one. */
const SPARE_BYTES = 100 * MB;

/** When the last copying began, and when it ended. A file that is older than that on both sides is as it was left. */
export interface CopyTimes {
  began: number;
  ended: number;
}

/**
 * Where an entry lies: among `data`, at the `top` of a folder of dependencies, or inside a `package` there. Caches are
 * left out of the first two. In a package, a folder with a cache's name may be needed.
 */
type Level = 'data' | 'top' | 'package';

/** Among data, `.cache` and `.tmp` may be the application's own. */
const isCacheAt = (level: Level, name: string): boolean =>
  level !== 'package' && (isCache(name) || (level === 'top' && ['.cache', '.tmp'].includes(name)));

/** Makes a file or folder of the copy what its source is now, and writes only what differs. Paths are absolute and raw. */
export class Copier {
  /** Data that did not fit, sockets, and links that would lead back: each place in the copy, and its source. */
  readonly leftOut = new Map<string, string>();
  private bytesLeft = DATA_LIMIT.bytes;
  private filesLeft = 0;
  private bytesUnchecked = Infinity;
  /** The links to files that Windows did not let us make. */
  private readonly refusedLinks: { path: string; target: string }[] = [];

  /** `root` is the top of the copy. `editConfig` is given the text of each file that may name a database. */
  constructor(
    private readonly root: RawPath,
    private readonly relocation: Relocation,
    private readonly editConfig: (text: string, path: RawPath) => string,
    private readonly last: CopyTimes | undefined,
  ) {}

  copy(from: RawPath, to: RawPath): void {
    this.filesLeft = DATA_LIMIT.filesInFolder;
    fs.mkdirSync(locate('', dirname(to)), { recursive: true });
    this.entry(from, to, 'data', 0);
  }

  /** Makes `to` what a link at `from` with this target should be in the copy. */
  link(from: RawPath, to: RawPath, target: string, level: Level = 'data', links = 0): void {
    const written = resolve(fromRaw(dirname(from)), target);
    const real = fs.existsSync(written) ? fs.realpathSync.native(written) : written;
    const moved = this.relocation.path(written) ?? this.relocation.path(real);
    // A link to a folder that holds the worktree would lead back to it, so it is left out.
    const isAboveOriginal = this.relocation.moves.some(([source]) => isInside(real, source));
    // An interpreter or a linked package stays where it is. Other things that lie outside are copied in its place.
    if (!moved && !isAboveOriginal && level === 'data' && links < MAX_LINKS_FOLLOWED && fs.existsSync(real)) {
      this.filesLeft = Math.max(this.filesLeft, DATA_LIMIT.filesInFolder / 10);
      this.entry(toRaw(real), to, isDependencyFolder('', from) ? 'top' : level, links + 1);
      return;
    }
    const staysRelative = !isAbsolute(target) && moved === resolve(fromRaw(dirname(to)), target);
    const wanted = staysRelative ? target : (moved ?? (isAboveOriginal || level === 'data' ? undefined : written));
    if (statAt('', to)?.isSymbolicLink() && fs.readlinkSync(locate('', to)) === wanted) return;
    removePath(to);
    if (!wanted) {
      if (fs.existsSync(real)) this.leftOut.set(fromRaw(to), fromRaw(from));
      return;
    }
    if (process.platform === 'win32') this.linkOnWindows(fromRaw(to), wanted, isFolder(real));
    else fs.symlinkSync(wanted, locate('', to));
  }

  /** Puts a copy of its file in the place of each link that was refused. Call it last, when those files are there. */
  finish(): void {
    for (const { path, target } of this.refusedLinks)
      if (fs.existsSync(target) && !isFolder(target)) fs.copyFileSync(target, path);
  }

  /** A junction needs no privilege, but can lead only to a folder. A link to a file may need one. */
  private linkOnWindows(path: string, wanted: string, isToFolder: boolean): void {
    const target = resolve(dirname(path), wanted);
    try {
      fs.symlinkSync(isToFolder ? target : wanted, path, isToFolder ? 'junction' : 'file');
    } catch (error) {
      if (isToFolder || (error as NodeJS.ErrnoException).code !== 'EPERM') throw error;
      this.refusedLinks.push({ path, target });
    }
  }

  private entry(from: RawPath, to: RawPath, level: Level, links: number): void {
    // The project may lie inside its virtual environment.
    if (to === this.root) return;
    const source = statAt('', from);
    if (source?.isSymbolicLink()) this.link(from, to, fs.readlinkSync(locate('', from)), level, links);
    else if (source?.isDirectory())
      this.folder(from, to, level === 'data' && isDependencyFolder('', from) ? 'top' : level, links);
    else if (source?.isFile() && (level !== 'data' || this.fits(source))) this.file(from, to, source, level);
    else {
      if (source) this.leftOut.set(fromRaw(to), fromRaw(from));
      removePath(to);
    }
  }

  private fits({ size }: fs.Stats): boolean {
    if (size > this.bytesLeft || --this.filesLeft < 0) return false;
    this.bytesLeft -= size;
    return true;
  }

  private folder(from: RawPath, to: RawPath, level: Level, links: number): void {
    const copy = statAt('', to);
    if (!copy?.isDirectory() || (copy.mode & 0o700) !== 0o700) {
      removePath(to);
      fs.mkdirSync(locate('', to));
    }
    const isFull = level === 'data' && this.filesLeft <= 0;
    if (isFull) this.leftOut.set(fromRaw(to), fromRaw(from));
    const names = isFull ? [] : namesAt('', from).filter((name) => !isCacheAt(level, name));
    const wanted = new Set(names);
    for (const name of namesAt('', to)) if (!wanted.has(name)) removePath(`${to}/${name}`);
    // Files come first, so that a database is not crowded out by the uploads beside it.
    const thatAre = (folders: boolean): string[] =>
      names.filter((name) => statAt('', `${from}/${name}`)?.isDirectory() === folders);
    const ordered = level === 'data' ? [...thatAre(false), ...thatAre(true)] : names;
    for (const name of ordered)
      this.entry(`${from}/${name}`, `${to}/${name}`, level === 'data' ? level : 'package', links);
  }

  private file(from: RawPath, to: RawPath, source: fs.Stats, level: Level): void {
    const copy = statAt('', to);
    const isConfig = level === 'data' && mayNameDatabase(posix.basename(from));
    const isUntouched = copy && this.last && copy.ctimeMs < this.last.ended && source.ctimeMs < this.last.began;
    // A folder that was moved into place keeps its files' times, so the two are compared too.
    if (isUntouched && copy.isFile() && !isConfig && Math.abs(copy.mtimeMs - source.mtimeMs) < 1) return;
    if (copy) removePath(to);
    const [input, output] = [locate('', from), locate('', to)];
    if (!isReadable(input)) return;
    this.requireRoom(to, source.size);
    if (!mayBeText(input, source)) fs.copyFileSync(input, output, fs.constants.COPYFILE_FICLONE);
    else {
      const bytes = this.relocation.bytes(fs.readFileSync(input));
      const content = isConfig ? Buffer.from(this.editConfig(bytes.toString('latin1'), from), 'latin1') : bytes;
      fs.writeFileSync(output, content, { mode: source.mode });
    }
    fs.utimesSync(output, source.atimeMs / 1000, source.mtimeMs / 1000);
  }

  private requireRoom(to: RawPath, size: number): void {
    this.bytesUnchecked += size + 4096;
    if (this.bytesUnchecked < 4 * MB) return;
    this.bytesUnchecked = 0;
    const { bavail, blocks, bsize } = fs.statfsSync(locate('', dirname(to)));
    if (bavail * bsize - size < Math.min(SPARE_BYTES, (blocks * bsize) / 50))
      throw new Refusal('the temporary folder has no room for a copy of the project. Free some space, or set TMPDIR');
  }
}

/** A small file is read whole anyway. Of a large one, the start tells, as it does for git. */
export function mayBeText(path: fs.PathLike, { size }: fs.Stats): boolean {
  if (size <= MB || size > LARGEST_TEXT_BYTES) return size <= MB;
  const [file, start] = [fs.openSync(path, 'r'), Buffer.alloc(8000)];
  fs.readSync(file, start);
  fs.closeSync(file);
  return !start.includes(0);
}

/** It never follows a link. A folder that a check has locked is unlocked first. It gives up at the time `until`. */
export function removePath(path: RawPath, until = Infinity): void {
  const stat = statAt('', path);
  if (!stat?.isDirectory()) {
    if (stat) fs.unlinkSync(locate('', path));
    return;
  }
  if ((stat.mode & 0o700) !== 0o700) fs.chmodSync(locate('', path), 0o700);
  for (const name of namesAt('', path)) if (Date.now() < until) removePath(`${path}/${name}`, until);
  if (Date.now() < until) fs.rmdirSync(locate('', path));
}

/** Removes what an earlier run has left in a folder. No link is kept, since a check may have pointed it anywhere. */
export function prune(folder: RawPath, fateOf: (path: RawPath) => 'keep' | 'enter' | 'remove'): void {
  const stat = statAt('', folder);
  if (!stat?.isDirectory() || (stat.mode & 0o700) !== 0o700) {
    removePath(folder);
    return;
  }
  for (const path of namesAt('', folder).map((name) => childOf(folder, name))) {
    const fate = fateOf(path);
    if (fate === 'enter') prune(path, fateOf);
    else if (fate === 'remove' || statAt('', path)?.isSymbolicLink()) removePath(path);
  }
}
