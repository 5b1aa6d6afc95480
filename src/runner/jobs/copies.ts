import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { saveTree, storeOf } from '../../actions/checkpoints.ts';
import { OpenLoop } from '../../actions/open-loop.ts';
import { Git } from '../../git/git.ts';
import { changesBetween, type Snapshot, takeSnapshot } from '../../git/snapshot.ts';
import { filesIn } from '../../git/trees/files.ts';
import { mergeInto, switchTree } from '../../git/trees/merge-trees.ts';
import { quickChecks } from '../../loop/check-status.ts';
import { type Checkpoint, checkpointEvent } from '../../loop/checkpoints.ts';
import type { Contract } from '../../loop/contract.ts';
import { type Entry, type LoopEvent, recorded, started } from '../../loop/events.ts';
import { remainingMs } from '../../loop/limits.ts';
import type { Job } from '../../loop/run-state.ts';
import type { Loop } from '../../loop/state.ts';
import { type Story, specOf } from '../../loop/story.ts';
import { present, someOf } from '../../loop/text.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../../proof/check-runner.ts';
import { captureBaseline } from '../../proof/scan/baseline.ts';
import { discardKeptCopy } from '../../store/kept-copy.ts';
import { copiesFolder, copyFile, ensureStateFolder, type LoopRef, loopFile } from '../../store/layout.ts';
import { Ledger, ledgerExists } from '../../store/ledger.ts';
import { treeStoreOf } from '../../store/trees.ts';
import { digest } from '../../support/digest.ts';
import { namesIn } from '../../support/files.ts';
import { Refusal } from '../../support/refusal.ts';
import { timeline } from '../../views/user/timeline.ts';
import { launch } from '../launch.ts';
import { type Display, Run } from '../run.ts';

// Each job has a worktree with a detached HEAD, under the home folder, where the project's own tools do not find it.
// In it runs a light loop for one story. Both are scratch: what matters is copied to the run's ledger and store.

const MAX_NOTES = 8;
/** The events of a job that are copied, as text, into the run's ledger. */
const FORWARDED: Entry['type'][] = ['check-ran', 'turn-ended', 'backed-off', 'rolled-back'];

export interface Worktree {
  /** The job's name, and that of its folder. */
  folder: string;
  /** The copy of the checkout, before any earlier work was merged in. */
  start: Snapshot;
  /** Where the earlier work clashes with the checkout. If anywhere, none of it was applied. */
  conflicts: string[];
  /** Where checks and the agent run. */
  cwd: string;
}

/** Why `--jobs` cannot work for this loop. */
export function jobObstacles(loop: Loop, { repositories }: Snapshot): string[] {
  const excludes = loop.baseline.ignore.map((pattern) => `--exclude=${pattern}`);
  const listed = excludes.length > 0 && Git.in(loop.place.worktree).attempt(['ls-files', '-zci', ...excludes]);
  const unmerged = listed ? present(...listed.stdout.toString().split('\0')) : [];
  return present(
    unmerged.length > 0 &&
      `--jobs would lose edits to tracked files that the config's \`ignore\` leaves out: ${someOf(unmerged)}. Use --commit instead.`,
    loop.stories.length === 0 && '--jobs needs stories to spread. Give a PRD: --prd prd.json',
    quickChecks(loop).length === 0 && '--jobs needs a check, to prove each merge. Example: --verify "npm test"',
    repositories.length > 1 && '--jobs cannot copy submodules or nested repositories. Use --commit instead.',
  );
}

/** Gives `use` a fresh copy of the checkout with `earlier` merged in, and removes it afterwards. */
export async function inWorktree<T>(
  run: Run,
  story: Story,
  earlier: Checkpoint | undefined,
  use: (worktree: Worktree) => Promise<T>,
): Promise<T> {
  const { ledger } = run.open;
  const folder = `job-${randomBytes(3).toString('hex')}`;
  try {
    const start = copyCheckout(run, folder);
    const conflicts = earlier ? mergeInto(start.root, storeOf(run.open), earlier.from, start.tree, earlier.tree) : [];
    const worktree = { folder, start, conflicts, cwd: jobRef(ledger, folder).root };
    await setUp(run, story, worktree);
    return await use(worktree);
  } finally {
    const hasUnsavedWork = [...ledger.loop.jobs.values()].some((it) => it.state === 'working' && it.folder === folder);
    if (!hasUnsavedWork) removeWorktree(ledger, folder);
  }
}

