import { tmpdir } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { digest } from '../support/digest.ts';
import { CAUSE } from '../support/failure-line.ts';
import type { Mask } from '../support/secrets.ts';

export interface OutputSummary {
  excerpt: string;
  /** Equal for the same failure. Empty for blank output. */
  signature: string;
  /** From the last `score: <number>` line. */
  score?: number;
}

const LONGEST_LINE = 1000;
const SCORE = /^\s*score:\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*%?$/i;
const MAX_LINES = 25;
const MAX_BYTES = 1500;
const WIDEST = 200;
const SUMMARY_LINES = 5;
const GAP = '...';

/** Package managers print these on some runs only. */
const BANNER = /^(?:npm (?:notice|warn|WARN)\b|\[notice\] |\s*(?:Compiling|Downloading|Downloaded|Blocking waiting) )/;
const MENTIONS_FAILURE = /\b(?:fail(?:ed|ure|ing|s)?|errors?|fatal|assert\w*|expected|not found)\b/i;
const PASSING = /^\s*(?:ok\b|[✓✔√]|PASS\b|--- PASS|=== RUN|# Subtest:)|\.\.\. ok$| PASSED\b/;
const CLUTTER = [
  /^\s*at .*(?:node:|node_modules|<anonymous>\)$|\b(?:org\.junit|java\.base)\b)/,
  /\(node:[\w/]+:\d+:\d+\)$|^\s*node:[\w/]+:\d+:\d+$/,
  /^\s*(?:---|\.\.\.|#? ?duration_ms\b.*|failureType: .*|error: \|-|TAP version \d+|type: 'test'|stack: \|-)$/,
  /^[#ℹ] (?:suites|cancelled|skipped|todo) 0$/,
  /^npm (?:error|ERR!) (?:A complete log|Lifecycle|code|path|workspace|location|command)/,
];

/** What differs between two runs of one failure. Other numbers stay: fewer failures is progress. */
const NOISE = [
  // An edit that mends nothing still shifts the line numbers.
  /(?<=\.[a-z]{1,4})(?::\d+(?::\d+)?|\(\d+,\d+\))|\bline \d+|^[\s>]*\d+ ?[|│]/gi,
  /(?:\/private)?(?:\/tmp|\/var\/folders|\\Temp)[\\/][^\s'"():]*/g,
  /\b\d{4}-\d\d-\d\d(?:[T ][\d:_.,]+Z?)?/g,
  /\b\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b\d\d:\d\d\.\d+/g,
  /\(?\b(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµμum]?s|secs?|(?:milli)?seconds?|min(?:utes?)?|(?:runs|assertions)\/s)\b(?:\/s)?\)?/g,
  /\b(?:duration_ms|elapsed|time|pid|seed|goroutine|port)\b[:= ]+[\d.]+|\(node:\d+\)|(?<=^thread '.*' )\(\d+\)/gi,
  /\b0x[\da-f]{6,}\b|@[\da-f]{6,8}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi,
  /(?<=localhost|127\.0\.0\.1|\[::1\]):\d+/g,
  /[-=_⎯─]{2,}/g,
];

/** Only the excerpt is masked: a short secret could match the digits of a score. */
export function summarize(output: string, mask: Mask = String): OutputSummary {
  const lines = linesOf(output);
  const score = Number(lines.findLast((line) => SCORE.test(line))?.match(SCORE)?.[1]);
  const shown = mask(output);
  const excerpt = excerptOf(shown === output ? lines : linesOf(shown));
  return { excerpt, signature: signatureOf(lines), ...(Number.isFinite(score) && { score }) };
}

export function linesOf(output: string): string[] {
  return output
    .split('\n')
    .map(asShown)
    .filter((line) => line && !BANNER.test(line));
}

/** What a terminal would leave on screen: no colours, and only the last state of a progress bar. */
function asShown(raw: string): string {
  const line = raw.trimEnd();
  const last = line.slice(line.lastIndexOf('\r') + 1).slice(0, LONGEST_LINE);
  return stripVTControlCharacters(last)
    .replaceAll('\t', '  ')
    .replace(/\p{Cc}/gu, '')
    .trimEnd();
}

/** The first failure with what follows it, and the closing summary. */
function excerptOf(output: string[]): string {
  const lines = output.filter((line) => !CLUTTER.some((clutter) => clutter.test(line))).map(shortened);
  if (fitting(lines, MAX_LINES, MAX_BYTES).length === lines.length) return lines.join('\n');

  const telling = lines.filter((line) => !PASSING.test(line));
  const cause = [CAUSE, MENTIONS_FAILURE]
    .map((sign) => telling.findIndex((line) => sign.test(line)))
    .find((index) => index >= 0);
  if (cause === undefined) return [GAP, ...ending(lines, MAX_LINES - 1, MAX_BYTES - GAP.length - 1)].join('\n');

  const rest = telling.slice(Math.max(0, cause - 3));
  if (fitting(rest, MAX_LINES, MAX_BYTES).length === rest.length) return rest.join('\n');
  const summary = [GAP, ...ending(rest, SUMMARY_LINES, MAX_BYTES / 4)];
  const room = MAX_BYTES - Buffer.byteLength(summary.join('\n'));
  return [...fitting(rest, MAX_LINES - summary.length, room), ...summary].join('\n');
}

function shortened(line: string): string {
  const plain = line.replace(/([-=_⎯─━ ])\1{12,}/g, '$1$1$1$1');
  return plain.length > WIDEST ? `${[...plain].slice(0, WIDEST).join('')}${GAP}` : plain;
}

export function fitting(lines: string[], mostLines: number, mostBytes: number): string[] {
  let bytes = 0;
  return lines.slice(0, mostLines).filter((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes <= mostBytes;
  });
}

function ending(lines: string[], mostLines: number, mostBytes: number): string[] {
  return fitting(lines.toReversed(), mostLines, mostBytes).reverse();
}

/** Lines are sorted, because parallel runners finish in any order. */
function signatureOf(lines: string[]): string {
  if (lines.length === 0) return '';
  const temp = `${tmpdir()}/`;
  const quiet = lines.map((line) =>
    NOISE.reduce((text, noise) => text.replace(noise, ''), line.replaceAll(temp, '/tmp/')).replace(/\s+/g, ''),
  );
  return digest(quiet.filter(Boolean).sort().join('\n'));
}
