// Decoys are for macOS, which was never run. This shows where they lie, and what a report of one is taken for.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { placeDecoys } from '../../../src/scratch/decoys.ts';
import { Mirror } from '../../../src/scratch/mirror.ts';
import { missingFilesAmong } from '../../../src/scratch/missing-files.ts';
import { project } from '../../support/tree-project.ts';

/** The user has `files` beside the project, and `storage` in it was left out. */
function withDecoys(files, shared = []) {
  const box = project({ 'storage/one': '1', ...files });
  const mirror = new Mirror(`${box.env.TMPDIR}/tree`);
  const root = mirror.placeOf(box.project);
  mkdirSync(`${root}/storage`, { recursive: true });
  mirror.link(
    shared.map((it) => box.path(it)),
    [],
    [box.project],
  );
  const leftOut = new Map([[`${root}/storage`, box.path('storage')]]);
  const layout = { root, mirror, moves: [[box.project, root]], leftOut, foreign: [`${root}/target`, `${root}/other`] };
  const decoys = placeDecoys(layout, `${box.env.TMPDIR}/blanks`);
  const missed = (sought, listed = []) => {
    const placeOf = (path) => mirror.placeOf(box.path(path));
    const looks = { sought: sought.map(placeOf), listings: listed.map((it) => ({ folder: placeOf(it) })) };
    return missingFilesAmong(looks, { ...layout, decoys: decoys.links }).map((it) => it.replace(box.folder, ''));
  };
  return { box, root, decoys, missed };
}

test('each thing that the copy lacks has a decoy, which holds nothing of the user', () => {
  const { box, root, decoys } = withDecoys({ '../rates/one': '1', '../notes': 'mine', '../.config/shop/a': '1' });
  const paths = ['../rates', '../notes', '../.config/shop', 'storage'];
  expect([...decoys.links].map((it) => relative(root, it))).toEqual(expect.arrayContaining(paths));
  expect([readdirSync(`${root}/../rates`), readdirSync(`${root}/storage`)]).toEqual([[], []]);
  expect(existsSync(`${root}/../notes`)).toBe(false);
  for (const path of ['../notes', '../rates/one']) writeFileSync(`${root}/${path}`, 'theirs');
  expect([box.read('../notes'), box.read('../rates/one')]).toEqual(['mine', '1']);
});

test('a look at one, or a listing of its folder, is a missed file', () => {
  const { missed } = withDecoys({ '../rates/one': '1' });
  expect(missed(['../rates', 'storage'], ['..'])).toEqual(['/rates', 'storage', '/*']);
});

test('a shared folder beside them is the real one, and a look at it misses nothing', () => {
  const { root, missed } = withDecoys({ '../rates/one': '1' }, ['../rates']);
  expect([readFileSync(`${root}/../rates/one`, 'utf8'), missed(['../rates'])]).toEqual(['1', []]);
});

test('another worktree has one, and so has a profile that Cargo would not build the tests in', () => {
  const { root, decoys, missed } = withDecoys({ 'other/a': '', 'target/release/app': '', 'target/debug/app': '' });
  expect(decoys.links).not.toContain(`${root}/target/debug`);
  expect(missed(['other', 'target/release'])).toEqual(['other', 'target/release']);
});
