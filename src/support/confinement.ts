// Has the system keep a program, and all that it starts, from writing or connecting where it should not.
import { spawnSync } from 'node:child_process';
import { type Address, listeningAddresses } from './listening.ts';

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
/** Perl must not warn of a missing locale in a check's output. With `-t`, it leaves PERL5OPT to the check. */
const PERL = ['env', 'PERL_BADLANG=0', 'perl', '-tX', '-e'];
const LANDLOCK_VERSION = 'print syscall 444, 0, 0, 1';
/**
 * Landlock needs no privilege, and works in a container. Node cannot make a system call, but Perl can, and git brings it.
 * A rule can only allow, so each port and socket that is not blocked gets one.
 */
const LANDLOCK = `
my ($create, $add, $restrict, $prctl, $no_new_privileges, $O_PATH) = (444, 445, 446, ${PRCTL[process.arch]}, 38, 1 << 21);
my ($connect, $connect_unix) = (2, 1 << 16);
my $write_file = 2 | (syscall($create, 0, 0, 1) >= 3 ? 1 << 14 : 0);
my $write_folder = $write_file | 0x3ff0;
my (@paths, %blocked, $blocks_sockets);
while ((my $option = shift) ne 'run') {
  if ($option eq 'block-port') { $blocked{+shift} = 1 }
  elsif ($option eq 'block-sockets') { $blocks_sockets = 1 }
  else { push @paths, [shift, $option eq 'connect'] }
}
sub check { $_[0] >= 0 or die "Landlock: $!\\n"; $_[0] }
my $handled = pack 'QQ', $write_folder | ($blocks_sockets ? $connect_unix : 0), %blocked ? $connect : 0;
my $rules = check syscall $create, $handled, 16, 0;
for (@paths) {
  my ($path, $is_socket) = @$_;
  sysopen my $file, $path, $O_PATH or next;
  my $rule = pack 'Ql', $is_socket ? $connect_unix : -d $file ? $write_folder : $write_file, fileno $file;
  syscall $add, $rules, 1, $rule, 0;
}
for my $port (%blocked ? grep { !$blocked{$_} } 0 .. 65535 : ()) {
  check syscall $add, $rules, 2, my $rule = pack('QQ', $connect, $port), 0;
}
check syscall $prctl, $no_new_privileges, 1, 0, 0, 0;
check syscall $restrict, $rules, 0;
delete $ENV{PERL_BADLANG};
exec { $ARGV[0] } @ARGV;`;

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

function landlock({ writable, blocked }: Confinement): string[] {
  const options = [
    ...writable.map((path) => ['write', path]),
    ...blocked.map((it) => (typeof it === 'number' ? ['block-port', `${it}`] : ['block-sockets'])),
  ].flat();
  const others = options.includes('block-sockets') ? listeningAddresses().filter((it) => !blocked.includes(it)) : [];
  const sockets = others.flatMap((it) => (typeof it === 'string' ? ['connect', it] : []));
  return [...PERL, LANDLOCK, ...options, ...sockets, 'run'];
}

function landlockVersion(): number {
  if (process.platform !== 'linux' || !PRCTL[process.arch]) return 0;
  return works(landlock({ writable: [], blocked: [] })) ? Number(run([...PERL, LANDLOCK_VERSION]).stdout) : 0;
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
