import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { DIARY } from '../git/file-kinds.ts';
import { descendsFrom, placeOf } from '../git/place.ts';
import { type Snapshot, takeSnapshot } from '../git/snapshot.ts';
import type { LoopEvent } from '../loop/events.ts';
import { traitsOf } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import type { Change, Observation, Place, TreeScan } from '../loop/tree.ts';
import { prdDrift } from '../plans/prd-drift.ts';
import { installedDependencies } from '../proof/dependencies.ts';
import { scanRules, scanTree } from '../proof/scan/scan.ts';
import { readBaseline } from '../store/baseline.ts';
import { prdPath } from '../store/documents.ts';
import type { LoopRef } from '../store/layout.ts';
import type { Ledger } from '../store/ledger.ts';
import { digest } from '../support/digest.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { agentCommand } from '../views/format.ts';

export interface Observed {
  seen: Observation;
  snapshot?: Snapshot;
  /** What the ledger should learn from it: a branch to follow, stories added to the PRD. */
  pendingEvents: LoopEvent[];
}

const UNCHANGED: TreeScan = { changes: [], editedTests: [], findings: [] };

/** Reads the working tree and runs none of its code. It never throws, so that a loop can be ended when git fails. */
export function observe({ ref, loop }: Ledger, cwd: string, snapshot?: Snapshot): Observed {
  try {
    return look(ref, loop, cwd, snapshot ?? takeSnapshot(loop.place.worktree, loop.baseline));
  } catch (error) {
    const gone = `${loop.place.worktree} is gone. If it has moved, run \`${agentCommand(loop, 'rebind-worktree')}\` there`;
    const fingerprintError = existsSync(loop.place.worktree) ? (error as Error).message : gone;
    const seen = { ...UNCHANGED, now: Date.now(), tree: null, fingerprintError, screenshotExists: false };
    return { seen, pendingEvents: [] };
  }
}

function look(ref: LoopRef, loop: Loop, cwd: string, snapshot: Snapshot): Observed {
  const { tree, place } = snapshot;
  const { prd } = loop.contract;
  const pendingEvents: LoopEvent[] = [];

  const rules = scanRules(loop);
  const found =
    tree === loop.baseline.tree ? UNCHANGED : scanTree(readBaseline(ref, loop.baseline.digest), snapshot, rules);

  const hasPrd = prd || existsSync(prdPath(ref, loop));
  const drift = hasPrd ? prdDrift(loop.stories, prdPath(ref, loop)) : { dropped: [], added: [] };
  const added = drift.added.filter(({ id }) => id === (loop.contract.story ?? id));
  if (prd && added.length > 0) pendingEvents.push({ type: 'stories-added', stories: added, fromSource: true });

  const wrongCheckout = awayFromWorktree(ref, loop, cwd) ?? awayFromBranch(loop, place);
  if (!wrongCheckout && (place.branch !== loop.place.branch || place.repository !== loop.place.repository)) {
    pendingEvents.push({ type: 'rebound', place, folder: loop.folder });
  }

  const files = snapshot.passedOver.filter(({ path }) => !loop.passedOver.some((known) => known.path === path));
  if (files.length > 0) pendingEvents.push({ type: 'passed-over', files });

  const dependencies = loop.runs.length > 0 ? installedDependencies(loop, loop.runs.at(-1)?.environment) : undefined;
  if (dependencies !== loop.dependencies) pendingEvents.push({ type: 'dependencies-changed', tree, dependencies });

  const screenshot = loop.visuals.at(-1)?.screenshot;
  const seen: Observation = {
    ...found,
    findings: [...found.findings, { kind: 'stories-dropped', items: drift.dropped }],
    now: Date.now(),
    tree,
    work: workIn(found.changes) ?? loop.baseline.tree,
    wrongCheckout,
    conflicts: snapshot.conflicts,
    writtenAt: writeTimes(found.changes, snapshot.root),
    screenshotExists: screenshot !== undefined && existsSync(resolve(ref.root, screenshot)),
  };
  return { seen, snapshot, pendingEvents };
}

function workIn(changes: Change[]): string | undefined {
  const work = changes.filter(({ path }) => !DIARY.test(path));
  return work.length > 0 ? digest(work.map(({ path, content }) => `${path}\0${content}`).join('\0')) : undefined;
}

const MAX_FILES_DATED = 200;

/** A deleted file takes the time of its folder. */
function writeTimes(changes: Change[], root: string): Map<string, number> {
  const timeOf = (path: string): number => (existsSync(path) ? lstatSync(path).ctimeMs : 0);
  const dated = changes.slice(0, MAX_FILES_DATED);
  return new Map(dated.map(({ path, kind }) => [path, timeOf(join(root, kind === 'deleted' ? dirname(path) : path))]));
}

/** In another worktree of the repository, or in a copy of the project. A submodule or a scratch folder is neither. */
function awayFromWorktree({ root }: LoopRef, { place }: Loop, cwd: string): Observation['wrongCheckout'] {
  const top = ancestorsOf(cwd).find((folder) => existsSync(join(folder, '.git')));
  const inCopy = isInside(root, cwd) && !isInside(place.worktree, cwd);
  const inSibling = top && top !== place.worktree && place.repository && placeOf(top).repository === place.repository;
  if (!inCopy && !inSibling) return undefined;
  return { from: 'worktree', detail: `the loop is bound to the worktree ${place.worktree}` };
}

function awayFromBranch(loop: Loop, now: Place): Observation['wrongCheckout'] {
  const { branch, head, repository } = loop.place;
  if (now.branch === branch || repository === null || now.repository === null) return undefined;
  const descends = (commit: string | null): boolean => commit === null || descendsFrom(now, commit);
  if (traitsOf(loop).followsBranch && [loop.baseline.head, head].some(descends)) return undefined;
  return { from: 'branch', detail: `the loop is bound to ${branch ? `the branch ${branch}` : 'a detached HEAD'}` };
}
