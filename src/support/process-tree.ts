import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const WINDOWS = process.platform === 'win32';
const GRACE_MS = 1000;
const POLL_MS = 20;
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface TreeOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'stdio' | 'shell'> {
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Removed with the program, should we be killed before it ends. */
  tempFolder?: string;
  /** A file to touch as the program is ended, should we be killed first. */
  endMark?: string;
}

export interface TreeResult {
  /** `killed` means that the caller's signal fired. */
  ending: 'exited' | 'timed-out' | 'killed';
  /** As a shell reports it: 128 plus the number of a fatal signal. */
  exitCode: number;
}

interface ProcessTree {
  child: ChildProcess;
  /** Settles once the program and all that it started are gone. Rejects when it cannot be started. */
  done: Promise<TreeResult>;
}

/** Starts a program in a process group of its own, so that nothing it starts outlives it. */
export function startProcessTree(program: string, args: string[], options: TreeOptions = {}): ProcessTree {
  const { timeoutMs, signal, tempFolder, endMark, ...spawnOptions } = options;
  // It comes first: we may be killed in the time that it takes to start.
  const guard = WINDOWS ? undefined : startGuard(tempFolder, endMark);
  const dismiss = (): unknown => guard?.kill('SIGKILL');
  try {
    const child = spawn(program, args, { ...spawnOptions, detached: !WINDOWS, windowsHide: true });
    if (child.pid) guard?.stdin?.write(`${child.pid}\n`);
    return { child, done: supervise(child, timeoutMs, signal).finally(dismiss) };
  } catch (error) {
    dismiss();
    throw error;
  }
}

/** After `kill -9` we can do nothing, so a shell reads the group's id from a pipe, and ends it when our end closes. */
function startGuard(tempFolder = '', endMark = ''): ChildProcess {
  const script = `read -r group; read -r _; [ -n "$group" ] && kill -s TERM -- "-$group"; alive=$?
    [ -z "$2" ] || echo > "$2"
    [ $alive = 0 ] && sleep 1 && kill -s KILL -- "-$group"
    [ -z "$1" ] || rm -rf -- "$1"`;
  const shell = spawn('/bin/sh', ['-c', script, 'guard', tempFolder, endMark], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  for (const it of [shell, shell.stdin]) it?.on('error', () => {});
  return shell;
}

async function supervise(child: ChildProcess, timeoutMs = Infinity, signal?: AbortSignal): Promise<TreeResult> {
  const exit = once(child, 'exit') as Promise<[number | null, NodeJS.Signals]>;
  const killNow = (): boolean => signalTree(child, 'SIGKILL');
  const over = new AbortController();
  process.on('exit', killNow);
  try {
    const ending = await Promise.race([
      exit.then(() => 'exited' as const),
      sleep(Math.min(timeoutMs, LONGEST_TIMER_MS), 'timed-out' as const, { signal: over.signal }),
      ...(signal ? [aborted(signal, over.signal)] : []),
    ]);
    await endTree(child);
    const [code, fatalSignal] = await exit;
    return { ending, exitCode: code ?? 128 + constants.signals[fatalSignal] };
  } finally {
    over.abort();
    process.off('exit', killNow);
  }
}

async function aborted(signal: AbortSignal, until: AbortSignal): Promise<'killed'> {
  if (!signal.aborted) await once(signal, 'abort', { signal: until });
  return 'killed';
}

/** Asks first, so that a test runner can take down its containers and servers. */
async function endTree(child: ChildProcess): Promise<void> {
  if (!signalTree(child, 'SIGTERM')) return;
  for (let waited = 0; waited < GRACE_MS && signalTree(child, 0); waited += POLL_MS) await sleep(POLL_MS);
  signalTree(child, 'SIGKILL');
}

/** False when nothing is left to wait for. */
function signalTree({ pid, exitCode }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  if (pid === undefined) return false;
  if (WINDOWS) {
    if (exitCode === null) spawnSync('taskkill', ['/pid', String(pid), '/T', '/F'], { stdio: 'ignore' });
    return false;
  }
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
