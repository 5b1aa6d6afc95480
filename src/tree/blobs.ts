import { readFileSync } from 'node:fs';
import { deflateSync, inflateSync } from 'node:zlib';
import { Git } from './git.ts';
import type { StoreFolders } from './store-folders.ts';

const BATCH_BYTES = 64 * 1024 * 1024;

/** File contents by git's hash: our own, kept as loose git objects, and those borrowed from repositories. */
export class Blobs {
  /** `repositories` are git folders. They are only ever read. */
  constructor(
    private readonly folders: StoreFolders,
    private readonly repositories: string[],
  ) {}

  owns(hash: string): boolean {
    return this.folders.paths('objects', hash).length > 0;
  }

  write(hash: string, content: Buffer): void {
    const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
    this.folders.write('objects', hash, deflateSync(object, { level: 1 }));
  }

  /** The size of each of these that a repository has. */
  borrowedSizes(hashes: Iterable<string>): Map<string, number> {
    return new Map([...this.lookUp(hashes)].flatMap(([, sizes]) => [...sizes]));
  }

  /** Yields each blob once, in any order, and passes over those that are lost. */
  *read(hashes: Iterable<string>, largest = Infinity): Generator<[hash: string, content: Buffer]> {
    const wanted = new Set(hashes);
    if (wanted.size === 0) return;
    const owned = this.folders.names('objects');
    const borrowed: string[] = [];
    for (const hash of wanted) {
      const object = owned.has(hash) ? inflateFirst(this.folders.paths('objects', hash)) : undefined;
      const content = object?.subarray(object.indexOf(0) + 1);
      if (!content) borrowed.push(hash);
      else if (content.length <= largest) yield [hash, content];
    }
    for (const [git, sizes] of this.lookUp(borrowed)) {
      for (const batch of batchesOf([...sizes].filter(([, size]) => size <= largest))) {
        const output = git.run(['cat-file', '--batch', '--buffer'], batch.map(([hash]) => `${hash}\n`).join(''));
        let end = -1;
        for (const [hash, size] of batch) {
          const start = output.indexOf('\n', end + 1) + 1;
          end = start + size;
          yield [hash, output.subarray(start, end)];
        }
      }
    }
  }

  private *lookUp(hashes: Iterable<string>): Generator<[Git, Map<string, number>]> {
    const wanted = new Set(hashes);
    for (const repository of this.repositories) {
      if (wanted.size === 0) return;
      const git = Git.in(repository).withEnv({ GIT_DIR: repository });
      const { stdout } = git.attempt(['cat-file', '--batch-check', '--buffer'], `${[...wanted].join('\n')}\n`);
      const sizes = new Map<string, number>();
      for (const [, hash = '', size] of stdout.toString().matchAll(/^(\w+) blob (\d+)$/gm)) {
        if (wanted.delete(hash)) sizes.set(hash, Number(size));
      }
      yield [git, sizes];
    }
  }
}

/** The content of the first of these files that is whole. */
export function inflateFirst(paths: string[]): Buffer | undefined {
  for (const path of paths) {
    try {
      return inflateSync(readFileSync(path));
    } catch {}
  }
  return undefined;
}

function batchesOf(blobs: [string, number][]): [string, number][][] {
  const batches: [string, number][][] = [];
  let bytes = Infinity;
  for (const blob of blobs) {
    if (bytes > BATCH_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(blob);
    bytes += blob[1];
  }
  return batches;
}
