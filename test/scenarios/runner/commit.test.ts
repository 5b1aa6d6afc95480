import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PASS, prd, storyProject, WRITE } from '../../support/runner-project.ts';

const filesOf = (box, commit) => box.git('show', '--format=', '--name-only', commit).split('\n');
const withHook = (box, script) => {
  box.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${script}\n` });
  chmodSync(box.path('.git/hooks/pre-commit'), 0o755);
  return box;
};

test("each story gets its own commit on the PRD's branch, even two from one turn, with none of our files", () => {
  const named = JSON.stringify({ branchName: 'feature/files', ...JSON.parse(prd('A', 'B', 'C')['prd.json']) });
  const box = storyProject(
    `ralph-hooks start --input '{"desired_outcome":"The files exist"}'
    mkdir -p __pycache__; touch __pycache__/x.pyc
    if [ $S = A ]; then ${WRITE}; rm code.txt; ${PASS}; S=B; fi; ${WRITE}; ${PASS}; echo late >> $S.txt`,
    [],
    { files: { 'prd.json': named } },
  );
  const { code, all } = box.ralph(...box.flags, '--no-deslop', '--commit');

  expect(code, all).toBe(0);
  expect(box.git('branch', '--show-current')).toBe('feature/files');
  expect(box.subjects()).toEqual(['A: Write A', 'B: Write B', 'C: Write C']);
  expect(['@~2', '@~', '@'].map((commit) => filesOf(box, commit))).toEqual([
    ['A.txt', 'code.txt'],
    ['B.txt', 'prd.json'],
    ['C.txt', 'prd.json'],
  ]);
  expect(box.git('log', '-1', '--format=%an')).toBe('Test');
  expect(box.litter()).toEqual(['?? __pycache__/']);
  expect(box.cli(['audit']).code).toBe(0);
});

test.each([['--commit'], ['--jobs', '2']])(
  'with %s, the story that passes as the loop ends is committed',
  (...flags) => {
    const agent = `if [ $S = A ]; then ralph-hooks story block A --reason "No key"; else ${WRITE}; ${PASS}; fi`;
    const box = storyProject(agent, ['A', 'B']);

    expect(box.night(...flags).stdout).toContain('only blocked stories are left (A: No key)');
    expect([box.subjects(), box.litter()]).toEqual([['B: Write B'], []]);
  },
);

test('a dirty tree is refused before anything changes', () => {
  const box = storyProject('true', ['A']).write({ 'code.txt': 'mine\n' });

  expect(box.night('--commit').stderr).toMatch(/needs a clean tree.*code.txt/);
  expect([box.git('branch'), box.exists('.ralph-hooks')]).toEqual(['* main', false]);
});

test("a git hook's complaint goes back to the agent, and its formatting is kept", () => {
  const box = storyProject(`echo $N > A.txt; ${PASS}`, ['A']);
  withHook(box, 'grep -q 1 A.txt && { echo "A.txt: no ones"; exit 1; }; echo formatted > A.txt; git add A.txt');

  expect(box.night('--commit').code).toBe(0);
  expect(box.prompt(2)).toContain('A.txt: no ones');
  expect([box.subjects(), box.git('show', '@:A.txt'), box.litter()]).toEqual([['A: Write A'], 'formatted', []]);
});

test('a hook that always refuses blocks the run, which goes on only on its own branch', () => {
  const box = withHook(storyProject(`${WRITE}; ${PASS}`, ['A']), 'exit 1');

  expect(box.night('--commit').stdout).toContain('A is done but not committed');
  box.remove('.git/hooks/pre-commit');
  box.git('switch', '-q', 'main');
  expect(box.cli(['run', '--resume']).stderr).toContain('git switch ralph/night');
  box.git('switch', '-q', 'ralph/night');
  expect([box.cli(['run', '--resume']).code, box.subjects()]).toEqual([0, ['A: Write A']]);
});
