import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { nextStory, storyFrom, unmetDependencies } from '../../../src/loop/story.ts';
import { prdDrift } from '../../../src/plans/prd-drift.ts';
import { readPrd } from '../../../src/plans/prd-read.ts';
import { appendStories, markStories } from '../../../src/plans/prd-write.ts';
import { sandbox } from '../../support/fresh.ts';
import { prdFile, refusalOf } from './samples.ts';

const fixture = (name) => readFileSync(new URL(`../../fixtures/tasks/${name}`, import.meta.url), 'utf8');
const read = (text, name = 'tasks.md') => readPrd(prdFile(text, name));
const asWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
const names = ({ stories }) => stories.map(({ id, title }) => `${id} ${title}`);
const NO_DRIFT = { dropped: [], added: [] };

/** The ids that any number of jobs would take together, wave by wave. */
function waves({ stories }) {
  const state = stories.map((story) => storyFrom(story, undefined));
  const all = [];
  while (nextStory(state)) {
    const wave = [];
    for (let it = nextStory(state); it; it = nextStory(state)) wave.push(Object.assign(it, { blockedBy: 'a job' }));
    for (const story of wave) story.passes = true;
    all.push(wave.map(({ id }) => id).join(' '));
  }
  return all.join(' | ');
}

describe.each([
  [
    'steps.md',
    [
      {
        id: '1',
        title: 'Write CSV',
        description: 'Rows follow RFC 4180.',
        criteria: ['**Step 1: Add a test that fails**', '**Step 2: Write the code**'],
        details: expect.stringMatching(/src\/csv\.js.*assert\.equal.*Quote a field/s),
      },
      { id: '2', dependsOn: ['1'] },
      { title: 'The README shows an example', phase: 2 },
    ],
    (text) => text.replace('[ ] **Step 1', '[x] **Step 1').replace('[ ] **Step 2', '[x] **Step 2'),
  ],
  [
    'one-task.md',
    [
      {
        id: 'TASK-7',
        title: 'Export the shelf',
        description: 'A reader wants their books in a spreadsheet.',
        criteria: ['#1 It writes CSV', '#2 It takes `--out`'],
        details: expect.stringContaining('Reuse the table printer.'),
        priority: 1,
      },
    ],
    (text) => text.replace('To Do', 'Done').replaceAll('[ ]', '[x]'),
  ],
  [
    'issues.jsonl',
    [
      { id: 'sh-1', dependsOn: ['sh-2', 'sh-1.1'] },
      { id: 'sh-1.1', criteria: ['It quotes commas', 'It has a header'], dependsOn: ['sh-2'] },
      { id: 'sh-2', description: 'One book a line', dependsOn: [] },
    ],
    (text) => text.replace('"open"', '"closed"'),
  ],
])('%s', (name, stories, withFirstDone) => {
  const text = fixture(name);

  test('reads the same however it was saved', () => {
    const prd = read(text, name);
    expect(prd).toMatchObject({ stories, notes: [] });
    const pasted = name.endsWith('.md') ? text.replaceAll(' ', '\u00A0') : text;
    for (const variant of [asWindows(text), text.replaceAll('\n', '\r'), text.trimEnd(), pasted])
      expect(read(variant, name.toUpperCase())).toEqual(prd);
  });

  test('a pass changes only the marks, and no word of a story', () => {
    const path = prdFile(asWindows(text), name);
    const before = readPrd(path).stories;
    markStories(path, before, [{ id: before[0].id, done: true, approval: { tree: 'a' } }]);
    expect(readFileSync(path, 'utf8')).toBe(asWindows(withFirstDone(text)));
    expect(readPrd(path).stories).toEqual(before.with(0, { ...before[0], done: true }));
    markStories(path, before, [{ id: before[0].id, done: false }]);
    expect(readPrd(path).stories).toEqual(before);
  });

  test.each([asWindows(text), text.trimEnd()])('an added story is one of its own (%#)', (saved) => {
    const path = prdFile(saved, name);
    const added = ['A', 'B'].map((id) => ({ id, title: `New ${id}`, criteria: ['c\nd', 'e'], dependsOn: [] }));
    const known = [...readPrd(path).stories, ...added];
    for (const story of added) appendStories(path, [story]);
    expect(prdDrift(known, path)).toMatchObject(NO_DRIFT);
  });
});

const CLOSING = '\n## Checklist\n- [ ] z';

