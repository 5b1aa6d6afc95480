import type { Node } from '@vscode/tree-sitter-wasm';
import type { Language } from './languages.ts';
import {
  ARGUMENTS,
  BLOCKS,
  branchOf,
  CASES,
  childrenOf,
  ENTRIES,
  FUNCTIONS,
  fieldOf,
  IFS,
  isInlineTest,
  LISTS,
  lineOf,
  nameOf,
  nodesOf,
  outwardFrom,
  statementsOf,
  TERNARIES,
} from './node-kinds.ts';
import { parse } from './parse.ts';

// The literal values that tests put in and expect, and those that code turns into fixed answers.

/** A call in a test, or a row of its table. */
export interface Example {
  line: number;
  callee?: string;
  inputs: string[];
  /** The literals near it, among which is what it expects. */
  expected: string[];
}

/** A branch, a table's entry or a whole function whose result is made of literals alone. */
export interface FixedAnswer {
  line: number;
  /** The literals that select it. For a whole function there are none, and `of` is its name. */
  when: string[];
  of?: string;
  result: string[];
  /** Equal for the entries of one table, or the cases of one switch. */
  table?: { id: number; size: number };
}

const LITERAL =
  /^(?:number|integer|float|true|false|boolean|(?:template_|encapsed_)?string|(?:simple|hash_key)_symbol|(?!composite|func)\w+_literal)$/;
const TRIVIAL = /^(?:-?[01]|null|)$/;
/** What may wrap a literal result, without computing anything. */
const WRAPPER = /^(?:Ok|Some|Promise|Decimal|BigDecimal)$/;
const CLOSURES = [...FUNCTIONS, 'func_literal', 'lambda_expression', 'do_block'];
/** What these are given is a test's title or what it expects, and no input. */
const NOT_UNDER_TEST =
  /^(?:to(?:Be|Equal|StrictEqual|Contain|Match|Have|Throw)\w*|eql?|equals?|be|it|test|describe|context|specify)$/;
const STATEMENTS_AFTER = 2;

