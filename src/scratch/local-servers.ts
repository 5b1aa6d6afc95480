import { basename, dirname } from 'node:path';
import { canConfine } from '../support/confinement/confine.ts';
import type { Confinement } from '../support/confinement/confinement.ts';
import { NO_HOST } from '../support/confinement/no-host.ts';
import { type Address, listeningAddresses } from '../support/listening.ts';
import { Refusal } from '../support/refusal.ts';
import { namesDatabasePort } from './source-addresses.ts';

const [POSTGRES, MYSQL, DNS] = [5432, 3306, 53];
const TOOLS_SERVER = /proxy|registry|index_url|mirror|^DOCKER_HOST$/i;
/** Where a client that is given no address connects, and the words by which a project shows that it has one. */
const DEFAULT_PORTS: Record<number, RegExp> = {
  [POSTGRES]: /postgres|pgsql|\bpgx?\b|psycopg|asyncpg|npgsql|lib\/pq/i,
  [MYSQL]: /mysql|maria/i,
  1433: /mssql|sqlserver|tedious/i,
  6379: /redis|valkey|jedis|sidekiq|\bbull(?:mq)?\b/i,
  27017: /mongo/i,
  11211: /memcache|\bdalli\b/i,
  5672: /amqp|rabbitmq|\b(?:pika|bunny|celery)\b/i,
  9200: /elastic|opensearch|searchkick/i,
  9042: /cassandra|scylla/i,
  8123: /clickhouse/i,
};
/** These take `localhost` to mean MySQL's socket. Other clients use a socket only when they are given its path. */
const NATIVE_MYSQL_CLIENT =
  /mysqli|pdo_?mysql|mysql:(?:host|dbname)|mysqlclient|MySQLdb|Mysql2::|adapter: mysql|\bmysql -/;

/** A port, or the default port of the server whose socket this is. */
function portOf(address: Address): number {
  if (typeof address === 'number') return address;
  return Number(Object.entries(DEFAULT_PORTS).find(([, words]) => words.test(basename(address)))?.[0] ?? 0);
}

/**
 * The database servers that run on this machine and that the project may use. A bare `new Redis()` names no host that
 * we could change, so their ports and sockets are blocked.
 */
export class LocalServers {
  private readonly all = listeningAddresses();
  private readonly listening = this.all.filter(portOf);
  private readonly used = new Set<Address>();
  /** The ports whose written address has been changed. Every client of PostgreSQL reads its host from a variable of ours. */
  private readonly redirected = new Set([POSTGRES]);
  /** The sockets whose path is written in the copy, and those that a client would find by itself. */
  private readonly written = new Set<Address>();
  private readonly implied = new Set<Address>();

  get addresses(): Address[] {
    return [...this.used];
  }

  /** One that the project may use is blocked, or its address was changed. */
  get isOneWithheld(): boolean {
    return this.addresses.some((it) => this.redirected.has(portOf(it)) || canConfine());
  }

  /** A port may be worked out as the code runs, and any server may hold data. Only those that tools need are left. */
  everyServer(env: NodeJS.ProcessEnv): Pick<Confinement, 'blocked' | 'blockedLocally'> {
    const ofTools = Object.entries(env).flatMap(([name, value = '']) =>
      TOOLS_SERVER.test(name) ? Array.from(value.matchAll(/:(\d+)/g), ([, port]) => Number(port)) : [],
    );
    return {
      blocked: this.listening.filter((it) => typeof it === 'string' || this.used.has(it)),
      blockedLocally: this.all.flatMap((it) => (typeof it === 'number' && ![DNS, ...ofTools].includes(it) ? it : [])),
    };
  }

  /** A tool's server too may lead to the user's data, and a database may start while the check runs. */
  offline(folders: string[]): Pick<Confinement, 'blocked' | 'blockedLocally' | 'offline'> {
    const { blocked, blockedLocally = [] } = this.everyServer({});
    return {
      blocked,
      blockedLocally: [...blockedLocally, ...Object.keys(DEFAULT_PORTS).map(Number)],
      offline: { folders },
    };
  }

  /** `text` is one of the project's files. */
  noteClients(text: string): void {
    for (const address of this.listening) {
      const port = portOf(address);
      if (!DEFAULT_PORTS[port]?.test(text)) continue;
      this.used.add(address);
      if (port === MYSQL && NATIVE_MYSQL_CLIENT.test(text)) this.implied.add(address);
    }
  }

  /** `text` is a file, a command or a variable, as the copy has it. */
  noteAddresses(text: string): void {
    const changed = text.includes(NO_HOST) ? text.split('\n').filter((line) => line.includes(NO_HOST)) : [];
    for (const address of this.listening) {
      const port = portOf(address);
      const isNamed = namesDatabasePort(text, port);
      if (typeof address === 'string' && namesSocket(text, address)) this.written.add(address);
      if (isNamed || this.written.has(address)) this.used.add(address);
      if (changed.some((line) => isNamed || DEFAULT_PORTS[port]?.test(line))) this.redirected.add(port);
    }
  }

  /** Throws a Refusal if old code could reach one of them. */
  requireOutOfReach(): void {
    const isFound = (it: Address): boolean =>
      this.written.has(it) || ((typeof it === 'number' || this.implied.has(it)) && !this.redirected.has(portOf(it)));
    const address = this.addresses.find(isFound);
    if (address === undefined || canConfine()) return;
    const place = typeof address === 'number' ? `on port ${address}` : `at ${address}`;
    throw new Refusal(
      `this system cannot keep old code from the server ${place}. Name its URL in \`.env\`, or set \`shareServices\` in the config`,
    );
  }
}

/** PostgreSQL's clients take the socket's folder for a host. `/var/run` is a link to `/run`. */
function namesSocket(text: string, socket: string): boolean {
  const path = socket.replace(/^\/(?:var(?=\/run\/)|private)/, '');
  if (portOf(socket) !== POSTGRES) return text.includes(path);
  const hosts = text.matchAll(/host["']?\s*(?:=>?|:)\s*["']?(?:\/var)?(\/[\w/.-]*\w)/gi);
  return Array.from(hosts, ([, folder]) => folder).includes(dirname(path));
}
