import type * as Preset from '@secretlint/secretlint-rule-preset-recommend';

const SHORTEST_TOKEN = 16;
/** What the rules pass over: short private keys such as Ed25519's, encrypted or cut ones, and some kinds of token. */
const OTHER_SHAPES = [
  /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[^'"]{40,10000}?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|(?:(?:\s|\\n)+[\w+/=]{40,})+)/g,
  /\bAIza[\w-]{35}(?![\w-])/g,
  /\b(?:ghr_|sk-ant-|sk-proj-)(?=[\w-]*\d)[\w-]{24,}/g,
  /(?<=:_(?:authToken|password|auth) ?= ?"?)[\w+/=.-]{8,}/g,
];

type Range = readonly [start: number, end: number];

/**
 * Where a text has a token or a private key, by secretlint's recommended rules. They are called without its engine,
 * which is asynchronous, and would let a comment in the text switch them off.
 */
export function tokenRanges(content: string, filePath = ''): Range[] {
  if (content.length < SHORTEST_TOKEN) return [];
  const { rules } = require('@secretlint/secretlint-rule-preset-recommend') as typeof Preset;
  const ranges = OTHER_SHAPES.flatMap((shape) =>
    Array.from(content.matchAll(shape), ({ 0: key, index }): Range => [index, index + key.length]),
  );
  const context = { createTranslator: () => () => ({}), report: ({ range }: { range: Range }) => ranges.push(range) };
  for (const rule of rules.filter(({ meta }) => meta.type === 'scanner'))
    rule.create(context as never, { enableIDScanRule: true } as never).file?.({ content, filePath } as never);
  return ranges;
}

export const tokensIn = (text: string): string[] => tokenRanges(text).map((range) => text.slice(...range));
