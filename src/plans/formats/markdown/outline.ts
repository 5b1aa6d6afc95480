// Markdown as sections and list items. The parser gives no offsets, so each box is swapped for a numbered tag first.
import type * as Marked from 'marked';
import { normalized } from '../../names.ts';
import { refuseDeepMarkdown } from '../nesting.ts';
import { withNestedFences } from './fences.ts';
import { isPhase, isStep, namesTask } from './names.ts';

/** What stands between the brackets of a box or after `Status:`, and where. */
export interface Mark {
  mark: string;
  offset: number;
}

export interface Box extends Mark {
  line: number;
  /** Kiro writes `[ ]*` for an optional task. */
  isStarred: boolean;
  /** Found in a list or a heading, or as an example in a fence or a comment. */
  isParsed?: boolean;
}

export interface ListItem {
  box?: Box;
  text: string;
  isNumbered?: boolean;
  /** The item's further paragraphs and code. */
  blocks: string[];
  children: ListItem[];
}

interface Block {
  type: string;
  /** As it was written, but with no boxes, so that a tick does not change it. */
  text: string;
  items: ListItem[];
}

export interface Section {
  heading: string;
  /** 0 for the whole file, and over 6 for a bold line that serves as a heading. */
  depth: number;
  box?: Box;
  status?: Mark;
  blocks: Block[];
  children: Section[];
}

export interface Outline {
  root: Section;
  /** What `story add` wrote. It is no part of the task above it. */
  added: Section;
  boxes: Box[];
}

export const ADDED_HEADING = 'Added during the loop';

