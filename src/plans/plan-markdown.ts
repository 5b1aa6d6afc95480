import type { MarkedToken, Token, Tokens } from 'marked';
import type { ApprovedPlan } from '../loop/contract.ts';
import type { StorySpec } from '../loop/story.ts';
import { normalized, storyIdAt } from './names.ts';

const HEADING = /acceptance\s+criteria/i;
const OUTCOME = /^[*_]*(?:goals?|(?:desired\s)?outcome)[*_:]*$/i;
const CHECK_LINE = /^[*_]*(?:whole suite|check|verify)[*_]*:[*_\s]*`([^`\n]+)`/gim;
const LABEL = /^[*_]*acceptance\s+criteria[*_:\s]*$/i;

/** One story for each list item or table row under "Acceptance criteria". Items nested in it are its criteria. */
export function planStories(plan: Token[]): StorySpec[] {
  return criteriaBlocks(plan as MarkedToken[])
    .flatMap(outlinesOf)
    .map((texts) => texts.map(normalized).filter(Boolean))
    .flatMap(([title, ...details]) => (title ? [{ title, criteria: details.length > 0 ? details : [title] }] : []))
    .map((story, index) => ({ id: storyIdAt(index + 1), ...story, dependsOn: [] }));
}

/** The prose under "Goal" or "Outcome". */
export function planOutcome(plan: Token[]): string | undefined {
  const blocks = plan as MarkedToken[];
  const start = blocks.findIndex((token) => token.type === 'heading' && OUTCOME.test(token.text));
  if (start < 0) return undefined;
  const end = blocks.findIndex((token, index) => index > start && token.type === 'heading');
  return normalized(visibleBlocks(blocks.slice(start + 1, end < 0 ? undefined : end)).join(' ')) || undefined;
}

/** The commands on lines such as "Whole suite: `npm test`". A slot that was left unfilled is none. */
export function planChecks(document: Token[]): string[] {
  return visibleBlocks(document)
    .flatMap((block) => [...block.matchAll(CHECK_LINE)].map(([, command = '']) => command.trim()))
    .filter((command) => !/^(?:<.*>)?$/.test(command));
}

function criteriaBlocks(plan: MarkedToken[]): MarkedToken[] {
  const blocks = plan.filter((token) => token.type !== 'space');
  let sectionDepth = 0;
  return blocks.filter((token, index) => {
    if (token.type === 'heading' && (sectionDepth === 0 || token.depth <= sectionDepth)) {
      // The plan's own title may mention acceptance criteria, and must not claim every list below it.
      const opens = (index === 0 ? LABEL : HEADING).test(visibleInline(token.tokens));
      sectionDepth = opens ? token.depth : 0;
    }
    return sectionDepth > 0 || LABEL.test(blocks[index - 1]?.raw ?? '');
  });
}

function outlinesOf(block: MarkedToken): string[][] {
  if (block.type === 'list') return block.items.map(outlineOf);
  if (block.type !== 'table') return [];
  return block.rows.map((row) => [row.flatMap((cell) => visibleInline(cell.tokens) || []).join(': ')]);
}

function outlineOf({ tokens }: Tokens.ListItem): string[] {
  const own = tokens.filter((token) => token.type !== 'list');
  const nested = tokens.filter((token) => token.type === 'list');
  return [visibleBlocks(own).join(' '), ...visibleBlocks(nested)];
}

/** Editors curl quotes, so both kinds count. */
const HINT = /(?<![\p{L}\p{N}/.~])[/$]ralph\s+(?:"((?:\\.|[^"\\])*)"|“([^”]*)”)/gu;

export function launchHints(plan: Token[]): Pick<ApprovedPlan, 'command' | 'task'>[] {
  return visibleBlocks(plan)
    .flatMap((block) => [...block.replace(/[ \t]*\n[ \t]*/g, ' ').matchAll(HINT)])
    .map(([command, straight, curled = '']) => ({
      command,
      task: (straight?.replace(/\\(["\\])/g, '$1') ?? curled).trim(),
    }))
    .filter((hint) => hint.task !== '');
}

const HIDDEN_HTML = /<!--[\s\S]*?(?:-->|$)|<(pre|script|style)\b[\s\S]*?(?:<\/\1>|$)/gi;

/** The prose that a reader sees, one entry for each block. Code blocks and comments are left out. */
function visibleBlocks(tokens: Token[]): string[] {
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
function visibleInline(tokens: Token[]): string {
  return (tokens as MarkedToken[])
    .map((token) => {
      if (token.type === 'checkbox' || (token.type === 'html' && token.raw.startsWith('<!--'))) return '';
      const inner = ('tokens' in token && token.tokens) || [];
      return token.raw.replace(inner.map((child) => child.raw).join(''), () => visibleInline(inner));
    })
    .join('');
}
