import { isLeftOutByDefault, isLitter } from '../../git/file-kinds.ts';
import { ignoredByAny, isAmong, matcherOf } from '../../git/patterns.ts';
import { foldersAbove, toRaw } from '../../git/raw-path.ts';
import { gitStatus, type StatusEntry } from '../../git/status.ts';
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
  // A whole folder that was ignored is named once.
  const wasIgnored = ignoredByAny(loop.work.ignoreRules);
  const folderOf = (path: string): string =>
    foldersAbove(path)
      .map((it) => `${it}/`)
      .find(wasIgnored) ?? path;
  const entries = dirty.map((it) => (it.state === 'untracked' ? { ...it, path: folderOf(it.path) } : it));
  const all = [...new Map(entries.map((it) => [it.path, it])).values()];
  const named = all.slice(0, MAX_FILES_NAMED);
  const [withheld, uncounted] = [whyWithheld(loop, snapshot), matcherOf(loop.baseline.ignore)];
  const unfiltered = lostTheirFilter(
    loop,
    named.map(({ path }) => toRaw(path)),
  );
  const reasonFor = ({ path, state }: StatusEntry): NotCommitted => {
    const why = state === 'tracked' ? undefined : withheld(path);
    if (why) return why === 'ignored' && state === 'untracked' ? 'exposed' : why;
    if (snapshot.nested.includes(path.replace(/\/$/, ''))) return 'submodule';
    if (unfiltered.includes(toRaw(path))) return 'filter';
    if (othersFiles.has(path)) return 'yours';
    return isLeftOutByDefault(path, loop.baseline.tracked) || uncounted.ignores(path) ? 'uncounted' : 'unfinished';
  };
  const files: UncommittedFile[] = [
    ...named.map((entry) => ({ path: entry.path, why: reasonFor(entry) })),
    ...[...unlisted].flatMap(([path, why]) => (why === 'lost' ? { path, why } : [])),
  ];
  const count = files.length + all.length - named.length;
  if (count > 0 || loop.work.uncommitted.count > 0) run.record(() => [{ type: 'left-uncommitted', files, count }]);
}
