import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { posix } from 'node:path';
import { NO_HOST } from '../support/confinement/no-host.ts';

// Old or broken code must not reach the user's data. A server is made unreachable, and a file is copied.

/** Clients that are given no host read these, and would otherwise find the server on this machine. */
export const DEFAULT_HOSTS = { PGHOST: NO_HOST, MYSQL_HOST: NO_HOST, MYSQL_UNIX_PORT: `/${NO_HOST}` };

/** The kinds of database server, as their URLs and variables spell them. */
export const KINDS =
  'postgres|postgis|pgsql|mysql|maria|mongo|redis|valkey|mssql|sqlserver|oracle|cockroach|clickhouse|libsql|neo4j|cassandra|memcache|amqp';
const OVER_HTTP = 'supabase|elastic|opensearch|couch|influx|turso|meili';
const NAME = `[\\w.]*?(?:(?<![a-z])(?:db|pg)|database|datasource|sql|${KINDS}|${OVER_HTTP})[\\w.]*`;
const SERVER_URL = RegExp(`\\b((?:${KINDS})[\\w+]*://(?:[^\\s'"/]*@)?)[^\\s'"/?;\`]*`, 'gi');
/** As in a `.env` file or before a command. */
const ASSIGNMENT = RegExp(`(?<![\\w.])(${NAME})([ \\t]*=[ \\t]*)("[^"\\n]*"|'[^'\\n]*'|[^\\s'"]*)`, 'gi');
const HOST_IN_VALUE =
  /(\b(?:https?|wss?|bolt):\/\/(?:[^\s'"/]*@)?|\btcp\(|\b(?:host|hostaddr|server|socket|data source) ?= ?)[^\s'"/;&)]*/gi;
const FILE_NAME = /\.(?:db|sqlite|duckdb|mdb)\d?$/i;
const SETTINGS = /(?:settings|config|database|knexfile)[\w.-]*\.\w+$/i;
const CONFIG_FORMAT = /\.(?:ini|cfg|conf|properties|toml|ya?ml|json|xml|prisma)$/i;

export const isDotenv = (path: string): boolean => /^\.env|\.env$/.test(posix.basename(path));
export const isSettings = (path: string): boolean => isDotenv(path) || SETTINGS.test(posix.basename(path));
export const mayNameDatabase = (path: string): boolean => isSettings(path) || CONFIG_FORMAT.test(path);

/** The text, with no server's address left in a URL or a database's variable. */
export function withoutServers(text: string): string {
  const withoutUrls = text
    .replace(SERVER_URL, `$1${NO_HOST}`)
    .replace(/([?&](?:host|socket|unix_socket)=)[^\s'"&]*/g, (all, key) =>
      text.search(SERVER_URL) < 0 ? all : key + NO_HOST,
    );
  return withoutUrls.replace(ASSIGNMENT, (_, name: string, sign: string, value: string) => {
    if (/(?:host(?:name|addr|s)?|server|socket|addr(?:ess)?)$/i.test(name) && /^["']?[\w/.[]/.test(value))
      return name + sign + NO_HOST;
    return (
      name +
      sign +
      (FILE_NAME.test(value.replace(/["';]+$/, '')) ? value : value.replace(HOST_IN_VALUE, `$1${NO_HOST}`))
    );
  });
}

/** The database files that these texts name by an absolute path. */
export function databaseFilesIn(texts: string[]): string[] {
  const expanded = texts.join('\n').replace(/(?:~|\$HOME|\$\{HOME\})(?=\/)/g, homedir());
  const paths = Array.from(expanded.matchAll(/(?:[=:"'\s]|^)\/*?(\/[^/\n"'?;=:][^\n"'?;=:]*)/g), ([, path = '']) =>
    path.trim(),
  );
  const onDrives = expanded.match(/\b[A-Za-z]:[\\/][^\r\n"'?;=:]+/g) ?? [];
  const assignments = expanded.match(ASSIGNMENT) ?? [];
  const isDatabase = (path: string): boolean => FILE_NAME.test(path) || assignments.some((it) => it.includes(path));
  return [...new Set([...paths, ...onDrives])].filter((path) => isDatabase(path) && isFile(path));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
