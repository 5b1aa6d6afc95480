import { posix } from 'node:path';

const DOC_COMMENT = /(?:^[ \t]*\/\/\/.*\n)+|(?:^[ \t]*\/\/!.*\n)+|\/\*[*!][\s\S]*?\*\//gm;
const ITEM_NAME =
  /\b(?:fn|struct|enum|union|trait|type|mod|macro_rules!|const(?! +(?:unsafe|fn)\b)|static)\s+(\w+)|\w+(?=\s*[:,{]\s)/;
/** Between fences, or indented. */
const EXAMPLE = /(```|~~~)[\s\S]*?\1|^[ \t]*\/\/[/!] {5}.*/gm;

/** The code in a Rust file's doc comments, by the title of its doc test. Namesakes share one. */
export function docExamplesIn(path: string, text: string): Map<string, string> {
  const examples = new Map<string, string>();
  const module = posix.basename(path.replace(/(?:\/mod)?\.rs$/, '')).replace(/^lib$/, '');
  for (const { 0: comment, index } of path.endsWith('.rs') ? text.matchAll(DOC_COMMENT) : []) {
    const code = comment.match(EXAMPLE)?.join('\n');
    if (!code) continue;
    const below = text.slice(index + comment.length, index + comment.length + 2000).replace(/#\[[^\]]*\]/g, '');
    const [word = '', name = word] = ITEM_NAME.exec(below) ?? [];
    const title = `${/^\s*\/[/*]!/.test(comment) ? module : name} (doc test)`.trim();
    examples.set(title, `${examples.get(title) ?? ''}${code}\n`);
  }
  return examples;
}

/** Python's `>>>` examples with their output, and the code blocks of a page that Rust may take in as documentation. */
export function untitledExamplesIn(path: string, text: string): string[] {
  const example = path.endsWith('.md') ? EXAMPLE : /^[ \t]*>>> .*(?:\r?\n[ \t]*(?!"""|''')\S.*)*/gm;
  return /\.(?:md|py|rst|txt)$/.test(path) ? (text.match(example) ?? []).map((it) => it.replace(/\s/g, '')) : [];
}
