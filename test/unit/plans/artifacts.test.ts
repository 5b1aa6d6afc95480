import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { listArtifacts, readArtifact, writeArtifact } from '../../../src/plans/artifacts.ts';
import { sandbox } from '../../support/fresh.ts';
import { refusalOf } from './samples.ts';

test.each(['context', 'plans', 'specs', 'reports', 'audits'])('writes, lists and reads under %s', (folder) => {
  const box = sandbox().write({ '.ralph-hooks/loops/a/state.json': '{}' });
  const artifact = { path: `.ralph-hooks/${folder}/deep/é.md`, bytes: 5 };
  expect(writeArtifact(box.project, `${folder}/deep/é.md`, 'café')).toEqual(artifact);
  expect(listArtifacts(box.project)).toEqual([artifact]);
  for (const path of [artifact.path, `./${artifact.path}`, box.path(artifact.path)]) {
    expect(readArtifact(box.project, path)).toEqual({ ...artifact, content: 'café', truncated: false });
  }
});

test.each([
  [0, ''],
  [2, 'a'],
  [3, 'aé'],
  [6, 'aé'],
  [7, 'aé😀'],
])('%i bytes end on a whole character', (max, content) => {
  const { project } = sandbox().write({ '.ralph-hooks/plans/a.md': 'aé😀' });
  expect(readArtifact(project, 'plans/a.md', max)).toMatchObject({ content, bytes: 7, truncated: max < 7 });
});

test.each([
  '',
  'plans',
  'prd.json',
  'loops/a/state.json',
  'plans-old/a',
  '../a',
  'plans/../prd.json',
  'plans\\..\\a',
  'plans/a\0',
])('refuses %j', (path) => {
  const { project } = sandbox();
  expect(refusalOf(() => writeArtifact(project, path, 'x'))).toMatch(/outside the artifact folders/);
  expect(refusalOf(() => readArtifact(project, path))).toMatch(/outside the artifact folders/);
  expect(readdirSync(project)).toEqual([]);
});

test('refuses an absolute path elsewhere', () => {
  const box = sandbox();
  expect(refusalOf(() => writeArtifact(box.project, box.path('plans/a.md'), 'x'))).toMatch(/outside/);
});

test.each([
  ['.ralph-hooks/plans/a.md', 'out/a.md', 'plans/a.md'],
  ['.ralph-hooks/plans/a.md', 'out/none.md', 'plans/a.md'],
  ['.ralph-hooks/plans/sub', 'out', 'plans/sub/new/a.md'],
  ['.ralph-hooks/plans/sub', '.ralph-hooks', 'plans/sub/prd.json'],
  ['.ralph-hooks/plans', 'out', 'plans/a.md'],
  ['.ralph-hooks', 'out', 'plans/a.md'],
])('refuses the symlink %s to %s', (link, target, path) => {
  const box = sandbox().write({ 'out/a.md': 'kept' });
  mkdirSync(dirname(box.path(link)), { recursive: true });
  symlinkSync(box.path(target), box.path(link));
  expect(refusalOf(() => writeArtifact(box.project, path, 'x'))).toMatch(/symlink/);
  expect(refusalOf(() => readArtifact(box.project, path))).toMatch(/symlink/);
  expect([listArtifacts(box.project), readdirSync(box.path('out')), box.read('out/a.md')]).toEqual([
    [],
    ['a.md'],
    'kept',
  ]);
});

test('follows a symlink that stays inside, in a project reached through a symlink', () => {
  const box = sandbox().write({ '.ralph-hooks/plans/a.md': 'a' });
  symlinkSync('a.md', box.path('.ralph-hooks/plans/b.md'));
  symlinkSync(box.project, box.path('../alias'));
  expect(readArtifact(box.path('../alias'), 'plans/b.md').content).toBe('a');
});

test('names what is wrong with a path or a size', () => {
  const { project } = sandbox().write({ '.ralph-hooks/plans/sub/a.md': 'a' });
  expect(refusalOf(() => readArtifact(project, 'plans/none.md'))).toMatch(/no artifact/);
  expect(refusalOf(() => readArtifact(project, 'plans/sub/a.md', -1))).toMatch(/max_bytes/);
  expect(refusalOf(() => writeArtifact(project, 'plans/sub', 'x'))).toMatch(/not a file/);
  expect(refusalOf(() => writeArtifact(project, 'plans/sub/a.md/b', 'x'))).toMatch(/not a folder/);
});