/** After a kill: saves what each job had done, and removes its worktree. */
export function closeLeftoverJobs(parent: Ledger): void {
  for (const job of [...parent.loop.jobs.values()]) {
    if (job.state !== 'working') continue;
    const ref = jobRef(parent, job.folder);
    if (ledgerExists(ref)) saveWork(parent, Ledger.peek(ref));
    else parent.update(() => [{ type: 'job', job: { story: job.story, state: 'stopped' } }]);
  }
  for (const folder of namesIn(copyFile(parent.ref, 'jobs'))) removeWorktree(parent, folder);
}

/** Puts a job's tree into the run's store, and its result into the run's ledger. */
export function saveWork(parent: Ledger, { ref, loop, entries }: Ledger): void {
  const story = loop.contract.story as string;
  const snapshot = takeSnapshot(loop.place.worktree, loop.baseline);
  treeStoreOf(parent.ref.root, parent.loop.place).save(snapshot);
  if (existsSync(loopFile(ref, 'logs')))
    cpSync(loopFile(ref, 'logs'), loopFile(parent.ref, `logs/${loop.id}`), { recursive: true });

  const proven = loop.status === 'passed';
  // A pass that was cut off before its checks gets them at the merge.
  const isFinished = proven || (!loop.ending && loop.stories.every(({ passes }) => passes));
  const events = entries.filter(isResult).map(({ n: _n, at: _at, ...event }) => event as LoopEvent);
  const saved = { tree: snapshot.tree, from: loop.baseline.tree, cause: 'attempt', story } as const;
  parent.update((latest) => {
    const checkpoint = latest.history.checkpoints.length;
    const job: Job = isFinished
      ? { story, state: 'finished', checkpoint, proven, events }
      : { story, state: 'stopped' };
    const hasWork = isFinished || saved.tree !== saved.from;
    return [...(hasWork ? [checkpointEvent(latest, saved)] : []), { type: 'job', job }];
  });
}

function isResult(entry: Entry): boolean {
  return entry.type === 'story-passed' || (entry.type === 'waived' && entry.waiver.finding !== 'no-change');
}

/** It has the checkout's own name, which some tools take for the project's. */
function worktreePath({ ref, loop }: Ledger, folder: string): string {
  return join(realpathSync(copyFile(ref)), 'jobs', folder, basename(loop.place.worktree));
}

function jobRef(parent: Ledger, folder: string): LoopRef {
  const subfolder = relative(parent.loop.place.worktree, parent.loop.folder);
  return { root: join(worktreePath(parent, folder), subfolder), id: folder };
}

function copyCheckout({ open, loop }: Run, folder: string): Snapshot {
  const path = worktreePath(open.ledger, folder);
  const wanted = saveTree(open.refresh());
  mkdirSync(dirname(path), { recursive: true });
  Git.in(loop.place.worktree).run(['worktree', 'add', '--quiet', '--detach', path, 'HEAD']);
  const committed = takeSnapshot(path, loop.baseline);
  if (committed.tree === wanted) return committed;

  switchTree(path, filesIn(committed.listing), storeOf(open).open(wanted));
  const copy = takeSnapshot(path, loop.baseline);
  if (copy.tree === wanted) return copy;
  throw new Refusal(`a new worktree does not hold the same files as ${loop.place.worktree}. Go on with --jobs 1`);
}

