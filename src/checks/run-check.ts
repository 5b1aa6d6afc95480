import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Refusals } from '../loop/evidence.ts';
import { confine } from '../support/confinement/confine.ts';
import { CONFINEMENT, type Confinement, type Looks, type Report } from '../support/confinement/confinement.ts';
import { dotenvsUnder } from '../support/dotenv.ts';
import { isFolder, PRIVATE } from '../support/files.ts';
import { ancestorsOf, findOnPath, portableRelative } from '../support/paths.ts';
import { startProcessTree, type TreeResult } from '../support/process-tree.ts';
import { valueMask } from '../support/secrets.ts';
import { makeTempFolder } from '../support/temp.ts';
import { tokensIn } from '../support/tokens.ts';
import { turnCachesOff } from './caches.ts';
import { hasWatchFlag, scriptsBehind } from './check-steps.ts';
import { withDeepGlobs } from './globs.ts';
import { CheckLog, sampleOf } from './log.ts';
import { linesOf, type OutputSummary, summarize } from './output.ts';
import { type Problems, problemsIn } from './problems.ts';
import { refusalsOf } from './refusals.ts';
import { readBunRuns } from './results/bun.ts';
import { TestCollector, type TestOutcome } from './results/collect.ts';
import {
  allowNoTests,
  goFlagsIn,
  hasRecordedFailure,
  installListeners,
  isRunnerWatching,
  readListeners,
} from './results/listeners.ts';
import { hideOurFolderFromGrep } from './searches.ts';

export interface CheckRequest {
  command: string;
  folder: string;
  /** The top of the project. The files of its tests are named from here. */
  root: string;
  logPath: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Added to our own environment. */
  env?: NodeJS.ProcessEnv;
  /** Globs of JUnit XML or TAP files that the check writes, from `folder`. */
  reports?: string[];
  /** End it once a listener has seen a test fail. */
  stopsEarly?: boolean;
  /** Some test files were taken out, so a runner that finds none is no failure. */
  lacksTests?: boolean;
}

export interface CheckResult extends TreeResult, OutputSummary, Problems, TestOutcome {
  durationMs: number;
  /** The check is in watch mode, so we ended it, as `timed-out`. */
  watching?: true;
  refusals: Refusals;
  /** Undefined where its reads were not watched. */
  looks?: Looks;
}

const WATCH_SIGN = /\bwatching\b|waiting for (?:file )?changes|watch usage|(?:Completed|Failed) running/i;
const WATCH_POLL_MS = 250;
const GATHER_MS = 5;
/** A daemon that the check started may hold its output open for ever. */
const DRAIN_MS = 200;

