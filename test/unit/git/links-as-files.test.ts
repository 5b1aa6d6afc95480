import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commitTree } from '../../../src/git/trees/commit-tree.ts';
import { mergeTrees } from '../../../src/git/trees/merge-trees.ts';
import { writeFiles } from '../../../src/git/trees/stored-tree.ts';
import { contentOf, project, restore, save, snapshot, storeOf } from '../../support/tree-project.ts';

/** As on Windows: git has `link` as a link to `a`, and the disk has a file that says so. */
function withLinkAsFile() {
  const box = project({ a: '1\n2\n3\n4\n5\n', b: '' });
  symlinkSync('a', box.path('link'));
  box.commit().git('config', 'core.symlinks', 'false');
  box.remove('link');
  box.git('checkout', 'link');
  return box;
}

const stored = (box) => storeOf(box).save(snapshot(box));

test('a link that git keeps as a file comes back as a file, from a saved tree and from a commit', () => {
  const box = withLinkAsFile();
  const [saved, content] = [save(box), contentOf(box.project)];
  restore(box.write({ link: 'b' }), saved);
  expect(contentOf(box.project)).toEqual(content);

  box.remove('link');
  const head = commitTree('HEAD', stored(box));
  writeFiles(head, box.project, ['link']);
  expect(contentOf(box.project)).toEqual(content);
});

test('an edit to such a link merges into HEAD, and stays a link for git', () => {
  const box = withLinkAsFile();
  const from = stored(box.write({ a: 'one\n2\n3\n4\n5\n' }));
  const to = stored(box.write({ a: 'one\n2\n3\n4\nfive\n', link: 'b' }));
  const { tree, conflicts } = mergeTrees(from, commitTree('HEAD', to), to);
  expect(conflicts).toEqual([]);
  expect(tree.files.get('link')?.listedAs).toMatch(/^120000 /);
  expect(tree.reader.read('link')).toEqual('b');
});

test("a real link is restored as a link, though the machine's default is to make none", () => {
  const box = project({ a: '' }).commit();
  box.git('config', '--global', 'core.symlinks', 'false');
  box.git('config', 'core.symlinks', 'true');
  symlinkSync('a', box.path('link'));
  const saved = save(box);
  box.remove('link');
  restore(box, saved);
  expect(contentOf(box.project).link).toEqual('-> a');
});
