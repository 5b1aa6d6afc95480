import { canBlockPorts, listeningPorts } from '../support/ports.ts';
import { Refusal } from '../support/refusal.ts';
import { NO_HOST } from './databases.ts';
import { namesDatabasePort } from './source-addresses.ts';

const POSTGRES = 5432;
/** Where a client that is given no address connects, and the words by which a project shows that it has one. */
const DEFAULT_PORTS: Record<number, RegExp> = {
  [POSTGRES]: /postgres|\bpgx?\b|psycopg|asyncpg|npgsql|lib\/pq/i,
  3306: /mysql|maria/i,
  1433: /mssql|sqlserver|tedious/i,
  6379: /redis|valkey|jedis|sidekiq|\bbull(?:mq)?\b/i,
  27017: /mongo/i,
  11211: /memcache|\bdalli\b/i,
  5672: /amqp|rabbitmq|\b(?:pika|bunny|celery)\b/i,
  9200: /elastic|opensearch|searchkick/i,
  9042: /cassandra|scylla/i,
  8123: /clickhouse/i,
};

/**
 * The database servers that run on this machine and that the project may use. A bare `new Redis()` names no host that
 * we could change, so their ports are blocked.
 */
export class LocalServers {
  private readonly listening = new Set(listeningPorts());
  private readonly used = new Set<number>();
  /** Those whose written address has been changed. Every client of PostgreSQL reads its host from a variable of ours. */
  private readonly redirected = new Set([POSTGRES]);

  get ports(): number[] {
    return [...this.used];
  }

  /** `text` is one of the project's files. */
  noteClients(text: string): void {
    for (const port of this.listening) if (DEFAULT_PORTS[port]?.test(text)) this.used.add(port);
  }

  /** `text` is a file, a command or a variable, as the copy has it. */
  noteAddresses(text: string): void {
    const changed = text.includes(NO_HOST) ? text.split('\n').filter((line) => line.includes(NO_HOST)) : [];
    for (const port of this.listening) {
      const isNamed = namesDatabasePort(text, port);
      if (isNamed) this.used.add(port);
      if (changed.some((line) => isNamed || DEFAULT_PORTS[port]?.test(line))) this.redirected.add(port);
    }
  }

  /** Throws a Refusal if old code could reach one of them. */
  requireOutOfReach(): void {
    const port = this.ports.find((it) => !this.redirected.has(it));
    if (port === undefined || canBlockPorts()) return;
    throw new Refusal(
      `this system cannot keep old code from the server on port ${port}. Name its URL in \`.env\`, or set \`shareServices\` in the config`,
    );
  }
}
