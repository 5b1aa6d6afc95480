import type { Node } from '@vscode/tree-sitter-wasm';
import { parse } from './parse.ts';

/** A Rust file, or one of its items with the attributes and doc comments above it. */
export interface RustItem {
  /** The same for an item's versions in two trees, and unique among its siblings. */
  key: string;
  /** Its kind and name, as in `function_item sum`. One with no name, such as a `use`, has its text instead. */
  name: string;
  /** The blank lines and plain comments above it. */
  gap: string;
  text: string;
  /** Only a test build has it. */
  isTest: boolean;
  /** For a file, a `mod` or an `impl`. The text is `head`, each item's gap and text, and `tail`. */
  body?: { head: string; items: RustItem[]; tail: string };
  /** For a `mod`: its name, and the value of its `#[path]`. */
  module?: { name: string; path?: string };
}

const CASE = /#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/g;
const INNER_DOC = /^\/[/*]!/;
const OUTER_DOC = /^\/(?:\/\/(?!\/)|\*\*(?![*/]))/;

export function rustItems(source: string): Promise<RustItem> {
  return parse({ name: 'rust' }, source, (root) => {
    const isTest = hasInnerTestCfg(root);
    const body = bodyOf(root, source, [0, 0, source.length], isTest);
    return { key: '', name: root.type, gap: '', text: source, isTest, body };
  });
}

const childrenWithComments = (node: Node): Node[] => node.namedChildren.flatMap((child) => child ?? []);

function hasInnerTestCfg(list: Node): boolean {
  return childrenWithComments(list).some(({ type, text }) => type === 'inner_attribute_item' && isTestCfg(text));
}

/** `cfg(test)`, or an `all` that holds it. What is under `any` or `not` is in other builds too. */
function isTestCfg(attribute: string): boolean {
  let condition = /^#!?\[cfg(\(.*\))\]$/.exec(attribute.replace(/"[^"]*"|\s/g, ''))?.[1] ?? '';
  const innermost = /(\w*)\(([^()]*)\)/;
  while (innermost.test(condition)) {
    condition = condition.replace(innermost, (_, operator: string, operands: string) =>
      ['', 'all'].includes(operator) && operands.split(',').includes('test') ? 'test' : 'other',
    );
  }
  return condition === 'test';
}

function bodyOf(list: Node, source: string, [start, open, end]: number[], inTest: boolean): RustItem['body'] {
  const items: RustItem[] = [];
  const seen = new Map<string, number>();
  let [position, above]: [number | undefined, Node[]] = [open, []];
  for (const node of childrenWithComments(list)) {
    // An inner doc comment must stay above every item, so it counts as one.
    const isComment = node.type.endsWith('_comment') && !INNER_DOC.test(node.text);
    if (node.type === 'attribute_item' || (isComment && OUTER_DOC.test(node.text))) above.push(node);
    else if (!isComment && node.type !== 'empty_statement') {
      const from = (above[0] ?? node).startIndex;
      // The semicolon after a macro call is a node of its own.
      const to = node.endIndex + Number(node.type === 'macro_invocation' && source[node.endIndex] === ';');
      const item = itemOf(node, above, source, [from, to], inTest);
      const key = `${item.name} ${item.isTest}`;
      seen.set(key, (seen.get(key) ?? 0) + 1);
      items.push({ ...item, key: `${key} ${seen.get(key)}`, gap: source.slice(position, from) });
      [position, above] = [to, []];
    }
  }
  return { head: source.slice(start, open), items, tail: source.slice(position, end) };
}

function itemOf(node: Node, above: Node[], source: string, [from, to]: [number, number], inTest: boolean): RustItem {
  const attributes = above.flatMap(({ type, text }) => (type === 'attribute_item' ? text : []));
  const list = ['mod_item', 'impl_item'].includes(node.type) ? node.childForFieldName('body') : null;
  const name = node.childForFieldName('name')?.text;
  const isTest =
    inTest ||
    attributes.some((it) => isTestCfg(it) || it.search(CASE) === 0) ||
    (list ? hasInnerTestCfg(list) : onlyDeclaresCases(node));
  const path = attributes.join().match(/#\[path\s*=\s*"([^"]+)"/)?.[1];
  return {
    name: `${node.type} ${name ?? source.slice(node.startIndex, list?.startIndex ?? to).replace(/\s/g, '')}`,
    key: '',
    gap: '',
    text: source.slice(from, to),
    isTest,
    body: list ? bodyOf(list, source, [from, list.startIndex + 1, to], isTest) : undefined,
    module: node.type === 'mod_item' && name ? { name: name.replace(/^r#/, ''), path } : undefined,
  };
}

/** Such as `proptest! { #[test] fn a() {} }`. */
function onlyDeclaresCases({ type, text }: Node): boolean {
  if (type !== 'macro_invocation' && type !== 'expression_statement') return false;
  return text.match(CASE)?.length === (text.match(/\bfn\s+\w/g)?.length ?? 0);
}
