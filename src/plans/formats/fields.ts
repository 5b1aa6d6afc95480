// Reads the fields of a parsed record, whatever the spelling of their keys.
import type { Node } from 'jsonc-parser';
import { memoize } from '../../support/memoize.ts';

export interface Field {
  /** As the file spells it. */
  key: string;
  value: Node;
}

/** `dependsOn`, `depends_on` and `DependsOn` are one word, and so are `not-started` and `Not Started`. */
export const canonical: (word: string) => string = memoize((word: string) =>
  word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_'-]|\.$/g, ''),
);

export function fieldsIn(object: Node | undefined): Field[] {
  if (object?.type !== 'object') return [];
  return (object.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ key: key.value, value }] : [],
  );
}

/** Each story is asked for some twenty keys. */
const FIELDS = new WeakMap<Node, Map<string, Field>>();

/** The fields with these names, in the order of the names. Of a repeated key the last counts, as in `JSON.parse`. */
export function fieldsOf(object: Node | undefined, names: readonly string[]): Field[] {
  if (!object) return [];
  const fields = FIELDS.get(object) ?? new Map(fieldsIn(object).map((field) => [canonical(field.key), field]));
  FIELDS.set(object, fields);
  return names.flatMap((name) => fields.get(canonical(name)) ?? []);
}

export function valueAt(object: Node | undefined, name: string): Node | undefined {
  return fieldsOf(object, [name])[0]?.value;
}

/** Undefined for anything but a number or a string with something in it. */
export function textOf(node: Node | undefined): string | undefined {
  return node?.type === 'string' || node?.type === 'number' ? String(node.value).trim() || undefined : undefined;
}

export function firstText(object: Node | undefined, names: readonly string[]): string | undefined {
  return fieldsOf(object, names)
    .map((field) => textOf(field.value))
    .find(Boolean);
}

/** Every text under a node. An object that has one of `names` stands for that text alone. */
export function textsOf(node: Node, names: readonly string[]): string[] {
  const text = textOf(node) ?? firstText(node, names);
  if (text) return [text];
  const parts = node.type === 'array' ? (node.children ?? []) : fieldsIn(node).map((field) => field.value);
  return parts.flatMap((part) => textsOf(part, names));
}

export function isOneOf(node: Node | undefined, words: readonly string[]): boolean {
  const word = canonical(String(node?.value));
  return words.some((candidate) => canonical(candidate) === word);
}

export const isTrue = (node: Node | undefined): boolean => isOneOf(node, ['true', 'yes', '1']);
