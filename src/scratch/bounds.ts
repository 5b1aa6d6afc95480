import { realpathSync } from 'node:fs';
import { CONFINEMENT, type Confinement } from '../support/confinement/confinement.ts';
import { withoutServers } from './databases.ts';
import { LocalServers } from './local-servers.ts';
import { withoutDaemons, writeBounds } from './writable.ts';

/** Where other machines are refused, a tool that calls home would count as a try for a server. */
const NO_TELEMETRY = {
  DO_NOT_TRACK: '1',
  CHECKPOINT_DISABLE: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  TURBO_NO_UPDATE_NOTIFIER: '1',
};

export interface BoundsOptions {
  /** Leave the databases and local servers within reach. */
  withServers?: boolean;
  /** Leave their addresses as they are, and cut the network off instead. */
  isOffline?: boolean;
  /** Let a check write only in the copy, in caches and in this temporary folder. */
  confinedWith?: string;
  watchesReads?: boolean;
  /** Leave the tree's own files as they are, since they will be edited and merged back. */
  forEditing?: boolean;
}

/** What a check in a copy may not reach. It learns of the user's servers from each text that goes into the copy. */
export class Bounds {
  /** One of the user's servers is out of reach. */
  hasWithheld = false;
  private readonly servers = new LocalServers();

  constructor(private readonly options: BoundsOptions) {}

  get keepsAddresses(): boolean {
    return Boolean(this.options.withServers || this.options.isOffline);
  }

  /** Makes the database servers that a text names unreachable. */
  withhold(text: string, without = withoutServers): string {
    const safe = this.keepsAddresses ? text : without(text);
    this.hasWithheld ||= safe !== text;
    this.servers.noteAddresses(safe);
    return safe;
  }

  noteClients(text: string): void {
    this.servers.noteClients(text);
  }

  /** Adds the bounds to a check's environment. Call it last. `home` holds the copy, and `shared` may be written to. */
  addTo(env: NodeJS.ProcessEnv, worktree: string, home: string, shared: string[], decoyFolders?: string[]): void {
    const { confinedWith: temp, withServers, isOffline, watchesReads } = this.options;
    if (temp) Object.assign(env, { TMPDIR: temp, TMP: temp, TEMP: temp });
    const confinement: Confinement = {
      ...(temp ? writeBounds(env, worktree, [home, temp, ...shared]) : { writable: ['/'] }),
      blocked: withServers ? [] : this.serversToBlock(),
      ...(temp && !withServers && this.servers.everyServer(env)),
      ...(isOffline && this.servers.offline([home, temp ?? home].map((it) => realpathSync(it)))),
      withholds: Boolean(temp) && this.hasWithheld,
      ...(watchesReads && { watchesReads, decoyFolders }),
    };
    if (confinement.withholds || isOffline) Object.assign(env, NO_TELEMETRY);
    if (!temp && !isOffline && confinement.blocked.length === 0) return;
    Object.assign(env, withoutDaemons(env), { [CONFINEMENT]: JSON.stringify(confinement) });
  }

  private serversToBlock(): Confinement['blocked'] {
    if (!this.options.forEditing) this.servers.requireOutOfReach();
    this.hasWithheld ||= this.servers.isOneWithheld;
    return this.servers.addresses;
  }
}
