// Has the system keep a program, and all that it starts, from writing or connecting where it should not.
import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { namesIn } from '../files.ts';
import type { Address } from '../listening.ts';
import calls from './calls.pl?raw';
import guard from './guard.pl?raw';
import kernel from './kernel.pl?raw';
import { NO_HOST } from './no-host.ts';

/** In a check's environment: its `Confinement`, as JSON. */
export const CONFINEMENT = 'RALPH_HOOKS_CONFINEMENT';

export interface Confinement {
  /** The files and folders that it may change. */
  writable: string[];
  /** A folder in which it may change only what it makes itself. */
  addsTo?: string;
  blocked: Address[];
  /** Ports that it may use on any other machine. */
  blockedLocally?: number[];
}

const CONFINERS: Partial<Record<NodeJS.Platform, (confinement: Confinement, log: string) => string[]>> = {
  linux: perlGuard,
  darwin: sandboxExec,
};

let works: boolean | undefined;

export function canConfine(): boolean {
  works ??= probe();
  return works;
}

/** What to put in front of a program. Where the system tells us, each refusal goes to `log`, as guard.pl describes. */
export function confiner(confinement: Confinement, log: string): string[] {
  return canConfine() ? prefixFor(confinement, log) : [];
}

/** A host's sandbox lets nothing write in the home folder, whatever its mode says. Ours may not work inside one. */
export function isInSandbox(): boolean {
  try {
    accessSync(homedir(), constants.W_OK);
    return false;
  } catch (error) {
    return ['EROFS', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

function prefixFor(confinement: Confinement, log: string): string[] {
  return CONFINERS[process.platform]?.(confinement, log) ?? [];
}

/** The guard refuses a call that it cannot read, so one write that gets through shows that all of it works. */
function probe(): boolean {
  const [program, ...args] = prefixFor({ writable: ['/dev'], blocked: [1, '/a'], blockedLocally: [2] }, '/dev/null');
  if (!program) return false;
  return spawnSync(program, [...args, '/bin/sh', '-c', ': > /dev/null'], { stdio: 'ignore' }).status === 0;
}

/**
 * It needs no privilege, and works in a container. Node cannot make a system call, but Perl can, and git brings it.
 * It must not warn of a missing locale in a check's output. With `-t`, it leaves PERL5OPT to the check.
 */
function perlGuard({ writable, addsTo, blocked, blockedLocally = [] }: Confinement, log: string): string[] {
  if (!['x64', 'arm64'].includes(process.arch)) return [];
  const options = [
    ...writable.flatMap((path) => ['write', path]),
    ...(addsTo ? ['add-to', addsTo] : []),
    ...[...blocked, ...blockedLocally.map((port) => `localhost:${port}`), NO_HOST].flatMap((address) => [
      'block',
      `${address}`,
    ]),
  ];
  const script = [calls, kernel, guard].join('');
  return ['env', 'PERL_BADLANG=0', 'perl', '-tX', '-e', script, process.arch, log, ...options, 'run'];
}

/** The last rule that fits decides. Never run. */
function sandboxExec({ writable, addsTo, blocked, blockedLocally = [] }: Confinement): string[] {
  const write = (verb: string, path: string): string => `(${verb} file-write* (subpath ${JSON.stringify(path)}))`;
  const remote = (it: Address): string =>
    typeof it === 'number' ? `tcp "*:${it}"` : `unix-socket (path-literal ${JSON.stringify(it)})`;
  const rules = [
    '(version 1) (allow default) (deny file-write*)',
    ...(addsTo ? [write('allow', addsTo), ...namesIn(addsTo).map((name) => write('deny', join(addsTo, name)))] : []),
    ...writable.map((path) => write('allow', path)),
    ...blocked.map((it) => `(deny network-outbound (remote ${remote(it)}))`),
    ...blockedLocally.map((port) => `(deny network-outbound (remote tcp "localhost:${port}"))`),
  ];
  return ['/usr/bin/sandbox-exec', '-p', rules.join(' ')];
}
