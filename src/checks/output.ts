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

const LONGEST_LINE = 1000;
const SCORE = /^\s*score:\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*%?$/i;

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
