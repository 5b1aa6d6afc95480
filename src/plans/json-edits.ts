// jsonc-parser's `modify` and `applyEdits` go over the whole text for each change, and `modify` reformats lines near it.
import type { Edit, Node } from 'jsonc-parser';
import { valueAt } from './json-fields.ts';

export function applyEdits(text: string, edits: Edit[]): string {
  let position = 0;
  let edited = '';
  for (const { offset, length, content } of edits.toSorted((a, b) => a.offset - b.offset)) {
    edited += text.slice(position, offset) + content;
    position = offset + length;
  }
  return edited + text.slice(position);
}

export function replacement(node: Node, value: unknown): Edit {
  return { offset: node.offset, length: node.length, content: JSON.stringify(value) };
}

/** Replaces the fields that the object has, and adds the others at its end. */
export function setFields(text: string, object: Node, fields: Record<string, unknown>): Edit[] {
  const edits: Edit[] = [];
  const fresh: Member[] = [];
  for (const [key, value] of Object.entries(fields)) {
    const node = valueAt(object, key);
    if (node) edits.push(replacement(node, value));
    else fresh.push({ key, value });
  }
  return [...edits, ...appendMembers(text, object, fresh)];
}

/** An object's field, or without `key` an array's item. */
export interface Member {
  key?: string;
  value: unknown;
}

/** Adds to an object or array, laid out like the member before. */
export function appendMembers(text: string, parent: Node, members: Member[]): Edit[] {
  if (members.length === 0) return [];
  const last = parent.children?.at(-1);
  const gap = last ? gapBefore(text, last) : '';
  const lineStart = gap.match(/\r?\n[ \t]*$/)?.[0];
  const indent = lineStart && text.match(/^[ \t]+(?=\S)/m)?.[0];
  const rendered = members.map(({ key, value }) => {
    const json = JSON.stringify(value, null, indent).replaceAll('\n', lineStart ?? '');
    return `${lineStart ?? gap}${key ? `"${key}":${gap && ' '}` : ''}${json}`;
  });
  const offset = last ? last.offset + last.length : parent.offset + 1;
  return [{ offset, length: 0, content: `${last ? ',' : ''}${rendered.join(',')}` }];
}

function gapBefore(text: string, node: Node): string {
  return text.slice(text.slice(0, node.offset).trimEnd().length, node.offset);
}
