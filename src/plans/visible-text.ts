import type { MarkedToken, Token } from 'marked';

const HIDDEN_HTML = /<!--[\s\S]*?(?:-->|$)|<(pre|script|style)\b[\s\S]*?(?:<\/\1>|$)/gi;

/** The prose that a reader sees, one entry for each block. Code blocks and comments are left out. */
export function visibleBlocks(tokens: Token[]): string[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    switch (token.type) {
      case 'paragraph':
      case 'heading':
      case 'text':
        return [visibleInline(token.tokens ?? [])];
      case 'blockquote':
        return visibleBlocks(token.tokens);
      case 'list':
        return token.items.flatMap((item) => visibleBlocks(item.tokens));
      case 'table':
        return [token.header, ...token.rows].flat().map((cell) => visibleInline(cell.tokens));
      case 'html':
        return [token.raw.replace(HIDDEN_HTML, '')];
      default:
        return [];
    }
  });
}

/** As it was typed, marks and all: `__init__` in a task is not bold text. */
export function visibleInline(tokens: Token[]): string {
  return (tokens as MarkedToken[])
    .map((token) => {
      if (token.type === 'checkbox' || (token.type === 'html' && token.raw.startsWith('<!--'))) return '';
      const inner = ('tokens' in token && token.tokens) || [];
      return token.raw.replace(inner.map((child) => child.raw).join(''), () => visibleInline(inner));
    })
    .join('');
}
