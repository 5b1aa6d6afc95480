import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { whyCannotFail } from '../checks/cannot-fail.ts';
import { textsBehind } from '../checks/walker.ts';
import { loadConfig } from '../config/config-file.ts';
import { ignoredClonesIn } from '../git/ignored-clones.ts';
import { placeOf } from '../git/place.ts';
import { firstSnapshot, type Snapshot, takeSnapshot } from '../git/snapshot.ts';
import { amend, union, userOnlyRefusal } from '../loop/amend.ts';
import type { ApprovedPlan, Baseline, Contract } from '../loop/contract.ts';
import { type LoopEvent, recorded, type Started, started } from '../loop/events.ts';
import { fold } from '../loop/fold.ts';
import type { Loop } from '../loop/state.ts';
import { storiesLeft } from '../loop/story.ts';
import { present, shellWord, someOf } from '../loop/text.ts';
import { filesOfTaskList } from '../plans/folder.ts';
import { writeCanonicalPrd } from '../plans/plan-files.ts';
import { captureBaseline } from '../proof/scan/baseline.ts';
import { checkLines, folderWithin, matcherOf } from '../proof/scan/scan.ts';
import { readBaseline } from '../store/baseline.ts';
import { EMPTY_CHAIN, extend } from '../store/chain.ts';
import { loopsAround } from '../store/find.ts';
import { ensureStateFolder, keepOutOfGit, loopFile } from '../store/layout.ts';
import { Ledger } from '../store/ledger.ts';
import { bindSession, LOOP_ID } from '../store/sessions.ts';
import { treeStoreOf } from '../store/trees.ts';
import { digest } from '../support/digest.ts';
import { portableRelative } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { valueMask } from '../support/secrets.ts';
import { newContract, readOnlyFor, refuseUnseenClone, type Terms } from './contract.ts';
import { intakeTaken } from './intake.ts';
import { OpenLoop } from './open-loop.ts';
import { startWarnings } from './start-warnings.ts';
import { type StorySource, singleStory, storySource } from './story-source.ts';

export interface NewLoop extends Terms {
  task: string;
  id?: string;
  /** Take only this story from the PRD or the plan. */
  story?: string;
  /** The unfinished loop whose baseline and checks this one inherits. */
  predecessor?: Ledger;
  /** More events for the new loop, which may still refuse it. */
  andThen?: (loop: Loop) => LoopEvent[];
}

/** A loop as it would begin. */
export interface Draft extends Pick<StorySource, 'prd'> {
  loop: Loop;
  events: LoopEvent[];
  snapshot: Snapshot;
  /** The content of the baseline file. */
  content: Buffer;
  remarks: string[];
}

/** Everything that can refuse is here, before the first write. */
export function draftLoop(request: NewLoop): Draft {
  const { root, predecessor, owner, mode, by } = request;
  const before = predecessor?.loop;
  if (request.id !== undefined && !LOOP_ID.test(request.id)) {
    throw new UsageError('--id needs up to 64 letters, digits, dots and dashes. Example: --id tests');
  }
  const folder = before?.folder ?? root;
  const place = placeOf(folder);
  const config = loadConfig(folder, place.worktree);
  const { task, stories: all, prd, plan, outcome, checks = [] } = storySource(request.task, request);
  const only = request.story === undefined ? undefined : singleStory(all, request.story);
  const stories = only ? [only] : all;
  if (plan && !request.task.trim()) refusePassedPlan(plan, root);
  // The user has approved the plan's checks with the plan.
  const verify = [...checks.filter((check) => !whyCannotFail(check)), ...(request.flags.verify ?? [])];
  const terms = { ...request, flags: { ...request.flags, verify } };
  const inherited = before && inheritedContract(before);
  const where = { folder, worktree: place.worktree };
  const contract = { ...newContract(task, terms, config, where, inherited), plan, story: only?.id };

  const prdFiles = prd ? filesOfTaskList(prd.path).map((path) => portableRelative(place.worktree, path)) : [];
  const leaveOut = union(before?.baseline.leaveOut ?? [], prdFiles);
  if (before) refuseNewExclusions(before, contract, leaveOut);
  const commands = checkLines(contract.checks, folder, place.worktree);
  const texts = [task, ...textsBehind(commands, folder, place.worktree)];
  const clones = before ? before.baseline.include : ignoredClonesIn(texts, folder, place.worktree);
  const ignore = before?.baseline.ignore ?? config.ignore ?? [];
  const rules = { ignore, leaveOut, include: clones?.length ? clones : undefined, tracked: before?.baseline.tracked };
  const snapshot = (before ? takeSnapshot : firstSnapshot)(place.worktree, rules);
  const content = predecessor
    ? readBaseline(predecessor.ref, predecessor.loop.baseline.digest)
    : captureBaseline(snapshot);
  const origin = before?.baseline ?? { tree: snapshot.tree, head: snapshot.place.head, digest: digest(content) };
  const baseline: Baseline = { ...origin, ...snapshot.rules };

  const id = request.id ?? idFor(task, root);
  const droppedChecks = before && !isCancelledByUser(before) ? before.droppedChecks : undefined;
  const events: LoopEvent[] = [
    started(mode, { id, by, contract, owner, place, folder, baseline, predecessor: before?.id, droppedChecks }),
  ];
  if (stories.length > 0) events.push({ type: 'stories-added', stories, fromSource: true });
  events.push(...abandonedStoryEvents(before, stories, snapshot.tree));
  const soFar = (): Loop => fold(extend(EMPTY_CHAIN, events, new Date()).entries);
  // As an amendment, a ban that the agent brings does not excuse the change that the user asked for.
  if (before) events.push(...amend(soFar(), by, { readOnly: readOnlyFor(task, request.flags) }));
  if (plan) events.push(intakeTaken(soFar(), { desired_outcome: outcome ?? task }));
  events.push(...(request.andThen?.(soFar()) ?? []));

  const loop = soFar();
  const warnings = startWarnings(loop, request.flags, snapshot, prd?.content.skipped ?? []);
  const remarks = present(...warnings, ...(prd?.content.notes ?? []), ...config.warnings);
  return { loop, events, snapshot, content, prd, remarks };
}

