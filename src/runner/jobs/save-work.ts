import { cpSync, existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ignoredByAny } from '../../git/patterns.ts';
import { fromRaw, statAt } from '../../git/raw-path.ts';
import { takeSnapshot } from '../../git/snapshot.ts';
import { gitStatus } from '../../git/status.ts';
import { changedPaths, filesIn } from '../../git/trees/files.ts';
import { withPathsOf } from '../../git/trees/stored-tree.ts';
import { checkpointEvent } from '../../loop/checkpoints.ts';
import type { Entry, LoopEvent } from '../../loop/events.ts';
import type { Job } from '../../loop/run-state.ts';
import { discardKeptCopy } from '../../store/kept-copy.ts';
import { loopFile } from '../../store/layout.ts';
import { Ledger, ledgerExists } from '../../store/ledger.ts';
import { treeStoreOf } from '../../store/trees.ts';
import { unlistedWork } from '../own-work/own-work.ts';
import { copiesHome, removeCopies, removeJobLoop } from './copies.ts';

/** Saves what each job had done, as after a kill, and removes the copies. */
export function closeJobs(parent: Ledger): void {
  const { place, folder, jobs } = parent.loop;
  for (const job of [...jobs.values()]) {
    if (job.state !== 'working') continue;
    const inCopy = relative(dirname(place.worktree), folder);
    const ref = job.loop ?? { root: join(copiesHome(parent.ref), job.folder, inCopy), id: job.folder };
    if (ledgerExists(ref)) saveWork(parent, Ledger.peek(ref));
    else parent.update(() => [{ type: 'job', job: { story: job.story, state: 'stopped' } }]);
  }
  removeCopies(parent.ref);
}

/** Puts a job's tree into the run's store, and its result into the run's ledger. */
export function saveWork(parent: Ledger, { ref, loop, entries }: Ledger): void {
  const story = loop.contract.story as string;
  const snapshot = takeSnapshot(loop.place.worktree, loop.baseline);
  const store = treeStoreOf(parent.ref, parent.loop.place);
  const start = store.open(loop.baseline.tree);
  const changed = changedPaths(start.files, filesIn(snapshot.listing));
  // The agent may have committed, and its repository goes with the copy.
  const whole = store.save(snapshot, new Set(changed));
  // A job that rewrites `.gitignore` brings our copies of the user's ignored files to light.
  const wasIgnored = ignoredByAny(parent.loop.work.ignoreRules);
  const copied = changed.filter(
    (path) => !start.files.has(path) && wasIgnored(fromRaw(path)) && statAt(parent.loop.place.worktree, path),
  );
  const work = withPathsOf(whole, start, copied);
  store.add(work);
  const lost = unlistedWork(snapshot, gitStatus(snapshot.root), loop.startedAt).map(({ path }) => path);
  if (existsSync(loopFile(ref, 'logs')))
    cpSync(loopFile(ref, 'logs'), loopFile(parent.ref, `logs/${loop.id}`), { recursive: true });

  const proven = loop.status === 'passed';
  // A pass that was cut off before its checks gets them at the merge.
  const isFinished = proven || (!loop.ending && loop.stories.every(({ passes }) => passes));
  const events = entries.filter(isResult).map(({ n: _n, at: _at, ...event }) => event as LoopEvent);
  const saved = { tree: work.tree, from: start.tree, cause: 'attempt', story } as const;
  parent.update((latest) => {
    const checkpoint = latest.history.checkpoints.length;
    const job: Job = isFinished
      ? { story, state: 'finished', checkpoint, proven, events, lost }
      : { story, state: 'stopped' };
    const hasWork = isFinished || saved.tree !== saved.from;
    return [...(hasWork ? [checkpointEvent(latest, saved)] : []), { type: 'job', job }];
  });
  discardKeptCopy(ref);
  removeJobLoop(ref.root);
}

function isResult(entry: Entry): boolean {
  return entry.type === 'story-passed' || (entry.type === 'waived' && entry.waiver.finding !== 'no-change');
}
