import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { armed, expectBlock, expectPass, project, succeeded } from '../../support/loops.ts';
import { CHECK, CLEANUP, FIX, INTAKE } from '../../support/sum-project.mjs';

const story = (id, more = {}) => ({
  id,
  title: `Story ${id}`,
  acceptanceCriteria: ['Tests pass'],
  passes: false,
  ...more,
});
const prdOf = (...userStories) => `${JSON.stringify({ name: 'Arithmetic', owner: 'kept', userStories }, null, '\t')}\n`;
const THREE = prdOf(
  story('A', { priority: 2 }),
  story('B', { priority: 1, dependsOn: ['A'] }),
  story('C', { priority: 3 }),
);
const pass = (agent, id) => agent.run('story', 'pass', id, '--evidence', 'seen');

function withPrd(content = THREE, flags = '--light') {
  const { box, agent } = project({ 'prd.json': content });
  const arming = agent.type(`/ralph --prd prd.json ${flags} --verify "${CHECK}"`);
  return { box, agent, arming };
}

test('a PRD runs by priority and dependency, is written back, and passes the gate next time', () => {
  const { box, agent } = withPrd(`\ufeff${THREE.replaceAll('\n', '\r\n')}`, '');
  const before = box.read('prd.json');
  const status = agent.status();
  expect(status).toMatchObject({
    task: 'Arithmetic',
    prd_mode: true,
    required_prd_json_path: 'prd.json',
    prd_story_count: 3,
    prd_completed_story_count: 0,
    prd_startup_gate: 'passed',
  });
  expect(status.canonical_prd_path).toMatch(/^\.ralph-hooks\/plans\/prd-\d{8}T\d{6}Z-arithmetic\.md$/);
  expect(box.read(status.canonical_prd_path)).toContain('Story B');

  agent.run('start', { desired_outcome: 'All three' });
  box.write(FIX);
  expect(agent.run('verify').stdout).toContain('Story A:');
  expect(pass(agent, 'B').stderr).toContain('B depends on A');
  expect(pass(agent, 'A').stdout).toContain('Story B:');
  expect(box.read('prd.json')).toBe(before.replace('false', 'true'));
  expect(pass(agent, 'B').stdout).toContain('Story C:');
  pass(agent, 'C');
  expect(agent.status().stories.map(({ files }) => files)).toEqual([['sum.js'], [], []]);
  // The cross runs were not made while several stories were open.
  expect(agent.run('record', CLEANUP).stdout).toContain('verify');
  agent.run('verify');
  agent.review();
  succeeded(agent.run('complete'));
  expectPass(agent);
  expect(box.cli(['audit']).code).toBe(0);
  expect(box.read('prd.json')).not.toContain('"status"');

  expect(agent.type('/ralph --prd prd.json').notice).toContain('3 of 3 stories done');
  expect(readdirSync(box.path('.ralph-hooks/plans'))).toHaveLength(1);
});

test('the default file is used when the word after --prd is no path', () => {
  const { box, agent } = project({ '.ralph-hooks/prd.json': THREE });
  agent.type('/ralph --prd build it');
  expect(agent.status()).toMatchObject({ task: 'build it', required_prd_json_path: '.ralph-hooks/prd.json' });
  expect(box.cli(['start', '--prd', 'ship', 'it', '--json']).json).toMatchObject({
    task: 'ship it',
    prd_story_count: 3,
  });
});

describe('the startup gate', () => {
  test.each([
    ['{\n"userStories": [\n}', /prd\.json is not valid JSON at line 3/],
    [prdOf(), /is empty/],
    ['{"name":"x"}', /stories/],
    [prdOf(story('A', { passes: true }), story('B')), /marks A as done.*--reopen.*--trust-done/],
  ])('refuses %j, and leaves it as it is', (content, cause) => {
    const { box, arming } = withPrd(content);
    expect(arming.reason).toMatch(cause);
    expect(box.read('prd.json')).toBe(content);
    expect(box.exists('.ralph-hooks')).toBe(false);
  });

  test('refuses a missing file', () => {
    expect(project().box.cli(['start', '--prd'])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('.ralph-hooks/prd.json'),
    });
  });

  test('--reopen does an unapproved story again', () => {
    const { box, agent } = withPrd(prdOf(story('A', { passes: true })), '--reopen');
    expect(agent.status().prd_completed_story_count).toBe(0);
    expect(box.read('prd.json')).toBe(prdOf(story('A')));
  });

  test('--trust-done keeps it, labelled reported', () => {
    const { box, agent } = withPrd(prdOf(story('A', { passes: true })), '--light --trust-done');
    box.write(FIX);
    agent.run('verify');
    expect(expectPass(agent)).toContain('A Story A (reported: marked done in the PRD, and taken on trust)');
  });
});

