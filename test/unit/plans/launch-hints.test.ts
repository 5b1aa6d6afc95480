import fc from 'fast-check';
import { Lexer } from 'marked';
import { expect, test } from 'vitest';
import { launchHints } from '../../../src/plans/plan-markdown.ts';

const tasksIn = (markdown) => launchHints(Lexer.lex(markdown)).map((hint) => hint.task);

const VISIBLE = [
  (hint) => `Run ${hint} next.`,
  (hint) => `\`${hint}\``,
  (hint) => `**${hint}**`,
  (hint) => `## ${hint}`,
  (hint) => `> ${hint}`,
  (hint) => `1. Launch\n    - [ ] ${hint}`,
  (hint) => `| Launch |\n| --- |\n| ${hint} |`,
  (hint) => `<!-- note --> ${hint}`,
];
const HIDDEN = [
  (hint) => `\`\`\`sh\n${hint}\n\`\`\``,
  (hint) => `~~~\n${hint}\n~~~`,
  (hint) => `\`\`\`\`\n\`\`\`\n${hint}\n\`\`\`\n\`\`\`\``,
  (hint) => `    ${hint}`,
  (hint) => `- Example\n\n  \`\`\`\n  ${hint}\n  \`\`\``,
  (hint) => `> \`\`\`\n> ${hint}\n> \`\`\``,
  (hint) => `<!--\n\n${hint}\n\n-->`,
  (hint) => `Some **bold <!-- ${hint} --> text**.`,
  (hint) => `<pre>\n${hint}\n</pre>`,
];

test.each([
  ['$ralph "a"', ['a']],
  ['/ralph “a”', ['a']],
  ['/ralph "wrapped\nline"', ['wrapped line']],
  ['/ralph "fix *all* __init__ files & List<T> in `src`, $1"', ['fix *all* __init__ files & List<T> in `src`, $1']],
  ['`/ralph "say \\"hi\\" in C:\\temp"`', ['say "hi" in C:\\temp']],
  ['`<!--` /ralph "a" `-->`', ['a']],
  ['/ralph "a" or /ralph "b"', ['a', 'b']],
  ['/ralph, /ralph "", /ralph-plan "a", scripts/ralph "b"', []],
  ['<!-- never closed\n\n/ralph "a"', []],
])('%j holds %j', (markdown, tasks) => expect(tasksIn(markdown)).toEqual(tasks));

test('finds exactly the visible hints of any document, as typed', () => {
  const word = fc.constantFrom('add', 'café', '修复', '"quoted"', 'a_b', '$HOME', '&amp;', 'C:\\dir', '(x)', "it's");
  const task = fc.array(word, { minLength: 1 }).map((words) => words.join(' '));
  const block = fc.record({ task, place: fc.constantFrom(...VISIBLE, ...HIDDEN), sigil: fc.constantFrom('/', '$') });
  const holds = (blocks, eol) => {
    const parts = blocks.map(({ task, place, sigil }) => place(`${sigil}ralph ${JSON.stringify(task)}`));
    const visible = blocks.filter(({ place }) => VISIBLE.includes(place)).map(({ task }) => task);
    expect(tasksIn(parts.join('\n\nProse.\n\n').replaceAll('\n', eol))).toEqual(visible);
  };
  fc.assert(fc.property(fc.array(block), fc.constantFrom('\n', '\r\n'), holds), { seed: 4, numRuns: 300 });
});
