// Has the system keep a program, and all that it starts, from writing or connecting where it should not.
import { spawnSync } from 'node:child_process';
import { type Address, listeningAddresses } from '../listening.ts';
import landlockScript from './landlock.pl?raw';
import watchScript from './watch-writes.pl?raw';

/** In a check's environment: its `Confinement`, as JSON. */
export const CONFINEMENT = 'RALPH_HOOKS_CONFINEMENT';

export interface Confinement {
  /** The files and folders that it may change. */
  writable: string[];
  blocked: Address[];
}

/** The version of Landlock that can confine each: that of Linux 5.19, 6.7 and 7.1. */
const LANDLOCK_SINCE = { writes: 2, ports: 4, sockets: 9 };
const PRCTL: Record<string, number> = { x64: 157, arm64: 167 };
const NO_NEW_PRIVILEGES = 38;
const LANDLOCK_VERSION = 'print syscall 444, 0, 0, 1';

/**
 * Landlock needs no privilege, and works in a container. Node cannot make a system call, but Perl can, and git brings it.
 * It must not warn of a missing locale in a check's output. With `-t`, it leaves PERL5OPT to the check.
 */
function perl(script: string): string[] {
  const dropPrivileges = `syscall ${PRCTL[process.arch]}, ${NO_NEW_PRIVILEGES}, 1, 0, 0, 0;`;
  return ['env', 'PERL_BADLANG=0', 'perl', '-tX', '-e', dropPrivileges, '-e', script];
}

let version: number | undefined;

export function canConfine(what: keyof typeof LANDLOCK_SINCE): boolean {
  version ??= process.platform === 'darwin' ? sandboxExecVersion() : landlockVersion();
  return version >= LANDLOCK_SINCE[what];
}

export const canBlock = (address: Address): boolean => canConfine(typeof address === 'number' ? 'ports' : 'sockets');

/** What to put in front of a program. It confines as much as this system can. */
export function confiner({ writable, blocked }: Confinement): string[] {
  if (!canConfine('writes')) return [];
  const possible = { writable, blocked: blocked.filter(canBlock) };
  return process.platform === 'darwin' ? sandboxExec(possible) : landlock(possible);
}

/** What to put in front of a confiner, to have each path that the program tries to change in `log`, ended by a NUL. */
export function writeWatcher(log: string): string[] {
  return process.platform === 'linux' && canConfine('writes') ? [...perl(watchScript), process.arch, log] : [];
}

function landlock({ writable, blocked }: Confinement): string[] {
  const options = [
    ...writable.map((path) => ['write', path]),
    ...blocked.map((it) => (typeof it === 'number' ? ['block-port', `${it}`] : ['block-sockets'])),
  ].flat();
  const others = options.includes('block-sockets') ? listeningAddresses().filter((it) => !blocked.includes(it)) : [];
  const sockets = others.flatMap((it) => (typeof it === 'string' ? ['connect', it] : []));
  return [...perl(landlockScript), ...options, ...sockets, 'run'];
}

function landlockVersion(): number {
  if (process.platform !== 'linux' || !PRCTL[process.arch]) return 0;
  return works(landlock({ writable: [], blocked: [] })) ? Number(run(perl(LANDLOCK_VERSION)).stdout) : 0;
}

/** Never run. */
function sandboxExec({ writable, blocked }: Confinement): string[] {
  const remote = (it: Address): string =>
    typeof it === 'number' ? `tcp "*:${it}"` : `unix-socket (path-literal ${JSON.stringify(it)})`;
  const rules = [
    '(version 1) (allow default) (deny file-write*)',
    ...writable.map((path) => `(allow file-write* (subpath ${JSON.stringify(path)}))`),
    ...blocked.map((it) => `(deny network-outbound (remote ${remote(it)}))`),
  ];
  return ['/usr/bin/sandbox-exec', '-p', rules.join(' ')];
}

/** It can do all three, except inside another sandbox. */
const sandboxExecVersion = (): number =>
  works(sandboxExec({ writable: ['/dev'], blocked: [1, '/a'] })) ? Infinity : 0;

const run = ([program = '', ...args]: string[]): { status: number | null; stdout: string } =>
  spawnSync(program, args, { encoding: 'utf8' });
const works = (prefix: string[]): boolean => run([...prefix, 'true']).status === 0;
