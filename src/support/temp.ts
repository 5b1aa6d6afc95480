import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { digest } from './digest.ts';
import { isDead, isWritable } from './files.ts';
import { dataFolder, isInside } from './paths.ts';

const ABANDONED_AFTER_MS = 12 * 60 * 60_000;
/** Strict, so that somebody's `ralph-hooks-master` is never taken for ours. */
const OUR_FOLDER = /^ralph-hooks-(?:[a-z]+-)?(?<pid>\d+)_(?<space>[\da-f]{12})_\w{6}$/;
const swept = new Set<string>();

/** A folder for temporary files that exists and is writable, even when TMPDIR is neither. */
export function tempFolder({ outside }: { outside?: string } = {}): string {
  // On macOS, /tmp and /var are links.
  const isExcluded = (folder: string): boolean =>
    Boolean(outside && (isInside(outside, folder) || isInside(outside, realpathSync.native(folder))));
  const usable = [tmpdir(), '/tmp', '/var/tmp'].find((it) => isWritable(`${it}/`) && !isExcluded(it));
  if (usable) return usable;
  const ours = join(dataFolder(), 'tmp');
  mkdirSync(ours, { recursive: true });
  return ours;
}

/** Makes a folder that the caller removes. If the caller is killed first, a later process does. */
export function makeTempFolder({ outside = '', prefix = 'ralph-hooks-' } = {}): string {
  const [parent, space] = [tempFolder({ outside }), pidSpace()];
  if (!swept.has(parent)) sweep(parent, space);
  swept.add(parent);
  return mkdtempSync(join(parent, `${prefix}${process.pid}_${space}_`));
}

export function withTempFolder<T>(work: (folder: string) => T): T {
  const folder = makeTempFolder();
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Sandboxes share /tmp, and a process id means something only on its own host and in its own namespace. */
function pidSpace(): string {
  const namespace = unlessFailing(() => readlinkSync('/proc/self/ns/pid'));
  // On Linux without /proc we cannot tell which namespace this is, so no other process may match it.
  const unknown = process.platform === 'linux' ? Math.random() : '';
  return digest(`${hostname()} ${namespace ?? unknown}`);
}

function sweep(parent: string, ownSpace: string): void {
  for (const name of unlessFailing(() => readdirSync(parent)) ?? []) {
    const { pid, space } = OUR_FOLDER.exec(name)?.groups ?? {};
    if (!pid) continue;
    const path = join(parent, name);
    // Another process may be sweeping too.
    unlessFailing(() => {
      const { uid, mtimeMs } = lstatSync(path);
      const isAbandoned = Date.now() - mtimeMs > ABANDONED_AFTER_MS || (space === ownSpace && isDead(Number(pid)));
      if (isAbandoned && uid === (process.getuid?.() ?? uid)) rmSync(path, { recursive: true, force: true });
    });
  }
}

function unlessFailing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