test.each([
  ['## TASK 1 - a\n- [ ] x\n## task 2. b\n- [ ] y', ['1 a', '2 b']],
  ['## **Task A:** a\n## 🔧 Task B: b', ['A a', 'B b']],
  ['### US-001: a\n**Acceptance Criteria:**\n- [ ] x\n### T002 b', ['US-001 a', 'T002 b']],
  ['## Story 1: s\n### Task 1.1: a\n### Task 1.2: b', ['1.1 a', '1.2 b']],
  ['## [ ] a\ntext\n## [x] b', ['US-001 a', 'US-002 b']],
  ['**Task 1: a**\n- [ ] x\n\n**Task 2: b**\n\n- [ ] y', ['1 a', '2 b']],
  ['## Aufgabe 1\n- [ ] Step 1: x\n## Parser\n### Steps\n- [ ] step 1. y', ['US-001 Aufgabe 1', 'US-002 Parser']],
  ['# P\n## a\n### Step 1: x\n### Step 2: y\n## b\n**Step 1: x**', ['US-001 a', 'US-002 b']],
  ['# P\n## Step 1: a\n- [ ] x\n## Step 2: b', ['1 a', '2 b']],
  ['# a\n- [ ] Step 1: x\n- [ ] Step 2: y', ['US-001 a']],
  ['# a\ntext\n## Acceptance criteria\n- [ ] x\n- [ ] y', ['US-001 a']],
  ['# P\n## a\nAcceptance criteria:\n- x\n## b\n### Done when\n- [ ] y', ['US-001 a', 'US-002 b']],
  [`# P\n## Task 1: a\n## Task 2: b${CLOSING}`, ['1 a', '2 b', 'US-003 z']],
  [`# P\n## Tasks\n### a\n### b${CLOSING}`, ['US-001 a', 'US-002 b', 'US-003 z']],
  [`# P\n## 1. a\n## 2. b${CLOSING}`, ['1 a', '2 b', 'US-003 z']],
  ['# P\n## 1. a\n## 2. b\n## Acceptance criteria\n- [ ] z', ['1 a', '2 b', 'US-003 z']],
  [`# P\n## Phase 1: a\n## Phase 2: b${CLOSING}`, ['1 a', '2 b', 'US-003 z']],
  [`# P\n## 1. Overview\n## 2. Users${CLOSING}`, ['US-001 z']],
  ['## Task 1: a\n## Task 2: b\n## Progress\n- [ ] Task 1\n- [ ] b', ['1 a', '2 b']],
  ['## User Story 1\n- [ ] T001 a\n- [ ] T002 b', ['T001 a', 'T002 b']],
  ['## Bug fixes\n- [ ] a\n## Task list\n- [ ] b\n## Features\n- [ ] c', ['US-001 a', 'US-002 b', 'US-003 c']],
  ['### Task 1: a\n```md\n```sh\nx\n```\n## Step 1: y\n- [ ] z\n```\n### Task 2: b', ['1 a', '2 b']],
  ['## Fix 404 errors\n- [ ] a\n- [ ] b\n## Fix 2: c\n- [ ] x', ['US-001 a', 'US-002 b', '2 c']],
  ['---\ntitle: a\n---\ntext\n\n- [ ] x\n- [ ] y', ['US-001 a']],
  ['---\nTitle: a\ndescription: text\n---\n', ['US-001 a']],
  ['---\nstatus: open\n---\n# a\ntext', ['US-001 a']],
  ['---\ntitle: List\n---\n- [ ] a\n- [ ] b', ['US-001 a', 'US-002 b']],
  ['---\ntitle: P\nstatus: draft\n---\n## Task 1: a\n## Task 2: b', ['1 a', '2 b']],
  ['---\nname: P\ntodos:\n  - { id: x, content: a, status: pending }\n---\n# P', ['x a']],
])('%j has the stories %j', (text, expected) => {
  expect(names(read(text))).toEqual(expected);
  expect(read(text).notes).toEqual([]);
});

test.each([
  ['## [ ] a\n- [ ] x', '## [x] a\n- [x] x'],
  [
    '## Task 1: a\n**Status:** In progress\n\n```\nStatus: open\n```',
    '## Task 1: a\n**Status:** Done\n\n```\nStatus: open\n```',
  ],
  [
    '## Task 1: a\n## Task 2: b\n# Progress\n- [ ] Task 1\n- [ ] Task 2',
    '## Task 1: a\n## Task 2: b\n# Progress\n- [x] Task 1\n- [ ] Task 2',
  ],
  ['## Task 1: a\nStatus: 200', '## Task 1: a\nStatus: 200'],
  ['- [ ] 1. a\n  - [ ] 1.1 x\n  - [ ]* 1.2 y', '- [x] 1. a\n  - [x] 1.1 x\n  - [ ]* 1.2 y'],
])('%j is marked %j', (before, after) => {
  const path = prdFile(before, 'a.md');
  const { stories } = readPrd(path);
  markStories(path, stories, [{ id: stories[0].id, done: true }]);
  expect(readFileSync(path, 'utf8')).toBe(after);
});

