import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../support/fresh.ts';
import { prd } from '../support/runner-project.ts';
import { Session } from '../support/session.mjs';

const CHECK = 'if grep broken code.txt; then exit 1; fi';

/** A session with three stories, begun on a tree that has staged, stashed and untracked work of the user's. */
function armed() {
  const box = sandbox();
  box.write({ 'code.txt': 'start\n', '.gitignore': '*.local\n', ...prd('A', 'B', 'C') }).commit();
  box.write({ 'code.txt': 'stashed\n' }).git('stash');
  box.write({ 'staged.txt': 'staged\n', 'mine.txt': 'untracked\n' }).git('add', 'staged.txt');
  const agent = new Session(box);
  agent.type(`/ralph --light --prd prd.json --verify "${CHECK}" write the files`);
  const finish = (id) => {
    box.write({ [`${id}.txt`]: `${id}\n`, 'code.txt': `after ${id}\n` });
    agent.run('verify');
    expect(agent.run('story', 'pass', id, '--evidence', `${id}.txt:1`).code).toBe(0);
  };
  const done = () => agent.status().stories.flatMap(({ id, passes }) => (passes ? id : []));
  return { box, agent, finish, done };
}

test('diff shows the whole change or one story, new files included, as a patch that applies', () => {
  const { box, agent, finish } = armed();
  finish('A');
  finish('B');
  box.write({ 'C.txt': 'half\r\n\n' });
  const filesIn = (...args) => box.cli(['diff', ...args]).stdout.match(/(?<=^\+\+\+ b\/).*/gm);

  expect(filesIn()).toEqual(['A.txt', 'B.txt', 'C.txt', 'code.txt']);
  expect(filesIn('--story', 'b')).toEqual(['B.txt', 'code.txt']);
  expect(filesIn('--story', 'C')).toEqual(['C.txt']);
  expect(filesIn('code.txt')).toEqual(['code.txt']);
  expect(box.run('git', ['apply', '-R', '--check'], { input: box.cli(['diff']).stdout }).code).toBe(0);
  expect(agent.run('brief').stdout).toContain('ralph-hooks diff');
});

test("rollback restores a story's tree and reopens later ones, --undo reverses it, and git is untouched", () => {
  const { box, finish, done } = armed();
  const gitState = () => [box.git('rev-parse', 'HEAD', 'stash'), box.git('ls-files', '-s'), box.git('count-objects')];
  const before = gitState();
  finish('A');
  finish('B');
  box.write({ 'new/C.txt': 'never saved\n', 'key.local': 'ignored\n' });

  expect(box.cli(['progress']).stdout).toMatch(/c0 .*the start\n.*c1 .*every check passed\n.*c2 .*A passed/);
  expect(box.cli(['rollback', 'A']).stdout).toMatch(/Back at c2: A passed.*Reopened: B/s);
  expect([box.read('code.txt'), box.exists('B.txt'), box.exists('new')]).toEqual(['after A\n', false, false]);
  expect(box.read('key.local')).toBe('ignored\n');
  expect(done()).toEqual(['A']);
  expect(JSON.parse(box.read('prd.json')).userStories.map(({ passes }) => passes)).toEqual([true, false, false]);

  expect([1, 2].map(() => box.cli(['rollback', '--undo']).code)).toEqual([0, 3]);
  expect([box.read('code.txt'), box.read('new/C.txt')]).toEqual(['after B\n', 'never saved\n']);
  expect(done()).toEqual(['A', 'B']);

  box.git('clean', '-qfdx');
  expect(box.cli(['rollback', 'start']).code).toBe(0);
  expect([box.read('code.txt'), box.read('mine.txt'), done()]).toEqual(['start\n', 'untracked\n', []]);
  expect(gitState()).toEqual(before);
});

test('a rollback takes back a pass, and --prune then frees the store', () => {
  const { box, agent, finish } = armed();
  for (const id of ['A', 'B', 'C']) finish(id);
  expect(agent.stop().notice).toContain('Ralph: passed.');

  expect(box.cli(['rollback', 'B', '--json']).json).toMatchObject({ status: 'paused', reopened: ['C'] });
  expect(box.cli(['audit']).code).toBe(1);
  box.cli(['list', '--prune', '--older-than', '0']);
  expect(box.cli(['diff', '--story', 'C']).stdout).toContain('+after C');
  box.cli(['cancel']);
  box.cli(['list', '--prune', '--older-than', '0']);
  expect(readdirSync(box.folder, { recursive: true }).filter((path) => path.includes('/trees/'))).toEqual([]);
});

test.each([
  [['rollback'], 2, 'Name a story'],
  [['rollback', 'A', '--undo'], 2, 'Name a story'],
  [['rollback', '--undo'], 3, 'nothing to undo'],
  [['rollback', 'A'], 3, 'A has not passed'],
  [['rollback', 'c9'], 3, 'no story or checkpoint named c9'],
  [['diff', '--story', 'B'], 3, 'No work on B'],
])('%j is refused', (args, code, cause) => {
  const refused = armed().box.cli(args);
  expect([refused.code, refused.stderr]).toEqual([code, expect.stringContaining(cause)]);
});

test('a stuck agent is told the way back, and flipping between two trees stalls', () => {
  const { box, agent, finish } = armed();
  finish('A');
  const fail = (n) => box.write({ 'code.txt': 'broken\n', 'try.txt': `${n}\n` }) && agent.run('verify');
  fail(1);
  expect(fail(2).stdout).toContain('`ralph-hooks rollback c2` goes back to the last good tree');

  const stops = ['c2', '--undo', 'c2', '--undo', 'c2'].map((name) => agent.run('rollback', name) && agent.stop());
  expect(stops.map(({ blocked }) => blocked)).toEqual([true, true, true, true, false]);
  expect(agent.status().status).toBe('stalled');
});

test('a progress diary is not progress', () => {
  const { box, agent } = armed();
  for (let line = 1; line < 6 && box.write({ 'progress.txt': `${line}\n` }) && agent.stop().blocked; ) line++;
  expect(agent.status().status).toBe('stalled');
});

test('a loop whose worktree was merged and removed is taken up by rebind-worktree, checkpoints and all', () => {
  const box = sandbox();
  box.write({ 'code.txt': 'start\n' }).commit().git('worktree', 'add', '-q', '-b', 'feature', '../feature');
  const agent = Object.assign(new Session(box), { cwd: '../feature' });
  agent.type(`/ralph --light --verify "${CHECK}" change it`);
  box.write({ '../feature/code.txt': 'changed\n' }).git('-C', '../feature', 'commit', '-qam', 'Change it');
  box.git('merge', '-q', 'feature');
  box.git('worktree', 'remove', '--force', '../feature');
  agent.cwd = '.';

  expect(agent.stop().notice).toContain('rebind-worktree');
  expect(agent.run('rebind-worktree').stdout).toContain(`now bound to ${box.project}, on main`);
  expect(box.cli(['diff']).stdout).toContain('-start\n+changed');
  agent.run('verify');
  expect(agent.stop().notice).toContain('Ralph: passed.');
});

test('a loop that has ended is not rolled back on another branch', () => {
  const { box, finish } = armed();
  finish('A');
  box.cli(['pause']);
  box.git('switch', '-c', 'other');
  box.write({ 'other.txt': 'other\n' }).commit();

  expect(box.cli(['rollback', 'start'])).toMatchObject({ code: 3, stderr: expect.stringContaining('git switch main') });
  expect(box.exists('other.txt')).toBe(true);
});
