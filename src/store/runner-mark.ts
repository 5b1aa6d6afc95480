import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../support/digest.ts';
import { ifWritable, readIfPresent, replaceFile } from '../support/files.ts';
import { dataFolder } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { copyFile, type LoopRef } from './layout.ts';
import { withLock } from './lock.ts';

const FILE = 'runner.pid';
const RENEW_MS = 10_000;
const STALE_MS = 60_000;

/** Says that this process drives the loop, until the returned function is called. */
export function markRunner(ref: LoopRef): () => void {
  return keepMark(copyFile(ref, FILE), String(process.pid));
}

/** Two runs in one checkout would each take the other's edits for its own. The claim lasts as long as this process. */
export function claimCheckout(worktree: string, id: string): void {
  const path = join(dataFolder(), 'runners', digest(worktree));
  withLock(path, () => {
    const [pid, other] = readIfPresent(path)?.split(' ') ?? [];
    if (pid && isLive(Number(pid), path, STALE_MS)) {
      const advice = other === id ? 'Watch it with: ralph-hooks status --watch' : 'Wait for it, or use a git worktree.';
      throw new Refusal(`Process ${pid} is running loop ${other} in this checkout. ${advice}`);
    }
    process.once('exit', keepMark(path, `${process.pid} ${id}`));
  });
}

function keepMark(path: string, text: string): () => void {
  const write = (): void => replaceFile(path, text);
  write();
  // Nothing catches an error in a timer, so a full disk would crash the run.
  const timer = setInterval(() => ifWritable(write), RENEW_MS).unref();
  return () => {
    clearInterval(timer);
    rmSync(path, { force: true });
  };
}

/** The id of the process that drives the loop now. */
export function liveRunner(ref: LoopRef): number | undefined {
  const path = copyFile(ref, FILE);
  const pid = Number(readIfPresent(path));
  return pid > 0 && isLive(pid, path, STALE_MS) ? pid : undefined;
}

/** The id alone could be a zombie's, or another process's after a restart, so the file that it touches must be fresh. */
export function isLive(pid: number, path: string, staleMs: number): boolean {
  try {
    return Date.now() - statSync(path).mtimeMs < staleMs && process.kill(pid, 0);
  } catch {
    return false;
  }
}
