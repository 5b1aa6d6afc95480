import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { prdDrift } from '../../../src/plans/prd-drift.ts';
import { readPrd } from '../../../src/plans/prd-read.ts';
import { appendStories, markStories } from '../../../src/plans/prd-write.ts';
import { sandbox } from '../../support/fresh.ts';
import { prdFile, refusalOf } from './samples.ts';

const fixture = (name) => readFileSync(new URL(`../../fixtures/tasks/${name}`, import.meta.url), 'utf8');
const read = (text, name = 'tasks.md') => readPrd(prdFile(text, name));
const asWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

/** The text after these stories are marked, each in a write of its own. */
function marked(text, name, ...marks) {
  const path = prdFile(text, name);
  const { stories } = readPrd(path);
  for (const mark of marks) markStories(path, stories, [mark]);
  expect(prdDrift(stories, path)).toMatchObject({ dropped: [], added: [] });
  return readFileSync(path, 'utf8');
}

describe.each([
  ['fix_plan.md', ['US-001', 'US-002', 'US-003', 'US-004'], 1, 'US-004', '* [ ]', '* [x]'],
  ['numbered-tasks.md', ['T001', 'T002', 'T003', 'T003a'], 1, 'T003', /\[ \](?= T003 | It)/g, '[X]'],
  ['tagged-tasks.json', ['1', '3'], 1, '3', /pending/g, 'done'],
  ['tasks.yaml', ['query', 'create'], 0, 'query', 'false', 'true'],
])('%s', (name, ids, doneCount, id, open, done) => {
  const text = fixture(name);

  test('reads the same however it was saved', () => {
    const prd = read(text, name);
    expect(prd.stories.map((story) => story.id)).toEqual(ids);
    expect(prd.stories.filter((story) => story.done)).toHaveLength(doneCount);
    expect(prd.notes).toEqual([]);
    const pasted = name.endsWith('.json') ? text : text.replaceAll(' ', '\u00A0');
    for (const variant of [asWindows(text), text.replaceAll('\n', '\r'), text.trimEnd(), pasted]) {
      expect(read(variant, name.toUpperCase())).toEqual(prd);
    }
  });

  test('a pass marks the story and its subtasks, and changes no other byte', () => {
    const approval = { tree: 'a', at: 'b', evidence: 'witnessed' };
    expect(marked(asWindows(text), name, { id, done: true, approval })).toBe(asWindows(text.replace(open, done)));
    expect(marked(text, name, { id, done: false })).toBe(text);
  });

  test('reopening takes the marks back', () => {
    expect(marked(text, name, { id, done: true }, { id, done: false })).toBe(text.replace('[x] It', '[ ] It'));
  });

  test.each([asWindows(text), text.trimEnd()])('added stories read back as they were given (%#)', (saved) => {
    const path = prdFile(saved, name);
    const added = [
      { id: 'A', title: '1.2 notes: "é" #1', description: '# a\n- b', criteria: ['_c_', '```\nd'], dependsOn: [] },
      { id: 'US-009', title: 'Last', criteria: ['[x] true'], dependsOn: [] },
    ];
    const known = [...readPrd(path).stories, ...added];
    for (const story of added) appendStories(path, [story]);
    expect(prdDrift(known, path)).toMatchObject({ dropped: [], added: [] });
    expect(readFileSync(path, 'utf8').match(/(?<!\r)\n/) === null).toBe(saved.includes('\r'));
  });
});

