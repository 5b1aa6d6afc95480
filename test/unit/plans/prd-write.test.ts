import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { prdDrift } from '../../../src/plans/prd-drift.ts';
import { readPrd } from '../../../src/plans/prd-read.ts';
import { appendStories, markStories, ownPrdText } from '../../../src/plans/prd-write.ts';
import { prdFile, refusalOf, SAMPLES, sampleText } from './samples.ts';

const approval = { tree: 'abc123', at: '2026-03-01T09:00:00.000Z', evidence: 'witnessed' };
const textAt = (path) => readFileSync(path, 'utf8');
const storiesAt = (path) => readPrd(path).stories;
const markAll = (path, mark) =>
  markStories(
    path,
    storiesAt(path),
    storiesAt(path).map(({ id }) => ({ id, ...mark })),
  );
const asWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

describe.each(SAMPLES)('%s', (name) => {
  const text = sampleText(name);

  test('a pass changes that story’s done marker alone', () => {
    const path = prdFile(asWindows(text));
    const known = storiesAt(path);
    const { id } = known.find((story) => !story.done);
    markStories(path, known, [{ id, done: true }]);
    const expected = text
      .replace(/("(?:passes|complete)": )false/, '$1true')
      .replace(/("status": )"in.progress"/, '$1"done"');
    expect(textAt(path)).toBe(asWindows(expected));
  });

  test('an approval is read back in the file’s layout, and reopening clears it', () => {
    const path = prdFile(asWindows(text));
    markAll(path, { done: true, approval });
    expect(storiesAt(path).filter((story) => !story.done || !story.approved)).toEqual([]);
    expect(textAt(path).trimEnd()).toBe(asWindows(JSON.stringify(JSON.parse(textAt(path).slice(1)), null, 2)));
    expect(textAt(path).split('"status"')).toHaveLength(text.split('"status"').length);
    markAll(path, { done: false });
    expect(storiesAt(path).filter((story) => story.done || story.approved)).toEqual([]);
  });

  test('an appended story uses the file’s keys and layout', () => {
    const path = prdFile(asWindows(text));
    const story = { id: 'NEW', title: 'Résumé "view"', criteria: ['one', 'two'], dependsOn: [] };
    const known = [...storiesAt(path), story];
    appendStories(path, [story]);
    expect(prdDrift(known, path)).toMatchObject({ dropped: [], added: [] });
    expect(storiesAt(path).at(-1)).toMatchObject({ title: story.title, done: false });
    expect(textAt(path).trimEnd()).toBe(asWindows(JSON.stringify(JSON.parse(textAt(path).slice(1)), null, 2)));
    const newKeys = textAt(path)
      .match(/"\w+":/g)
      .filter((key) => !text.includes(key));
    expect(newKeys).toEqual(name === 'features-no-criteria.json' ? ['"acceptanceCriteria":'] : []);
  });
});

test.each([
  [[{ status: 'Completed' }, { status: 'Todo' }], true, { status: 'Completed' }],
  [[{ Status: 'TODO' }], true, { Status: 'DONE' }],
  [[{ status: 'In Progress' }], true, { status: 'Done' }],
  [[{ status: 'blocked' }, { status: 'todo' }, { status: 'done' }], false, { status: 'todo' }],
  [[{ status: 'done' }], false, { status: 'pending' }],
  [[{ status: 'done' }, {}], true, { passes: true }],
  [[{ Tested: false }, {}], true, { Tested: true }],
  [[{ passes: null }], true, { passes: true }],
  [[{ passes: 'pending' }], true, { passes: true }],
  [[{ passes: true, architectVerified: true }], true, { passes: true, architectVerified: true }],
  [[{ passes: false, architectVerified: true }], true, { passes: true, architectVerified: false }],
  [
    [{ passes: true, architect_review: { verdict: 'approve', by: 'x' } }],
    false,
    { passes: false, architect_review: { verdict: 'pending', by: 'x' } },
  ],
])('the last of %j marked %s is %j', (stories, done, expected) => {
  const path = prdFile(stories.map((story) => ({ title: 'Same', ...story })));
  markStories(path, storiesAt(path), [{ id: `US-00${stories.length}`, done }]);
  expect(JSON.parse(textAt(path)).at(-1)).toEqual({ title: 'Same', ...expected });
});

test.each([
  [
    { architect_review: { verdict: 'reject', by: 'x' } },
    { architect_review: { verdict: 'approved', by: 'x', approved: true, ...approval } },
  ],
  [{ architect_validation: {} }, { architect_validation: { approved: true, ...approval } }],
  [{ architect_validation: null }, { architect_validation: { approved: true, ...approval } }],
  [
    { architect_validation: 'ask first' },
    { architect_validation: 'ask first', architect_review: { approved: true, ...approval } },
  ],
])('an approval keeps what %j holds', (before, after) => {
  const path = prdFile([{ title: 'a', ...before }]);
  markAll(path, { done: true, approval });
  expect(JSON.parse(textAt(path))).toEqual([{ title: 'a', passes: true, ...after }]);
});