test.each(['## Task 1: a ✅', '## Task 1: a (DONE)', '## Task 1: a\nStatus: done', '## Task 1: a\n- [x] x\n- [-] y'])(
  '%j is done',
  (text) => expect(read(text).stories).toMatchObject([{ title: 'a', done: true }]),
);

test.each([
  [
    '## Phase 1\n- [ ] T01 a\n- [ ] T02 b\n## PHASE 2: x\n### Tests\n- [ ] T03 c\n### Code\n- [ ] T04 d',
    'T01 T02 | T03 T04',
  ],
  ['## 1. Setup\n- [ ] T01 a\n## 2. Core\n- [ ] T02 b\n## Polish\n- [ ] T03 c', 'T01 | T02 | T03'],
  ['**Stage I**\n- [ ] T01 a\n\n**Stage II**\n- [ ] T02 b', 'T01 | T02'],
  ['- Milestone 1\n  - [ ] T01 a\n- Milestone 2\n  - [ ] T02 b', 'T01 | T02'],
  ['1. Setup\n   - [ ] T01 a\n   - [ ] T02 b\n2. Core\n   - [ ] T03 c', 'T01 T02 | T03'],
  ['- [ ] 1.1 a\n- [ ] 1.2 b\n- [ ] 2.1 c', '1.1 1.2 | 2.1'],
  ['- [ ] 1. a\n  - [ ] 1.1 x\n- [ ] 2. b', '1 | 2'],
  ['## Phase 1\n### Task 1: a\n### Task 2: b\n## Phase 2\n### Task 3: c', '1 2 | 3'],
  ['- [ ] T01 a\n- [ ] T02 [P] b\n- [ ] T03 [P] c\n- [ ] T04 d', 'T01 | T02 T03 | T04'],
  ['## High\n- [ ] T01 a\n## Low\n- [ ] T02 b', 'T01 T02'],
  ['## Phase 1\n- [ ] T01 a (depends on T03)\n## Phase 2\n- [ ] T02 b\n- [ ] T03 c', 'T03 | T01 | T02'],
  ['- [ ] T01 a (depends on "Add the v2 table")\n- [ ] T02 Add the v2 table', 'T02 | T01'],
  [
    '## Task 1: a\nDepends on: Tasks 2-3 (both)\n## Task 2: b\nTask 1 depends on 2.\n## Task 3: c\nDepends on: none',
    '2 3 | 1',
  ],
  ['[{"id":"A","title":"a","depends_on":["the TABLE"]},{"id":"B","title":"The table"}]', 'B | A'],
  ['[{"id":"A","title":"a","phase":"Phase 10"},{"id":"B","title":"b","phase":2}]', 'B | A'],
  ['{"phases":[{"tasks":[{"id":"A","title":"a"}]},{"tasks":[{"id":"B","title":"b"}]}]}', 'A | B'],
  ['{"id":"A","title":"a","dependencies":["b"]}\n{"id":"B","title":"b"}', 'B | A'],
])('%j runs as %s', (text, expected) => {
  expect(waves(read(text))).toBe(expected);
  expect(read(text).notes).toEqual([]);
});

test('a phase that is added keeps its place between the others', () => {
  const phase = (n, id) => `## Phase ${n}\n- [ ] ${id} Do ${id}\n`;
  const known = read(phase(1, 'T01') + phase(2, 'T02')).stories;
  const { added } = prdDrift(known, prdFile(phase(1, 'T01') + phase(2, 'T09') + phase(3, 'T02'), 'a.md'));
  expect(waves({ stories: [...known, ...added] })).toBe('T01 | T09 | T02');
});

