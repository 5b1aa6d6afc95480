// Reading takes time that grows much faster than the depth, so depth is measured first.
import type { Node } from 'jsonc-parser';
import type * as Yaml from 'yaml';
import { LIMITS } from '../../support/limits.ts';
import { Refusal } from '../../support/refusal.ts';

function tooDeep(path: string): Refusal {
  return new Refusal(`${path} is nested too deeply: the limit is ${LIMITS.nesting} levels. Flatten it.`);
}

/** Counts the list items and quotes that each line of Markdown stands in. */
export function refuseDeepMarkdown(text: string, path: string): void {
  const columns: number[] = [];
  for (const line of text.replaceAll('\t', '    ').split(/[\r\n]/)) {
    // A rule such as `- - - - -` is no list.
    if (/^[- ]*$|^[* ]*$/.test(line)) continue;
    for (const { 0: marker, index } of line.matchAll(/ *(?:>|(?:[-*+]|\d{1,9}[.)])(?= |$))/gy)) {
      const column = index + marker.search(/\S/);
      while ((columns.at(-1) ?? -1) >= column) columns.pop();
      if (columns.push(column) > LIMITS.nesting) throw tooDeep(path);
    }
  }
}

/** Parsing JSON is quick at any depth, so here the tree is measured. */
export function refuseDeepJson({ type, children = [] }: Node, path: string, above = 0): void {
  const depth = type === 'object' || type === 'array' ? above + 1 : above;
  if (depth > LIMITS.nesting) throw tooDeep(path);
  for (const child of children) refuseDeepJson(child, path, depth);
}

export function refuseDeepYaml(text: string, path: string, { Lexer, Parser }: typeof Yaml): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.filter((token) => 'items' in token).length > LIMITS.nesting) throw tooDeep(path);
  }
}
