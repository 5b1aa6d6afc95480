// macOS. `sandbox-exec` refuses, and the system's log says what. Run only against stand-ins for the two programs.
import { randomUUID } from 'node:crypto';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../files.ts';
import type { Address } from '../listening.ts';
import { escapeRegExp } from '../regexp.ts';
import type { Confined, Confinement, Confiner, Report } from './confinement.ts';
import { SystemLog } from './system-log.ts';

/** Any program may use these, to look up a name or to log. */
const SYSTEM_SOCKETS = ['/private/var/run/mDNSResponder', '/private/var/run/syslog'];

/** `bin` holds `sandbox-exec` and `log`. */
export function sandboxExec(bin = '/usr/bin'): Confiner {
  const commandFor = (rules: string[]): string[] => [join(bin, 'sandbox-exec'), '-p', rules.join('\n')];

  // An empty log proves nothing: it starts late, it lags, and only an administrator may read it. So we make a refusal
  // of our own before the run and another after it, and believe the log only if it reports both. So it is with looks.
  async function start(confinement: Confinement, folder: string): Promise<Confined> {
    const [tag, marks] = [`ralph-hooks-${randomUUID()}`, join(folder, 'marks')];
    const [link, listed] = [join(marks, 'link'), join(marks, 'listed')];
    mkdirSync(listed, { recursive: true });
    symlinkSync('nothing', link);
    const decoyFolders = confinement.decoyFolders && [...confinement.decoyFolders, marks, listed];
    const prefix = commandFor([...rulesFor({ ...confinement, decoyFolders }, tag), denial(writesIn(marks), tag)]);
    const log = new SystemLog(join(bin, 'log'), tag);
    const hasStarted = await log.reportsWrite(prefix, join(marks, 'start'));
    const seesLooks = hasStarted && decoyFolders && (await log.reportsLooks(prefix, link, listed));
    const finish = async (): Promise<Report | undefined> => {
      const isWhole = hasStarted && (await log.reportsWrite(prefix, join(marks, 'end')));
      log.close();
      const refused = log.refused.filter((it) => !it.startsWith(marks));
      return isWhole ? { refused, looks: seesLooks ? log.looks : undefined } : undefined;
    };
    return { prefix, finish };
  }

  return { needsDecoys: true, prefixFor: (confinement) => commandFor(rulesFor(confinement, 'ralph-hooks')), start };
}

const denial = (what: string, tag: string): string => `(deny ${what} (with message "${tag}"))`;
const writesIn = (path: string): string => `file-write* (subpath ${JSON.stringify(path)})`;
const socketsIn = (path: string): string => `network-outbound (remote unix-socket (subpath ${JSON.stringify(path)}))`;

function connectionsTo(address: Address, host = '*'): string {
  const remote =
    typeof address === 'number' ? `tcp "${host}:${address}"` : `unix-socket (path-literal ${JSON.stringify(address)})`;
  return `network-outbound (remote ${remote})`;
}

/** To follow a link is to read its metadata. */
function looksIn(folder: string): string[] {
  const entries = JSON.stringify(`^${escapeRegExp(folder)}/[^/]+$`);
  return [
    `file-read-metadata (require-all (regex ${entries}) (vnode-type SYMLINK))`,
    `file-read-data (literal ${JSON.stringify(folder)})`,
  ];
}

/** The last rule that fits decides. */
function rulesFor(confinement: Confinement, tag: string): string[] {
  const { writable, addsTo, blocked, blockedLocally = [], withholds, offline, decoyFolders = [] } = confinement;
  const deny = (what: string): string => denial(what, tag);
  const allow = (what: string): string => `(allow ${what})`;
  // A rule can name no host but `localhost`, so to see a try for NO_HOST we must refuse every other machine.
  const otherMachines = [
    deny('network-outbound (remote tcp "*:*")'),
    allow('network-outbound (remote tcp "localhost:*")'),
  ];
  const allButItsOwn = [
    deny('network-outbound'),
    allow('network-outbound (remote ip "localhost:*")'),
    ...SYSTEM_SOCKETS.map((path) => allow(connectionsTo(path))),
    ...(offline?.folders ?? []).map((path) => allow(socketsIn(path))),
  ];
  return [
    '(version 1) (allow default)',
    ...decoyFolders.flatMap(looksIn).map((what) => allow(`${what} (with report) (with message "${tag}")`)),
    deny('file-write*'),
    ...(addsTo ? [allow(writesIn(addsTo)), ...namesIn(addsTo).map((name) => deny(writesIn(join(addsTo, name))))] : []),
    ...writable.map((path) => allow(writesIn(path))),
    ...(offline ? allButItsOwn : withholds ? otherMachines : []),
    ...blocked.map((address) => deny(connectionsTo(address))),
    ...blockedLocally.map((port) => deny(connectionsTo(port, 'localhost'))),
  ];
}
