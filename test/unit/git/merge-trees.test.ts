import { expect, test } from 'vitest';
import { mergeTrees, switchTree } from '../../../src/git/trees/merge-trees.ts';
import { project, restore, save, storeOf, tree } from '../../support/tree-project.ts';

const BASE = { 'a.txt': '1\n2\n3\n4\n5\n', 'b.txt': 'b\n', 'dir/c.txt': 'c\n', 'x.bin': '\0\n2\n3\n4\n5\n' };

/** Each side is a shell text that changes the base. */
function merge(ours, theirs) {
  const box = project(BASE).commit();
  const base = save(box);
  const after = (script) => {
    restore(box, base);
    expect(box.run('sh', ['-ec', script]).stderr).toBe('');
    return save(box);
  };
  const [their, our] = [after(theirs), after(ours)];
  const sides = [base, our, their].map((it) => storeOf(box).open(it));
  const { conflicts, tree: result } = mergeTrees(...sides, ['merged', 'US-2']);
  switchTree(box.project, sides[1].files, result);
  return { box, conflicts, merged: tree(box), after };
}

const edit = (line, file = 'a.txt') => `perl -pi -e 's/^${line}$/edited/' ${file}`;

test.each([
  ['different lines and a mode', edit(1), `${edit(5)}; chmod +x a.txt`],
  ['the same change on both sides', 'echo new > new.txt; rm -f b.txt', 'echo new > new.txt; rm -f b.txt'],
  ['an edit and a rename', edit(1), 'mv a.txt renamed.txt'],
  ['a folder that becomes a link', edit(1), 'rm -r dir; ln -s b.txt dir'],
  ['a file that becomes a folder', edit(1), 'rm b.txt; mkdir b.txt; echo é > b.txt/é'],
])('%s merge', (_, ours, theirs) => {
  const { conflicts, merged, after } = merge(ours, theirs);

  expect([conflicts, merged]).toEqual([[], after(`${ours}; ${theirs}`)]);
});

test.each([
  ['a.txt', edit(1), 'echo other > a.txt'],
  ['a.txt', 'rm a.txt', edit(1)],
  ['x.bin', edit(2, 'x.bin'), edit(5, 'x.bin')],
  ['new', 'echo one > new', 'echo two > new'],
  ['dir', 'echo d > dir/d.txt', 'rm -r dir; echo file > dir'],
])('%s conflicts after `%s` and `%s`, and the rest is merged', (path, ours, theirs) => {
  const { conflicts, box } = merge(ours, `${theirs}; echo more > more.txt`);

  expect(conflicts).toEqual([path]);
  expect(box.read('more.txt')).toBe('more\n');
});

test('a conflict has markers that name both sides, unless the project merges that file by union', () => {
  const { box, conflicts } = merge(
    'echo "b.txt merge=union" > .gitattributes; echo one | tee -a a.txt >> b.txt',
    'echo two | tee -a a.txt >> b.txt',
  );

  expect(conflicts).toEqual(['a.txt']);
  expect(box.read('a.txt')).toMatch(/^5\n<{7} merged\none\n\|{7}.*\n={7}\ntwo\n>{7} US-2\n$/m);
  expect(box.read('b.txt')).toBe('b\none\ntwo\n');
});
