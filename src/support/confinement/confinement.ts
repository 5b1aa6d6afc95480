import type { Address } from '../listening.ts';

/** In a check's environment: its `Confinement`, as JSON. */
export const CONFINEMENT = 'RALPH_HOOKS_CONFINEMENT';

/** Stands in a list of refusals for any connection. The other entries are paths. */
export const SERVER = 'server';

export interface Confinement {
  /** The files and folders that it may change. */
  writable: string[];
  /** A folder in which it may change only what it makes itself. */
  addsTo?: string;
  blocked: Address[];
  /** Ports that it may use on any other machine. */
  blockedLocally?: number[];
  /** One of the user's servers is out of its reach, so a try for `NO_HOST` matters. */
  withholds?: boolean;
  /** It has the user's addresses, so it may reach only DNS and the servers that it starts. `folders` are its own. */
  offline?: { folders: string[] };
  /** Report the paths that it looks for in vain and the folders that it lists, where the system can. That slows each read. */
  watchesReads?: boolean;
  /** The folders in which links stand for the user's files, for a system that `needsDecoys`. */
  decoyFolders?: string[];
}

export interface Listing {
  folder: string;
  program: string;
  pid: string;
}

export interface Looks {
  /** The paths that were not there, or were decoys. */
  sought: string[];
  listings: Listing[];
}

export interface Report {
  refused: string[];
  /** Undefined where reads were not watched. */
  looks?: Looks;
}

/** One run of a program. */
export interface Confined {
  /** What to put in front of the program. */
  prefix: string[];
  /** Call it once the program has ended. Undefined if its refusals cannot be known. */
  finish(): Promise<Report | undefined>;
}

/** A system's way to confine. */
export interface Confiner {
  /** It can report a look only for a path that is there. */
  needsDecoys?: boolean;
  prefixFor(confinement: Confinement): string[];
  /** `folder` is a temporary one for this run, by its real path. */
  start(confinement: Confinement, folder: string): Promise<Confined>;
}
