// Ordinary conditions of real machines and projects.
import { mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  armed,
  closeEveryGate,
  expectBlock,
  expectPass,
  ledgerPath,
  light,
  minutesLater,
  project,
  succeeded,
} from '../support/loops.ts';
import { testWith, withRunners } from '../support/runners.ts';
import { CHECKOUT, CLI } from '../support/sandbox.mjs';
import { CHECK, FIX, HEADER, INTAKE, ZERO } from '../support/sum-project.mjs';

const tool = (name) => join(CHECKOUT, 'node_modules/.bin', name);

test.each([
  ['prettier', `${tool('prettier')} --check .`, `${tool('prettier')} --write .`],
  ['prettier with --config', `${tool('prettier')} --config .prettierrc --check .`, `${tool('prettier')} --write .`],
  ['biome', `${tool('biome')} format .`, `${tool('biome')} format --write .`],
])('%s does not trip on our files', (_, check, format) => {
  const { box, agent } = project({ '.prettierrc': '{ "useTabs": true }\n' });
  succeeded(box.run('sh', ['-c', format]));
  agent.type(`/ralph *  tidy   up --verify "${check}"`);
  agent.run('start', INTAKE);
  succeeded(agent.run('verify'));
});

testWith('eslint')('nor does an ESLint that reads Markdown', () => {
  const config = `module.exports = [{ files: ['**/*.md'], processor: { preprocess: () => ['!'], postprocess: (it) => it.flat() } }];\n`;
  const { box, agent } = project({ 'eslint.config.js': config });
  withRunners(box, 'eslint').commit();
  agent.type('/ralph tidy up --verify "node_modules/.bin/eslint ."');
  agent.run('start', INTAKE);

  expect(box.run('node_modules/.bin/eslint', ['.']).stdout).toContain('.ralph-hooks');
  succeeded(agent.run('verify'));
});

test('a search for an old name fails, and passes once the name is gone', () => {
  const { box, agent } = project({ 'src/a.js': 'OLD_NAME' });
  agent.type('/ralph rename OLD_NAME --light --verify "! grep -rn OLD_NAME ."');
  expect(agent.run('verify').code).toBe(1);
  box.write({ 'src/a.js': 'NEW_NAME' });
  succeeded(agent.run('verify'));
  expect(agent.type('/ralph again --verify "! rg --hidden OLD_NAME"').notice).toContain("--glob '!.ralph-hooks'");
});

test('a run that changes the tree is named at the stop, and three in a row stall the loop', () => {
  const { agent } = light('--verify "date +%N > stamp.snap; test -f sum.js"', FIX);
  expect(agent.run('verify', '--only', '2').stdout).not.toContain('.gitignore');
  expectBlock(agent, /does not count, as stamp\.snap changed/);
  expect([1, 2].map(() => agent.run('verify').code)).toEqual([1, 4]);
});

test('stale evidence names the file that made it so', () => {
  const loop = armed();
  closeEveryGate(loop);
  loop.box.write({ 'notes.txt': '' });
  expectBlock(loop.agent, /architect: not reviewed since notes\.txt changed/);
});

test('a night asleep is not running time', () => {
  const { box, agent } = light();
  agent.env = minutesLater(box, 9 * 60);
  expectBlock(agent, /ITERATION 1/);
  expect(agent.status().running_seconds).toBeLessThan(600);
});

test('an open conflict holds the loop, and verify still runs', () => {
  const { box, agent } = light('', { 'notes.md': 'one\n' });
  box.git('checkout', '-qb', 'other');
  box.write({ 'notes.md': 'two\n' }).commit().git('checkout', '-q', 'main');
  box.write({ ...FIX, 'notes.md': 'three\n' }).commit();
  expect(box.run('git', ['rebase', 'other']).code).toBe(1);
  succeeded(agent.run('verify'));
  expectBlock(agent, /conflict left open in notes\.md/);
  box.write({ 'notes.md': 'both\n' }).git('add', 'notes.md');
  agent.run('verify');
  expectPass(agent);
});

test('a huge file is named once', () => {
  const { box, agent } = light();
  box.run('truncate', ['-s', '2G', 'dump.bin']);
  expect(agent.stop().notice).toContain('dump.bin (large)');
  expect(agent.stop().notice).toBeUndefined();
});

test('a lock that is dated in the future does not stop cancel', () => {
  const { box, agent } = light();
  const lock = box.path(`${ledgerPath(agent)}.lock`);
  mkdirSync(lock);
  utimesSync(lock, new Date(), new Date(Date.now() + 86_400_000));
  succeeded(box.cli(['cancel']));
});

test.each([
  ['the temporary folder is gone', (box) => box.remove(box.env.TMPDIR)],
  // Root can write anywhere, but not below a file.
  ['the home folder cannot be written', (box) => box.write({ [`${box.home}/.local`]: '' })],
])('a loop passes when %s', (_, spoil) => {
  const { box, agent } = project();
  spoil(box);
  expect(agent.type(`/ralph fix it --light --verify "${CHECK}"`).notice).toContain('armed');
  expectBlock(agent, /ITERATION 1/);
  box.write(FIX);
  succeeded(agent.run('verify'));
  expect(expectPass(agent)).toContain('adds two numbers');
});

test('an endless --input is refused at the limit', () => {
  const { box } = project();
  expect(box.run('sh', ['-c', `yes | node ${CLI} start --input -`]).stderr).toContain('over 8 MB');
});

test("an escape in a test's name stays text", () => {
  const named = "test('red \x1b[31m alert', () => {});\n";
  const { box, agent } = light('', { 'test/sum.test.js': HEADER + ZERO + named });
  box.write({ 'test/sum.test.js': HEADER + ZERO });
  expect(expectBlock(agent, /alert/)).not.toContain('\x1b');
  expect(agent.begin('compact').context).not.toContain('\x1b');
});

test('a write that the disk cuts short leaves the task list as it was', () => {
  const list = `- [ ] Make sum add\n\n${'Some prose.\n'.repeat(20_000)}`;
  const { box, agent } = light('--prd tasks.md', { 'tasks.md': list });
  const [{ id }] = agent.status().stories;
  const limited = box.run('bash', ['-c', `trap '' XFSZ; ulimit -f 100; node ${CLI} story pass ${id} --evidence seen`]);
  expect(limited.stderr).toContain('the story has passed, but a file could not be written yet');
  expect(box.read('tasks.md')).toBe(list);
});
