import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import type { Place } from '../loop/tree.ts';
import { readIfPresent } from '../support/files.ts';
import { SCRATCH_PREFIX } from '../support/paths.ts';
import { tempFolder } from '../support/temp.ts';
import { Git } from './git.ts';
import { fromRaw, locate, type RawPath, statAt, toRaw } from './raw-path.ts';
import { addIgnoredFiles, linkTarget, scratchEnv } from './scratch-surroundings.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';
import type { SpareCheckout } from './spare-checkout.ts';
import { blobOnDisk, filesOf, forEachBlob, MODE, modeOf, type StoredFiles, writeStoredFile } from './stored-files.ts';
import type { TreeStore } from './tree-store.ts';

const ABANDONED_AFTER_MS = 12 * 60 * 60_000;

/** The stored tree `code`, with some files as they are in the stored tree `tests`. Made by `crossTree`. */
export interface CrossTree {
  code: string;
  tests: string;
  /** One of these that `tests` lacks is absent. */
  taken: string[];
  /** The text of files that have a part from each. */
  merged: [path: string, text: string][];
}

export interface Scratch {
  /** Stands in for the worktree's top folder. */
  root: string;
  /** The whole environment for a check that runs there: ours, with what keeps it out of the real tree. */
  env: NodeJS.ProcessEnv;
}

/** Checks content out beside the worktree's ignored files, in a temporary folder that lasts as long as `use`. */
export async function withScratchCheckout<T>(
  store: TreeStore,
  content: string | CrossTree,
  worktree: string,
  use: (scratch: Scratch) => Promise<T>,
  spare?: SpareCheckout,
): Promise<T> {
  const cross = typeof content === 'string' ? { code: content, tests: content, taken: [], merged: [] } : content;
  const { rules } = store.open(cross.code).record;
  const real = takeSnapshot(worktree, { ...rules, leaveOut: rules.leaveOut.map((path) => resolve(worktree, path)) });
  return withScratchFolder(real.root, (folder) => {
    // Some tools name a project after its folder.
    const root = join(folder, 'tree', basename(real.root));
    const { paths, files } = checkOut(store, cross, root, real, spare);
    addIgnoredFiles(real, root, paths);
    if (real.repositories[0]?.worktree === real.root) addRepository(real.place, root);
    const scratch = { root, env: scratchEnv(real.root, root, join(folder, 'support')) };
    return spare ? spare.keep(root, files, () => use(scratch)) : use(scratch);
  });
}

/** A temporary folder outside the worktree, which is removed however we end. */
export async function withScratchFolder<T>(worktree: string, use: (folder: string) => Promise<T>): Promise<T> {
  const temp = fs.realpathSync.native(tempFolder({ outside: worktree }));
  removeAbandoned(temp);
  const folder = fs.mkdtempSync(join(temp, SCRATCH_PREFIX));
  const janitor = removeOnDeath(folder);
  try {
    return await use(folder);
  } finally {
    if (remove(folder)) janitor.kill('SIGKILL');
    janitor.stdin?.destroy();
  }
}

function checkOut(
  store: TreeStore,
  { code, tests, taken, merged }: CrossTree,
  root: string,
  real: Snapshot,
  spare?: SpareCheckout,
): { paths: RawPath[]; files: StoredFiles } {
  const [ofCode, ofTests] = [store.open(code), store.open(tests)];
  const [fromTests, texts] = [new Set(taken.map(toRaw)), new Map(merged.map(([path, text]) => [toRaw(path), text]))];
  const sides = [
    { ...ofCode, files: new Map([...ofCode.files].filter(([path]) => !fromTests.has(path) && !texts.has(path))) },
    { ...ofTests, files: new Map([...ofTests.files].filter(([path]) => fromTests.has(path))) },
  ];
  const files = sides.flatMap((side) => [...side.files]);
  const paths = [...files.flatMap(([path, { absent }]) => (absent ? [] : path)), ...texts.keys()];
  const wanted = new Map(files.filter(([, { absent }]) => !absent));
  for (const path of spare?.take(root, wanted) ?? []) for (const side of sides) side.files.delete(path);
  // Folders come first, so that no file is written through a link.
  for (const folder of new Set(['.', ...paths.map(posix.dirname)]))
    fs.mkdirSync(locate(root, folder), { recursive: true });
  const inWorktree = filesOf(real.listing);
  for (const { files, blobs } of sides) {
    // Most files are the same in the worktree, and reading them there is quicker than asking git.
    for (const [path, file] of files) {
      const blob = inWorktree.get(path)?.row === file.row && blobOnDisk(real.root, path, file);
      if (!blob) continue;
      writeStoredFile(locate(root, path), file, blob);
      files.delete(path);
    }
    forEachBlob(files, blobs, (path, file, blob) => {
      const isLink = modeOf(file) === MODE.link;
      const content = isLink ? Buffer.from(linkTarget(blob.toString(), fromRaw(path), real.root, root)) : blob;
      writeStoredFile(locate(root, path), file, content);
    });
  }
  for (const [path, text] of texts) fs.writeFileSync(locate(root, path), text);
  return { paths, files: wanted };
}

/** A repository of its own with the same commits and tags, for a check that asks git for a version or a file list. */
function addRepository({ worktree, repository, branch, head }: Place, root: string): void {
  const write = (name: string, content: string | Buffer): void => fs.writeFileSync(join(root, '.git', name), content);
  const git = Git.in(root);
  git.run(['init', '--quiet', '--template=', `--object-format=${head?.length === 64 ? 'sha256' : 'sha1'}`]);
  if (!head || !repository) return;
  write('objects/info/alternates', `${join(repository, 'objects')}\n`);
  write('packed-refs', Git.in(worktree).run(['for-each-ref', '--format=%(objectname) %(refname)']));
  write('HEAD', branch ? `ref: refs/heads/${branch}\n` : `${head}\n`);
  const shallow = readIfPresent(join(repository, 'shallow'));
  if (shallow) write('shallow', shallow);
  git.attempt(['read-tree', head]);
}

/** A shell that waits for its input to close, which happens however we die. */
function removeOnDeath(folder: string): ChildProcess {
  const script = 'read _; rm -rf "$0"; sleep 3; chmod -R u+w "$0"; rm -rf "$0"';
  const janitor = spawn('/bin/sh', ['-c', script, folder], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.on('error', () => {}).unref();
  return janitor;
}

/** For when that shell was killed with us, or there is none. */
function removeAbandoned(temp: string): void {
  for (const name of fs.readdirSync(temp).filter((it) => it.startsWith(SCRATCH_PREFIX))) {
    const modified = statAt(temp, name)?.mtimeMs ?? Infinity;
    if (Date.now() - modified > ABANDONED_AFTER_MS) remove(join(temp, name));
  }
}

function remove(folder: string): boolean {
  // Where there is an `rm`, it is several times quicker.
  spawnSync('/bin/rm', ['-rf', folder], { stdio: 'ignore' });
  try {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
    return true;
  } catch {
    return false;
  }
}
