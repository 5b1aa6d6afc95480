import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { excerptOf } from './excerpt.ts';
import { signatureOf } from './signature.ts';

export interface OutputSummary {
  excerpt: string;
  /** Equal for the same failure. Empty for blank output. */
  signature: string;
  /** From the last `score: <number>` line. */
  score?: number;
}

/** Of a longer log we read this much at each end, where the first error and the summary are. */
const END_BYTES = 512 * 1024;
const LONGEST_LINE = 1000;
const SCORE = /^\s*score:\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*%?$/i;

export function summarizeLog(path: string): OutputSummary {
  return summarize(readEnds(path));
}

export function summarize(output: string): OutputSummary {
  const lines = output.split('\n').map(asShown).filter(Boolean);
  const score = Number(lines.findLast((line) => SCORE.test(line))?.match(SCORE)?.[1]);
  return { excerpt: excerptOf(lines), signature: signatureOf(lines), ...(Number.isFinite(score) && { score }) };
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

function readEnds(path: string): string {
  let file: number;
  try {
    file = openSync(path, 'r');
  } catch {
    return ''; // A check such as `git clean -fdx` removes its own log.
  }
  const read = (position: number, length: number): string => {
    const buffer = Buffer.alloc(length);
    return buffer.toString('utf8', 0, readSync(file, buffer, 0, length, position));
  };
  try {
    const { size } = fstatSync(file);
    if (size <= 2 * END_BYTES) return read(0, size);
    const [head, tail] = [read(0, END_BYTES), read(size - END_BYTES, END_BYTES)];
    return `${head.slice(0, head.lastIndexOf('\n'))}\n${tail.slice(tail.indexOf('\n') + 1)}`;
  } finally {
    closeSync(file);
  }
}
