import { chmodSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { descendsFrom, placeOf, worktreesOf } from '../../../src/tree/place.ts';
import { changesBetween, takeSnapshot } from '../../../src/tree/snapshot.ts';
import { project, snapshot, tree } from '../../support/tree-project.ts';

const FILES = { 'a.txt': 'one\n', 'src/b.txt': 'two\n' };
const RULES = { ignore: [], leaveOut: [] };
const changedPaths = (box, before) => changesBetween(before, snapshot(box)).map(({ path }) => path);

function commitIn(box, folder) {
  box.git('-C', folder, 'init', '-q');
  box.git('-C', folder, 'add', '-A');
  box.git('-C', folder, 'commit', '-qm', 'inner');
}

test('outside git, with no commit, on a branch and detached', () => {
  const box = project(FILES);
  expect(placeOf(box.path('src'))).toEqual({ worktree: box.path('src'), repository: null, branch: null, head: null });
  box.git('init', '-q', '-b', 'feature/x');
  const inGit = { worktree: box.project, repository: box.path('.git') };
  expect(placeOf(box.path('src'))).toEqual({ ...inGit, branch: 'feature/x', head: null });
  const head = box.write({ HEAD: 'a file of that name' }).commit().git('rev-parse', '@');
  expect(placeOf(box.project)).toEqual({ ...inGit, branch: 'feature/x', head });
  box.git('checkout', '-q', '--detach');
  expect(snapshot(box).place).toEqual({ ...inGit, branch: null, head });
});

test('a folder that the outer repository ignores is outside git, and its edits are seen', () => {
  const box = project({ '.gitignore': 'scratch/\n', 'scratch/app/a.txt': '1' }).commit();
  const before = takeSnapshot(box.path('scratch/app'), RULES);
  expect(before.place).toMatchObject({ worktree: box.path('scratch/app'), repository: null });
  box.write({ 'scratch/app/a.txt': '2' });
  expect(takeSnapshot(box.path('scratch/app'), RULES).tree).not.toBe(before.tree);
});

test('descent', () => {
  const box = project(FILES).commit();
  const first = placeOf(box.project);
  const second = placeOf(box.commit().project);
  expect(descendsFrom(second, first.head)).toBe(true);
  expect(descendsFrom(first, second.head)).toBe(false);
  expect(descendsFrom(second, 'f'.repeat(40))).toBe(false);
});

test('a linked worktree', () => {
  const box = project(FILES).commit();
  const linked = box.path('../linked');
  box.git('worktree', 'add', '-q', linked);
  const { place, tree: linkedTree } = takeSnapshot(linked, RULES);
  expect(place).toMatchObject({ worktree: linked, repository: box.path('.git'), branch: 'linked' });
  expect(linkedTree).toBe(tree(box));
  expect(worktreesOf(place)).toEqual([box.project, linked]);
});

test('a merge conflict is the content on disk', () => {
  const box = project(FILES).commit();
  box.git('checkout', '-qb', 'other');
  box.write({ 'a.txt': 'theirs\n' }).commit().git('checkout', '-q', 'main');
  const ours = tree(box.write({ 'a.txt': 'ours\n' }).commit());
  expect(box.run('git', ['merge', 'other']).all).toContain('CONFLICT');
  expect(tree(box)).not.toBe(ours);
  expect(tree(box.write({ 'a.txt': 'ours\n' }))).toBe(ours);
});

test('an edit in a submodule counts, and committing it does not', () => {
  const box = project({ ...FILES, '../library/lib.txt': '1' }).commit();
  commitIn(box, '../library');
  box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', box.path('../library'), 'lib');
  const before = snapshot(box.commit());
  const edited = tree(box.write({ 'lib/lib.txt': '2', 'lib/new.txt': '1' }));
  expect(changedPaths(box, before)).toEqual(['lib/lib.txt', 'lib/new.txt']);
  commitIn(box, 'lib');
  expect([tree(box), tree(box.commit())]).toEqual([edited, edited]);
  const ignoring = { ignore: ['/lib/new.txt'] };
  expect(tree(box, ignoring)).toBe(tree(box.write({ 'lib/new.txt': '2' }), ignoring));
  box.git('submodule', 'deinit', '-f', 'lib');
  expect(changedPaths(box, before)).toEqual(['lib', 'lib/lib.txt']);
});

test('a nested repository is a folder like any other', () => {
  const box = project(FILES).commit();
  const plain = tree(box.write({ 'inner/c.txt': '1', 'inner.txt': '1' }));
  box.git('-C', 'inner', 'init', '-q');
  expect(tree(box)).toBe(plain);
  commitIn(box, 'inner');
  expect(tree(box.commit())).toBe(plain);
  expect(tree(box.write({ 'inner/c.txt': '2' }))).not.toBe(plain);
});

test.each(['--no-sparse-index', '--sparse-index'])('a sparse checkout (%s) deletes nothing', (flag) => {
  const box = project({ ...FILES, 'docs/c.txt': '1' }).commit();
  const before = snapshot(box);
  box.git('sparse-checkout', 'set', '--cone', flag, 'src');
  expect([box.exists('docs'), tree(box)]).toEqual([false, before.tree]);
  expect(changedPaths(box.write({ 'src/b.txt': '2' }), before)).toEqual(['src/b.txt']);
});

test.each(['--assume-unchanged', '--skip-worktree'])('%s hides no edit', (flag) => {
  const box = project(FILES).commit();
  const before = snapshot(box);
  box.git('update-index', flag, 'a.txt');
  expect(tree(box)).toBe(before.tree);
  expect(changedPaths(box.write({ 'a.txt': 'edited' }), before)).toEqual(['a.txt']);
});

test('under a content filter, touch, add and commit change nothing', () => {
  const box = project({ ...FILES, '.gitattributes': '*.txt filter=upper\n' });
  box.git('init', '-q');
  box.git('config', 'filter.upper.clean', 'tr a-z A-Z');
  const before = tree(box);
  for (const name of Object.keys(FILES)) utimesSync(box.path(name), 1e9, 1e9);
  expect(tree(box.commit())).toBe(before);
  utimesSync(box.path('a.txt'), 2e9, 2e9);
  expect(tree(box)).toBe(before);
  expect(tree(box.write({ 'a.txt': 'ONE\n' }))).not.toBe(before);
});

test.each([
  ['core.fsmonitor', (trap) => trap],
  ['filter.a=b.clean', (trap) => trap],
  ['filter.a=b.process', (trap) => trap],
  ['core.hooksPath', (trap) => trap.replace('/post-index-change', '')],
])('%s never runs, in the repository or one inside it', (key, valueFor) => {
  const attributes = '*.txt filter=a=b\n';
  const box = project({ ...FILES, '.gitattributes': attributes, 'in/.gitattributes': attributes, 'in/c.txt': '1' });
  commitIn(box, 'in');
  box.commit().write({ '../traps/post-index-change': `#!/bin/sh\ntouch '${box.path('../ran')}'\nexit 1\n` });
  const trap = box.path('../traps/post-index-change');
  chmodSync(trap, 0o755);
  for (const folder of ['.', 'in']) box.git('-C', folder, 'config', key, valueFor(trap));
  box.write({ 'a.txt': 'eno\n', 'new.txt': '1', 'in/c.txt': '2' });

  snapshot(box);
  placeOf(box.path('src'));
  expect(box.exists('../ran')).toBe(false);
  box.run('git', ['add', '-A']);
  expect(box.exists('../ran'), 'plain git does run it').toBe(true);
});

test('nothing is written into .git, or left in the temporary folder', () => {
  const box = project(FILES).commit().write({ 'a.txt': 'edited', 'new.txt': '1' });
  const state = () =>
    readdirSync(box.path('.git'), { recursive: true }).map((name) => [
      name,
      statSync(box.path(`.git/${name}`)).mtimeMs,
    ]);
  const before = state();
  snapshot(box);
  expect(state()).toEqual(before);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test('the variables of a git hook do not redirect us', () => {
  const box = project(FILES).commit();
  const before = snapshot(box);
  Object.assign(process.env, { GIT_DIR: box.home, GIT_INDEX_FILE: box.path('../index'), GIT_WORK_TREE: box.home });
  expect(snapshot(box)).toMatchObject({ tree: before.tree, place: before.place });
});

test('git missing, or a damaged index, is refused with the cause', () => {
  const box = project(FILES).commit().write({ '.git/index': 'damaged' });
  expect(() => snapshot(box)).toThrow(/git cannot read .*index/);
  process.env.PATH = box.home;
  expect(() => snapshot(box)).toThrow(/git was not found\. Install git/);
});
