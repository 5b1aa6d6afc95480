import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isWritable } from './files.ts';
import { dataFolder, isInside } from './paths.ts';

/** A folder for temporary files that exists and is writable, even when TMPDIR is neither. */
export function tempFolder({ outside }: { outside?: string } = {}): string {
  const usable = [tmpdir(), '/tmp', '/var/tmp'].find(
    (it) => isWritable(`${it}/`) && !(outside && isInside(outside, it)),
  );
  if (usable) return usable;
  const ours = join(dataFolder(), 'tmp');
  mkdirSync(ours, { recursive: true });
  return ours;
}

export function withTempFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tempFolder(), 'ralph-hooks-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
