import type { Edit, Node } from 'jsonc-parser';
import type * as Yaml from 'yaml';
import { append } from '../../support/json-edit.ts';
import { Refusal } from '../../support/refusal.ts';
import { lineAt, lineBreakOf } from '../../support/text-file.ts';
import type { Format } from './format.ts';
import { refuseDeepYaml } from './nesting.ts';
import { type RecordFile, readRecords } from './record-list.ts';
import type { Editor } from './record-writer.ts';

export const readYaml: Format = (text, path, known) => readRecords(parseYaml(text, path), known);

/** Reads YAML into the tree that JSON has, so that both are read and marked by the same rules. */
export function parseYaml(saved: string, path: string): RecordFile {
  // YAML takes a no-break space or a lone CR for text. Each swap keeps every offset.
  const text = saved.replace(/\p{Zs}/gu, ' ').replace(/\r(?!\n)/g, '\n');
  const yaml: typeof Yaml = require('yaml');
  const refusal = (offset: number, fault: string): Refusal =>
    new Refusal(`${path} cannot be read at line ${lineAt(text, offset)}: ${fault}. Fix that line and try again.`);
  refuseDeepYaml(text, path, yaml);
  // The check for repeated keys takes quadratic time. The last one counts, as in JSON.
  const { contents, errors } = yaml.parseDocument(text, { uniqueKeys: false, prettyErrors: false });
  if (errors[0]) throw refusal(errors[0].pos[0], errors[0].message);

  const nodeOf = (source: Yaml.ParsedNode | null, fallback: number): Node => {
    const [offset, end] = source?.range ?? [fallback, fallback];
    const place = { offset, length: end - offset };
    if (yaml.isAlias(source)) throw refusal(offset, 'with an alias, marking one story could change another');
    if (yaml.isSeq(source)) return { ...place, type: 'array', children: source.items.map((it) => nodeOf(it, end)) };
    if (!yaml.isMap(source)) return { ...place, ...scalarOf(source as Yaml.Scalar | null) };
    const children = source.items.map(({ key, value }): Node => {
      const name = nodeOf(key, offset);
      if (!value) throw refusal(name.offset, 'a key has no value');
      const field = [{ ...name, value: String(name.value) }, nodeOf(value, end)];
      return { type: 'property', offset: name.offset, length: value.range[1] - name.offset, children: field };
    });
    return { ...place, type: 'object', children };
  };
  return { text, path, root: nodeOf(contents, 0), editor: editorOf(text, yaml) };
}

function scalarOf(scalar: Yaml.Scalar | null): Pick<Node, 'type' | 'value'> {
  const { value = null, source } = scalar ?? {};
  if (value === null) return { type: 'null', value };
  if (typeof value === 'boolean') return { type: 'boolean', value };
  // As numbers, the ids 1.10 and 007 would change.
  return typeof value === 'number' && String(value) === source
    ? { type: 'number', value }
    : { type: 'string', value: source };
}

function editorOf(text: string, yaml: typeof Yaml): Editor {
  const lineBreak = lineBreakOf(text);
  return {
    replace({ offset, length }, value): Edit {
      const quote = /^["']/.exec(text.charAt(offset))?.[0] ?? '';
      if (length > 0)
        return { offset, length, content: typeof value === 'string' ? quote + value + quote : String(value) };
      // An empty value has its place right after the colon, or right before a comment.
      const [before, after] = [text[offset - 1] === ':' ? ' ' : '', text[offset] === '#' ? ' ' : ''];
      return { offset, length, content: `${before}${value}${after}` };
    },
    append(parent, members): Edit[] {
      // JSON is YAML too, in a collection with brackets.
      if (members.length === 0 || /[[{]/.test(text.charAt(parent.offset))) return append(text, parent, members);
      const values = members.map(({ value }) => value);
      const added =
        parent.type === 'array' ? values : Object.fromEntries(members.map(({ key, value }) => [key, value]));
      const indent = ' '.repeat(parent.offset - text.lastIndexOf('\n', parent.offset) - 1);
      const lines = yaml
        .stringify(added, { lineWidth: 0, blockQuote: false, aliasDuplicateObjects: false })
        .trimEnd()
        .split('\n');
      const end = text.slice(0, parent.offset + parent.length).trimEnd().length;
      const offset = end + text.slice(end).search(/\r?\n|$/);
      return [{ offset, length: 0, content: lines.map((line) => lineBreak + indent + line).join('') }];
    },
  };
}
