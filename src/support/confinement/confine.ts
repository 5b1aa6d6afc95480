// Has the system keep a program, and all that it starts, from writing or connecting where it should not.
import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { Refusal } from '../refusal.ts';
import type { Confined, Confinement, Confiner } from './confinement.ts';
import { refusesConnections } from './cut-off.ts';
import { guard } from './guard.ts';
import { sandboxExec } from './sandbox-exec.ts';

const CONFINERS: Partial<Record<NodeJS.Platform, Confiner>> = { linux: guard, darwin: sandboxExec() };
const confiner = CONFINERS[process.platform];

let works: boolean | undefined;
let cutsOff: Promise<boolean> | undefined;

export function canConfine(): boolean {
  works ??= probe();
  return works;
}

export const needsDecoys = (): boolean => Boolean(confiner?.needsDecoys) && canConfine();

/** Where nothing confines, no write is refused, but a try for a withheld server fails unseen. */
export async function confine(confinement: Confinement, folder: string): Promise<Confined> {
  if (confinement.offline && !(await canCutOff()))
    throw new Refusal('this system cannot keep the tests from your servers');
  if (confiner && canConfine()) return confiner.start(confinement, folder);
  return { prefix: [], finish: async () => (confinement.withholds ? undefined : { refused: [] }) };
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

async function canCutOff(): Promise<boolean> {
  if (!confiner || !canConfine()) return false;
  cutsOff ??= refusesConnections(confiner);
  return cutsOff;
}

/** The guard refuses a call that it cannot read, so one write that gets through shows that all of it works. */
function probe(): boolean {
  const everyRule: Confinement = {
    writable: ['/dev'],
    blocked: [1, '/a'],
    blockedLocally: [2],
    withholds: true,
    watchesReads: true,
    decoyFolders: ['/a'],
  };
  const [program, ...args] = confiner?.prefixFor(everyRule) ?? [];
  if (!program) return false;
  return spawnSync(program, [...args, '/bin/sh', '-c', ': > /dev/null'], { stdio: 'ignore' }).status === 0;
}
