import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isOpen } from '../loop/ending.ts';
import type { Entry } from '../loop/events.ts';
import { reviewOf } from '../loop/gates/architect.ts';
import type { Loop } from '../loop/state.ts';
import type { Story } from '../loop/story.ts';
import { appendStories, markStories, ownPrdText } from '../plans/prd-write.ts';
import { ifWritable, replaceFile } from '../support/files.ts';
import { isSystemError, Refusal } from '../support/refusal.ts';
import { contextSnapshot, sessionInstructions } from '../views/agent/documents.ts';
import { receipt } from '../views/user/receipt.ts';
import { timelineMarkdown } from '../views/user/timeline.ts';
import { discardKeptCopy } from './kept-copy.ts';
import { type LoopRef, loopFile } from './layout.ts';

/** The runner adds the last three after the ending too. */
const IN_RECEIPT: Entry['type'][] = ['ended', 'spent', 'committed', 'left-uncommitted'];

/** The user's PRD, or else the one that the loop keeps for itself. */
export function prdPath(ref: LoopRef, { contract }: Loop): string {
  return contract.prd ? resolve(ref.root, contract.prd.path) : loopFile(ref, 'prd.json');
}

/** Written before the ledger: a story that the file lacked after a crash would count as dropped. */
export function writeStories(ref: LoopRef, loop: Loop, added: readonly Entry[]): void {
  const path = prdPath(ref, loop);
  const { stories, contract } = loop;
  if (stories.length === 0) return;
  const written = added.flatMap((entry) => (entry.type === 'stories-added' && !entry.fromSource ? entry.stories : []));
  if (!contract.prd) writeIfStale(path, added.some(isAboutStories), () => ownPrdText(contract.task, stories));
  else if (written.length > 0) appendStories(path, written);
}

/**
 * The files that people and agents read. All derive from the ledger, so a deleted one is written again. Returns why
 * one could not be written, as on a full disk.
 */
export function writeDocuments(
  ref: LoopRef,
  loop: Loop,
  entries: readonly Entry[],
  added: readonly Entry[],
): string | undefined {
  // It is written last and removed on a failure, which needs no space. So its absence says that all may be behind.
  const progress = loopFile(ref, 'progress.md');
  const isBehind = !existsSync(progress);
  try {
    writeOthers(ref, loop, entries, added, isBehind);
    if (isBehind) replaceFile(progress, `# Progress of ${loop.id}\n\n${timelineMarkdown(entries)}`);
    else if (added.length > 0) appendFileSync(progress, timelineMarkdown(entries, entries.length - added.length));
    return undefined;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    ifWritable(() => rmSync(progress, { force: true }));
    return error.message;
  }
}

function writeOthers(
  ref: LoopRef,
  loop: Loop,
  entries: readonly Entry[],
  added: readonly Entry[],
  isBehind: boolean,
): void {
  const unwritten = isBehind ? entries : added;
  const happened = (type: Entry['type']): boolean => unwritten.some((entry) => entry.type === type);
  const { context, ending } = loop;
  if (happened('ended') && !isOpen(loop.status)) discardKeptCopy(ref);

  writeIfStale(loopFile(ref, 'task.md'), false, () => loop.contract.task);
  writeIfStale(loopFile(ref, 'session-instructions.md'), happened('amended'), () => sessionInstructions(loop));
  if (context)
    writeIfStale(join(ref.root, context.path), happened('intake-taken'), () => contextSnapshot(loop, context.intake));
  if (ending) writeIfStale(loopFile(ref, 'receipt.md'), IN_RECEIPT.some(happened), () => receipt(loop, ending));
  else if (happened('resumed') || happened('story-set-aside')) rmSync(loopFile(ref, 'receipt.md'), { force: true });

  const passed = happened('ended') && loop.status === 'passed';
  if (loop.contract.prd && (passed || unwritten.some(isAboutStories))) markPrd(ref, loop, entries, added);
}

function isAboutStories({ type }: Entry): boolean {
  return type.startsWith('stor') || type === 'rolled-back';
}

/** Ticks what has passed. It unticks only at the start, or what this loop had ticked: other marks are the user's. */
function markPrd(ref: LoopRef, loop: Loop, entries: readonly Entry[], added: readonly Entry[]): void {
  const ticked = new Set(entries.flatMap((entry) => (entry.type === 'story-passed' ? entry.id : [])));
  const isOurs = ({ id, passes }: Story): boolean => passes || ticked.has(id) || added[0]?.type === 'started';
  const tree = loop.status === 'passed' ? loop.ending?.standing?.tree : undefined;
  const review = reviewOf(loop, tree ?? null);
  const evidence = review?.witnessed ? ('witnessed' as const) : ('reported' as const);
  const approval =
    tree && review?.approved ? { tree, evidence, at: new Date(loop.lastEventAt).toISOString() } : undefined;
  const marks = loop.stories.filter(isOurs).map(({ id, passes, arrivedDone }) => {
    return { id, done: passes, approval: arrivedDone === 'approved' ? undefined : approval };
  });
  try {
    markStories(prdPath(ref, loop), loop.stories, marks);
  } catch (error) {
    // A PRD that no longer parses stays as it is. The integrity gate names it.
    if (!(error instanceof Refusal)) throw error;
  }
}

function writeIfStale(path: string, outdated: boolean, render: () => string): void {
  if (outdated || !existsSync(path)) replaceFile(path, render());
}
