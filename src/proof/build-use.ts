// Only tests that read the user's ignored build can have passed on a stale one. Most do not, and are spared a run.
import { locate, namesAt, type RawPath, statAt } from '../git/raw-path.ts';
import { watchReads } from '../support/read-watch.ts';

/** Gives the run's result, and whether it may have read a part of `builds` that it did not make itself. */
export async function withBuildUse<Result>(
  root: string,
  builds: RawPath[],
  run: () => Promise<Result>,
): Promise<[result: Result, usedBuild: boolean]> {
  const within = (path: RawPath): RawPath[] =>
    statAt(root, path)?.isDirectory()
      ? [path, ...namesAt(root, path).flatMap((it) => within(`${path}/${it}`))]
      : [path];
  const paths = builds.flatMap(within);
  // Python loads a module from its cache, and does not open the file.
  if (paths.length === 0 || paths.some((path) => path.endsWith('.py'))) return [await run(), paths.length > 0];

  const watched = paths.filter((path) => builds.includes(path) || statAt(root, path)?.isDirectory());
  const end = await watchReads(watched.map((path) => Buffer.from(locate(root, path))));
  const result = await run().finally(end);
  return [result, await end()];
}
