import { isLeftOutByDefault, isLitter } from '../../git/file-kinds.ts';
import { isAmong, matcherOf } from '../../git/patterns.ts';
import { toRaw } from '../../git/raw-path.ts';
import { gitStatus } from '../../git/status.ts';
import type { NotCommitted, UncommittedFile } from '../../loop/work-record.ts';
import { MAX_FILES_NAMED, whyWithheld } from '../own-work/own-work.ts';
import type { Run } from '../run.ts';
import { lostTheirFilter } from './filters.ts';

/** At any ending under `--commit`: records for the receipt what no commit holds, and why. */
export function nameUncommitted(run: Run): void {
  const { open, settings } = run;
  const { snapshot, seen, loop } = open;
  if (!settings.commit || !snapshot || seen.wrongCheckout) return;
  const { othersFiles, unlisted } = loop.work;
  const dirty = gitStatus(snapshot.root).filter(
    ({ path, state }) =>
      !isAmong(path, snapshot.leftOut) && (state === 'ignored' ? unlisted.has(path) : !isLitter(path)),
  );
  const named = dirty.slice(0, MAX_FILES_NAMED);
  const [withheld, uncounted] = [whyWithheld(loop, snapshot), matcherOf(loop.baseline.ignore)];
  const unfiltered = lostTheirFilter(
    loop,
    named.map(({ path }) => toRaw(path)),
  );
  const reasonFor = (path: string): NotCommitted => {
    if (snapshot.nested.includes(path.replace(/\/$/, ''))) return 'submodule';
    if (unfiltered.includes(toRaw(path))) return 'filter';
    if (othersFiles.has(path)) return 'yours';
    return isLeftOutByDefault(path, loop.baseline.tracked) || uncounted.ignores(path) ? 'uncounted' : 'unfinished';
  };
  const files: UncommittedFile[] = [
    ...named.map(({ path, state }) => ({ path, why: (state !== 'tracked' && withheld(path)) || reasonFor(path) })),
    ...[...unlisted].flatMap(([path, why]) => (why === 'lost' ? { path, why } : [])),
  ];
  const count = files.length + dirty.length - named.length;
  if (count > 0 || loop.work.uncommitted.count > 0) run.record(() => [{ type: 'left-uncommitted', files, count }]);
}
