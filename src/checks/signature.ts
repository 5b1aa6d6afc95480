import { tmpdir } from 'node:os';
import { digest } from '../support/digest.ts';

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

/** Lines are sorted, because parallel runners finish in any order. */
export function signatureOf(lines: string[]): string {
  if (lines.length === 0) return '';
  const temp = `${tmpdir()}/`;
  const quiet = lines.map((line) =>
    NOISE.reduce((text, noise) => text.replace(noise, ''), line.replaceAll(temp, '/tmp/')).replace(/\s+/g, ''),
  );
  return digest(quiet.filter(Boolean).sort().join('\n'));
}
