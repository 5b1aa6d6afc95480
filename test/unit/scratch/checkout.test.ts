import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ScratchCheckout } from '../../../src/scratch/checkout.ts';
import { ScratchFolder } from '../../../src/scratch/folder.ts';
import { contentOf, inCheckout, project, save, snapshot, storeOf } from '../../support/tree-project.ts';

const hasPython = spawnSync('python3', ['-m', 'venv', '-h'], { env: { PATH: '/usr/bin:/bin' } }).status === 0;

/** What a shell command prints in a checkout of the tree. */
function runIn(box, tree, command) {
  return inCheckout(box, tree, ({ root, env }) => box.run('sh', ['-c', command], { cwd: root, env }).all.trim());
}

test('it holds the stored tree and the ignored files, and leaves nothing behind', () => {
  const box = project({ '.gitignore': '.env\n', '.env': 'KEY=1', 'a.txt': 'old', 'gone/b.txt': '1' }).commit();
  const [saved, content] = [save(box), contentOf(box.project)];
  box.write({ 'a.txt': 'new', 'added.txt': '1', 'src/__pycache__/a.pyc': '1' }).remove('gone');
  expect(inCheckout(box, saved, ({ root }) => contentOf(root))).toEqual(content);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test('an ignored build is left out, as it belongs to another tree', () => {
  const box = project({ '.gitignore': 'dist\ndata\n', 'dist/a.js': '1', 'data/a.csv': '1' }).commit();
  expect(runIn(box, save(box), 'ls')).toBe('data');
});

test('dependencies are copied once, and again where either side has changed', () => {
  const dependencies = Object.fromEntries(['same', 'spoilt', 'updated'].map((it) => [`node_modules/${it}/a.js`, '1']));
  const box = project({ '.gitignore': 'node_modules\n', ...dependencies }).commit();
  const folder = new ScratchFolder(box.project);
  onTestFinished(() => folder.remove());
  const checkOut = () => new ScratchCheckout(storeOf(box).open(save(box)), snapshot(box), folder.path).root;
  box.run('sleep', ['0.1']);
  const root = checkOut();
  const written = () => statSync(`${root}/node_modules/same/a.js`, { bigint: true }).ctimeNs;
  const first = written();
  box.write({ [`${root}/node_modules/spoilt/a.js`]: '2', 'node_modules/updated/a.js': '3' });
  expect([contentOf(checkOut()), written()]).toEqual([contentOf(box.project), first]);
});

test('a project inside its virtual environment keeps its own tree in the copy', () => {
  const box = project({ 'a.py': 'old', '../lib/b.py': 'installed' }).commit();
  const tree = storeOf(box).open(save(box));
  const home = mkdtempSync('/tmp/rh-');
  onTestFinished(() => rmSync(home, { recursive: true }));
  box.write({ 'a.py': 'new' });
  const env = { ...process.env, VIRTUAL_ENV: box.path('..') };
  const { root } = new ScratchCheckout(tree, snapshot(box), home, { env });
  expect([box.read(`${root}/a.py`), box.read(`${root}/../lib/b.py`)]).toEqual(['old', 'installed']);
});

test("a workspace's packages resolve to the checkout, at every level", () => {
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
  expect(runIn(box, saved, 'node packages/app')).toBe('old old dep');
});

test.runIf(hasPython)('an editable Python install imports the checkout, and nothing newer', () => {
  const box = project({ 'src/old.py': 'AGE = "old"' }).commit();
  box.run('python3', ['-m', 'venv', '--without-pip', '.venv']);
  const packages = box.run('.venv/bin/python', ['-c', 'import site; print(site.getsitepackages()[0])']).stdout.trim();
  const saved = save(box.write({ [`${packages}/project.pth`]: box.path('src') }));
  box.write({ 'src/old.py': 'AGE = "new"', 'src/added.py': '' });
  const output = runIn(box, saved, `.venv/bin/python -uc 'import old; print(old.AGE); import added'`);
  expect(output).toMatch(/^old\n.*No module named 'added'/s);
});

test('git answers there, and what it writes stays there', () => {
  const box = project({ 'a.txt': '1' }).commit();
  box.git('tag', '-a', 'v1', '-m', 'v1');
  const saved = save(box.write({ 'a.txt': '2' }));
  const questions = 'git describe; git branch --show-current; git status --short; git ls-files; git tag v2';
  expect(runIn(box, saved, questions)).toBe('v1\nmain\n M a.txt\na.txt');
  expect(box.git('tag')).toBe('v1');
});

test('it is outside the worktree, wherever TMPDIR is', () => {
  const box = project({ '.gitignore': 'tmp\n', 'tmp/x': '1' });
  const saved = save(box);
  process.env.TMPDIR = box.path('tmp');
  const root = runIn(box, saved, 'pwd');
  expect([root.startsWith(box.project), existsSync(root)]).toEqual([false, false]);
});

test('each tree has nothing of the run before, whatever that did', () => {
  const box = project({ '.gitignore': 'out\n', 'out/built': '1', 'same/a': '1', 'twin/a': '2', 'deep/er/a': '3' });
  const everything = (root) => [
    contentOf(root),
    box.run('sh', ['-c', 'find . -name ".[gr]*" -prune -o -type d -print | sort'], { cwd: root }).stdout,
  ];
  const trees = [
    'echo 1 > edited; echo file > shape; mkdir -p only/here; echo 1 > only/here/a',
    'echo 2 > edited; rm -r shape only; mkdir shape; echo 1 > shape/a; ln -s same link',
    'chmod +x edited; rm -r shape link; ln -s same shape; mkdir link; echo 3 > link/a',
  ].map((edit) => {
    expect(box.commit().run('sh', ['-c', edit]).all).toBe('');
    return { id: save(box), content: everything(box.project) };
  });
  const elsewhere = box.write({ '../elsewhere/a': 'not ours' }).path('../elsewhere');
  const misdeeds = [
    'true',
    'echo 9 > same/a',
    'cp -p same/a ../kept && printf 9 > same/a && touch -r ../kept same/a',
    'chmod +x deep/er/a',
    'rm -r deep only',
    'mkdir -p deep/er/new empty && echo 1 > deep/er/new/a',
    'mv same other && mv twin same',
    `rm -r same && ln -s ${elsewhere} same`,
    'rm same/a && mkdir same/a',
    'chmod 500 deep',
    'echo 9 > out/built && echo 9 > out/more',
    'rm -rf "$PWD"',
    `cd .. && rm -rf project && ln -s ${elsewhere} project`,
  ];
  const folder = new ScratchFolder(box.project);
  onTestFinished(() => folder.remove());
  for (const [index, misdeed] of [...misdeeds, 'true'].entries()) {
    const { id, content } = trees[index % trees.length];
    const checkout = new ScratchCheckout(storeOf(box).open(id), snapshot(box), folder.path, { withOutput: true });
    expect(everything(checkout.root)).toEqual(content);
    box.run('sh', ['-c', misdeed], { cwd: checkout.root });
  }
  expect([everything(box.project), box.read('../elsewhere/a')]).toEqual([trees[2].content, 'not ours']);
});

test('it names the files whose content a run has changed', () => {
  const box = project({ kept: '1', touched: '1', edited: '1', gone: '1' }).commit();
  const rewritten = inCheckout(box, save(box), (checkout) => {
    box.run('sh', ['-c', 'touch touched new; printf 2 > edited; rm gone'], { cwd: checkout.root });
    return checkout.rewritten().map(({ kind, path }) => `${kind} ${path}`);
  });
  expect(rewritten).toEqual(['modified edited', 'deleted gone']);
});

test('it lacks the folders that a sparse checkout lacks, and has a plain file where git made no link', () => {
  const box = project({ 'in/a': '1', 'out/a': '1' });
  symlinkSync('in', box.path('link'));
  box
    .commit()
    .run('sh', ['-c', 'git sparse-checkout set in; git config core.symlinks false; rm link; git checkout link']);
  const found = inCheckout(box, save(box), ({ root }) => ({
    names: readdirSync(root).sort(),
    content: contentOf(root),
  }));
  expect(found).toEqual({ names: ['.git', 'in', 'link'], content: contentOf(box.project) });
});

test("a link stays one where only the project's own config lets git make links", () => {
  const box = project({ 'in/a': '1' });
  symlinkSync('in', box.path('link'));
  box.commit().run('sh', ['-c', 'git config --global core.symlinks false; git config core.symlinks true']);
  expect(inCheckout(box, save(box), ({ root }) => contentOf(root))).toEqual(contentOf(box.project));
});

test('an edit to the worktree after the tree was saved does not get in', () => {
  const box = project({ 'a.txt': 'saved', 'b.txt': 'saved' }).commit();
  const [saved, content] = [save(box), contentOf(box.project)];
  box.write({ 'a.txt': 'later', 'c.txt': 'later' }).remove('b.txt');
  expect(inCheckout(box, saved, ({ root }) => contentOf(root))).toEqual(content);
});
