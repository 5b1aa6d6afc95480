import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../support/digest.ts';
import { dataFolder, STATE_FOLDER } from '../support/paths.ts';

/** `root` is the folder where the loop began. */
export interface LoopRef {
  root: string;
  id: string;
}

/** Plans and the PRD are worth committing. The rest, this file too, stays out of git. */
const GITIGNORE = '/*\n!/plans/\n!/prd.json\n';

export function stateFolder(root: string): string {
  return join(root, STATE_FOLDER);
}

export function ensureStateFolder(root: string): void {
  const gitignore = join(stateFolder(root), '.gitignore');
  if (existsSync(gitignore)) return;
  mkdirSync(stateFolder(root), { recursive: true });
  writeFileSync(gitignore, GITIGNORE);
}

export function loopFile({ root, id }: LoopRef, name = ''): string {
  return join(stateFolder(root), 'loops', id, name);
}

export function allCopiesFolder(): string {
  return join(dataFolder(), 'copies');
}

export function copiesFolder(root: string): string {
  return join(allCopiesFolder(), digest(root));
}

/** The same file in the home folder, where `git clean` does not reach. */
export function copyFile({ root, id }: LoopRef, name = ''): string {
  return join(copiesFolder(root), 'loops', id, name);
}

/** A sandboxed agent cannot write to the home folder. The next hook can, and catches up. */
export function ifWritable(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
  }
}
