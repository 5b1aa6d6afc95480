import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Sketch } from '../git/trees/sketch.ts';
import type { Contract, Owner } from '../loop/contract.ts';
import type { Place } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { makePrivateFolder, namesIn, readIfPresent, replaceFile } from '../support/files.ts';
import { dataFolder } from '../support/paths.ts';
import { discardKeptCopy } from './kept-copy.ts';
import { copyFile, type LoopRef, loopFile, TURN_LOOP_ID } from './layout.ts';

// Under `install --always`, a prompt only notes where the turn starts. Most turns change no code, and get no loop.

/** Sessions end without notice, so only the latest are kept. */
const MOST_SESSIONS = 16;
const VERSION = 1;

/** All that the turn's loop will begin with. */
export interface TurnStart {
  ref: LoopRef;
  at: number;
  /** The host's id of the latest turn that began here. */
  turn?: string;
  /** No prompt began it. */
  isGoal?: boolean;
  /** Its changes include the agent's work from before a question. */
  hasEarlierWork?: boolean;
  /** The agent's latest stop was allowed. */
  hasStopped?: boolean;
  owner: Owner;
  contract: Contract;
  place: Place;
  sketch: Sketch;
}

/** A session's turns all have one id, so a command that the agent remembers works in the next. */
export const turnLoopId = (session: string): string => `turn-${digest(session)}`;

const allStarts = (): string => join(dataFolder(), 'turn-starts');

/** It also holds the content of the files that were uncommitted. */
export const turnFolder = (id: string): string => join(allStarts(), id);

export function readTurnStart(id: string): TurnStart | undefined {
  const text = TURN_LOOP_ID.test(id) ? readIfPresent(join(turnFolder(id), 'start.json')) : undefined;
  const start = text && JSON.parse(text);
  if (start?.version !== VERSION) return undefined;
  return { ...start, sketch: { ...start.sketch, listing: readFileSync(join(turnFolder(id), 'listing')) } };
}

export function writeTurnStart(start: TurnStart): void {
  const { listing, ...sketch } = start.sketch;
  const folder = turnFolder(start.ref.id);
  makePrivateFolder(folder);
  replaceFile(join(folder, 'listing'), listing);
  replaceFile(join(folder, 'start.json'), JSON.stringify({ version: VERSION, ...start, sketch }));
}

export function removeTurnLoop(ref: LoopRef): void {
  if (![loopFile(ref), copyFile(ref)].some(existsSync)) return;
  discardKeptCopy(ref);
  for (const folder of [copyFile(ref), loopFile(ref)]) rmSync(folder, { recursive: true, force: true });
}

export function forgetTurn(id: string): void {
  const start = readTurnStart(id);
  if (start) removeTurnLoop(start.ref);
  rmSync(turnFolder(id), { recursive: true, force: true });
}

export const turnIds = (): string[] => namesIn(allStarts()).filter((id) => TURN_LOOP_ID.test(id));

export function forgetOldTurns(): void {
  const timeOf = (id: string): number => statSync(turnFolder(id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const latestFirst = turnIds().sort((a, b) => timeOf(b) - timeOf(a));
  for (const id of latestFirst.slice(MOST_SESSIONS)) forgetTurn(id);
}
