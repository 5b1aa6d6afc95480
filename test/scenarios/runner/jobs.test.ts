import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { PASS, storyProject, WRITE } from '../../support/runner-project.ts';

/** Holds each story's first turn until all of them have begun, so that they must be running side by side. */
const together = (...ids) =>
  `cp $PROMPT $OUT/prompt.$S; touch $OUT/began.$S; until ls ${ids.map((id) => `$OUT/began.${id}`).join(' ')}; do sleep 0.1; done`;
const AFTER_A = 'until [ -e $OUT/project/A.txt ]; do sleep 0.1; done';
const began = (box, id) => vi.waitUntil(() => box.exists(box.outside(`began.${id}`)), { timeout: 60_000 });

test('independent stories run side by side, edits to one file merge, and a dependent story sees the result', () => {
  const box = storyProject(
    `${together('A', 'B')}; test -e ready.local || exit 1
    case $S in A) sed -i.local 1s/1/A/ code.txt;; B) sed -i.local 5s/5/B/ code.txt;; C) cp code.txt seen.txt;; esac
    ${WRITE}; ${PASS}`,
    ['A', 'B', 'C:A:B'],
    { files: { 'code.txt': '1\n2\n3\n4\n5\n', '.gitignore': '*.local\n' } },
  );
  const { code, all } = box.night('--jobs', '2', '--setup', 'touch ready.local');

  expect(code, all).toBe(0);
  expect(box.read('seen.txt')).toBe('A\n2\n3\n4\nB\n');
  expect(box.subjects().sort()).toEqual(['A: Write A', 'B: Write B', 'C: Write C']);
  expect([box.litter(), box.git('branch', '--format=%(refname:short)')]).toEqual([[], 'main\nralph/night']);
  expect(box.status().iteration).toBe(3);
  expect(box.cli(['diff', '--story', 'B']).stdout).toMatch(/^-5\n\+B$/m);
});

test('a conflict goes to the agent with its markers and both stories, and nothing is written again', () => {
  const box = storyProject(
    `if grep -q '^<<<<<<<' code.txt; then cp code.txt $OUT/seen; cp $PROMPT $OUT/resolving; sed -i '/^[<|=>]\\{7\\}/d' code.txt
    else ${together('A', 'B')}; [ $S = B ] && ${AFTER_A}; echo $S >> code.txt; ${WRITE}; fi; ${PASS}`,
    ['A', 'B'],
  );
  const { code, all } = box.night('--jobs', '2', '--setup', "! grep -q '^<<<' code.txt");

  expect(code, all).toBe(0);
  expect(box.read(box.outside('seen'))).toMatch(/^fine\n<{7} merged meanwhile\nA\n.*\n={7}\nB\n>{7} B\n$/);
  expect(box.read(box.outside('resolving'))).toMatch(
    /in code\.txt.*other side: A Write A \(A\.txt exists\).*B Write B/s,
  );
  expect(box.git('show', '@:code.txt', '@:B.txt')).toBe('fine\nA\nB\nB');
  expect({ commits: box.subjects(), turns: box.launches(), litter: box.litter() }).toEqual({
    commits: ['A: Write A', 'B: Write B'],
    turns: 3,
    litter: [],
  });
});

test('a story that is red once merged goes on from the merged tree', () => {
  const edit = '[ -e A.txt ] && touch adapted';
  const box = storyProject(`${together('A', 'B')}; [ $S = B ] && ${AFTER_A}; ${edit}; ${WRITE}; ${PASS}`, ['A', 'B']);
  const { code, all } = box.night('--jobs', '2', '--verify', 'test -e adapted -o ! -e A.txt -o ! -e B.txt');

  expect(code, all).toBe(0);
  expect(box.read(box.outside('prompt.B'))).toContain('once it was merged');
  expect([box.subjects(), box.launches(), box.litter()]).toEqual([['A: Write A', 'B: Write B'], 3, []]);
});

