import { chmodSync, mkdirSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/support/limits.ts';
import { ignoreLinesFor } from '../../../src/tree/left-out.ts';
import { differences, tableOf, valueAt } from '../../../src/tree/path-table.ts';
import { changesBetween } from '../../../src/tree/snapshot.ts';
import { project, snapshot, tree } from '../../support/tree-project.ts';

const changed = (box, before) => changesBetween(before, snapshot(box)).map(({ kind, path }) => `${kind} ${path}`);

test('the fingerprint follows content, not git init, add, commit or touch', () => {
  const box = project({ 'a.txt': 'one', 'src/b.txt': 'two' });
  const first = tree(box);
  expect(first).toMatch(/^[\da-f]{12}$/);
  for (const step of [
    () => box.git('init', '-q'),
    () => box.git('add', '-N', 'a.txt'),
    () => box.git('add', 'src'),
    () => box.commit(),
    () => utimesSync(box.path('a.txt'), 1e9, 1e9),
    () => box.git('rm', '-q', '--cached', 'a.txt'),
  ]) {
    step();
    expect(tree(box)).toBe(first);
  }
  expect(tree(box.commit().write({ 'a.txt': 'eno' }))).not.toBe(first);
  expect(tree(box.write({ 'a.txt': 'one' }))).toBe(first);
});

test('every kind of change is listed', () => {
  const box = project({ edited: '1', gone: '1', 'run.sh': '1', swap: '1', 'flat/x': '1' }).commit();
  const before = snapshot(box);
  for (const name of ['gone', 'swap', 'flat']) box.remove(name);
  box.write({ edited: '2', 'swap/inner': '1', flat: '1' });
  chmodSync(box.path('run.sh'), 0o755);
  symlinkSync('nowhere', box.path('link'));
  expect(changed(box, before)).toEqual([
    'modified edited',
    'added flat',
    'deleted flat/x',
    'deleted gone',
    'added link',
    'modified run.sh',
    'deleted swap',
    'added swap/inner',
  ]);
});

test('a folder that became a link to its new place', () => {
  const box = project({ 'old/a': '1', 'old/b': '1' }).commit();
  const before = snapshot(box);
  box.write({ 'new/a': '1', 'new/b': '2' }).remove('old');
  symlinkSync('new', box.path('old'));
  expect(changed(box, before)).toEqual(['added new/a', 'added new/b', 'added old', 'deleted old/a', 'deleted old/b']);
});

test('ignored files, state, scratch files and caches do not count, even once committed', () => {
  const box = project({ '.gitignore': 'dist\n', 'prd.json': '1', 'notes/today.md': '1' }).commit();
  const rules = { ignore: ['/notes', '*.log'], leaveOut: [box.path('prd.json')] };
  const before = tree(box, rules);
  const noise = `dist/a prd.json notes/today.md deep/a.log app/.ralph-hooks/loops/x .qwen/tmp/s/args.txt .coverage
    .claude/settings.local.json .claude/worktrees/w/a src/__pycache__/a.pyc node_modules/a/index.js`;
  box.write(Object.fromEntries(noise.split(/\s+/).map((path) => [path, '2'])));
  expect(tree(box, rules)).toBe(before);
  expect(tree(box.commit(), rules)).toBe(before);
  expect(tree(box.write({ '.claude/settings.json': '{}' }), rules)).not.toBe(before);
});

test('odd file names', () => {
  const names = ['-rf', ':(top)x', 'a b\tc', 'line\nbreak', 'q"uo\\te*', 'é/日本語'];
  const box = project().commit();
  const before = snapshot(box);
  box.write(Object.fromEntries(names.map((name) => [name, '1'])));
  expect(changed(box, before)).toEqual(names.map((name) => `added ${name}`));
  const dirty = tree(box);
  expect(tree(box.commit())).toBe(dirty);
});

test.runIf(process.platform === 'linux')('a name that is not UTF-8', () => {
  const box = project().commit();
  const before = tree(box);
  writeFileSync(Buffer.concat([Buffer.from(box.path('caf')), Buffer.from([0xe9])]), '1');
  expect(tree(box)).not.toBe(before);
});

test('outside git, a tree over the limit is refused until the bulk is ignored', () => {
  const box = project({ 'data/big': '' });
  truncateSync(box.path('data/big'), LIMITS.bytesOutsideGit + 1);
  expect(() => tree(box)).toThrow(/not a git repository and holds more than 512 MB.*git init/);
  expect(tree(box, { ignore: ['data/'] })).toHaveLength(12);
});

test.each([
  ['by default', []],
  ['in a SHA-256 repository', ['init', '-q', '--object-format=sha256']],
  ['where modes are not trusted', ['config', 'core.fileMode', 'false']],
])('an edit has one fingerprint before and after git add, %s', (_, setUp) => {
  const box = project({ '.gitattributes': '* text=auto ident\n', 'a.txt': '1\n' });
  if (setUp[0] !== 'init') box.git('init', '-q');
  if (setUp.length > 0) box.git(...setUp);
  for (const text of ['é\n', 'crlf\r\n', '$Id: 1 $\n', '\0']) {
    box.commit().write({ 'a.txt': text, [`new-${text.length}`]: text });
    chmodSync(box.path('a.txt'), 0o755);
    const dirty = tree(box);
    box.git('add', '-A');
    expect(tree(box)).toBe(dirty);
  }
});

test('an empty folder changes nothing', () => {
  const box = project();
  const before = tree(box);
  mkdirSync(box.path('empty'));
  expect(tree(box)).toBe(before);
});

test('the .gitignore lines for what a check wrote', () => {
  const paths = ['coverage/a/b.html', 'coverage/c', 'app/dist/out/x.js', 'src/run.log', 'src/gen[1].ts', '#x'];
  const lines = ['coverage/', 'app/dist/', '*.log', 'src/gen\\[1].ts', '\\#x'];
  expect(ignoreLinesFor(paths.map((path) => ({ path, kind: 'added' })))).toEqual(lines);
  expect(ignoreLinesFor(paths.map((path) => ({ path, kind: 'modified' })))).toEqual(lines.slice(0, 3));
});

test('path tables agree with plain maps', () => {
  const files = fc.dictionary(fc.stringMatching(/^[ab/.é]{1,4}$/), fc.constantFrom('1', '2', '3'.repeat(5000)));
  const sorted = (paths) => [...new Set(paths)].sort((a, b) => Buffer.from(a).compare(Buffer.from(b)));
  const table = (map) => tableOf(sorted(Object.keys(map)).map((path) => ({ path, value: map[path] })));
  const agree = fc.property(files, files, files, (common, left, right) => {
    const [old, now] = [left, right].map((own) => ({ ...common, ...own }));
    const rows = sorted(Object.keys({ ...old, ...now })).map((path) => ({ path, before: old[path], after: now[path] }));
    expect([...differences(table(old), table(now))]).toEqual(rows.filter(({ before, after }) => before !== after));
    for (const { path, before } of rows) expect(valueAt(table(old), path)).toBe(before);
  });
  fc.assert(agree, { seed: 7, numRuns: 150 });
});