const BLANK = String.raw`\t\p{Zs}\u200B\uFEFF`;
/** Also as typed in haste: `-[ ]`, `- []`, `- [ x ]`, or with no bullet. */
const BOX = RegExp(
  String.raw`^([${BLANK}>]*)(?:([-*+•]|\d{1,9}[.)]|#{1,6})[${BLANK}]*|(?!\[\]))\[([${BLANK}]*(?:[xX✓✔✅~/>!?-]\uFE0F?[${BLANK}]*)?)\](?![(:])`,
  'gmu',
);
const TAG = /\0(\d+)\0(?:\\?\*(?= ))?/g;
const STATUS = /^((?:[-*]\p{Zs})?[*_]*status[*_]*:[*_`\p{Zs}]*)(\p{L}+(?:[\p{Zs}_-]\p{L}+)?)/gimu;
const BOLD_LINE = /^\*\*[^*\n]+\*\*[^\n]{0,80}$/;

/** Markdown takes a no-break space for text, and would fold a nested item into the one above. */
export function withPlainSpaces(text: string): string {
  return text
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u200B\uFEFF]/g, '')
    .replace(/\r\n?/g, '\n');
}

/** Reads from `start`, where the front matter ends. `isStrict` takes fences by the rules, not as they were meant. */
export function outlineOf(text: string, path: string, start: number, isStrict = false): Outline {
  const source = text.slice(0, start).replace(/[^\r\n]/g, ' ') + text.slice(start).replaceAll('\0', ' ');
  const { tokens, boxes } = lex(source, path, isStrict);
  const statuses = source.matchAll(STATUS);
  const [root, added] = [emptySection('', 0), emptySection(ADDED_HEADING, 2)];
  const open = [root];
  let current = root;
  const begin = (heading: string, depth: number, box?: Box): void => {
    current = heading === ADDED_HEADING ? added : { ...emptySection(heading, depth), box };
    if (current === added) return;
    while ((open.at(-1)?.depth ?? 0) >= depth) open.pop();
    open.at(-1)?.children.push(current);
    open.push(current);
  };

  for (const token of tokens) {
    const words = token.raw.replace(/\0\d+\0 ?/g, '').trimEnd();
    const [firstLine = ''] = words.split('\n', 1);
    const boldDepth = token.type === 'paragraph' && depthOfBoldLine(firstLine);
    const items = listItemOf([token], boxes).children;
    if (token.type === 'heading') {
      const { box, text: heading } = splitBox(token.text, boxes);
      begin(heading, token.depth, box);
    } else if (boldDepth) begin(normalized(firstLine), boldDepth);
    const body = token.type === 'heading' ? '' : words.slice(boldDepth ? firstLine.length + 1 : 0);
    if (body && token.type !== 'hr' && !isComment(token)) current.blocks.push({ type: token.type, text: body, items });
    // The tokens hold the source's status lines in their order, which gives each its offset.
    for (const [, , word] of token.raw.matchAll(STATUS)) {
      const found = statuses.next().value;
      const [, label = '', mark = ''] = found ?? [];
      const isProse = token.type === 'paragraph' || token.type === 'list';
      if (found && isProse && normalized(mark) === word)
        current.status ??= { mark, offset: found.index + label.length };
    }
  }
  return { root, added, boxes };
}

function emptySection(heading: string, depth: number): Section {
  return { heading, depth, blocks: [], children: [] };
}

function depthOfBoldLine(line: string): number | undefined {
  const rank = BOLD_LINE.test(line) ? [isPhase, namesTask, isStep].findIndex((fits) => fits(line)) : -1;
  return rank < 0 ? undefined : 7 + rank;
}

function lex(source: string, path: string, isStrict: boolean): { tokens: Marked.MarkedToken[]; boxes: Box[] } {
  const boxes: Box[] = [];
  let [line, counted] = [1, 0];
  const tagged = source.replace(BOX, (match, indent: string, bullet = '', mark: string, start: number) => {
    line += source.slice(counted, start).split('\n').length - 1;
    counted = start;
    const end = start + match.length;
    boxes.push({ mark, offset: end - mark.length - 1, line, isStarred: /^\\?\*\s/.test(source.slice(end, end + 3)) });
    return `${indent}${bullet.startsWith('#') ? bullet : '-'} \0${boxes.length - 1}\0`;
  });
  const plain = isStrict ? withPlainSpaces(tagged) : withNestedFences(withPlainSpaces(tagged));
  refuseDeepMarkdown(plain, path);
  const { Lexer }: typeof Marked = require('marked');
  return { tokens: new Lexer({ gfm: false }).blockTokens(plain) as Marked.MarkedToken[], boxes };
}

function listItemOf(tokens: Marked.Token[], boxes: Box[], isItem = false): ListItem {
  const item: ListItem = { text: '', blocks: [], children: [] };
  for (const [index, token] of (tokens as Marked.MarkedToken[]).entries()) {
    if (isComment(token) || (token.type === 'code' && token.codeBlockStyle !== 'indented')) {
      for (const [, box] of token.raw.matchAll(TAG)) markParsed(boxes[Number(box)]);
    }
    if (token.type === 'list' || token.type === 'blockquote') {
      const parts = token.type === 'list' ? token.items : [token];
      const isNumbered = token.type === 'list' && token.ordered;
      for (const part of parts) item.children.push({ ...listItemOf(part.tokens, boxes, part !== token), isNumbered });
    } else if (isItem && index === 0 && 'text' in token && !isComment(token)) {
      Object.assign(item, splitBox(token.text, boxes));
    } else if (token.type !== 'space' && !isComment(token)) item.blocks.push(untagged(token.raw, boxes));
  }
  return item;
}

function splitBox(tagged: string, boxes: Box[]): Pick<ListItem, 'box' | 'text'> {
  const [tag = '', box] = RegExp(`^${TAG.source}`).exec(tagged) ?? [];
  return { box: markParsed(boxes[Number(box)]), text: normalized(untagged(tagged.slice(tag.length), boxes)) };
}

function untagged(text: string, boxes: Box[]): string {
  return text.replace(TAG, (_, index) => `[${boxes[index]?.mark}]`).trim();
}

function isComment(token: Marked.MarkedToken): boolean {
  return token.type === 'html' && token.raw.trimStart().startsWith('<!--');
}

function markParsed(box: Box | undefined): Box | undefined {
  return box && Object.assign(box, { isParsed: true });
}

/** The section and all those under it, in the order of the file. */
export function sectionsIn(section: Section): Section[] {
  return [section, ...section.children.flatMap(sectionsIn)];
}

export function itemsIn({ blocks }: Section): ListItem[] {
  return blocks.flatMap(({ items }) => items);
}

/** The outermost items that have a box. An item without one only groups them. */
export function boxedIn(items: ListItem[]): ListItem[] {
  return items.flatMap((item) => (item.box && item.text ? [item] : boxedIn(item.children)));
}

export function boxedUnder(section: Section): ListItem[] {
  return boxedIn(sectionsIn(section).flatMap(itemsIn));
}
