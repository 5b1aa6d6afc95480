const FENCE = /^ {0,3}```([^`\n]*)$/gm;

/**
 * Plans quote whole Markdown files between three backticks, code blocks and all. By the rules the first inner block
 * would end the quote, and the headings after it would be the plan's. So the outer fence is made longer.
 */
export function withNestedFences(text: string): string {
  const longer = new Set<number>();
  let outer: { index: number; isMarkdown: boolean; depth: number; hasInner?: boolean } | undefined;
  for (const { 1: info = '', index } of text.matchAll(FENCE)) {
    const language = info.trim();
    if (!outer) outer = { index, isMarkdown: /^(?:markdown|md)$/i.test(language), depth: 1 };
    else if (language && outer.isMarkdown) outer = { ...outer, depth: outer.depth + 1, hasInner: true };
    else if (!language && --outer.depth === 0) {
      if (outer.hasInner) longer.add(outer.index).add(index);
      outer = undefined;
    }
  }
  return text.replace(FENCE, (line, _, index) => (longer.has(index) ? line.replace('```', '````') : line));
}