function literalValue({ text }: Node): string {
  const inner = text.match(/^[a-z@#]*("{3}|'{3}|["'`])(.*)\1#*$/is)?.[2];
  const number = Number(text.replaceAll('_', '').replace(/(?<=\d)(?:[ldfmn]|[iuf]\d+|[iu]size)$/i, ''));
  return inner ?? (Number.isNaN(number) ? text.replace(/^:/, '').toLowerCase() : String(number));
}

function literalNodes(node: Node | undefined): Node[] {
  if (!node || CLOSURES.includes(node.type)) return [];
  return LITERAL.test(node.type) ? [node] : childrenOf(node).flatMap(literalNodes);
}

const literalsIn = (...nodes: (Node | undefined)[]): string[] =>
  [...new Set(nodes.flatMap(literalNodes).map(literalValue))].filter((value) => !TRIVIAL.test(value));

/** It names no variable and calls nothing. An assignment is judged by its value. */
function isConstant(node: Node): boolean {
  if (LITERAL.test(node.type))
    return !childrenOf(node).some(({ type }) => /interpolation|substitution|variable/.test(type));
  if (/^(?:identifier|name|constant|instance_variable|this|self)$/.test(node.type)) return WRAPPER.test(node.text);
  const value = /^assignment(?:_expression|_statement)?$/.test(node.type) && fieldOf(node, 'right');
  return value ? isConstant(value) : !/throw|raise/.test(node.type) && childrenOf(node).every(isConstant);
}

export function examplesIn(language: Language, text: string, onlyInline: boolean): Promise<Example[]> {
  return parse(language, text, (root) => {
    const inTests = (kinds: string[]): Node[] =>
      nodesOf(root, kinds).filter((node) => !onlyInline || isInlineTest(node));
    const examples = [...inTests(ARGUMENTS).map(callExample), ...inTests(LISTS).map(rowExample)];
    return examples.filter(
      ({ callee = '', inputs, expected }) => inputs.length > 0 && expected.length > 0 && !NOT_UNDER_TEST.test(callee),
    );
  });
}

function callExample(args: Node): Example {
  const isStatement = ({ parent }: Node): boolean => !parent?.parent || [...BLOCKS, ...CLOSURES].includes(parent.type);
  const nearby = [outwardFrom(args).find(isStatement)];
  for (let count = 0; count < STATEMENTS_AFTER; count++) nearby.push(nearby.at(-1)?.nextNamedSibling ?? undefined);
  const inputs = literalsIn(args);
  const isOutside = (it: Node): boolean => it.endIndex <= args.startIndex || it.startIndex >= args.endIndex;
  const outside =
    inputs.length > 0
      ? [nearby[0]?.previousNamedSibling ?? undefined, ...nearby].flatMap(literalNodes).filter(isOutside)
      : [];
  return {
    line: lineOf(args),
    callee: args.previousSibling?.text.match(/\w+[?!]?$/)?.[0],
    inputs,
    expected: literalsIn(...outside),
  };
}

function rowExample(row: Node): Example {
  const cells = childrenOf(row).filter(({ text }) => !/^(?:name|desc\w*|title)\s*:/.test(text));
  return { line: lineOf(row), inputs: literalsIn(...cells.slice(0, -1)), expected: literalsIn(cells.at(-1)) };
}

export function fixedAnswersIn(language: Language, text: string): Promise<FixedAnswer[]> {
  return parse(language, language.codeIn?.(text) ?? text, (root) => [
    ...nodesOf(root, [...IFS, ...TERNARIES]).flatMap(branchAnswer),
    ...nodesOf(root, CASES).flatMap(caseAnswer),
    ...nodesOf(root, [...ENTRIES, 'array']).flatMap(entryAnswer),
    ...nodesOf(root, FUNCTIONS).flatMap(functionAnswer),
  ]);
}

function answer(
  node: Node,
  selector: Node | undefined,
  results: Node[],
  more: Partial<FixedAnswer> = {},
): FixedAnswer[] {
  const result = results.length === 1 && results.every(isConstant) ? literalsIn(...results) : [];
  if (result.length === 0 || isInlineTest(node)) return [];
  const keys = selector?.type === 'property_identifier' ? [selector.text] : literalsIn(selector);
  // A key such as "2,3" stands for the arguments, joined.
  const when = keys.flatMap((key) => [key, ...(key.match(/[^,|:[\]()"]+/g) ?? []).map((part) => part.trim())]);
  return [{ line: lineOf(node), when, result, ...more }];
}

const tableOf = ({ parent }: Node): FixedAnswer['table'] => ({
  id: parent?.id ?? 0,
  size: parent?.namedChildCount ?? 0,
});

function branchAnswer(node: Node): FixedAnswer[] {
  const { condition, body } = branchOf(node);
  // A test of a threshold often uses the threshold itself.
  return / [<>]=? /.test(condition?.text ?? '') ? [] : answer(node, condition, statementsOf(body));
}

function caseAnswer(node: Node): FixedAnswer[] {
  const [label, ...rest] = childrenOf(node);
  const statements = rest.flatMap(statementsOf).filter(({ type }) => type !== 'break_statement');
  return answer(node, label, statements, { table: tableOf(node) });
}

/** Only in a table that has a name or is looked into at once. Any other is a record. */
function entryAnswer(node: Node): FixedAnswer[] {
  const [key, ...rest] = childrenOf(node);
  const isEntry = rest.length === 1 && (node.type !== 'array' || node.parent?.type === 'array');
  const holders = isEntry ? outwardFrom(node).slice(2, 5) : [];
  const isTable = holders.some(({ type }) =>
    /declarat|assignment|subscript|_spec$|element_reference|const_element/.test(type),
  );
  return isTable ? answer(node, key, rest, { table: tableOf(node) }) : [];
}

function functionAnswer(fn: Node): FixedAnswer[] {
  const of = childrenOf(fieldOf(fn, 'parameters')).length > 0 && nameOf(fn);
  return of ? answer(fn, undefined, statementsOf(fieldOf(fn, 'body')), { of }) : [];
}
