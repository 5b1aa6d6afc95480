import type { Node } from '@vscode/tree-sitter-wasm';

// What the grammars call things. A name means the same in each grammar that has it.

const kinds = (names: string): string[] => names.split(/\s+/);

export const FUNCTIONS = kinds(`function_declaration function_expression generator_function_declaration arrow_function
  method_definition function_definition method_declaration method singleton_method function_item`);
export const IFS = kinds(
  'if_statement if_expression elif_clause else_if_clause if elsif if_modifier unless unless_modifier',
);
export const TERNARIES = kinds('ternary_expression conditional_expression conditional');
export const CATCHES = kinds('catch_clause except_clause rescue');
export const CASES = kinds(`switch_case case_clause expression_case match_arm when case_statement switch_section
  match_conditional_expression switch_block_statement_group switch_rule switch_expression_arm`);
export const BLOCKS = kinds('statement_block block compound_statement body_statement then else statement_list');
export const RETURNS = kinds('return_statement return_expression return');
/** Ruby has no node for a statement, so there it is a call or an assignment directly in a block. */
export const STATEMENTS = kinds(`expression_statement throw_statement raise_statement assignment_statement inc_statement
  call assignment operator_assignment`);
export const OPERATIONS = kinds('binary_expression binary_operator comparison_operator binary');
export const VALUES = kinds(`number integer int_literal integer_literal decimal_integer_literal float true false boolean
  boolean_literal`);
export const ENTRIES = kinds('pair keyed_element array_element_initializer');
export const ARGUMENTS = kinds('arguments argument_list token_tree');
export const LISTS = kinds(
  'array tuple list literal_value tuple_expression array_creation_expression attribute_argument_list',
);

export const childrenOf = (node: Node | null | undefined): Node[] =>
  (node?.namedChildren ?? []).flatMap((it) => (it && !it.type.includes('comment') ? it : []));

export const nodesOf = (root: Node, types: string[]): Node[] =>
  root.descendantsOfType(types).flatMap((it) => (it?.isNamed ? it : []));

export const lineOf = (node: Node): number => node.startPosition.row + 1;

/** The node, and then each one around it. */
export function outwardFrom(node: Node): Node[] {
  const { parent } = node;
  return parent ? [node, ...outwardFrom(parent)] : [node];
}

export function fieldOf(node: Node | null | undefined, ...names: string[]): Node | undefined {
  return names.map((name) => node?.childForFieldName(name)).find(Boolean) ?? undefined;
}

/** A function with no name of its own has that of the variable or key that holds it. */
export function nameOf(fn: Node): string | undefined {
  const name = fieldOf(fn, 'name') ?? fieldOf(fn.parent, 'name', 'left', 'key', 'property');
  return name?.text.match(/[\w$]+[?!=]?(?=['"]?$)/)?.[0];
}

/** The condition of an `if` or a ternary, and what it leads to. */
export function branchOf(node: Node): { condition?: Node; body?: Node } {
  const condition = fieldOf(node, 'condition');
  // Python's ternary has no fields, and puts its result first.
  if (!condition) return { condition: childrenOf(node)[1], body: childrenOf(node)[0] };
  return { condition, body: fieldOf(node, 'consequence', 'body') };
}

/** The statements of a block, or else the node itself. */
export function statementsOf(node: Node | null | undefined): Node[] {
  return node && BLOCKS.includes(node.type) ? childrenOf(node).flatMap(statementsOf) : node ? [node] : [];
}

/** Rust's attributes stand before their item. */
function attributesOf({ previousNamedSibling: before }: Node): string[] {
  return before?.type === 'attribute_item' ? [before.text, ...attributesOf(before)] : [];
}

/** Rust marks a test, and a module of them, by an attribute. */
export function isInlineTest(node: Node): boolean {
  return outwardFrom(node)
    .filter(({ type }) => type === 'function_item' || type === 'mod_item')
    .flatMap(attributesOf)
    .some((it) => /\btest\b/.test(it) && !it.includes('not('));
}

/** Under a condition of the compiler's, no test may have had this code at all. */
export function mayBeLeftOutOfBuild(node: Node): boolean {
  return outwardFrom(node).some(
    (item) =>
      attributesOf(item).some((it) => it.startsWith('#[cfg(')) ||
      item.type === 'preproc_if' ||
      (item.type === 'source_file' && /^\/\/go:build /m.test(item.text)),
  );
}