test('a mark follows a story without an id to its new place, and passes over one that is gone', () => {
  const known = storiesAt(prdFile([{ title: 'a' }, { title: 'b' }]));
  const path = prdFile([{ title: 'b' }, { title: 'new' }]);
  markStories(
    path,
    known,
    known.map(({ id }) => ({ id, done: true })),
  );
  expect(JSON.parse(textAt(path))).toEqual([{ title: 'b', passes: true }, { title: 'new' }]);
});

test('keeps a symlink and the mode, and does not write when nothing changes', () => {
  const real = prdFile([{ title: 'a' }]);
  const link = `${real}.link`;
  chmodSync(real, 0o640);
  symlinkSync(real, link);
  markAll(link, { done: true, approval });
  const { ino, mode } = statSync(real);
  expect([lstatSync(link).isSymbolicLink(), mode & 0o777, storiesAt(real)[0].done]).toEqual([true, 0o640, true]);
  markAll(link, { done: true, approval });
  expect(statSync(real).ino).toBe(ino);
});

test('never rewrites a file that does not parse', () => {
  const broken = '[{"id":"A","title":"a","passes":false}\n{}]';
  const path = prdFile(broken);
  expect(refusalOf(() => markStories(path, [], [{ id: 'A', done: true }]))).toMatch(/line 2/);
  expect(refusalOf(() => appendStories(path, [{ id: 'B', title: 'b', criteria: [], dependsOn: [] }]))).toMatch(
    /line 2/,
  );
  expect(textAt(path)).toBe(broken);
});

test('marks 200 stories in a file of 300 KB', () => {
  const path = prdFile(Array.from({ length: 200 }, (_, n) => ({ title: `s${n}`, steps: ['é'.repeat(750)] })));
  markAll(path, { done: true, approval });
  expect(storiesAt(path).filter((story) => story.done && story.approved)).toHaveLength(200);
});

test('appends numbered ids, priority words and dependencies as the file writes them', () => {
  const path = prdFile([{ id: 1, name: 'a', priority: 'P1', depends_on: [], status: 'todo' }]);
  appendStories(path, [{ id: '2', title: 'b', criteria: ['c'], priority: 1, dependsOn: ['1'] }]);
  expect(JSON.parse(textAt(path))[1]).toEqual({
    id: 2,
    name: 'b',
    acceptanceCriteria: ['c'],
    priority: 'P1',
    depends_on: [1],
    status: 'todo',
  });
});

test('a loop’s own PRD has the versioned format, and reads back whole', () => {
  const first = { id: 'US-001', title: 'a', criteria: ['x'], dependsOn: [] };
  const second = { id: 'US-002', title: 'b', description: 'd', criteria: ['y'], priority: 0, dependsOn: ['US-001'] };
  expect(JSON.parse(ownPrdText('G', [{ ...first, passes: false }]))).toEqual({
    schemaVersion: 1,
    goal: 'G',
    stories: [{ id: 'US-001', title: 'a', acceptanceCriteria: ['x'], passes: false }],
  });
  const path = prdFile(
    ownPrdText('G', [
      { ...first, passes: true },
      { ...second, passes: false },
    ]),
  );
  expect(readPrd(path)).toMatchObject({
    goal: 'G',
    stories: [
      { ...first, done: true },
      { ...second, done: false },
    ],
  });
  expect(prdDrift([first, second], path)).toEqual({ dropped: [], added: [], current: [first, second] });
});

test('a loop’s own PRD may start empty and grow', () => {
  const path = prdFile(ownPrdText('G', []));
  expect(prdDrift([], path)).toEqual({ dropped: [], added: [], current: [] });
  const story = { id: 'US-001', title: 'a', criteria: ['x'], dependsOn: [] };
  appendStories(path, [story]);
  expect(storiesAt(path)).toMatchObject([story]);
});

test('in any layout, marking gives the text of the same file with other markers', () => {
  const words = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('"passes": false $& \\'));
  const row = fc.record({ title: words, notes: fc.jsonValue({ maxDepth: 2 }), was: fc.boolean(), now: fc.boolean() });
  const layout = fc.record({
    indent: fc.constantFrom(0, 2, 4, '\t'),
    windows: fc.boolean(),
    key: fc.constantFrom('passes', 'Complete'),
  });
  const path = prdFile('');
  const holds = (rows, { indent, windows, key }) => {
    const render = (when) => {
      const stories = rows.map((each) => ({ title: `t${each.title}`, [key]: each[when], notes: each.notes }));
      return (windows ? asWindows : String)(JSON.stringify({ stories }, null, indent));
    };
    writeFileSync(path, render('was'));
    const known = storiesAt(path);
    const marks = known.map(({ id }, index) => ({ id, done: rows[index].now }));
    markStories(path, known, marks);
    expect(textAt(path)).toBe(render('now'));
    markStories(
      path,
      known,
      marks.map((mark) => ({ ...mark, approval })),
    );
    expect(storiesAt(path).map((story) => story.approved)).toEqual(rows.map((each) => each.now));
    expect(prdDrift(known, path)).toMatchObject({ dropped: [], added: [] });
  };
  fc.assert(fc.property(fc.array(row, { minLength: 1, maxLength: 6 }), layout, holds), { seed: 4 });
});