/** A light loop for one story, in its worktree. */
export function startJob(run: Run, story: Story, { folder, start, cwd }: Worktree): Run {
  const { open, loop } = run;
  const ref = jobRef(open.ledger, folder);
  const stored = storeOf(open).open(start.tree);
  const content = captureBaseline(stored);
  const { task, stallWindow, protect, testSide, keepPolicy, plateauWindow, allowKnownFailures, repeat } = loop.contract;
  const contract: Contract = {
    shareServices: loop.contract.shareServices,
    ...{ task, stallWindow, protect, testSide, keepPolicy, plateauWindow, allowKnownFailures, repeat },
    ...{ light: true, deslop: false, selfReview: false, goal: false },
    story: story.id,
    checks: quickChecks(loop),
    maxIterations: Math.max(1, loop.contract.maxIterations - loop.iteration),
    maxMinutes: remainingMs(loop, Date.now()) / 60_000,
  };
  const { place, tree } = start;
  const baseline = { ...loop.baseline, tree, head: place.head, digest: digest(content) };
  const notes = loop.records.filter(({ kind }) => kind === 'note').slice(-MAX_NOTES);
  const events: LoopEvent[] = [
    started('runner', { id: folder, by: 'user', contract, place, folder: cwd, baseline }),
    { type: 'stories-added', stories: [{ ...specOf(story), dependsOn: [] }] },
    ...notes.map(({ summary }) => recorded('note', summary, null)),
  ];
  ensureStateFolder(ref.root);
  treeStoreOf(ref.root, place).add(stored);
  const child = Ledger.create(ref, events, content);
  const display = forwardingDisplay(run, child, story.id);
  return new Run(OpenLoop.of(child, cwd), run.agent, { ...run.settings, commit: false }, display, run);
}

async function setUp(run: Run, story: Story, { folder, start, cwd }: Worktree): Promise<void> {
  const { settings, loop, open, signal, display } = run;
  const { setup, timeout = DEFAULT_TIMEOUT_SECONDS } = settings;
  if (!setup) return;
  const look = (): Snapshot => takeSnapshot(start.root, start.rules);
  const before = look();
  const logStem = loopFile(open.ledger.ref, `logs/${folder}-setup`);
  const env = { ...process.env, PWD: cwd, RALPH_HOOKS_ROOT: loop.folder, RALPH_HOOKS_STORY: story.id };
  display.doing('running the setup', story.id);
  const command = { program: setup, args: [], shell: true, folder: cwd, env };
  const { exitCode, stderr } = await launch({ ...command, logStem, timeoutMs: timeout * 1000, signal });
  if (signal.aborted) return;
  if (exitCode !== 0) throw new Refusal(`--setup exited ${exitCode} (${logStem}.log): ${stderr.slice(-300)}`);
  const written = changesBetween(before, look()).map(({ path }) => path);
  if (written.length > 0)
    throw new Refusal(`--setup changed ${someOf(written)}, which would be merged. It may write only ignored files`);
}

/** Passes what happens in a job on to the run's ledger and display. */
function forwardingDisplay(run: Run, child: Ledger, story: string): Display {
  return {
    happened(after) {
      if (child.entries.length <= after) return;
      const moments = timeline(child.entries, after).filter(({ type }) => FORWARDED.includes(type));
      const reports = child.entries.slice(after).flatMap((entry) => (entry.type === 'recorded' ? entry.report : []));
      run.record(() => [
        ...moments.map(({ text }) => ({ type: 'job-told', story, text }) as const),
        ...reports.flatMap((it) =>
          it.kind === 'note' || it.kind === 'gap' ? recorded(it.kind, it.summary, null) : [],
        ),
      ]);
    },
    doing: (activity) => run.display.doing(activity, story),
    used: (tool) => run.display.used(tool, story),
    close() {},
  };
}

/** In an order that can be repeated after a kill: the folder that `closeLeftoverJobs` looks for goes last. */
function removeWorktree(parent: Ledger, folder: string): void {
  const path = worktreePath(parent, folder);
  const remove = (target: string): void => rmSync(target, { recursive: true, force: true, maxRetries: 5 });
  discardKeptCopy(jobRef(parent, folder));
  remove(path);
  Git.in(parent.loop.place.worktree).attempt(['worktree', 'remove', '--force', '--force', path]);
  remove(copiesFolder(jobRef(parent, folder).root));
  remove(dirname(path));
}
