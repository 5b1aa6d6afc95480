import { describe, expect, test } from 'vitest';
import { readPrd } from '../../../src/plans/prd-read.ts';
import { LIMITS } from '../../../src/support/limits.ts';
import { sandbox } from '../../support/fresh.ts';
import { EXPECTED, prdFile, refusalOf, SAMPLES, sampleText } from './samples.ts';

const read = (content) => readPrd(prdFile(content));
const readOne = (story) => read([{ title: 'Story', ...story }]).stories[0];

describe.each(SAMPLES)('%s', (name) => {
  const text = sampleText(name);

  test('has the expected counts', () => {
    const { stories } = read(text);
    expect({ stories: stories.length, done: stories.filter((story) => story.done).length }).toEqual(EXPECTED[name]);
  });

  test.each([
    ['a BOM and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    // A key that only gives details is shown as it is spelled.
    ['upper-case keys', text.replace(/"(?!category)\w+":/g, (key) => key.toUpperCase())],
    ['upper-case words', text.replace(/"(done|todo)"/g, (word) => word.toUpperCase())],
    ['one line', JSON.stringify(JSON.parse(text))],
  ])('reads the same with %s', (_, variant) => expect(read(variant)).toEqual(read(text)));
});

test.each([
  [
    { title: undefined, description: 'Café' },
    { title: 'Café', criteria: ['Café'] },
  ],
  [
    { title: undefined, name: 'N', description: 'D' },
    { title: 'N', description: 'D', criteria: ['D'] },
  ],
  [{ acceptanceCriteria: [' '] }, { id: 'US-001', criteria: ['Story'] }],
  [{ id: 0 }, { id: '0' }],
  [{ acceptance_criteria: ['a', { text: 'b', completed: true }] }, { criteria: ['a', 'b'], done: false }],
  [{ verify: { checks: ['a'] } }, { criteria: ['a'] }],
  [{ acceptance: 'a', steps: ['b'] }, { criteria: ['a'] }],
  [{ acceptanceCriteria: ['Typecheck passes'] }, { criteria: ['Typecheck passes'] }],
  ...[
    [0, 0],
    ['2', 2],
    ['P0', 0],
    ['p2', 2],
    ['High', 1],
    ['medium', 2],
    ['low', 3],
  ].map(([word, priority]) => [{ priority: word }, { priority }]),
  ...['passed', 'complete', 'Completed', 'DONE'].map((status) => [{ status }, { done: true }]),
  ...['pending', 'todo', 'not-started', 'in_progress', 'not done'].map((status) => [{ status }, { done: false }]),
  [{ tested: true }, { done: true, approved: false }],
  [{ passes: 'true' }, { done: true }],
  [{ passes: 'false' }, { done: false }],
  [{ passes: false, tested: true }, { done: false }],
  [{ passes: false, status: 'done' }, { done: true }],
  [{ architectVerified: true }, { approved: true }],
  [{ architect_validation: { approved: true } }, { approved: true }],
  [{ architect_review: { verdict: 'APPROVE' } }, { approved: true }],
  [{ architect_review: { status: 'approved' } }, { approved: true }],
  [{ architect_review: { verdict: 'not approved', approved: false } }, { approved: false }],
  [{ status: 'approved' }, { approved: false }],
  [{ blocked: true }, { blockedBy: 'marked as blocked in the PRD' }],
  [{ status: 'blocked', blocked_reason: 'no key' }, { blockedBy: 'no key' }],
])('%j reads as %j', (story, expected) => expect(readOne(story)).toMatchObject(expected));

test('finds the list by name, past false lists and without nested tasks', () => {
  const { stories } = read({
    phases: [{ id: 'one', title: 'Phase', stories: ['A'] }],
    acceptanceCriteria: ['all good'],
    features: ['a selling point'],
    tasks: [{ id: 'A', title: 'Real', tasks: [{ title: 'Nested' }] }],
  });
  expect(stories.map((story) => story.title)).toEqual(['Real']);
});

test('a positional id steps around a written one, and a dependency may point ahead', () => {
  const { stories } = read([
    { title: 'a', depends_on: [7] },
    { id: 'US-001', title: 'b' },
    { id: 7, title: 'c' },
  ]);
  expect(stories).toMatchObject([{ id: 'US-002', dependsOn: ['7'] }, { id: 'US-001' }, { id: '7' }]);
});

test('skipped stories are left out and named', () => {
  const prd = read([
    { title: 'a', skip: true },
    { title: 'b', skip: false },
    { title: 'c', status: 'Skipped' },
  ]);
  expect(prd).toMatchObject({ stories: [{ id: 'US-002' }], skipped: ['US-001', 'US-003'] });
});

test.each([
  [{ description: 'D', name: 'N', goal: 'G' }, 'G'],
  [{ description: 'D', name: 'N' }, 'N'],
  [{ project: 'P', description: 'D' }, 'D'],
  [{ project: { name: 'P' } }, 'P'],
  [{}, undefined],
])('the goal of %j is %s', (top, goal) => expect(read({ ...top, stories: [{ title: 'a' }] }).goal).toBe(goal));

const needs = (id, ...dependsOn) => ({ id, title: id, dependsOn });

test.each([
  ['broken JSON', '[\r\n{"title": "a"\r\n{"title": "b"}]', /not valid JSON at line 3/],
  ['an empty file', '', /not valid JSON at line 1/],
  ['no list', { phases: [{ title: 'a' }] }, /no list of stories.*userStories/],
  ['null', 'null', /no list of stories/],
  ['an empty list', { stories: [] }, /is empty/],
  ['nothing but skipped stories', [{ title: 'a', skip: true }], /marked to skip/],
  ['a story with no text', '[\n{"id": 1}]', /line 2 .* no title/],
  ['a story that is no object', ['a'], /Write it as/],
  ['duplicate ids', [needs('A'), needs('A')], /repeats the id A/],
  ['an unknown dependency', [needs('A', 'Z')], /A depends on Z/],
  ['a cycle', [needs('A', 'B'), needs('B', 'C'), needs('C', 'B')], /cycle: B -> C -> B/],
  ['a story that needs itself', [needs('A', 'A')], /cycle: A -> A/],
  ['UTF-16', Buffer.from('\uFEFF[]', 'utf16le'), /not UTF-8/],
  ['a file over the limit', ' '.repeat(LIMITS.prdBytes + 1), /over the limit/],
])('refuses %s', (_, content, message) => expect(refusalOf(() => read(content))).toMatch(message));

test('refuses a missing file', () => {
  expect(refusalOf(() => readPrd(sandbox().path('prd.json')))).toMatch(/no PRD at .*prd\.json/);
});

test('two routes to one dependency are no cycle', () => {
  expect(read([needs('A', 'B', 'C'), needs('B', 'D'), needs('C', 'D'), needs('D')]).stories).toHaveLength(4);
});