test("an edit follows another story's rename, and a job's own commits are merged too", () => {
  const box = storyProject(
    `${together('A', 'B')}
    if [ $S = A ]; then git mv code.txt moved.txt; else ${AFTER_A}; echo 6 >> code.txt; fi
    ${WRITE}; git add -A; git commit -qm mine; ${PASS}`,
    ['A', 'B'],
    { files: { 'code.txt': '1\n2\n3\n4\n5\n' } },
  );

  expect(box.night('--jobs', '2').code).toBe(0);
  expect(box.git('show', '@:moved.txt')).toBe('1\n2\n3\n4\n5\n6');
  expect([box.subjects(), box.launches(), box.litter()]).toEqual([['A: Write A', 'B: Write B'], 2, []]);
});

test("a job cannot reach the user's stash or ignored files, and their new file is in no commit", () => {
  const box = storyProject(
    `git stash pop; git stash clear; cat .env > $OUT/env; echo changed > data.db; : > .gitignore
    echo mine > $OUT/project/notes.md; ${WRITE}; ${PASS}`,
    ['A'],
    { files: { '.gitignore': '.env\ndata.db\n' } },
  );
  box.write({ 'code.txt': 'stashed\n' }).git('stash');
  box.write({ '.env': 'DATABASE_URL=postgres://localhost/shop\n', 'data.db': 'rows\n' });
  const { code, stdout } = box.night('--jobs', '2');

  expect(code, stdout).toBe(0);
  expect(box.git('stash', 'show', '-p')).toContain('+stashed');
  expect(box.read(box.outside('env'))).not.toContain('localhost');
  expect(box.read('.env') + box.read('data.db')).toBe('DATABASE_URL=postgres://localhost/shop\nrows\n');
  expect(box.git('show', '--format=', '--name-only').split('\n')).toEqual(['.gitignore', 'A.txt', 'prd.json']);
  expect(stdout).toContain('Jobs cannot reach the database server');
  expect(stdout).toMatch(/no longer does.*: \.env, data\.db\n.*not the agent's: notes\.md/);
});

test.each([
  ['in the project', '.venv'],
  ['outside it', '../venv'],
])("with an editable install %s, a job's checks test the job's code", (_, venv) => {
  const box = storyProject(`echo "n = $N" > src/shop.py; ${WRITE}; ${PASS}`, ['A'], {
    files: { 'src/shop.py': 'n = 0\n', '.gitignore': '.venv\n' },
  });
  box.run('/usr/bin/python3', ['-m', 'venv', '--without-pip', venv]);
  const python = `${venv === '.venv' ? venv : box.path(venv)}/bin/python`;
  const packages = box.run(python, ['-c', 'import site; print(site.getsitepackages()[0])']).stdout.trim();
  box.write({ [`${packages}/shop.pth`]: `${box.path('src')}\n` });

  expect(box.night('--jobs', '2', '--verify', `${python} -B -c "import shop; assert shop.n != 1"`).code).toBe(0);
  expect(box.git('log', '--format=%s', '-Sn = 1')).toBe('');
  expect(box.git('show', '@:src/shop.py')).toBe('n = 2');
});

test('tracked files in the folders of tools are merged, and what stays in the copy is named', () => {
  const box = storyProject(
    `echo new | tee .idea/style.xml fixtures/node_modules/a.js local.cfg; mkdir .vs; touch .vs/state; ${WRITE}; ${PASS}`,
    ['A'],
    { files: { '.idea/style.xml': 'old\n', 'fixtures/node_modules/a.js': 'old\n', '.gitignore': 'local.cfg\n' } },
  );

  expect(box.night('--jobs', '2').stdout).toContain("only in a job's copy, which is gone: .vs/state, local.cfg");
  expect(box.git('show', '@:.idea/style.xml', '@:fixtures/node_modules/a.js')).toBe('new\nnew');
});

test('pause stops every job and keeps its work, from which the resumed run goes on', async () => {
  const box = storyProject(`[ -e $S.txt ] && { ${PASS}; exit; }; ${WRITE}; ${together('A', 'B')}; sleep 99`, [
    'A',
    'B',
  ]);
  const { done } = box.startNight('--jobs', '2');
  await Promise.all([began(box, 'A'), began(box, 'B')]);

  expect(box.status().jobs.sort()).toEqual(['A', 'B']);
  expect(box.cli(['rollback', 'start']).stderr).toContain('Stop it first');
  box.cli(['pause']);
  expect([(await done).code, box.litter()]).toEqual([4, []]);
  expect(box.cli(['run', '--resume']).code).toBe(0);
});

test('Ctrl-C while a merge is being checked leaves the story finished', async () => {
  const box = storyProject(`${together('A', 'B')}; [ $S = B ] && ${AFTER_A}; ${WRITE}; ${PASS}`, ['A', 'B']);
  const [checking, resumed] = ['began.merge', 'resumed'].map(box.outside);
  const slow = `if ls A.txt B.txt && [ ! -e ${resumed} ]; then touch ${checking}; sleep 99; exit 1; fi`;
  const { child, done } = box.startNight('--jobs', '2', '--verify', slow);
  await began(box, 'merge');
  child.kill('SIGINT');
  await done;

  expect(box.write({ [resumed]: '' }).cli(['run', '--resume']).code).toBe(0);
  expect([box.subjects(), box.launches(), box.litter()]).toEqual([['A: Write A', 'B: Write B'], 2, []]);
});

test('a story that was rolled back is done afresh', () => {
  const box = storyProject(`echo $N >> A.txt; ${PASS}`, ['A']);
  box.night('--jobs', '2');
  box.cli(['rollback', 'start']);

  expect([box.cli(['run', '--resume']).code, box.git('show', '@:A.txt'), box.litter()]).toEqual([0, '2', []]);
});

async function killedInJob() {
  const box = storyProject(`${WRITE}; ${together('A')}; sleep 99`, ['A']);
  const { child, done } = box.startNight('--jobs', '2');
  await began(box, 'A');
  child.kill('SIGKILL');
  await done;
  return box;
}

test('cancel after a kill saves the attempts and removes the worktrees', async () => {
  const box = await killedInJob();

  expect([box.cli(['cancel']).code, box.litter()]).toEqual([0, []]);
  expect(box.cli(['diff', '--story', 'A']).stdout).toContain('+A');
});

test("a job's loop is removed though the kill came before the run's ledger named it", async () => {
  const box = await killedInJob();
  const ledgers = readdirSync(box.folder, { recursive: true }).filter((path) => path.endsWith('/night/ledger.jsonl'));
  for (const path of ledgers.map(box.outside))
    box.write({ [path]: box.read(path).replace(/^.*"state":"working"[\s\S]*/m, '') });

  expect([ledgers.length, box.cli(['cancel']).code, box.litter()]).toEqual([2, 0, []]);
  expect(box.cli(['progress']).stdout).not.toContain('has a copy');
});

test.each([
  [['--max-iterations', '2'], 'the budget of 2 iterations is spent', 1],
  [[], 'waiting: A: Which port?', 1],
  [['--keep-going'], 'not finished: 2 of 3', 2],
])('with %j the whole run ends, and what was finished is merged', (flags, ending, commits) => {
  const asks = flags[0] === '--max-iterations' ? 'true' : 'ralph-hooks ask "Which port?"';
  const box = storyProject(`${together('A', 'B')}; ${WRITE}; if [ $S = A ]; then ${asks}; else sleep 2; ${PASS}; fi`, [
    'A',
    'B',
    'C:B',
  ]);

  expect(box.night('--jobs', '2', ...flags).stdout).toContain(ending);
  expect([box.subjects().length, box.exists('A.txt'), box.litter()]).toEqual([commits, false, []]);
});

test.each([
  ['exit 7', '--setup exited 7'],
  ['touch extra.txt', '--setup changed extra.txt'],
])('the setup `%s` pauses the run before any agent starts', (setup, cause) => {
  const box = storyProject('true', ['A']);

  expect(box.night('--jobs', '2', '--setup', setup).stdout).toContain(cause);
  expect([box.launches(), box.litter()]).toEqual([0, []]);
});
