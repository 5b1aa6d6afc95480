import { CAUSE } from '../support/failure-line.ts';

const MOST_LINES = 25;
const MOST_BYTES = 1500;
const WIDEST = 200;
const SUMMARY_LINES = 5;
const GAP = '...';

const MENTIONS_FAILURE = /\b(?:fail(?:ed|ure|ing|s)?|errors?|fatal|assert\w*|expected|not found)\b/i;
const PASSING = /^\s*(?:ok\b|[✓✔√]|PASS\b|--- PASS|=== RUN|# Subtest:)|\.\.\. ok$| PASSED\b/;
const CLUTTER = [
  /^\s*at .*(?:node:|node_modules|<anonymous>\)$|\b(?:org\.junit|java\.base)\b)/,
  /\(node:[\w/]+:\d+:\d+\)$|^\s*node:[\w/]+:\d+:\d+$/,
  /^\s*(?:---|\.\.\.|#? ?duration_ms\b.*|failureType: .*|error: \|-|TAP version \d+|type: 'test'|stack: \|-)$/,
  /^[#ℹ] (?:suites|cancelled|skipped|todo) 0$/,
  /^npm (?:error|ERR!) (?:A complete log|Lifecycle|code|path|workspace|location|command)/,
];

/** The first failure with what follows it, and the closing summary. */
export function excerptOf(output: string[]): string {
  const lines = output.filter((line) => !CLUTTER.some((clutter) => clutter.test(line))).map(shortened);
  if (fitting(lines, MOST_LINES, MOST_BYTES).length === lines.length) return lines.join('\n');

  const telling = lines.filter((line) => !PASSING.test(line));
  const cause = [CAUSE, MENTIONS_FAILURE]
    .map((sign) => telling.findIndex((line) => sign.test(line)))
    .find((index) => index >= 0);
  if (cause === undefined) return [GAP, ...ending(lines, MOST_LINES - 1, MOST_BYTES - GAP.length - 1)].join('\n');

  const rest = telling.slice(Math.max(0, cause - 3));
  if (fitting(rest, MOST_LINES, MOST_BYTES).length === rest.length) return rest.join('\n');
  const summary = [GAP, ...ending(rest, SUMMARY_LINES, MOST_BYTES / 4)];
  const room = MOST_BYTES - Buffer.byteLength(summary.join('\n'));
  return [...fitting(rest, MOST_LINES - summary.length, room), ...summary].join('\n');
}

function shortened(line: string): string {
  const plain = line.replace(/([-=_⎯─━ ])\1{12,}/g, '$1$1$1$1');
  return plain.length > WIDEST ? `${[...plain].slice(0, WIDEST).join('')}${GAP}` : plain;
}

function fitting(lines: string[], mostLines: number, mostBytes: number): string[] {
  let bytes = 0;
  return lines.slice(0, mostLines).filter((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes <= mostBytes;
  });
}

function ending(lines: string[], mostLines: number, mostBytes: number): string[] {
  return fitting(lines.toReversed(), mostLines, mostBytes).reverse();
}
