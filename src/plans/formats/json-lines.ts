// JSON Lines: one story on each line, as beads writes them.
import type { Node } from 'jsonc-parser';
import { Refusal } from '../../support/refusal.ts';
import { lineAt, lineBreakOf } from '../../support/text-file.ts';
import type { Format } from './format.ts';
import { jsonEditor, jsonTree, readRecords } from './record-list.ts';
import type { Editor } from './record-writer.ts';

/** Whatever the file is called: a whole object on the first line, and another one below. */
export const looksLikeJsonLines = (text: string): boolean => /^\s*\{.*\}[^\S\r\n]*[\r\n]\s*\{/.test(text);

export const readJsonLines: Format = (text, path, known) => {
  const children = Array.from(text.matchAll(/[^\s][^\r\n]*/g), ({ 0: line, index }) => {
    const record = jsonTree(line, path);
    if (record) return shifted(record, index);
    throw new Refusal(
      `${path} is not valid JSON Lines at line ${lineAt(text, index)}. Put one whole object on each line.`,
    );
  });
  const root: Node = { type: 'array', offset: 0, length: text.length, children };
  const inLine = jsonEditor(text);
  const editor: Editor = {
    replace: inLine.replace,
    append(parent, members) {
      if (parent !== root) return inLine.append(parent, members);
      const content = members.map(({ value }) => lineBreakOf(text) + JSON.stringify(value)).join('');
      return [{ offset: text.trimEnd().length, length: 0, content }];
    },
  };
  return readRecords({ text, path, root, editor, isTracker: true }, known);
};

function shifted(node: Node, by: number): Node {
  return { ...node, offset: node.offset + by, children: node.children?.map((child) => shifted(child, by)) };
}