describe('a checklist', () => {
  test.each([
    ['- [ ] T003a [P] Add it', { id: 'T003a', title: 'Add it' }],
    ['- [ ] **US-12:** Add it', { id: 'US-12', title: 'Add it' }],
    ['- [ ] **#4** Add it', { id: '4', title: 'Add it' }],
    ['- [ ] 2.1 Add it', { id: '2.1', title: 'Add it' }],
    ['- [ ] SHA-256 sums', { id: 'US-001', title: 'SHA-256 sums' }],
    ['- [ ] 5 verbs', { id: 'US-001', title: '5 verbs' }],
    ...['-[x] a', '+ [ X ] a', '1) [✓] a', '[x] a', '> - [x] a', '• [x]a'].map((text) => [
      text,
      { title: 'a', done: true },
    ]),
    ['- [] a\n  on two lines', { title: 'a on two lines', done: false }],
    ['1. [ ] a\n  - [ ] b\n\t- c\n  - ~~d~~', { title: 'a', criteria: ['b', 'c'] }],
    ['- [ ] a\n\n  More.\n\n  - b\n  - _Needs: 1_', { description: 'More.', criteria: ['b'], details: '_Needs: 1_' }],
    ['- Login\n  - [ ] a\n- [x](url)\n- [P] b', { title: 'a', details: 'Listed under: Login' }],
    ['<!--\n- [ ] b\n-->\n~~~\n- [ ] c\n~~~\n- [ ] a\n- [ ]\n- [ ] ~~d~~', { title: 'a' }],
  ])('%j is the one story %j', (text, story) => expect(read(text)).toMatchObject({ stories: [story], notes: [] }));

  test('takes dependencies from its words, and lets numbering start again', () => {
    const { stories, notes } = read('- [ ] T01 a (depends on T02, T09)\n- [ ] T02 b depends on the API\n- [ ] T02 c');
    expect(stories).toMatchObject([{ dependsOn: ['T02'] }, { dependsOn: [] }, { id: 'US-003', title: 'T02 c' }]);
    expect(notes).toEqual([expect.stringContaining('"T09"')]);
  });

  test('names the line of a box that is no task', () => {
    expect(read('- [ ] a\n\n## b\n\n    - [ ] c\n').notes).toEqual([expect.stringContaining('line 5 is no list')]);
  });

  test('a story that was done before the loop keeps its open subtasks', () => {
    const path = prdFile('- [x] a\n  - [ ] b\n', 'a.md');
    const known = readPrd(path).stories.map((story) => ({ ...story, arrivedDone: 'trusted' }));
    markStories(path, known, [{ id: 'US-001', done: true }]);
    expect(readFileSync(path, 'utf8')).toContain('[ ] b');
  });
});

