import type * as Preset from '@secretlint/secretlint-rule-preset-recommend';

const SHORTEST_TOKEN = 16;
/** The rules pass over short keys, such as Ed25519's, and encrypted ones. */
const ANY_PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^'"]{40,10000}?-----END [A-Z ]*PRIVATE KEY-----/g;

type Range = readonly [start: number, end: number];

/**
 * Where a text has a token or a private key, by secretlint's recommended rules. They are called without its engine,
 * which is asynchronous, and would let a comment in the text switch them off.
 */
export function tokenRanges(content: string, filePath = ''): Range[] {
  if (content.length < SHORTEST_TOKEN) return [];
  const { rules } = require('@secretlint/secretlint-rule-preset-recommend') as typeof Preset;
  const ranges = Array.from(
    content.matchAll(ANY_PRIVATE_KEY),
    ({ 0: key, index }): Range => [index, index + key.length],
  );
  const context = { createTranslator: () => () => ({}), report: ({ range }: { range: Range }) => ranges.push(range) };
  for (const rule of rules.filter(({ meta }) => meta.type === 'scanner'))
    rule.create(context as never, { enableIDScanRule: true } as never).file?.({ content, filePath } as never);
  return ranges;
}

export const tokensIn = (text: string): string[] => tokenRanges(text).map((range) => text.slice(...range));
