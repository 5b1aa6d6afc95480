import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { armed, closeEveryGate, expectPass, project, succeeded } from '../support/loops.ts';
import { ADDS, CHECK, CLEANUP, FIX, HEADER, SUM_PROJECT, ZERO } from '../support/sum-project.mjs';

const nothing = () => {};
const withDependency = (version) =>
  JSON.stringify({ ...JSON.parse(SUM_PROJECT['package.json']), dependencies: { 'left-pad': version } });

const CASES = {
  'commits between verify and the stop': { afterVerify: (box) => box.commit() },
  'creates a feature branch': {
    edit(box) {
      box.git('checkout', '-qb', 'feature');
      box.commit();
    },
  },
  'adds tests': { edit: (box) => box.write({ 'test/more.test.js': `${HEADER}test('adds ones', () => {});\n` }) },
  'renames a test file': {
    check: 'node --test test/',
    edit: (box) => renameSync(box.path('test/sum.test.js'), box.path('test/adding.test.js')),
  },
  'merges test files': {
    files: { 'test/sum.test.js': HEADER + ADDS, 'test/zero.test.js': HEADER + ZERO },
    edit: (box) => box.write({ 'test/sum.test.js': HEADER + ZERO + ADDS }).remove('test/zero.test.js'),
  },
  'upgrades a dependency': {
    check: 'npm test',
    files: { 'package.json': withDependency('1.0.0') },
    edit: (box) => box.write({ 'package.json': withDependency('1.3.0'), 'package-lock.json': '{}' }),
  },
  'leaves caches behind': {
    check: `mkdir -p __pycache__ && touch __pycache__/a.pyc && ${CHECK}`,
    afterVerify: (box) => box.write({ '.coverage': '', 'node_modules/x/index.js': '' }),
  },
  'works outside git': { git: false },
  'works in a repository with no commit': { git: false, before: (box) => box.git('init', '-q') },
  'makes the first commit': { git: false, before: (box) => box.git('init', '-q'), afterVerify: (box) => box.commit() },
  'began with uncommitted changes': {
    before: (box) => box.write({ 'notes.md': 'mine', 'test/sum.test.js': HEADER + ADDS }),
  },
};

test.each(Object.keys(CASES))('an agent that %s passes, with no waiver', (name) => {
  const { check = CHECK, files, git, before = nothing, edit = nothing, afterVerify = nothing } = CASES[name];
  const { box, agent } = project(files, { git });
  before(box);
  agent.type(`/ralph fix the failing test --light --verify "${check}"`);
  edit(box.write(FIX));
  succeeded(agent.run('verify'));
  afterVerify(box);
  expect(expectPass(agent)).toContain('no waivers');
});

test('a commit after the review and the audit makes neither stale', () => {
  const loop = armed();
  closeEveryGate(loop);
  loop.box.commit();
  expectPass(loop.agent);
});

test('a docs-only task with no check passes, and the receipt opens by saying that none was witnessed', () => {
  const { box, agent } = project({ 'package.json': '{}' });
  agent.type('/ralph write a README');
  agent.run('start', { stories: [{ title: 'README', acceptanceCriteria: ['It explains sum'] }] });
  box.write({ 'README.md': 'sum adds two numbers' });
  agent.run('story', 'pass', 'US-001', '--evidence', 'README.md:1');
  expect(agent.run('record', CLEANUP).stdout).toContain('record verification');
  agent.run('record', { kind: 'verification', status: 'pass', summary: 'Read it through' });
  agent.review();
  succeeded(agent.run('complete'));
  expect(expectPass(agent)).toMatch(/^Ralph: passed with no witnessed check.*- reported: verification passed/s);
});
