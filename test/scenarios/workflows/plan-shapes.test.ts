import { readFileSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { project as session, succeeded } from '../../support/loops.ts';
import { PASS, project, storyProject, WRITE } from '../../support/runner-project.ts';
import { CLI } from '../../support/sandbox.mjs';
import { CHECK, FIX } from '../../support/sum-project.mjs';

const fixture = (name) => readFileSync(new URL(`../../fixtures/tasks/${name}`, import.meta.url), 'utf8');
const PHASES = '## Phase 1\n- [ ] T01 a\n- [ ] T02 b\n## Phase 2\n- [ ] T03 c\n- forgot the box\n';
const TERMS = ['--light', '--verify', 'test -e code.txt'];

test('a task with steps is one story, shown with its text', () => {
  const { box, agent } = session({ 'plan.md': fixture('steps.md') });
  agent.type(`/ralph --prd plan.md --light --verify "${CHECK}"`);
  box.write(FIX);
  expect(agent.run('verify').stdout).toMatch(/Story 1: Write CSV.*Quote a field that holds a comma/s);
  expect(succeeded(agent.run('story', 'pass', '1', '--evidence', 'a', '--evidence', 'b')).stdout).toContain('Story 2:');
  expect(box.read('plan.md').match(/\[x\]/g)).toHaveLength(2);
});

test('in a folder of tasks, no mark and no added story makes evidence stale', () => {
  const { box, agent } = session({ 'tasks/a.md': fixture('one-task.md'), 'tasks/b.md': '# Second\n\nWords.\n' });
  agent.type(`/ralph --prd tasks/ --light --verify "${CHECK}"`);
  const { tree } = agent.status();
  box.write({ 'tasks/a.md': fixture('one-task.md').replace('[ ]', '[x]') });
  succeeded(agent.run('story', 'pass', 'task-7', '--evidence', 'a', '--evidence', 'b'));
  succeeded(agent.run('story', 'add', 'Third', '--criterion', 'A third thing exists'));
  expect(box.read('tasks/a.md')).toContain('status: Done');
  expect(agent.status()).toMatchObject({ tree, prd_story_count: 3, prd_completed_story_count: 1 });
  expect(agent.stop().reason).not.toContain('stories-dropped');
});

describe('a later phase waits', () => {
  const files = { 'tasks.md': PHASES };

  test('under --jobs, and the preview and the arming name what was not read', () => {
    const box = project('', { files });
    const preview = box.ralph('--prd', 'tasks.md', ...TERMS, '--jobs', '4', '--dry-run', '--json').json;
    expect(preview.stories.map((wave) => wave.map(({ id }) => id))).toEqual([['T01', 'T02'], ['T03']]);
    expect(preview.warnings).toContainEqual(expect.stringContaining('"forgot the box"'));
    expect(box.cli(['start', '--prd', 'tasks.md', ...TERMS]).stdout).toContain('"forgot the box"');
    expect(box.cli(['story', 'pass', 'T03', '--evidence', 'x']).stderr).toContain('T03 depends on T01, T02');
    expect(session(files).agent.type('/ralph --prd tasks.md').notice).toContain('"forgot the box"');
  });

  test('for the merges of the jobs before it', () => {
    const box = project(`[ $S != T03 ] || cat T01.txt T02.txt > seen.txt; ${WRITE}; ${PASS}`, { files });
    succeeded(box.ralph('--prd', 'tasks.md', ...TERMS, '--jobs', '3'));
    expect(box.read('seen.txt')).toBe('T01\nT02\n');
  });

  test('under --story', () => {
    const { stderr } = project('', { files }).ralph('--prd', 'tasks.md', ...TERMS, '--story', 'T03');
    expect(stderr).toContain('T03 depends on T01, T02');
  });

  test('under --keep-going, for a story that was set aside', () => {
    const box = project(`if [ $S = T01 ]; then ralph-hooks story block $S --reason key; else ${WRITE}; ${PASS}; fi`, {
      files,
    });
    expect(box.ralph('--prd', 'tasks.md', ...TERMS, '--keep-going').all).toContain('blocked');
    expect(box.read('tasks.md')).toBe(PHASES.replace('[ ] T02', '[x] T02'));
  });
});

test('after `run --commit`, git shows nothing of ours, but a plan that somebody writes', () => {
  const box = storyProject(`${WRITE}; ${PASS}`, ['A']);
  succeeded(box.night('--commit'));
  expect(box.git('status', '--porcelain')).toBe('');
  expect(box.read(box.status().canonical_prd_path)).toContain('Write A');
  const plan = '.ralph-hooks/plans/prd-20300101T000000Z-mine.md';
  expect(box.write({ [plan]: '# Mine' }).git('status', '--porcelain', '-uall')).toBe(`?? ${plan}`);
});

describe('`story pass` on a disk that fills up', () => {
  function passWithRoom(list, room) {
    const box = project('', { files: { 'tasks.md': list } });
    succeeded(box.cli(['start', '--id', 'a', '--prd', 'tasks.md', ...TERMS]));
    const pass = (evidence) => ['story', 'pass', 'US-001', '--evidence', evidence];
    const { size } = statSync(box.path('.ralph-hooks/loops/a/ledger.jsonl'));
    const { blocks, evidence } = room(size);
    // No file may grow past this many blocks of 512 bytes.
    const limited = ['-c', `trap "" XFSZ; ulimit -f ${blocks}; exec "$@"`, 'sh', process.execPath, CLI];
    return { box, result: box.run('sh', [...limited, ...pass(evidence)]) };
  }

  test('fails, and passes nothing, when only its first line fits in the ledger', () => {
    const { box, result } = passWithRoom('- [ ] a\n', (size) => {
      const blocks = Math.ceil(size / 512) + 1;
      return { blocks, evidence: 'e'.repeat(blocks * 512 - size - 200) };
    });
    expect(result.code).toBe(3);
    expect(box.status().prd_completed_story_count).toBe(0);
  });

  test('succeeds with a warning when the PRD does not fit, and the next command ticks the box', () => {
    const list = `- [ ] a\n- [ ] b\n\n${'Words. '.repeat(10_000)}`;
    const { box, result } = passWithRoom(list, () => ({ blocks: 40, evidence: 'e' }));
    expect(result).toMatchObject({ code: 0, all: expect.stringMatching(/Warning: the story has passed.*EFBIG/) });
    expect(box.read('tasks.md')).toBe(list);
    succeeded(box.cli(['verify']));
    expect(box.read('tasks.md')).toBe(list.replace('[ ]', '[x]'));
  });
});
