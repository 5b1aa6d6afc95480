import { diffLines } from 'diff';
import { mayDefineChecks } from '../../checks/definitions.ts';
import type { Tree } from '../../git/snapshot.ts';
import type { Change } from '../../loop/tree.ts';
import { type Language, mutableLanguageOf } from '../../syntax/languages.ts';
import { vendoredIn } from '../roles.ts';

export interface ChangedSource {
  path: string;
  text: string;
  /** Undefined for a language that we lack. */
  language?: Language;
  /** Those that are new or edited, or come just before code that was removed. Comments and blank lines are not among them. */
  lines: Set<number>;
}

const OTHER_LANGUAGES = /\.(?:astro|kt|scala|swift|c|cc|cpp|m|dart|exs?|erl|hs|ml|fs|lua|pl|r|jl|clj|zig|sh)$/i;
/** Nobody tests these line by line. */
const NOT_PRODUCT =
  /^(?:scripts?|tools|docs?|bench\w*|\.\w+)\/|(?:^|\/)(?:_?examples?|migrations|migrate)\/|\.(?:stories|min|config|pb|gen|generated)\.\w+$/;
const GENERATED = /@generated|\bDO NOT EDIT\b|auto-?generated/i;
const NO_CODE = /^\s*(?:$|\/\/|\/\*|\*(?:\s|\/|$)|#(?![[!\w]))/;

export function isProductSource(path: string): boolean {
  if (NOT_PRODUCT.test(path)) return false;
  return mutableLanguageOf(path) !== undefined || (OTHER_LANGUAGES.test(path) && !mayDefineChecks(path));
}

/** `code` are the changes that are not wholly test side. */
export function changedSources(base: Tree, final: Tree, code: Change[]): ChangedSource[] {
  const isVendored = vendoredIn(base, final);
  const sources = code.filter(({ path }) => isProductSource(path) && !isVendored(path));
  for (const { reader } of [base, final]) reader.preload?.(sources.map(({ path }) => path));
  const moved = new Set(sources.flatMap(({ path, kind }) => (kind === 'deleted' ? base.reader.read(path) : [])));
  return sources.flatMap(({ path }) => {
    const text = final.reader.read(path);
    if (!text || moved.has(text) || GENERATED.test(text.slice(0, 400))) return [];
    const lines = changedLines(base.reader.read(path), text);
    return lines.size > 0 ? [{ path, text, lines, language: mutableLanguageOf(path) }] : [];
  });
}

export function changedLines(before: string, after: string): Set<number> {
  const lines = new Set<number>();
  const parts = diffLines(before, after, { ignoreWhitespace: true, maxEditLength: 5000 }) ?? diffLines('', after);
  let next = 1;
  for (const [index, { added, removed, value, count }] of parts.entries()) {
    const code = value.split('\n', count).flatMap((text, offset) => (NO_CODE.test(text) ? [] : offset));
    if (added) for (const offset of code) lines.add(next + offset);
    // What was not indented was a whole function, which leaves nothing to test.
    if (removed && code.length > 0 && !parts[index + 1]?.added && /^\n*[ \t]/.test(value)) lines.add(next - 1);
    if (!removed) next += count;
  }
  return lines;
}
