import { NO_HOST } from '../support/confinement/no-host.ts';
import { KINDS } from './databases.ts';

// A tracked file is also the tests' input, so only an address that is spelled out is changed in it. One that is put
// together as the program runs may well be that of a server which the tests start for themselves.

const MAY_NAME_SERVER = RegExp(`database|dbname|db_?host|${KINDS}`, 'i');
const URL_HOST = RegExp(`\\b((?:${KINDS})[\\w+]*://(?:[^\\s'"/]*@)?)(\\w[\\w.-]*|\\[::1\\])(?![^\\s'"/]*@)`, 'gi');
const HOST_KEY = /(?<!local|(?:\/\/|@)[\w.-]*)host(?:name)?\b["']?\]?[ \t]*(?:=>?|:)/i;
/** What stands beside the host of a database, and not beside that of a web server. */
const OF_DATABASE = RegExp(`(?<![a-z])(?:db|pg)|database|adapter|dialect|5432|3306|6379|27017|${KINDS}`, 'i');
const QUOTED_HOST = /(?<=["'])(?:localhost|::1|[a-z\d-]+(?:\.[a-z\d-]+){2,})(?=(?::\d+)?["'])/g;
const BARE_HOST = /(?<=^[ \t]*["']?|:-)[\w.][\w.-]*(?=["'}]*[ \t]*(?:[,#]|\r?$))/;
/** No server has such a name. */
const RESERVED = /(?:^|\.)(?:example(?:\.\w+)?|invalid)$|^0\.0\.0\.0$/;

const withheld = (host: string): string => (RESERVED.test(host) ? host : NO_HOST);

/** A file's text, without the database servers that it names. In source code, a bare word is a variable. */
export function withoutLiteralServers(text: string, isSource: boolean): string {
  if (!MAY_NAME_SERVER.test(text)) return text;
  const lines = text.replace(URL_HOST, (_, start: string, host: string) => start + withheld(host)).split('\n');
  const edited = lines.map((line, at) => {
    const key = HOST_KEY.exec(line);
    if (!key || !OF_DATABASE.test(blockAround(lines, at))) return line;
    const valueAt = key.index + key[0].length;
    const value = line.slice(valueAt).replace(QUOTED_HOST, withheld);
    return line.slice(0, valueAt) + (isSource ? value : value.replace(BARE_HOST, withheld));
  });
  return edited.join('\n');
}

/** Whether a text gives this as a database's port. A flat file such as `.env` has the web server's beside it. */
export function namesDatabasePort(text: string, port: number): boolean {
  if (!text.includes(`${port}`)) return false;
  const setting = RegExp(
    `(?:(?<!im|ex|sup|re)port\\b.{1,30}?\\b|localhost:|127\\.0\\.0\\.1:|(?:${KINDS})\\w*\\()${port}\\b`,
    'i',
  );
  const lines = text.split('\n');
  return lines.some(
    (line, at) => setting.test(line) && OF_DATABASE.test(/^\s/.test(line) ? blockAround(lines, at) : line),
  );
}

/** A line, the lines next to it at the same depth, and the one that opens them. */
function blockAround(lines: string[], at: number): string {
  const isSibling = (other: number): boolean => lines[other]?.search(/\S/) === lines[at]?.search(/\S/);
  let [start, end] = [at, at + 1];
  while (isSibling(start - 1)) start--;
  while (isSibling(end)) end++;
  return lines.slice(Math.max(0, start - 1), end).join('\n');
}
