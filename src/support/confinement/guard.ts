// Linux. The guard needs no privilege, and works in a container. Node cannot make a system call, but Perl can, and git
// brings it.
import { join } from 'node:path';
import { readIfPresent, throughLinks } from '../files.ts';
import calls from './calls.pl?raw';
import type { Confinement, Confiner, Looks, Report } from './confinement.ts';
import judge from './guard.pl?raw';
import kernel from './kernel.pl?raw';
import { NO_HOST } from './no-host.ts';

const LISTING = /^\*(\d+) ([^/]*)(.*)/s;

export const guard: Confiner = {
  prefixFor: (confinement) => commandFor(confinement, '/dev/null'),
  async start(confinement, folder) {
    const log = join(folder, 'refusals');
    return { prefix: commandFor(confinement, log), finish: async () => reportIn(readIfPresent(log), confinement) };
  },
};

function reportIn(log: string | undefined, { watchesReads }: Confinement): Report | undefined {
  if (log === undefined) return undefined;
  const [refused, looks]: [string[], Looks] = [[], { sought: [], listings: [] }];
  const known = new Map<string, string>();
  for (const entry of log.split('\0')) {
    const [, pid, program = '', folder = ''] = LISTING.exec(entry) ?? [];
    if (pid) looks.listings.push({ pid, program, folder });
    else if (entry.startsWith('?')) looks.sought.push(throughLinks(entry.slice(1), known));
    else refused.push(entry);
  }
  return { refused, looks: watchesReads ? looks : undefined };
}

/** Perl must not warn of a missing locale in a check's output. With `-t`, it leaves PERL5OPT to the check. */
function commandFor(confinement: Confinement, log: string): string[] {
  const { writable, addsTo, blocked, blockedLocally = [], offline, watchesReads } = confinement;
  if (!['x64', 'arm64'].includes(process.arch)) return [];
  const addresses = [...blocked, ...blockedLocally.map((port) => `localhost:${port}`), NO_HOST];
  const options = [
    ...writable.flatMap((path) => ['write', path]),
    ...(addsTo ? ['add-to', addsTo] : []),
    ...addresses.flatMap((address) => ['block', `${address}`]),
    ...(offline ? ['offline', '1'] : []),
    ...(watchesReads ? ['reads', '1'] : []),
  ];
  const script = [calls, kernel, judge].join('');
  return ['env', 'PERL_BADLANG=0', 'perl', '-tX', '-e', script, process.arch, log, ...options, 'run'];
}
