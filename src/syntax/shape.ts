// A file's syntax tree as plain data, without comments, types and whatever a formatter may change.
import type { Node } from '@vscode/tree-sitter-wasm';
import { COMPONENT } from './components.ts';
import { grammarOf } from './grammars.ts';
import { mutableLanguageOf } from './languages.ts';
import { BLOCKS, FUNCTIONS } from './node-kinds.ts';
import { parse } from './parse.ts';

export interface Shape {
  kind: string;
  /** What it is to its parent, such as `name` or `arguments`. */
  field?: string;
  text: string;
  /** What a string or a word says, whatever its quotes. Any other shape is described by its parts. */
  token?: string;
  /** From 0. */
  line: number;
  parts: Shape[];
  parent?: Shape;
}

const IGNORED =
  /comment|^(?:[,;(){}]|end|empty_statement|type_annotation|interface_declaration|type_alias_declaration)$/;
/** Deeper than this, as in a generated file, code is compared as text. It would overflow the stack. */
const DEEPEST = 300;
const PARENTHESES = ['parenthesized_expression', 'formal_parameters', 'required_parameter'];
const BODIES = [...BLOCKS, 'class_body', 'declaration_list', 'block_body'];
const CLOSURES = ['lambda', 'lambda_expression', 'func_literal', 'anonymous_function', 'closure_expression'];

/** Undefined for a language that we cannot parse, and for a file that is only partly code. */
export async function shapeOf(path: string, source: string): Promise<Shape | undefined> {
  const grammar = grammarOf(path) ?? mutableLanguageOf(path);
  if (!grammar || COMPONENT.test(path)) return undefined;
  return parse(grammar, source, (root) => shapeOfNode(root, source));
}

function shapeOfNode(node: Node, source: string, depth = 0, field?: string): Shape {
  const text = source.slice(node.startIndex, node.endIndex);
  const shape: Shape = { kind: node.type, field, text, line: node.startPosition.row, parts: [] };
  if (depth > DEEPEST) return { ...shape, token: text };
  for (const [index, child] of node.children.entries()) {
    if (!child || IGNORED.test(child.type)) continue;
    const part = shapeOfNode(child, source, depth + 1, node.fieldNameForChild(index) ?? undefined);
    // Rust's attributes stand before their item.
    const attribute = shape.parts.at(-1)?.kind === 'attribute_item' ? shape.parts.pop() : undefined;
    if (attribute) part.parts.unshift(Object.assign(attribute, { parent: part }));
    if (!isDocstring(part)) shape.parts.push(Object.assign(part, { parent: shape }));
  }
  if (isString(shape)) shape.token = tokenOfString(shape);
  else if (node.childCount === 0) shape.token = text.replace(/\s+/g, ' ').trim();
  const [only, second] = shape.parts;
  return only && !second && PARENTHESES.includes(shape.kind) ? Object.assign(only, { field }) : shape;
}

function tokenOfString({ text, parts }: Shape): string {
  const isTemplate = parts.some(({ kind }) => /substitution|interpolation|variable/.test(kind));
  return text.replace(/\\?['"`]/g, isTemplate ? '`' : '"');
}

const isDocstring = ({ kind, parts }: Shape): boolean =>
  kind === 'expression_statement' && parts.every((it) => it.kind === 'string');

export const isString = ({ kind }: Shape): boolean => /string(?:_literal)?$|^heredoc/.test(kind);
/** Its parts are statements, or the members of a class. */
export const isBody = ({ kind, parent }: Shape): boolean => !parent || BODIES.includes(kind);
export const isStatement = ({ parent }: Shape): boolean => parent !== undefined && isBody(parent);
export const isCall = ({ kind }: Shape): boolean => /call|invocation|^new_expression|^object_creation/.test(kind);

/** Ruby calls a closure a block. */
export const isFunction = ({ kind, field }: Shape): boolean =>
  FUNCTIONS.includes(kind) || CLOSURES.includes(kind) || field === 'block';

/** Equal for shapes that say the same. */
export function gistOfShape(shape: Shape, isLeftOut?: (part: Shape) => boolean): string {
  const parts = shape.parts.filter((it) => !isLeftOut?.(it));
  return shape.token ?? `${shape.kind}(${parts.map((it) => gistOfShape(it, isLeftOut)).join()})`;
}

/** The shape and all that lies in it, in the order of the text. */
export function allIn(shape: Shape, found: Shape[] = []): Shape[] {
  found.push(shape);
  for (const part of shape.parts) allIn(part, found);
  return found;
}

/** The shape, and then each one around it. */
export const allAround = (shape: Shape): Shape[] => (shape.parent ? [shape, ...allAround(shape.parent)] : [shape]);

export const partOf = (shape: Shape, ...fields: string[]): Shape | undefined =>
  shape.parts.find(({ field = '' }) => fields.includes(field));

/** Each use of a name. The text of a string has none. */
export function namesIn(shape: Shape): string[] {
  return allIn(shape).flatMap(({ kind, text }) =>
    /identifier|^(?:name|constant|simple_symbol)$/.test(kind) ? text.replace(/^:/, '') : [],
  );
}
