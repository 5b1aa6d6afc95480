import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import type { Node, Parser, Query } from '@vscode/tree-sitter-wasm';
import { memoize } from '../support/memoize.ts';
import type { Grammar } from './grammars.ts';

/** Under Vitest this file runs from src/, and takes the grammars from the last build. */
const DIST = basename(__dirname) === 'dist' ? __dirname : join(__dirname, '../../dist');
const readWasm = (name: string): Buffer => gunzipSync(readFileSync(join(DIST, `${name}.wasm.gz`)));

type Parsable = Pick<Grammar, 'name'> & Partial<Pick<Grammar, 'imports'>>;

let started: Promise<void> | undefined;

const load = memoize(async (name: string): Promise<(imports: string) => { parser: Parser; imports: Query }> => {
  const { Language, Parser, Query } = require('@vscode/tree-sitter-wasm') as typeof TreeSitter;
  // The library's types leave out `wasmBinary`.
  started ??= Parser.init({ wasmBinary: readWasm('tree-sitter') } as never);
  await started;
  const language = await Language.load(readWasm(`tree-sitter-${name}`));
  const parser = new Parser().setLanguage(language);
  return memoize((imports: string) => ({ parser, imports: new Query(language, imports) }));
});

/** The syntax tree lives in WebAssembly's memory, and only until `read` returns. */
export async function parse<T>(grammar: Parsable, text: string, read: (root: Node, imports: Query) => T): Promise<T> {
  const { parser, imports } = (await load(grammar.name))(grammar.imports ?? '');
  const tree = parser.parse(text);
  if (!tree) throw new Error(`tree-sitter could not parse ${grammar.name}`);
  try {
    return read(tree.rootNode, imports);
  } finally {
    tree.delete();
  }
}
