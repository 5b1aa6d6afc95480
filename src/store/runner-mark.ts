import { rmSync, statSync } from 'node:fs';
import { readIfPresent, replaceFile } from '../support/files.ts';
import { copyFile, type LoopRef } from './layout.ts';

const FILE = 'runner.pid';
const RENEW_MS = 10_000;
/** After a restart another process may have the same id, so the mark must also be fresh. */
const STALE_MS = 60_000;

/** Says that this process drives the loop, until the returned function is called. */
export function markRunner(ref: LoopRef): () => void {
  const renew = (): void => replaceFile(copyFile(ref, FILE), String(process.pid));
  renew();
  const timer = setInterval(renew, RENEW_MS).unref();
  return () => {
    clearInterval(timer);
    rmSync(copyFile(ref, FILE), { force: true });
  };
}

/** The id of the process that drives the loop now. */
export function liveRunner(ref: LoopRef): number | undefined {
  const path = copyFile(ref, FILE);
  const pid = Number(readIfPresent(path));
  try {
    return pid > 0 && Date.now() - statSync(path).mtimeMs < STALE_MS && process.kill(pid, 0) ? pid : undefined;
  } catch {
    return undefined;
  }
}
