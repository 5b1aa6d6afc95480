import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { contentOf, inCheckout, project, save } from '../../support/tree-project.ts';

const hasPython = spawnSync('python3', ['-m', 'venv', '-h'], { env: { PATH: '/usr/bin:/bin' } }).status === 0;

/** What a shell command prints in a checkout of the tree. */
function runIn(box, tree, command) {
  return inCheckout(box, tree, ({ root, env }) => box.run('sh', ['-c', command], { cwd: root, env }).all.trim());
}

test('it holds the stored tree and the ignored files, and leaves nothing behind', async () => {
  const box = project({ '.gitignore': '.env\n', '.env': 'KEY=1', 'a.txt': 'old', 'gone/b.txt': '1' }).commit();
  const [saved, content] = [save(box), contentOf(box.project)];
  box.write({ 'a.txt': 'new', 'added.txt': '1', 'src/__pycache__/a.pyc': '1' }).remove('gone');
  expect(await inCheckout(box, saved, ({ root }) => contentOf(root))).toEqual(content);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test('what a check writes there never reaches the real tree', async () => {
  const box = project({ '.gitignore': 'dist\nnode_modules\n*.db\n', 'src/a.js': '1', 'test.db': 'real' });
  box.write({ 'dist/deep/a.js': 'real', 'node_modules/.cache/x': 'real', 'node_modules/dep/index.js': 'dep' });
  symlinkSync(box.path('dist'), box.path('latest'));
  const [saved, content] = [save(box.commit()), contentOf(box.project)];
  const writes = ['dist/deep/a.js', 'dist/new', 'latest/linked', 'test.db', 'src/a.js', 'node_modules/.cache/x'];
  const command = `cat dist/deep/a.js node_modules/dep/index.js; mkdir node_modules/.cache; for f in ${writes.join(' ')}; do echo >$f; done`;
  expect(await runIn(box, saved, command)).toBe('realdep');
  expect(contentOf(box.project)).toEqual(content);
});

test("a workspace's packages resolve to the checkout, at every level", async () => {
  const box = project({
    'packages/lib/index.js': `module.exports = 'old';`,
    'packages/app/index.js': `console.log(require('@x/lib'), require('near'), require('dep'));`,
    'node_modules/dep/index.js': `module.exports = 'dep';`,
  });
  for (const [path, target] of Object.entries({
    'node_modules/@x/lib': '../../packages/lib',
    'packages/app/node_modules/near': box.path('packages/lib'),
  })) {
    mkdirSync(dirname(box.path(path)), { recursive: true });
    symlinkSync(target, box.path(path));
  }
  const saved = save(box);
  box.write({ 'packages/lib/index.js': `module.exports = 'new';` });
  expect(await runIn(box, saved, 'node packages/app')).toBe('old old dep');
});

test.runIf(hasPython)('an editable Python install imports the checkout, and nothing newer', async () => {
  const box = project({ 'src/old.py': 'AGE = "old"' }).commit();
  box.run('python3', ['-m', 'venv', '--without-pip', '.venv']);
  const packages = box.run('.venv/bin/python', ['-c', 'import site; print(site.getsitepackages()[0])']).stdout.trim();
  const saved = save(box.write({ [`${packages}/project.pth`]: box.path('src') }));
  box.write({ 'src/old.py': 'AGE = "new"', 'src/added.py': '' });
  const output = await runIn(box, saved, `.venv/bin/python -uc 'import old; print(old.AGE); import added'`);
  expect(output).toMatch(/^old\n.*No module named 'added'/s);
});

test('git answers there, and what it writes stays there', async () => {
  const box = project({ 'a.txt': '1' }).commit();
  box.git('tag', '-a', 'v1', '-m', 'v1');
  const saved = save(box.write({ 'a.txt': '2' }));
  const questions = 'git describe; git branch --show-current; git status --short; git ls-files; git tag v2';
  expect(await runIn(box, saved, questions)).toBe('v1\nmain\n M a.txt\na.txt');
  expect(box.git('tag')).toBe('v1');
});

test('it is outside the worktree, wherever TMPDIR is', async () => {
  const box = project({ '.gitignore': 'tmp\n', 'tmp/x': '1' });
  const saved = save(box);
  process.env.TMPDIR = box.path('tmp');
  const root = await runIn(box, saved, 'pwd');
  expect([root.startsWith(box.project), existsSync(root)]).toEqual([false, false]);
});