test('8,000 stories in phases hold no list of those before them', () => {
  const { stories } = read(
    Array.from({ length: 8000 }, (_, n) => `${n % 4 ? '' : `## Phase ${n}\n`}- [ ] a${n}\n`).join(''),
  );
  expect(stories.flatMap(({ dependsOn }) => dependsOn)).toEqual([]);
  expect(unmetDependencies(stories.at(-1), stories)).toHaveLength(7996);
});

test('what is optional is left out, and named', () => {
  expect(
    read('- [ ] 1. a\n  - [ ] 1.1 x\n  - [ ]* 1.2 y\n    - z\n- [ ]\\* 2. b\n- [ ] 3. (Optional) c'),
  ).toMatchObject({
    stories: [{ criteria: ['1.1 x'] }],
    skipped: ['2', '3'],
    notes: ['Optional, and left out: "1.2 y".'],
  });
});

test.each([
  ['- [ ] a\n- forgot the box', 'forgot the box'],
  ['## Phase 1\n- [ ] a\n## Phase 2\nWrite the docs.', 'Phase 2'],
  ['- [ ] a\n## More tasks\n1. Write the docs', 'Write the docs'],
  ['- [ ] T001 a\n## Task 9: b', 'Task 9: b'],
  ['- [ ] a\n## Notes\n- TODO: b', 'TODO: b'],
  ['- [ ] a\n\n| b | [ ] |', '| b | [ ] |'],
  ['## Task 1: a\nDepends on: the parser', 'the parser'],
  ['---\ntitle: a: b\n---\n- [ ] a', 'front matter was not read'],
  ['{"tasks":[{"title":"a"}],"bugs":[{"title":"b","status":"open"}]}', '"bugs"'],
])('in %j, %j is named as unread', (text, words) => expect(read(text).notes).toEqual([expect.stringContaining(words)]));

test.each([
  ['a.jsonl', '{"title":"a"}\n\n{"title":', /not valid JSON Lines at line 3/],
  ['a.jsonl', '{"title":"a"}\n{"id":1}', /line 2 of .* has no title/],
  ['a.md', '---\nid: a: b\n---\ntext', /cannot be read at line 2/],
])('%s is refused: %j', (name, text, cause) => expect(refusalOf(() => read(text, name))).toMatch(cause));

test.each([
  ['another heading', '## A\n- [ ] t\n', '## N\n- [ ] t\n## A\n- [@] t\n'],
  ['other neighbours', '- [ ] a\n- [ ] t\n', '- [ ] n\n- [ ] t\n- [ ] a\n- [@] t\n'],
  [
    'other text',
    '## Task: t\n```\na\n```\n- [ ] x\n',
    '## Task: t\n```\nn\n```\n- [ ] x\n## Task: t\n```\na\n```\n- [@] x\n',
  ],
])('a task that is added above one of its title, with %s, does not take its box', (_, before, after) => {
  const path = prdFile(before, 'a.md');
  const known = readPrd(path).stories;
  const { id } = known.at(-1);
  writeFileSync(path, after.replace('@', ' '));
  known.push(...prdDrift(known, path).added);
  markStories(path, known, [{ id, done: true }]);
  expect(readFileSync(path, 'utf8')).toBe(after.replace('@', 'x'));
  expect(prdDrift(known, path)).toMatchObject(NO_DRIFT);
});

test('an open twin above a task that has passed stays open', () => {
  const known = [{ ...read('- [ ] t').stories[0], passes: true }];
  const path = prdFile('- [ ] t\n- [x] t\n', 'a.md');
  known.push(...prdDrift(known, path).added);
  markStories(path, known, [{ id: 'US-001', done: true }]);
  expect(readFileSync(path, 'utf8')).toBe('- [ ] t\n- [x] t\n');
});

test.each([
  [
    '## Task 1: a\n- [ ] Step 1: x\n- [ ] Step 2: y',
    [
      ['US-001', 'Step 1: x'],
      ['US-002', 'Step 2: y'],
    ],
  ],
  ['---\nid: T\ntitle: a\n---\n- [ ] #1 x', [['1', 'x']]],
  [
    '- [ ] 1. a\n  - [ ]* 1.1 x\n- [ ]* 2. b',
    [
      ['1', 'a', '1.1 x'],
      ['2', 'b'],
    ],
  ],
])('a loop that has a story for each box of %j keeps them', (text, stories) => {
  const known = stories.map(([id, title, criterion = title]) => ({ id, title, criteria: [criterion], dependsOn: [] }));
  const path = prdFile(text, 'a.md');
  expect(prdDrift(known, path)).toMatchObject(NO_DRIFT);
  markStories(path, known, [{ id: known[0].id, done: true }]);
  expect(readFileSync(path, 'utf8')).toContain('[x]');
});

test('a folder has a story for each file, in the order of their numbers', () => {
  const box = sandbox().write({
    'tasks/task-10.md': '---\nid: TASK-10\ntitle: Last\nstatus: To Do\ndependencies: [task-7]\n---\n',
    'tasks/task-7.md': fixture('one-task.md'),
    'tasks/task-8.md': '# Plain\n\nNo front matter.\n',
    'tasks/README.md': '# About',
  });
  const prd = readPrd(box.path('tasks'));
  expect(names(prd)).toEqual(['TASK-7 Export the shelf', 'task-8 Plain', 'TASK-10 Last']);
  expect(prd.notes).toEqual(['Not read as a task: README.md.']);
  expect(waves(prd)).toBe('TASK-7 task-8 | TASK-10');
  const added = { id: 'N', title: 'New', criteria: ['c'], dependsOn: [] };
  appendStories(box.path('tasks'), [added]);
  markStories(box.path('tasks'), prd.stories, [{ id: 'TASK-10', done: true }]);
  expect(box.read('tasks/task-10.md')).toContain('status: Done');
  expect(prdDrift([...prd.stories, added], box.path('tasks'))).toMatchObject(NO_DRIFT);
});
