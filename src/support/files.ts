import { accessSync, constants, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type WriteFileAtomic from 'write-file-atomic';

/** For files of our own making. A person's file goes through `readText`. */
export function readIfPresent(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** All or nothing. `durable` waits for the disk, for a file that we could not make again. */
export function replaceFile(path: string, content: string | Buffer, { durable = false } = {}): void {
  // Loaded here, because most stops only append.
  const writeFileAtomic: typeof WriteFileAtomic = require('write-file-atomic');
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, content, { fsync: durable });
}

export const isReadable = (path: string | Buffer): boolean => isAllowed(path, constants.R_OK);
export const isWritable = (path: string | Buffer): boolean => isAllowed(path, constants.W_OK);

function isAllowed(path: string | Buffer, access: number): boolean {
  try {
    accessSync(path, access);
    return true;
  } catch {
    return false;
  }
}
