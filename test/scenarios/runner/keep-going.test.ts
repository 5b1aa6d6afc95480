import { expect, test } from 'vitest';
import { PASS, storyProject, WRITE } from '../../support/runner-project.ts';

const BREAK = 'echo broken > code.txt; echo $N > try.txt';
const INTAKE = `ralph-hooks start --input '{"desired_outcome":"The files exist"}'`;

test('stories that stall, ask or are blocked are set aside, the rest is reviewed, and the answer finishes it', () => {
  const box = storyProject(
    `[ $N = 1 ] && ${INTAKE}
    if grep -q "The user said" $PROMPT; then ${WRITE}; ${PASS}; exit; fi
    case $S in
      B) ${BREAK};;
      D) ${WRITE}; ralph-hooks ask "Which port?";;
      E) ${WRITE}; ralph-hooks story block E --reason "No key";;
      *) ${WRITE}; ${PASS};;
    esac`,
    ['A', 'B', 'C:B', 'D', 'E', 'F'],
  );
  const { code, stdout, all } = box.ralph(...box.flags, '--no-deslop', '--keep-going', '--stall-window', '2');

  expect(code, all).toBe(4);
  expect(stdout).toMatch(/not finished: 2 of 6 .*B stalled.*D asks: Which port\?.*E is blocked \(reported\): No key/);
  expect(stdout).toMatch(/witnessed: the architect approved.*C was not tried: it needs B/s);
  expect(stdout).not.toContain('last failure');
  expect(box.prompt(1, 'architect')).toContain('Set aside, and not under review:\n- B Write B');
  expect(box.litter()).toEqual(['M prd.json', '?? A.txt', '?? F.txt']);
  expect(box.cli(['diff', '--story', 'B']).stdout).toContain('+broken');
  expect(box.cli(['diff', '--story', 'D']).stdout).toContain('+++ b/D.txt');
  expect(box.cli(['run', '--resume', '--', '8080']).code).toBe(0);
});

test("without the flag, a stall's receipt suggests it", () => {
  const box = storyProject(`if [ $S = A ]; then ${BREAK}; else ${WRITE}; ${PASS}; fi`, ['A', 'B']);

  expect(box.night('--stall-window', '1').stdout).toContain('run --resume night --keep-going');
  expect(box.cli(['run', '--resume', '--keep-going']).stdout).toContain('not finished: 1 of 2');
  expect(box.read('code.txt')).toBe('fine\n');
});

test('a pass that breaks a check is taken back, and never becomes the good tree', () => {
  const box = storyProject(`[ $S = A ] && { ${BREAK}; }; ${WRITE}; ${PASS}`, ['A', 'B']);
  const { stdout } = box.night('--keep-going', '--commit', '--stall-window', '2');

  expect(stdout).toContain('not finished: 1 of 2');
  expect(box.prompt(2)).toContain('A was reopened');
  expect([box.read('code.txt'), box.subjects(), box.litter()]).toEqual(['fine\n', ['B: Write B'], []]);
});

test("a story that is set aside a second time does not take the user's work of the morning with it", () => {
  const box = storyProject(
    `${WRITE}; if [ $S = A ] || [ $S$N = C5 ]; then ${PASS}; else ralph-hooks story block $S --reason "No key"; fi`,
    ['A', 'B', 'C'],
  );
  expect(box.night('--keep-going', '--commit').stdout).toContain('not finished: 1 of 3');
  box.write({ 'mine.txt': 'mine\n' }).commit('Mine');

  expect(box.cli(['run', '--resume']).stdout).toContain('not finished: 2 of 3');
  expect(box.subjects()).toEqual(['A: Write A', 'Mine', 'C: Write C']);
  expect([box.git('show', '@:mine.txt'), box.exists('B.txt'), box.litter()]).toEqual(['mine', false, []]);
  expect(box.cli(['diff', '--story', 'B']).stdout).not.toContain('mine');

  expect(box.cli(['rollback', 'A']).stdout).toContain("edits that were not the agent's: mine.txt");
  box.cli(['run', '--resume']);
  expect(box.exists('mine.txt')).toBe(false);
});

test("a story that stalled before the user's commit is set aside without that commit", () => {
  const box = storyProject(`if [ $S = A ]; then ${WRITE}; ${BREAK}; else ${WRITE}; ${PASS}; fi`, ['A', 'B']);
  expect(box.night('--commit', '--stall-window', '1').stdout).toContain('stalled');
  box.write({ 'mine.txt': 'mine\n' }).git('add', 'mine.txt');
  box.git('commit', '-m', 'Mine');

  expect(box.cli(['run', '--resume', '--keep-going']).stdout).toContain('not finished: 1 of 2');
  expect(box.subjects()).toEqual(['Mine', 'B: Write B']);
  expect([box.git('show', '@:mine.txt'), box.read('code.txt'), box.litter()]).toEqual(['mine', 'fine\n', []]);
  expect(box.cli(['diff', '--story', 'A']).stdout).toMatch(/^(?!.*mine).*A\.txt/s);
});

test("--jobs is refused where it would lose edits to tracked files, which the config's `ignore` hides", () => {
  const box = storyProject(`${WRITE}; ${PASS}`, ['A', 'B']);
  box.write({ '.ralph-hooksrc.json': '{"ignore": ["docs/**"]}', 'docs/a.md': 'a\n' }).commit();

  expect(box.night('--jobs', '2')).toMatchObject({ code: 3, stderr: expect.stringContaining('docs/a.md') });
  expect(box.launches()).toBe(0);
});

test('--story does one story, and refuses one that waits for another', () => {
  const box = storyProject(`${WRITE}; ${PASS}`, ['A', 'B', 'C:A']);

  expect(box.night('--story', 'C').stderr).toContain('C depends on A');
  expect(box.night('--story', 'b').code).toBe(0);
  expect(JSON.parse(box.read('prd.json')).userStories.map(({ passes }) => passes)).toEqual([false, true, false]);
  expect(box.launches()).toBe(1);
});

test('--dry-run shows the order and what would go wrong, and writes nothing', () => {
  const box = storyProject('true', ['A', 'B:A', 'C']).write({ 'mine.txt': 'uncommitted\n' });
  const { code, stdout } = box.night('--dry-run', '--jobs', '2', '--verify', 'cd . && no-such-linter');

  expect(code).toBe(3);
  expect(stdout).toMatch(/1\. A Write A\s+1\. C Write C\s+2\. B Write B/);
  expect(stdout).toMatch(/Warnings +`no-such-linter` is not on PATH.\nProblems .*clean tree.*mine.txt/);
  expect([box.exists('.ralph-hooks'), box.git('branch'), box.launches()]).toEqual([false, '* main', 0]);
});
