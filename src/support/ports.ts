import { spawnSync } from 'node:child_process';
import { readIfPresent } from './files.ts';

/** In a check's environment: the TCP ports that it may not connect to, joined by commas. */
export const BLOCKED_PORTS = 'RALPH_HOOKS_BLOCKED_PORTS';

const PRCTL: Record<string, number> = { x64: 157, arm64: 167 };
/**
 * Landlock needs no privilege, and works in a container. Node cannot make a system call, but Perl can, and git brings it.
 * A rule can only allow, so every other port gets one.
 */
const LANDLOCK = `
my ($create, $add, $restrict, $prctl, $connect, $no_new_privileges) = (444, 445, 446, ${PRCTL[process.arch]}, 2, 38);
my %blocked = map { $_ => 1 } split /,/, shift;
my $rules = syscall $create, my $handled = pack('QQ', 0, $connect), 16, 0;
for my $port (grep { !$blocked{$_} } 0 .. 65535) {
  syscall($add, $rules, 2, my $rule = pack('QQ', $connect, $port), 0) == 0 or die "Landlock: $!";
}
syscall($prctl, $no_new_privileges, 1, 0, 0, 0) == 0 && syscall($restrict, $rules, 0) == 0 or die "Landlock: $!";
exec { $ARGV[0] } @ARGV;`;

let canBlock: boolean | undefined;

/** The TCP ports that servers on this machine listen on. None of them is contacted. */
export function listeningPorts(): number[] {
  if (process.platform === 'linux') {
    const table = ['tcp', 'tcp6'].map((name) => readIfPresent(`/proc/net/${name}`) ?? '').join('\n');
    return Array.from(table.matchAll(/:(\w{4}) 0+:0000 0A /g), ([, port = '']) => Number.parseInt(port, 16));
  }
  const table = spawnSync('netstat', ['-an'], { encoding: 'utf8', windowsHide: true }).stdout ?? '';
  return Array.from(table.matchAll(/^ *tcp.*?[.:](\d+) +\S+[.:][0*] /gim), ([, port]) => Number(port));
}

/** Needs Linux 6.7 with Perl, or macOS (untested) outside another sandbox. */
export function canBlockPorts(): boolean {
  const [program, ...args] = blockerFor('1');
  canBlock ??= program !== undefined && spawnSync(program, [...args, 'true'], { stdio: 'ignore' }).status === 0;
  return canBlock;
}

/** What to put in front of a program, so that neither it nor what it starts reaches the ports that `env` blocks. */
export function portBlocker({ [BLOCKED_PORTS]: ports = '' }: NodeJS.ProcessEnv = {}): string[] {
  return /^[\d,]+$/.test(ports) && canBlockPorts() ? blockerFor(ports) : [];
}

function blockerFor(ports: string): string[] {
  if (process.platform === 'linux' && PRCTL[process.arch]) return ['perl', '-e', LANDLOCK, ports];
  if (process.platform !== 'darwin') return [];
  const rules = ports.split(',').map((port) => `(deny network-outbound (remote tcp "*:${port}"))`);
  return ['/usr/bin/sandbox-exec', '-p', `(version 1) (allow default) ${rules.join(' ')}`];
}