export async function runCheck(request: CheckRequest): Promise<CheckResult> {
  const home = realpathSync(makeTempFolder({ outside: request.root }));
  try {
    // A check may run its tests as another user, and Node fails on a preload that it cannot read.
    chmodSync(home, 0o755);
    return await runWith(home, request);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** `home` is a temporary folder for the listeners, the shims and the pipe. */
async function runWith(home: string, request: CheckRequest): Promise<CheckResult> {
  const { command, folder, logPath } = request;
  const scripts = await scriptsBehind(command, folder);
  const env = installListeners(home, { ...process.env, ...request.env }, scripts);
  if (request.lacksTests) allowNoTests(home);
  hideOurFolderFromGrep(home, env, scripts);
  await turnCachesOff(home, env, scripts, folder);
  const collector = await TestCollector.start(request, `${scripts}\n${goFlagsIn(env)}`);
  const confinement: Confinement | null = JSON.parse(env[CONFINEMENT] ?? 'null');
  const confined = confinement && (await confine({ ...confinement, writable: [...confinement.writable, home] }, home));

  const ender = new AbortController();
  const end = (): void => ender.abort();
  if (request.signal?.aborted) end();
  request.signal?.addEventListener('abort', end);
  const mayWatch = hasWatchFlag(command, folder);
  let hasFailed = false;
  const poll = setInterval(() => {
    hasFailed ||= Boolean(request.stopsEarly) && hasRecordedFailure(home);
    if (hasFailed || isRunnerWatching(home)) end();
  }, WATCH_POLL_MS);
  const log = new CheckLog();
  const startedAt = performance.now();
  let [durationMs, report]: [number, Report | undefined] = [0, { refused: [] }];
  const result = await runShell({ ...request, env, signal: ender.signal }, home, confined?.prefix ?? [], (chunk) => {
    log.add(chunk);
    collector.read(chunk);
    if (mayWatch && WATCH_SIGN.test(chunk.toString())) end();
  }).finally(async () => {
    durationMs = performance.now() - startedAt;
    clearInterval(poll);
    request.signal?.removeEventListener('abort', end);
    if (confined) report = await confined.finish();
  });

  const content = log.finish();
  mkdirSync(dirname(logPath), { recursive: true });
  writeFileSync(logPath, content, { mode: PRIVATE });
  const sample = sampleOf(content);
  // A report may be made in another shell, which no longer knows this one's secrets. The log keeps them.
  // They are found in the whole output, since an excerpt may cut a key short. A pass keeps no excerpt.
  const hasFailedRun = result.exitCode !== 0;
  const dotenvs = hasFailedRun ? dotenvsUnder([request.root, folder].filter(isFolder)) : [];
  const mask = valueMask([env, ...dotenvs], [command], {
    sparesWords: true,
    tokens: hasFailedRun ? tokensIn(sample) : [],
  });
  const outcome = await collector.finish([...readListeners(home), ...(await readBunRuns(home))], result, sample, mask);
  const wasEndedByUs = result.ending === 'killed' && !request.signal?.aborted;
  return {
    ...result,
    durationMs,
    ...summarize(sample, mask),
    ...problemsIn(hasFailedRun ? linesOf(sample) : [], folder),
    ...outcome,
    refusals: refusalsOf(report?.refused),
    looks: report?.looks,
    ...(wasEndedByUs && (hasFailed ? { ending: 'exited', exitCode: 1 } : { ending: 'timed-out', watching: true })),
  };
}

/** `prefix` is a program, with its arguments, that starts the shell. */
async function runShell(
  request: CheckRequest,
  home: string,
  prefix: string[],
  onOutput: (chunk: Buffer) => void,
): Promise<TreeResult> {
  const { command, folder, env, timeoutMs, signal } = request;
  if (!isFolder(folder)) {
    onOutput(
      Buffer.from(`Error: this check runs in ${portableRelative(request.root, folder)}, which is not a folder.\n`),
    );
    return { ending: 'exited', exitCode: 1 };
  }
  const pipe = openPipe(join(home, 'output'), onOutput);
  const output = pipe?.writer ?? 'pipe';
  const readers: Readable[] = pipe ? [pipe.reader] : [];
  try {
    const [script, shell] = [withDeepGlobs(command), findBash()];
    const [program = script, ...args] = prefix.length > 0 ? [...prefix, shell ?? '/bin/sh', '-c', script] : [];
    const { child, done } = startProcessTree(program, args, {
      cwd: folder,
      env,
      shell: prefix.length === 0 && (shell ?? true),
      stdio: ['ignore', output, output],
      timeoutMs,
      signal,
      tempFolder: home,
    });
    for (const stream of [child.stdout, child.stderr]) if (stream) readers.push(stream.on('data', onOutput));
    return await done;
  } finally {
    if (pipe) closeSync(pipe.writer);
    const patience = { signal: AbortSignal.timeout(DRAIN_MS) };
    await Promise.allSettled(readers.map((reader) => reader.closed || once(reader.resume(), 'close', patience)));
    for (const reader of readers) reader.destroy();
  }
}

/**
 * A real pipe. Node's own are sockets: `> /dev/stderr` cannot open one, and in a sandbox with no network
 * a Node program's writes to one are lost. Only on Linux: macOS reports a write to a FIFO only once it has returned,
 * so one that is larger than the FIFO's 8 KB would wait for ever.
 */
function openPipe(path: string, onOutput: (chunk: Buffer) => void): { reader: Socket; writer: number } | undefined {
  if (process.platform !== 'linux') return undefined;
  if (spawnSync('/bin/sh', ['-c', 'command -p mkfifo -m 600 "$0"', path], { stdio: 'ignore' }).status !== 0)
    return undefined;
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, 'w');
  const buffer = Buffer.allocUnsafe(64 * 1024);
  const callback = (size: number): boolean => {
    onOutput(buffer.subarray(0, size));
    // Waking for each line of a runner would take a tenth of its time.
    const isTrickle = size < buffer.length / 16;
    if (isTrickle) setTimeout(() => reader.resume(), GATHER_MS);
    return !isTrickle;
  };
  const reader: Socket = new Socket({ fd, writable: false, onread: { buffer, callback } } as SocketConstructorOpts);
  return { reader: reader.resume(), writer };
}

/** People write checks for bash, with `source` and `[[`. The one on the PATH comes first, as macOS's own is 3.2. */
function findBash(): string | undefined {
  if (process.platform !== 'win32') return findOnPath('bash') ?? ['/bin/bash'].find(existsSync);
  // The bash.exe on the PATH starts WSL. Agents use the one that comes with Git (untested).
  const git = findOnPath('git');
  return (git ? ancestorsOf(dirname(git)).slice(1, 3) : []).map((it) => join(it, 'bin', 'bash.exe')).find(existsSync);
}
