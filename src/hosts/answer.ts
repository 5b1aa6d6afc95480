import { stripVTControlCharacters } from 'node:util';
import type { Headless, Parsed } from './headless.ts';

export interface Output {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface Failure {
  /** `passing` is worth a wait, `lasting` needs the user, and of `unknown` we cannot tell. */
  kind: 'passing' | 'lasting' | 'unknown';
  /** In the host's own words. */
  text: string;
}

export interface Answer {
  message: string;
  dollars?: number;
  failure?: Failure;
}

const LAST_LINES = 12;
const SHELL_CANNOT_START = [126, 127];
const NEEDS_USER =
  /not logged in|\/login\b|\bunauthori[sz]ed|authenticat(e|ion)\b|\bauth (type|method)|(invalid|incorrect) api.?key|api key not valid|credit balance|(status|error|http|code)\W{0,3}40[123]\b/i;
const WILL_PASS =
  /rate.?limit|usage limit|hit your .*limit|too many requests|overloaded|quota|resource.exhausted|(status|error|http|code)\W{0,3}(408|429|5\d\d)\b|high demand|connection (error|refused|reset)|unable to connect|stream disconnected|fetch failed|request timed out|ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|EAI_AGAIN/i;

/** Without a host, the output is that of the user's own command: plain text. */
export function readAnswer(host: Headless | undefined, { exitCode, stdout, stderr }: Output): Answer {
  const parsed = host ? parseAll(host, stdout) : { message: stdout };
  const answer = { message: parsed.message?.trim() ?? '', dollars: parsed.dollars };
  if (exitCode === 0 && !parsed.error) return answer;

  const lastWords = tail(stderr) || tail(answer.message) || (host ? tail(stdout) : '');
  const text = parsed.error ?? (lastWords || `it exited ${exitCode}`);
  const clues = [parsed.httpStatus && `status ${parsed.httpStatus}`, text, tail(stderr), !host && tail(stdout)];
  const kind = SHELL_CANNOT_START.includes(exitCode) ? 'lasting' : clues.map(kindOf).find(Boolean);
  return { ...answer, failure: { kind: kind ?? 'unknown', text } };
}

function kindOf(clue: unknown): Failure['kind'] | undefined {
  if (typeof clue !== 'string') return undefined;
  if (WILL_PASS.test(clue)) return 'passing';
  return NEEDS_USER.test(clue) ? 'lasting' : undefined;
}

function parseAll(host: Headless, stdout: string): Parsed {
  const parsed: Parsed = {};
  for (const line of stdout.split('\n')) Object.assign(parsed, host.parse(eventIn(line), parsed));
  return parsed;
}

/** Hosts mix warnings into their JSON lines. */
function eventIn(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function tail(text: string): string {
  const lines = stripVTControlCharacters(text.slice(-8000)).split('\n');
  return lines
    .filter((line) => line.trim() && !/^(warning:|\s+at )/i.test(line))
    .slice(-LAST_LINES)
    .join('\n');
}
