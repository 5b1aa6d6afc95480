import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { toRaw } from '../git/raw-path.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { captureTree } from '../git/trees/capture.ts';
import type { StoredTree } from '../git/trees/stored-tree.ts';
import { SCRATCH_PREFIX } from '../support/paths.ts';
import { makeTempFolder, tempFolder } from '../support/temp.ts';
import { removePath } from './copier.ts';

/** Where the clock is coarser, fresh files pass for touched ones, which costs only time. */
const LONGEST_TICK_MS = 20;
/** It waits for its input to close, which happens however we die. A check that we left running may need a moment. */
const JANITOR = 'read _; for pause in 3 0; do chmod -R u+rwx "$0"; rm -rf "$0"; sleep $pause; done';
/** Nobody should wait for 50,000 files to go, so after this the janitor removes the rest. */
const LONGEST_REMOVAL_MS = 1000;
/** A kept copy has this file while no process is using it. */
const FREE = 'free';

/** A folder that is removed if we die. */
interface Guarded {
  path: string;
  dismiss(): void;
  removeInBackground(): void;
}

/** The temporary folders of one proof, outside the worktree. Each is made on first use. */
export class ScratchFolder {
  private own?: Guarded;
  private kept?: Guarded;
  private temp?: Guarded;
  private saved?: StoredTree;

  /** `keptAt` gives a folder in which the copy outlives us, so that a loop copies its dependencies once. */
  constructor(
    private readonly worktree: string,
    private keptAt?: () => string,
  ) {}

  get path(): string {
    this.own ??= guard(fs.realpathSync.native(makeTempFolder({ outside: this.worktree, prefix: SCRATCH_PREFIX })));
    return this.own.path;
  }

  /** Where checkouts go. While another process has the kept copy, we make one of our own. */
  get copyHome(): string {
    const path = this.keptAt?.();
    this.keptAt = undefined;
    if (path && claim(path)) this.kept = guard(path);
    return this.kept?.path ?? this.path;
  }

  /** Stands in for the user's temporary folder. Its name is short, since a socket's path has about 100 bytes. */
  get tempPath(): string {
    this.temp ??= guard(fs.realpathSync.native(fs.mkdtempSync(join(tempFolder({ outside: this.worktree }), 'rh-'))));
    return this.temp.path;
  }

  /** Keeps a tree for as long as this folder lasts. What the repository `store` has is not copied. */
  save(snapshot: Snapshot, store?: string): StoredTree {
    if (this.saved?.tree !== snapshot.tree)
      this.saved = captureTree(snapshot, join(this.path, 'trees'), undefined, store);
    return this.saved;
  }

  /** After a checkout has failed, as on a full disk. */
  dropCopy(): void {
    removePath(toRaw(join(this.copyHome, 'tree')));
    if (this.kept) removePath(toRaw(this.kept.path));
    this.kept?.dismiss();
    this.kept = undefined;
  }

  remove(): void {
    const { own, temp, kept } = this;
    const deadline = Date.now() + LONGEST_REMOVAL_MS;
    for (const folder of [temp, own].flatMap((it) => it ?? [])) {
      removePath(toRaw(folder.path), deadline);
      if (fs.existsSync(folder.path)) folder.removeInBackground();
      else folder.dismiss();
    }
    if (kept && fs.existsSync(kept.path)) fs.writeFileSync(join(kept.path, FREE), '');
    kept?.dismiss();
  }
}

/** Either step is atomic. The name is known in advance, so another user may have taken it. */
function claim(path: string): boolean {
  try {
    const stat = fs.lstatSync(path, { throwIfNoEntry: false });
    if (stat && (!stat.isDirectory() || stat.uid !== (process.getuid?.() ?? stat.uid))) return false;
    if (stat) fs.unlinkSync(join(path, FREE));
    else fs.mkdirSync(path, { mode: 0o700 });
    return true;
  } catch {
    return false;
  }
}

function guard(path: string): Guarded {
  const janitor = spawn('/bin/sh', ['-c', JANITOR, path], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.on('error', () => {}).unref();
  janitor.stdin?.on('error', () => {});
  return { path, dismiss: () => janitor.kill('SIGKILL'), removeInBackground: () => janitor.stdin?.destroy() };
}

/** A time by the file system's own clock, which ticks every few milliseconds. What is in `folder` now is older. */
export function nextTick(folder: string): number {
  const now = (): number => {
    fs.utimesSync(folder, new Date(), new Date());
    return fs.statSync(folder).ctimeMs;
  };
  const [first, deadline] = [now(), Date.now() + LONGEST_TICK_MS];
  let time = first;
  while (time === first && Date.now() < deadline) time = now();
  return time;
}
