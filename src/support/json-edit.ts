// jsonc-parser's `modify` reformats the lines near a change. Here `remove` undoes `append` byte for byte.
import { applyEdits, type Edit, type Node, parseTree } from 'jsonc-parser';

const TRAILING_COMMENT = /^[ \t]*\/\/[^\r\n]*/;

/** Of two equal keys the last counts, as it does for the hosts. */
export function nodeAt(text: string, path: string[]): Node | undefined {
  return path.reduce((node, key) => fieldOf(node, key), parseTree(text));
}

export function fieldOf(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== 'object') return undefined;
  return object.children?.findLast((field) => field.children?.[0]?.value === key)?.children?.[1];
}

export function sourceOf(text: string, node: Node): string {
  return text.slice(node.offset, endOf(node));
}

/** Adds an item to a list, or with `key` a field to an object, laid out like its neighbours. */
export function append(text: string, parent: Node, value: unknown, key?: string): string {
  const last = parent.children?.at(-1);
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  if (!last) {
    const outer = lineStartAt(text, parent.offset);
    const inner = outer + indentUnit(text);
    return applyEdits(text, [insertion(parent.offset + 1, inner + label + render(text, value, inner) + outer)]);
  }
  const gap = gapBefore(text, last);
  if (!gap.includes('\n')) return applyEdits(text, [insertion(endOf(last), `,${gap}${label}${JSON.stringify(value)}`)]);
  const lineStart = lineStartAt(text, last.offset);
  const comment = TRAILING_COMMENT.exec(text.slice(endOf(last)))?.[0] ?? '';
  const content = `,${comment}${lineStart}${label}${render(text, value, lineStart)}`;
  return applyEdits(text, [{ offset: endOf(last), length: comment.length, content }]);
}

export function replace(text: string, node: Node, value: unknown): string {
  const content = render(text, value, lineStartAt(text, node.offset));
  return applyEdits(text, [{ offset: node.offset, length: node.length, content }]);
}

/** Takes out a list's item, or the field that holds this value. Comments around it stay. */
export function remove(text: string, value: Node): string {
  const member = value.parent?.type === 'property' ? value.parent : value;
  const siblings = member.parent?.children ?? [];
  const beforeComma = member === siblings.at(-1) ? siblings.at(-2) : member;
  const closing = lineStartAt(text, member.parent?.offset ?? 0);
  const start = member.offset - removableGap(text, member);
  const end =
    endOf(member) +
    (!beforeComma && text.startsWith(closing, endOf(member)) && start < member.offset ? closing.length : 0);
  const comma = beforeComma ? [deletion(commaAfter(text, beforeComma), 1)] : [];
  return applyEdits(text, [deletion(start, end - start), ...comma]);
}

/** The line break after a `//` comment must stay, or the comment would swallow what follows. */
function removableGap(text: string, member: Node): number {
  const gap = gapBefore(text, member);
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const followsComment = text.slice(previous ? endOf(previous) : member.parent?.offset, member.offset).includes('//');
  const endsLine = siblings.length > 1 && /^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  return followsComment && !endsLine ? 0 : gap.length;
}

function commaAfter(text: string, node: Node): number {
  return endOf(node) + (/^(?:\s|\/\/[^\n]*|\/\*.*?\*\/)*/s.exec(text.slice(endOf(node)))?.[0].length ?? 0);
}

function render(text: string, value: unknown, lineStart: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineStart);
}

/** A line break and the indentation of the line that holds `offset`. */
function lineStartAt(text: string, offset: number): string {
  const line = text.slice(text.lastIndexOf('\n', offset) + 1);
  return (text.includes('\r\n') ? '\r\n' : '\n') + /^[ \t]*/.exec(line)?.[0];
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
}

function gapBefore(text: string, node: Node): string {
  return text.slice(text.slice(0, node.offset).trimEnd().length, node.offset);
}

const endOf = (node: Node): number => node.offset + node.length;
const insertion = (offset: number, content: string): Edit => ({ offset, length: 0, content });
const deletion = (offset: number, length: number): Edit => ({ offset, length, content: '' });
