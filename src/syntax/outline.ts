import type { Node, QueryMatch } from '@vscode/tree-sitter-wasm';
import { COMPONENT, scriptsIn } from './components.ts';
import { grammarOf } from './grammars.ts';
import { fieldOf } from './node-kinds.ts';
import { parse } from './parse.ts';

/** A call or a function. */
export interface Span {
  name: string;
  /** The start of its text. */
  head: string;
  start: number;
  end: number;
  argumentCount: number;
  /** Nothing uses its result. */
  isStatement: boolean;
}

/** Imports are written with slashes in every language, and a relative one starts with a dot. */
export type Outline = { imports: string[]; calls: Span[]; functions: Span[] };

const STATEMENT_PARENTS = ['expression_statement', 'arrow_function', 'body_statement', 'block_body'];

export async function outlineOf(path: string, source: string): Promise<Outline> {
  const grammar = grammarOf(path);
  if (!grammar) return { imports: [], calls: [], functions: [] };
  const text = COMPONENT.test(path) ? scriptsIn(source) : source;
  return parse(grammar, text, (root, imports) => {
    const spans = (kinds: string[]): Span[] =>
      root.descendantsOfType(kinds).flatMap((it) => (it ? spanOf(it, text) : []));
    const specifiers = new Set(imports.matches(root).map(specifierOf));
    return { imports: [...specifiers], calls: spans(grammar.calls), functions: spans(grammar.functions) };
  });
}

function specifierOf({ captures }: QueryMatch): string {
  const parts = captures.flatMap(({ name, node: { text } }) => {
    if (name !== 'dotted') return { path: text, relative: `./${text}` }[name] ?? [];
    const dots = text.search(/[^.]|$/);
    return (dots > 0 ? `./${'../'.repeat(dots - 1)}` : '') + text.slice(dots).replace(/[.\\]/g, '/');
  });
  return parts.join('/');
}

function spanOf(node: Node, text: string): Span {
  const { startIndex: start, endIndex: end } = node;
  const parent = node.parent?.type === 'await_expression' ? node.parent.parent : node.parent;
  // A function with no name of its own has that of the variable or key that holds it.
  const name = fieldOf(node, 'name', 'method', 'function') ?? fieldOf(parent, 'name', 'left', 'key');
  return {
    name: name?.text.slice(-80).match(/\w+[?!]?$/)?.[0] ?? '',
    head: text.slice(start, Math.min(end, start + 80)),
    start,
    end,
    argumentCount: node.childForFieldName('arguments')?.namedChildCount ?? 0,
    isStatement: STATEMENT_PARENTS.includes(parent?.type ?? ''),
  };
}
