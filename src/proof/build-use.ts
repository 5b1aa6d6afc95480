// Only tests that read the user's ignored build can have passed on a stale one. Most do not, and are spared a run.
import { childOf, locate, namesAt, parentOf, type RawPath, statAt } from '../git/raw-path.ts';
import { watchReads } from '../support/read-watch.ts';

interface WatchedBuilds {
  paths: RawPath[];
  /** When the first check began. What is newer, a check has built. */
  since: number;
}

/** Gives the run's result, and whether it may have read a part of the builds that no check has made. */
export async function withBuildUse<Result>(
  root: string,
  { paths, since }: WatchedBuilds,
  run: () => Promise<Result>,
): Promise<[result: Result, usedBuild: boolean]> {
  const oldFilesIn = (path: RawPath): RawPath[] => {
    const stat = statAt(root, path);
    if (stat?.isDirectory()) return namesAt(root, path).flatMap((it) => oldFilesIn(childOf(path, it)));
    return !stat || (stat.mtimeMs > since + 1 && stat.mtimeMs <= Date.now()) ? [] : [path];
  };
  const old = paths.flatMap(oldFilesIn);
  // Python loads a module from its cache, and does not open the file.
  if (old.length === 0 || old.some((path) => path.endsWith('.py'))) return [await run(), old.length > 0];

  // A user has only so many watches, and one serves a whole folder.
  const watched = new Set(old.map((path) => (paths.includes(path) ? path : parentOf(path))));
  const end = await watchReads([...watched].map((path) => Buffer.from(locate(root, path))));
  const result = await run().finally(end);
  return [result, await end()];
}
