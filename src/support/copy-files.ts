import { constants, copyFile, type PathLike } from 'node:fs';
import { availableParallelism } from 'node:os';

const FLAGS = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;

/** Makes new files on other threads, which go on while this one is busy. `onEach` hears how each went. */
export function copyFiles<Item>(
  items: Item[],
  placesOf: (item: Item) => [source: PathLike, target: PathLike],
  onEach: (item: Item, isCopied: boolean) => void,
): Promise<void> {
  return new Promise((done, fail) => {
    let left = items.length;
    if (left === 0) done();
    const usual = process.env.UV_THREADPOOL_SIZE;
    // Node reads this at its first such job. Its four threads would starve this one on two cores.
    process.env.UV_THREADPOOL_SIZE = usual ?? String(Math.min(4, availableParallelism() - 1) || 1);
    for (const item of items) {
      copyFile(...placesOf(item), FLAGS, (error) => {
        try {
          onEach(item, !error);
        } catch (thrown) {
          fail(thrown);
        }
        if (--left === 0) done();
      });
    }
    if (usual === undefined) delete process.env.UV_THREADPOOL_SIZE;
  });
}
