import { rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { prdDrift } from '../../../src/plans/prd-drift.ts';
import { readPrd } from '../../../src/plans/prd-read.ts';
import { prdFile, SAMPLES, sampleText } from './samples.ts';

const driftOf = (before, after) => prdDrift(readPrd(prdFile(before)).stories, prdFile(after));
const labels = (drift) => drift.dropped.map((item) => item.label);
const ids = (stories) => stories.map((story) => story.id);

test.each(SAMPLES)('%s: reordering, reformatting and flipping markers are no drift', (name) => {
  const text = sampleText(name);
  const reversed = JSON.parse(text.replaceAll('false', 'true'), (_, value) =>
    Array.isArray(value) ? value.reverse() : value,
  );
  const drift = driftOf(text, `\uFEFF${JSON.stringify(reversed).normalize('NFD')}`);
  expect(drift).toMatchObject({ dropped: [], added: [] });
  expect(ids(drift.current)).toEqual(ids(readPrd(prdFile(text)).stories).reverse());
});

describe.each([
  ['written', true],
  ['positional', false],
])('with %s ids', (_, written) => {
  const story = (n, title, ...steps) => ({ ...(written && { id: `US-00${n}` }), title, steps });
  const [a, b, c] = [story(1, 'Add', 'a', 'lint'), story(2, 'Bin', 'b', 'lint'), story(3, 'Count', 'c', 'lint')];

  test.each([
    ['a removed story', [b, c], ['US-001 "Add" was removed or skipped']],
    ['a skipped story', [{ ...a, skip: true }, b, c], ['US-001 "Add" was removed or skipped']],
    ['a reworded title', [a, { ...b, title: 'Hide' }, c], ['US-002 "Bin" was reworded']],
    ['a removed criterion', [a, b, { ...c, steps: ['lint'] }], ['US-003 criterion "c" was removed or reworded']],
    ['a reworded criterion', [a, b, { ...c, steps: ['x', 'lint'] }], ['US-003 criterion "c" was removed or reworded']],
  ])('%s is one item', (_, after, expected) => {
    const drift = driftOf([a, b, c], after);
    expect(labels(drift)).toEqual(expected);
    expect(drift.added).toEqual([]);
  });

  test('an inserted story gets an unused id, and the others keep theirs', () => {
    const drift = driftOf([a, b, c], [story(4, 'New', 'n', 'lint'), b, c]);
    expect(drift.dropped).toHaveLength(1);
    expect(drift.added).toMatchObject([{ id: 'US-004', title: 'New' }]);
    expect(ids(drift.current)).toEqual(['US-004', 'US-002', 'US-003']);
  });

  test('a gained criterion comes after the known ones', () => {
    const drift = driftOf([a, b], [a, { ...b, steps: ['new', 'lint', 'b'] }]);
    expect(drift).toMatchObject({ dropped: [], added: [{ id: 'US-002', criteria: ['b', 'lint', 'new'] }] });
  });

  test('a story that had no criteria may gain some', () => {
    const drift = driftOf([story(1, 'Add')], [a]);
    expect(drift).toMatchObject({ dropped: [], added: [{ criteria: ['Add', 'a', 'lint'] }] });
    expect(prdDrift(drift.added, prdFile([a]))).toMatchObject({ dropped: [], added: [] });
  });

  test('a criterion that repeats the title is still seen when gained', () => {
    expect(driftOf([a], [{ ...a, steps: [...a.steps, 'Add'] }]).added).toMatchObject([
      { criteria: ['a', 'lint', 'Add'] },
    ]);
  });

  test('stories with one title are told apart by their criteria', () => {
    const [first, second] = [story(1, 'Same', 'lint', 'a'), story(2, 'Same', 'lint', 'b')];
    const drift = driftOf([first, second], [{ ...second, steps: ['lint', 'b', 'more'] }]);
    expect(labels(drift)).toEqual(['US-001 "Same" was removed or skipped']);
    expect(ids(drift.added)).toEqual(['US-002']);
  });

  test('a key stands while its change does, and differs for a further one', () => {
    const keys = (after) => driftOf([a, b], after).dropped.map((item) => item.key);
    const [key] = keys([{ ...a, title: 'Other' }, b]);
    expect(keys([b, c, { ...a, title: 'Other' }])).toEqual([key]);
    expect(keys([{ ...a, title: 'Third' }, b])).not.toContain(key);
    expect(new Set([key, ...keys([])]).size).toBe(3);
  });
});

test('a reworded description is one item, also where it served as the criterion', () => {
  const text = sampleText('features-no-criteria.json');
  expect(labels(driftOf(text, text.replace('A few lines', 'A line')))).toEqual(['feat-001 "Chore notes" was reworded']);
});

test('removing a story that others need names that story', () => {
  const dependent = { id: 'B', title: 'b', dependsOn: ['A'] };
  expect(labels(driftOf([{ id: 'A', title: 'a' }, dependent], [dependent]))).toEqual(['A "a" was removed or skipped']);
});

test.each([
  [/was deleted/, (path) => rmSync(path)],
  [/not valid JSON at line 2/, (path) => writeFileSync(path, '[\n{')],
  [/cycle/, (path) => writeFileSync(path, '[{"id":"A","title":"a","dependsOn":["A"]}]')],
])('an unusable file is one item: %s', (message, spoil) => {
  const path = prdFile(sampleText('user-stories.json'));
  const known = readPrd(path).stories;
  spoil(path);
  expect(prdDrift(known, path)).toEqual({
    dropped: [{ key: expect.any(String), label: expect.stringMatching(message) }],
    added: [],
    current: undefined,
  });
});

describe.each([
  ['written', { id: 'US-001' }],
  ['positional', {}],
])('after a change of mind, with %s ids', (_, id) => {
  const record = { ...id, title: 'Add', steps: ['a', 'b'] };
  const other = { id: 'B', title: 'Bin' };
  const [original, second] = [
    { id: 'US-001', title: 'Add', criteria: ['a', 'b'], dependsOn: [] },
    { ...other, criteria: ['Bin'], dependsOn: [] },
  ];
  const edited = { ...original, title: 'Sum', criteria: ['c'] };
  const drift = (story, ...records) => prdDrift([story, second], prdFile([...records, other]));

  test.each([[[]], [[record]], [[{ ...record, steps: ['more'] }]]])('a dropped story is passed over: %j', (records) => {
    const found = drift({ ...original, dropped: { by: 'user', reason: 'r' } }, ...records);
    expect(found).toMatchObject({ dropped: [], added: [] });
    expect(found.current).toContainEqual(original);
  });

  test.each([record, { ...id, title: 'Sum', steps: ['c'] }])('an edited story may read %j', (inFile) => {
    expect(drift({ ...edited, original }, inFile)).toEqual({ dropped: [], added: [], current: [edited, second] });
  });

  test('an edited story can still lose and gain', () => {
    expect(labels(drift({ ...edited, original }, { ...record, steps: ['a'] }))).toEqual([
      'US-001 criterion "b" was removed or reworded',
    ]);
    expect(drift({ ...edited, original }, { ...record, steps: ['a', 'b', 'd'] }).added).toEqual([
      { ...edited, criteria: ['c', 'd'] },
    ]);
  });
});
