import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { lockSync } from 'proper-lockfile';
import { Refusal } from '../support/refusal.ts';
import { sleepSync } from '../support/sleep.ts';

/** A lock is held for milliseconds and never across git or a check, so one this old belongs to a dead process. */
const STALE_MS = 2000;
const TIMEOUT_MS = 20_000;
/** The library copies what it is given, and copying all of `fs` would load its streams and promises. */
const LOCK_FS = { mkdirSync, rmdirSync, statSync: statLock, utimesSync };

/** After the clock was set back, a dead process's lock is dated in the future, and would never grow stale. */
function statLock(path: string): { mtime: Date } {
  const { mtime } = statSync(path);
  return { mtime: mtime.getTime() > Date.now() + STALE_MS ? new Date(0) : mtime };
}

export function withLock<T>(path: string, work: () => T): T {
  mkdirSync(dirname(path), { recursive: true });
  const release = acquire(path);
  try {
    return work();
  } finally {
    release();
  }
}

/** The library's own retries would also wait out a full or read-only disk. */
function acquire(path: string): () => void {
  const deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    try {
      return lockSync(path, { realpath: false, stale: STALE_MS, fs: LOCK_FS });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      sleepSync(5 + Math.random() * 20);
    }
  }
  throw new Refusal(`Another process keeps ${path} locked. Try again, or remove ${path}.lock if none is running.`);
}