describe('the ledger is the truth', () => {
  test.each([
    ['flips every `passes`', THREE.replaceAll('false', 'true'), /stories: no evidence for A, B/],
    ['drops a story', prdOf(story('A'), story('B', { dependsOn: ['A'] })), /stories-dropped: .*C/],
    ['rewords a criterion', THREE.replace('Tests pass', 'Anything'), /stories-dropped: .*A/],
    ['breaks the file', '{', /stories-dropped/],
  ])('the stop is blocked when the agent %s', (_, edited, cause) => {
    const { box, agent } = withPrd();
    box.write({ ...FIX, 'prd.json': edited });
    agent.run('verify');
    expectBlock(agent, cause);
  });

  test('a story that the user adds to the file joins the loop, and a waived drop leaves it', () => {
    const { box, agent } = withPrd(prdOf(story('A'), story('B')));
    box.write({ 'prd.json': prdOf(story('A'), story('N')) });
    succeeded(agent.run('waive', 'stories-dropped', '--reason', 'The user took it out'));
    expect(agent.status().stories.map(({ id }) => id)).toEqual(['A', 'N']);
  });

  test('a loop without --prd keeps a file of its own', () => {
    const { box, agent } = armed();
    const { id } = agent.run('start', INTAKE, '--json').json;
    const path = `.ralph-hooks/loops/${id}/prd.json`;
    expect(JSON.parse(box.read(path))).toEqual({
      schemaVersion: 1,
      goal: 'fix the failing test',
      stories: [{ id: 'US-001', ...INTAKE.stories[0], passes: false }],
    });
    box.write({ [path]: box.read(path).replace('is 5', 'is a number').replace('false', 'true') });
    expectBlock(agent, /stories: no evidence.*stories-dropped/s);
  });
});

test('a blocked story is set aside, and when only such are left the loop is blocked', () => {
  const { box, agent } = withPrd();
  box.write(FIX);
  expect(agent.run('story', 'block', 'A', '--reason', 'No key').stdout).toContain('Story C:');
  expect(pass(agent, 'C').stdout).toContain('not finished, blocked: only blocked stories are left (A: No key)');
  agent.stop();
  expect(agent.type('/ralph resume').context).toContain('Story A:');
});

test('a file of 300 KB and 200 stories is shown one story at a time', () => {
  const stories = Array.from({ length: 200 }, (_, n) => story(`S-${n}`, { description: 'word '.repeat(300) }));
  const { box, agent } = withPrd(prdOf(...stories));
  expect(box.read('prd.json').length).toBeGreaterThan(300_000);
  box.write(FIX);
  for (const text of [pass(agent, 'S-0').stdout, agent.run('next').stdout, agent.stop().reason]) {
    expect(text.match(/^Story /gm)).toHaveLength(1);
    expect(text.length).toBeLessThan(2000);
  }
});

describe('a task list of another kind', () => {
  const fixture = (name) => readFileSync(new URL(`../../fixtures/tasks/${name}`, import.meta.url), 'utf8');

  test.each([
    ['fix_plan.md', 'US-002', '[ ] Export', '[x] Export'],
    ['tagged-tasks.json', '3', /pending/g, 'done'],
    ['tasks.yaml', 'create', /false\n$/, 'true\n'],
  ])('%s is offered, marked and watched through the hooks', (name, first, open, done) => {
    const { box, agent } = project({ [name]: fixture(name), '.ralph-hooks/prd.json': THREE });
    agent.type(`/ralph --prd @${name} --trust-done --light --verify "${CHECK}"`);
    box.write(FIX);
    expect(agent.run('verify').stdout).toContain(`Story ${first}:`);
    const { tree } = agent.status();
    succeeded(pass(agent, first));
    expect(box.read(name)).toBe(fixture(name).replace(open, done));
    expect(agent.status()).toMatchObject({ tree, required_prd_json_path: name });
    box.write({ [name]: box.read(name).replace(/(Export|Query)/g, 'Skip') });
    expectBlock(agent, /stories-dropped/);
  });

  test('a box ticked by hand closes nothing, and an unknown mark is named', () => {
    const { box, agent } = project({ 'todo.md': '- [~] Sum\n' });
    expect(agent.type(`/ralph --prd todo.md --light --verify "${CHECK}"`).notice).toContain('unknown mark [~]');
    box.write({ ...FIX, 'todo.md': '- [x] Sum\n' });
    agent.run('verify');
    expectBlock(agent, /US-001/);
  });

  test.each([
    ['missing.md', /no PRD at .*missing\.md/],
    ['notes.txt', /notes\.txt has no checklist/],
    ['TODO', /write: --prd \.\/TODO/],
  ])('--prd %s never arms the default file', (name, cause) => {
    const { box, agent } = project({ '.ralph-hooks/prd.json': THREE, 'notes.txt': 'words', TODO: '- [ ] Sum' });
    expect(agent.type(`/ralph --prd ${name}`).reason).toMatch(cause);
    expect(box.cli(['start', '--prd', name]).stderr).toMatch(cause);
  });
});

test('a kill in the middle of its write leaves a file that changes no tree, and that the next write removes', () => {
  const { box, agent } = withPrd();
  box.write(FIX);
  succeeded(agent.run('verify'));
  const killer = `${box.home}/kill.cjs`;
  box.write({
    [killer]: `const fs = require('node:fs'), { renameSync } = fs;
fs.renameSync = (from, to) => (to.endsWith('prd.json') ? process.kill(process.pid, 'SIGKILL') : renameSync(from, to));`,
  });
  const partials = () => readdirSync(box.project).filter((name) => name.startsWith('prd.json.'));
  box.cli(['story', 'pass', 'A', '--evidence', 'seen'], { env: { NODE_OPTIONS: `--require ${killer}` } });
  expect([partials().length, box.read('prd.json')]).toEqual([1, THREE]);

  const ofLiveWriter = `prd.json.${process.pid}.ralph-partial`;
  box.write({ [ofLiveWriter]: '' });
  succeeded(pass(agent, 'B'));
  expect(partials()).toEqual([ofLiveWriter]);
  expect(JSON.parse(box.read('prd.json')).userStories.map(({ passes }) => passes)).toEqual([true, true, false]);
});
