import type { MarkedToken, Token, Tokens } from 'marked';
import type { StorySpec } from '../loop/story.ts';
import { oneLine, storyIdAt } from './names.ts';
import { visibleBlocks, visibleInline } from './visible-text.ts';

const HEADING = /acceptance\s+criteria/i;
const LABEL = /^[*_]*acceptance\s+criteria[*_:\s]*$/i;

/** One story for each list item or table row under "Acceptance criteria". Items nested in it are its criteria. */
export function planStories(plan: Token[]): StorySpec[] {
  return criteriaBlocks(plan as MarkedToken[])
    .flatMap(outlinesOf)
    .map((texts) => texts.map(oneLine).filter(Boolean))
    .flatMap(([title, ...details]) => (title ? [{ title, criteria: details.length > 0 ? details : [title] }] : []))
    .map((story, index) => ({ id: storyIdAt(index + 1), ...story, dependsOn: [] }));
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
