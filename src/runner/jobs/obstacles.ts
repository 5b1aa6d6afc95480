import { Git } from '../../git/git.ts';
import { fromRaw } from '../../git/raw-path.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { quickChecks } from '../../loop/check-status.ts';
import type { Loop } from '../../loop/state.ts';
import { present, someOf } from '../../loop/text.ts';
import { isDotenv, withoutServers } from '../../scratch/databases.ts';
import { ignoredFilesOf } from '../../scratch/ignored-files.ts';

/** Why `--jobs` cannot work for this loop. */
export function jobObstacles(loop: Loop, { repositories }: Snapshot): string[] {
  const excludes = loop.baseline.ignore.map((pattern) => `--exclude=${pattern}`);
  const listed = excludes.length > 0 && Git.in(loop.place.worktree).attempt(['ls-files', '-zci', ...excludes]);
  const unmerged = listed ? present(...listed.stdout.toString().split('\0')) : [];
  return present(
    unmerged.length > 0 &&
      `--jobs would lose edits to tracked files that the config's \`ignore\` leaves out: ${someOf(unmerged)}. Use --commit instead.`,
    loop.stories.length === 0 && '--jobs needs stories to spread. Give a PRD: --prd prd.json',
    quickChecks(loop).length === 0 && '--jobs needs a check, to prove each merge. Add: --verify "<command>"',
    repositories.length > 1 && '--jobs cannot copy submodules or nested repositories. Use --commit instead.',
  );
}

/** What the checks will miss in a job's copy. */
export function jobWarnings({ contract }: Loop, snapshot: Snapshot): string[] {
  const ignored = ignoredFilesOf(snapshot);
  const builds = ignored.flatMap(({ path, kind }) => (kind === 'output' ? fromRaw(path) : []));
  const settings = [
    ...ignored.flatMap(({ path }) => (isDotenv(path) ? snapshot.reader.read(fromRaw(path)) : [])),
    ...Object.entries(process.env).map(([name, value]) => `${name}=${value}`),
  ];
  return present(
    builds.length > 0 &&
      `A job's copy lacks your build (${someOf(builds)}), and after a merge yours is out of date. If the tests need it, make the build the first check: --verify "<build>"`,
    !contract.shareServices &&
      settings.some((text) => withoutServers(text) !== text) &&
      'Jobs cannot reach the database server that your settings name. If it holds only test data and they can share it, set `shareServices` in the config.',
  );
}