describe('records', () => {
  test('what a story says in other keys is kept, and cancelled ones are left alone', () => {
    expect(read(fixture('tagged-tasks.json'), 'tasks.json')).toMatchObject({
      skipped: ['2', '4'],
      stories: [
        {},
        {
          details: 'Use semicolons\ntestStrategy: A quoted title survives a round trip\nSubtask: Write the header row',
        },
      ],
    });
    const subtasks = [
      { title: 'kept', tests: ['t'], status: 'todo' },
      { title: 'gone', status: 'deferred' },
    ];
    const text = JSON.stringify([{ title: 'a', status: 'todo', updatedAt: '2030-01-01T09:00:00Z', size: 3, subtasks }]);
    expect(read(text, 'a.json').stories[0].details).toBe('Subtask: kept\n  tests: t');
    expect(marked(text, 'a.json', { id: 'US-001', done: true })).toBe(text.replaceAll('todo', 'done'));
  });

  test('other names for dependencies order stories, and what is unknown is named', () => {
    const tasks = [
      { id: 1, title: 'a', blockedBy: [2], deps: ['lodash'], status: 'Parked' },
      { id: 2, title: 'b', dependencies: ['3.1', '2.1'], status: 'Review.' },
      { id: 3, title: 'c' },
    ];
    expect(read({ branchName: 'ralph/a', tasks }, 'a.json')).toMatchObject({
      branchName: 'ralph/a',
      stories: [{ dependsOn: ['2'] }, { dependsOn: ['3'] }, {}],
      notes: ['Unknown status, counted as open: "Parked".', expect.stringContaining('"lodash"')],
    });
  });

  test('the current tag is taken and named, and a loop stays with it', () => {
    const tag = (title) => ({ tasks: [{ id: 1, title, status: 'pending' }] });
    const box = sandbox().write({ 'tm/tasks/tasks.json': JSON.stringify({ ui: tag('u'), master: tag('m') }) });
    const path = box.path('tm/tasks/tasks.json');
    expect(readPrd(path)).toMatchObject({ stories: [{ title: 'm' }], notes: [expect.stringContaining('"master"')] });
    box.write({ 'tm/state.json': '{"currentTag":"ui"}' });
    const { stories } = readPrd(path);
    box.write({ 'tm/state.json': '{"currentTag":"master"}' });
    markStories(path, stories, [{ id: '1', done: true }]);
    expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({
      ui: { tasks: [{ status: 'done' }] },
      master: tag('m'),
    });
    expect(refusalOf(() => read({ a: tag('a'), b: tag('b') }, 'a.json'))).toMatch(/several tags \(a, b\)/);
  });

  test.each([
    ["- title: a\n  status: 'todo' # c\n", "- title: a\n  status: 'done' # c\n"],
    ['- title: a\n  done:\n', '- title: a\n  done: true\n'],
    ['- title: a\n  done: # c\n', '- title: a\n  done: true # c\n'],
    ['- title: a\n  done: no\n', '- title: a\n  done: true\n'],
    ['- title: a # c\n\n# d\n- title: b', '- title: a # c\n  passes: true\n\n# d\n- title: b'],
    ['- title: |\n    a\n- title: b', '- title: |\n    a\n  passes: true\n- title: b'],
    [
      '- title: a\n  steps:\n  - b\n  # c\n- title: b',
      '- title: a\n  steps:\n  - b\n  # c\n  passes: true\n- title: b',
    ],
    ['- { title: a }\n', '- { title: a, "passes": true }\n'],
  ])('the YAML %j is marked %j', (before, after) => {
    expect(marked(before, 'a.yml', { id: 'US-001', done: true })).toBe(after);
  });

  test('YAML ids stay as they are typed', () => {
    expect(read('- {id: 1.10, title: a}\n- {id: 1.1, title: b}', 'a.yaml').stories).toMatchObject([
      { id: '1.10' },
      { id: '1.1' },
    ]);
  });

  test.each([
    ['a.yaml', 'tasks:\n\t- title: a', /a\.yaml cannot be read at line 2: Tabs/],
    ['a.yaml', '- title: a\n  done: &d false\n- title: b\n  done: *d', /line 4: with an alias/],
    ['a.md', '# Notes\n\n- a', /a\.md has no checklist/],
    ['a.json', '['.repeat(100_000), /a\.json is nested too deeply/],
  ])('%s is refused by name (%#)', (name, text, cause) => expect(refusalOf(() => read(text, name))).toMatch(cause));
});

const levels = (depth, lineAt) => Array.from({ length: depth }, (_, level) => lineAt('  '.repeat(level))).join('\n');

test.each([
  ['a.md', (depth) => levels(depth, (indent) => `${indent}- [ ] a`)],
  ['a.md', (depth) => `- [ ] a\n\n${'- '.repeat(depth)}a`],
  ['a.md', (depth) => `- [ ] a\n\n${'>'.repeat(depth)} a`],
  ['a.yaml', (depth) => `- title: a\n  more:\n${levels(depth - 2, (indent) => `    ${indent}a:`)} b`],
  ['a.yaml', (depth) => `- title: a\n  more: ${'['.repeat(depth - 2)}a${']'.repeat(depth - 2)}`],
  ['a.json', (depth) => `[{"title":"a","more":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}]`],
])('%s may be nested 50 deep, and no deeper (%#)', (name, nested) => {
  expect(read(nested(50), name).stories).toHaveLength(1);
  for (const depth of [51, 1500])
    expect(refusalOf(() => read(nested(depth), name))).toContain('the limit is 50 levels');
});