/** The remarks are for the agent and the user alike. */
export function createLoop(request: NewLoop): { open: OpenLoop; remarks: string[] } {
  const { root, predecessor, owner } = request;
  const { loop, events, snapshot, content, prd, remarks } = draftLoop(request);
  const { id, contract, baseline } = events[0] as Started;
  if (prd) {
    const canonicalPath = writeCanonicalPrd(root, prd.content, loop.contract.task, new Date());
    keepOutOfGit(root, canonicalPath);
    contract.prd = { path: portableRelative(root, prd.path), canonicalPath };
  }
  const unstored = predecessor ? undefined : storeBaseline(root, snapshot);
  if (!predecessor && !unstored) baseline.stored = true;
  const ledger = Ledger.create({ root, id }, events, content);
  if (owner) bindSession(owner.session, ledger.ref);
  return { open: OpenLoop.of(ledger, request.cwd, snapshot), remarks: present(...remarks, unstored) };
}

/** A bare `/ralph` takes the latest plan, which may be one that is done already. */
function refusePassedPlan({ sourcePath, command }: ApprovedPlan, root: string): void {
  const isIt = ({ loop }: Ledger): boolean => loop.status === 'passed' && loop.contract.plan?.sourcePath === sourcePath;
  const done = loopsAround(root).ledgers.find(isIt);
  if (done)
    throw new Refusal(
      `The plan ${sourcePath} has passed already, as loop ${done.loop.id}. Give a task, or to do it again type: ${command}`,
    );
}

/** Returns a warning when it fails: the loop can do without, with its proof unknown. */
function storeBaseline(root: string, snapshot: Snapshot): string | undefined {
  try {
    ensureStateFolder(root);
    treeStoreOf({ root }, snapshot.place).save(snapshot);
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return `Warning: there will be no cross runs and no rollback. ${error.message}`;
  }
}

/** A user who cancels has dropped the task, and the gates that came with it. */
function isCancelledByUser({ ending }: Loop): boolean {
  return ending?.status === 'cancelled' && ending.by === 'user';
}

function inheritedContract(before: Loop): Contract {
  const { contract, askedForChange } = before;
  if (isCancelledByUser(before)) return { ...contract, readOnly: undefined, visual: undefined };
  return { ...contract, readOnly: askedForChange ? undefined : contract.readOnly };
}

/** A task list is left out of the fingerprint, so naming a protected file as one would lift its protection. */
function refuseNewExclusions(before: Loop, { checks, protect }: Contract, leaveOut: string[]): void {
  const isProtected = matcherOf(protect, folderWithin(before.place.worktree, before.folder));
  const lifted = leaveOut.find((path) => !before.baseline.leaveOut.includes(path) && isProtected({ path }));
  if (lifted) throw userOnlyRefusal(`${before.owner?.invocation ?? '/ralph'} --prd ${shellWord(lifted)}`);
  refuseUnseenClone(before, checkLines(checks, before.folder, before.place.worktree));
}

function idFor(task: string, root: string): string {
  // A report could not mask the part of a secret that an id has.
  const unaccented = valueMask([process.env])(task.slice(0, 200)).normalize('NFD').replace(/\p{M}/gu, '');
  const words = unaccented.toLowerCase().match(/[a-z0-9]+/g) ?? ['loop'];
  const id = `${words.slice(0, 3).join('-').slice(0, 24).replace(/-$/, '')}-${randomBytes(2).toString('hex')}`;
  return existsSync(loopFile({ root, id })) ? idFor(task, root) : id;
}

/** Stories that the user brought do not vanish when the agent starts over. */
function abandonedStoryEvents(before: Loop | undefined, kept: { title: string }[], tree: string): LoopEvent[] {
  if (!before?.contract.prd && !before?.contract.plan) return [];
  const left = storiesLeft(before.stories).filter(({ title }) => !kept.some((story) => story.title === title));
  const titles = left.map(({ id, title }) => `${id} ${title}`);
  const reason = `Left undone by loop ${before.id}`;
  if (left.length === 0) return [];
  if (isCancelledByUser(before)) return [recorded('gap', `${reason}: ${someOf(titles, 10)}`, tree)];
  const items = titles.map((label) => ({ key: `left:${label}`, label }));
  return [{ type: 'waived', waiver: { finding: 'stories-dropped', items, reason, by: 'agent' } }];
}
