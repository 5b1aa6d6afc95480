// jsonc-parser's `modify` reformats the lines near a change. Here `remove` undoes `append` byte for byte.
import { type Edit, type Node, parseTree } from 'jsonc-parser';
import { lineBreakOf } from './text-file.ts';

const TRAILING_COMMENT = /^[ \t]*\/\/[^\r\n]*/;

/** Of two equal keys the last counts, as it does for the hosts. */
export function nodeAt(text: string, path: string[]): Node | undefined {
  return path.reduce((node, key) => fieldOf(node, key), parseTree(text));
}

export function fieldOf(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== 'object') return undefined;
  return object.children?.findLast((field) => field.children?.[0]?.value === key)?.children?.[1];
}

/** jsonc-parser's own `applyEdits` copies the whole text for each edit. */
export function applyEdits(text: string, edits: Edit[]): string {
  let position = 0;
  let edited = '';
  for (const { offset, length, content } of edits.toSorted((a, b) => a.offset - b.offset)) {
    edited += text.slice(position, offset) + content;
    position = offset + length;
  }
  return edited + text.slice(position);
}

/** Adds items to a list, or with `key` fields to an object, laid out like their neighbours. */
export function append(text: string, parent: Node, members: { key?: string; value: unknown }[]): Edit[] {
  if (members.length === 0) return [];
  const last = parent.children?.at(-1);
  const gap = last ? gapBefore(text, last) : '\n';
  const outer = gap.includes('\n') ? lineStartAt(text, (last ?? parent).offset) : '';
  const lineStart = last ? outer : outer + indentUnit(text);
  const rendered = members.map(({ key, value }) => {
    const label = key === undefined ? '' : `${JSON.stringify(key)}:${gap && ' '}`;
    return lineStart ? lineStart + label + render(text, value, lineStart) : gap + label + JSON.stringify(value);
  });
  if (!last) return [{ offset: parent.offset + 1, length: 0, content: rendered.join(',') + outer }];
  const comment = (lineStart && TRAILING_COMMENT.exec(text.slice(endOf(last)))?.[0]) || '';
  return [{ offset: endOf(last), length: comment.length, content: `,${comment}${rendered.join(',')}` }];
}

export function replace(text: string, { offset, length }: Node, value: unknown): Edit[] {
  return [{ offset, length, content: render(text, value, lineStartAt(text, offset)) }];
}

/** Takes out a list's item, or the field that holds this value. Comments around it stay. */
export function remove(text: string, value: Node): Edit[] {
  const member = value.parent?.type === 'property' ? value.parent : value;
  const siblings = member.parent?.children ?? [];
  const beforeComma = member === siblings.at(-1) ? siblings.at(-2) : member;
  const closing = lineStartAt(text, member.parent?.offset ?? 0);
  const start = member.offset - removableGap(text, member);
  const end =
    endOf(member) +
    (!beforeComma && text.startsWith(closing, endOf(member)) && start < member.offset ? closing.length : 0);
  const comma = beforeComma ? [deletion(commaAfter(text, beforeComma), 1)] : [];
  return [deletion(start, end - start), ...comma];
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
  return lineBreakOf(text) + /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0];
}

/** Only the start is searched, or each edit to a file with no indentation would read all of it. */
function indentUnit(text: string): string {
  return /^[ \t]+(?=["{])/m.exec(text.slice(0, 4096))?.[0] ?? '  ';
}

function gapBefore(text: string, node: Node): string {
  return text.slice(text.slice(0, node.offset).trimEnd().length, node.offset);
}

const endOf = (node: Node): number => node.offset + node.length;
const deletion = (offset: number, length: number): Edit => ({ offset, length, content: '' });
