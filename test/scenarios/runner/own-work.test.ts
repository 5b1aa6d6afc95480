import { chmodSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { PASS, prd, storyProject, WRITE } from '../../support/runner-project.ts';

const BLOCK = 'ralph-hooks story block $S --reason "No key"';
const LINES = '1\n2\n3\n4\n5\n6\n7\n';
const everCommitted = (box) => [...new Set(box.git('log', '--format=', '--name-only', 'main..').split('\n'))].sort();
const executable = (box, files) => {
  for (const name of Object.keys(box.write(files) && files)) chmodSync(box.path(name), 0o755);
  return box;
};
/** A check during which `script` runs once in the real project, as the user would, after story A is written. */
const meanwhile = (box, script) =>
  `if [ -e A.txt ] && mkdir ${box.outside('once')} 2>/dev/null; then cd ${box.project}; ${script}; fi; test -e code.txt`;

test('what was ignored is never committed, though the agent overwrites .gitignore', () => {
  const box = storyProject(
    `echo late > sub/late.cfg; echo '*.log' > .gitignore; rm sub/.gitignore; : > .git/info/exclude; git add -A; ${WRITE}; ${PASS}`,
    ['A'],
    { files: { '.gitignore': 'local.ini\nuploads/\n', 'sub/.gitignore': '*.cfg\n' } },
  );
  box.write({ '.git/info/exclude': 'notes\n', notes: 'mine\n', 'local.ini': 'mine\n', 'uploads/a.png': 'mine\n' });
  const { stdout } = box.night('--commit');

  expect(everCommitted(box)).toEqual(['.gitignore', 'A.txt', 'prd.json', 'sub/.gitignore']);
  expect(stdout).toContain('before you `git add`): local.ini, notes, sub/late.cfg, uploads/');
  expect(box.read('local.ini')).toBe('mine\n');
  expect(box.read('.ralph-hooks/loops/night/receipt.md')).toContain('uploads/');
  expect(box.cli(['diff']).stdout + box.cli(['diff', '--story', 'A']).stdout).not.toContain('mine');
});

test('a secret stays where it is, whether its story passes or is set aside', () => {
  const box = storyProject(
    `${WRITE}; case $S in
      A) echo site.cfg > .gitignore; echo secret | tee site.cfg .env.local; ${BLOCK};;
      B) echo "const t = 'ghp_${'a1'.repeat(18)}'" > token.js; echo KEY= > .env.example; ${PASS};;
    esac`,
    ['A', 'B'],
  );
  const { stdout } = box.night('--commit', '--keep-going');

  expect(everCommitted(box)).toEqual(['.env.example', 'B.txt', 'prd.json']);
  expect(box.litter()).toEqual(['?? .env.local', '?? site.cfg', '?? token.js']);
  expect(stdout).toMatch(/looks like a secret: \.env\.local, token\.js\n.*no longer does.*: site\.cfg/);
});

test("the user's edits before a resume stay uncommitted and staged, even in a file of the story", () => {
  const box = storyProject(
    `if [ $N = 1 ]; then sed -i 1s/1/A/ code.txt; ralph-hooks ask Why; else sed -i 4s/4/A/ code.txt; ${WRITE}; ${PASS}; fi`,
    ['A'],
    { files: { 'code.txt': LINES } },
  );
  box.night('--commit');
  box.write({ '.env': 'KEY=1\n', 'staged.md': 'mine\n', 'code.txt': box.read('code.txt').replace('7', 'mine') });
  box.git('add', 'staged.md');
  const { code, stdout } = box.cli(['run', '--resume', '--', 'Because']);

  expect(code, stdout).toBe(0);
  expect(box.git('show', '@:code.txt')).toBe('A\n2\n3\nA\n5\n6\n7');
  expect(box.read('code.txt')).toBe('A\n2\n3\nA\n5\n6\nmine\n');
  expect(box.litter()).toEqual(['M code.txt', 'A  staged.md', '?? .env']);
  expect(stdout).toContain("not the agent's: code.txt, staged.md");
});

test("during a check, the user's edit is theirs and a formatter's is the story's", () => {
  const box = storyProject(`${WRITE}; ${PASS}`, ['A']);
  const format = 'if [ -e A.txt ]; then echo formatted > A.txt; echo made > A.snap; fi';
  const { code, all } = box.night('--commit', '--verify', `${format}; ${meanwhile(box, 'echo mine >> code.txt')}`);

  expect(code, all).toBe(0);
  expect(box.git('show', '@:A.txt', '@:A.snap', '@:code.txt')).toBe('formatted\nmade\nfine');
  expect(box.litter()).toEqual(['M code.txt']);
});

test("after a kill, what the agent wrote is the story's and what came later is not", async () => {
  const box = storyProject(`if [ $N = 1 ]; then ${WRITE}; sleep 99; fi; ${PASS}`, ['A']);
  const { child, done } = box.startNight('--commit');
  await vi.waitUntil(() => box.exists('A.txt'), { timeout: 60_000 });
  child.kill('SIGKILL');
  await done;
  box.cli(['status']);
  box.write({ 'mine.md': 'mine\n' });

  expect(box.cli(['run', '--resume']).code).toBe(0);
  expect([everCommitted(box), box.litter()]).toEqual([['A.txt', 'prd.json'], ['?? mine.md']]);
});

test("a hook that stages everything takes none of the user's files into the commit", () => {
  const box = storyProject(`${WRITE}; echo KEY=1 > .env; ${PASS}`, ['A']);
  executable(box, { '.git/hooks/pre-commit': '#!/bin/sh\necho made > by-hook.md; git add -A\n' });

  expect(box.night('--commit', '--verify', meanwhile(box, 'echo mine >> code.txt')).code).toBe(0);
  expect(everCommitted(box)).toEqual(['A.txt', 'by-hook.md', 'prd.json']);
  expect([box.launches(), box.litter()]).toEqual([1, ['M code.txt', '?? .env']]);
});

const sealed = (agent, stories, clean = './tools/seal') => {
  const box = storyProject(agent, stories);
  executable(box, { 'tools/seal': '#!/bin/sh\ntr a-z n-za-m\n' });
  box.git('config', 'filter.seal.clean', './tools/seal');
  box.git('config', 'filter.seal.smudge', './tools/seal');
  box.write({ '.gitattributes': '*.vault filter=seal\n', 'a.vault': 'one\n' }).commit();
  box.git('config', 'filter.seal.clean', clean);
  return box;
};

test.each([['--commit'], ['--jobs', '2']])("with %s, commits go through the project's filter", (...flags) => {
  const work = `echo $S-plain >> a.vault; ${WRITE}; ${PASS}`;
  const box = sealed(`${work}; if [ $S = A ] && [ ${flags[0]} = --commit ]; then S=B; ${work}; fi`, ['A', 'B:A']);

  expect(box.night(...flags).code).toBe(0);
  expect(box.git('show', '@~:a.vault')).toBe('bar\nA-cynva');
  expect(box.git('show', '@:a.vault')).toBe('bar\nA-cynva\nB-cynva');
  expect(box.litter()).toEqual([]);
});

test.each([
  ['fails', 'true', 'false', 'git could not take in b.vault'],
  ['is removed', ': > .gitattributes', undefined, 'it has lost its git filter: '],
])('when a filter %s, no plain text is committed', (_, edit, clean, said) => {
  const box = sealed(
    `${clean ? `git config filter.seal.clean ${clean}` : edit}; echo plain > b.vault; ${WRITE}; ${PASS}`,
    ['A'],
  );

  expect(box.night('--commit').stdout).toContain(said);
  expect(everCommitted(box)).not.toContain('b.vault');
});

const USER_COMMITS = 'git commit -qm Mine --only mine.md code.txt';

test.each([[['--commit']], [[]]])('with %j, a commit made during a story stays when that is set aside', (flags) => {
  const box = storyProject(
    `${WRITE}; if [ $S = B ]; then ${PASS}; exit; fi
    echo mine | tee mine.md >> code.txt; git add mine.md; ${USER_COMMITS}; sed -i 1s/1/A/ code.txt; ${BLOCK}`,
    ['A', 'B'],
    { files: { 'code.txt': LINES } },
  );
  const { stdout } = box.night('--keep-going', ...flags);

  expect(stdout).toMatch(/1 of 2 stories.*kept, though made while the agent worked on A: commit \w{7}/s);
  expect([box.read('code.txt'), box.read('mine.md'), box.exists('A.txt')]).toEqual([`${LINES}mine\n`, 'mine\n', false]);
  expect(box.git('show', '@:code.txt', '@:mine.md')).toBe(`${LINES}mine\nmine`);
});

test('a commit that holds the broken work of a story that is set aside stops the run', () => {
  const box = storyProject(`echo broken > code.txt; git commit -qam Mine; ${BLOCK}`, ['A', 'B']);

  expect(box.night('--keep-going', '--commit').stdout).toMatch(/A was set aside, but .* may be its work or yours/);
  expect([box.subjects(), box.launches()]).toEqual([['Mine'], 1]);
});

test('a checkout has one runner at a time, and a later run is not undone by an earlier one', async () => {
  const box = storyProject(
    `if [ $S = A ]; then [ $N = 1 ] && sleep 99; ${WRITE}; ${BLOCK}; else echo other > other.md; fi`,
    ['A'],
  );
  const other = () => box.ralph('--id', 'other', '--light', '--verify', 'test -e other.md', 'Write other.md');
  const { done } = box.startNight('--keep-going');
  await vi.waitUntil(() => box.launches() > 0, { timeout: 60_000 });

  expect(other()).toMatchObject({ code: 3, stderr: expect.stringContaining('running loop night in this checkout') });
  box.cli(['pause']);
  await done;
  expect(other().code).toBe(0);
  const resumes = await Promise.all([1, 2].map(() => box.startRalph('--resume', 'night').done));
  expect(resumes.map(({ code }) => code).sort()).toEqual([3, 4]);
  expect([box.exists('other.md'), box.exists('A.txt')]).toEqual([true, false]);
});

test('what a story changed is committed or named: tracked files that do not count, a fixture, a submodule', () => {
  const box = storyProject(
    `echo new | tee docs/a.md lib/code.txt local.cfg; mkdir -p t/node_modules; touch t/node_modules/a.js; ${WRITE}; ${PASS}`,
    ['A'],
    { files: { '.ralph-hooksrc.json': '{"ignore": ["docs/**"]}', 'docs/a.md': 'old\n', '.gitignore': 'local.cfg\n' } },
  );
  box.git('clone', '-q', '.', box.outside('lib'));
  box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', box.outside('lib'), 'lib');
  const { stdout } = box.commit().night('--commit');

  expect(everCommitted(box)).toEqual(['A.txt', 'docs/a.md', 'prd.json']);
  expect(stdout).toMatch(
    /git ignores it: local\.cfg\n.*another repository: lib\n.*leaves it out: t\/node_modules\/a\.js/,
  );
});

const FEAT_ONLY = {
  '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q "^feat: " "$1" || { echo "Begin with feat:"; exit 1; }\n',
};

test('the template of the flag or the config makes each subject, and a title stays text', () => {
  const files = { 'prd.json': prd('A')['prd.json'].replace('Write A', 'Use {id} and $(id)') };
  const config = { '.ralph-hooksrc.json': '{"commitMessage": "feat: {title} ({id})"}' };
  const box = executable(storyProject(`${WRITE}; ${PASS}`, [], { files: { ...files, ...config } }), FEAT_ONLY);

  expect(box.night('--commit', '--commit-message', '{story}')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('only {id} and {title}'),
  });
  expect(box.night('--commit').code).toBe(0);
  expect(box.subjects()).toEqual(['feat: Use {id} and $(id) (A)']);
});

test.each([
  ['printf "Here:\\n\\`\\`\\`\\nfeat: add $N\\n\\`\\`\\`\\n"', 0, ['feat: add 2'], 2],
  ['echo "Added it"', 4, [], 3],
])('when a hook refuses the message, the agent is asked for one: %s', (answer, exit, subjects, turns) => {
  const agent = `if grep -q "Begin with feat:" $PROMPT; then ${answer}; else ${WRITE}; ${PASS}; fi`;
  const box = executable(storyProject(agent, ['A']), FEAT_ONLY);
  const { code, all } = box.night('--commit');

  expect({ code, subjects: box.subjects(), turns: box.launches() }, all).toEqual({ code: exit, subjects, turns });
  expect(box.status().iteration).toBe(1);
});

test.each([
  [false, 'so it is moved up first', true],
  [true, 'has 1 of its own. The run works on it as it is', false],
])('a branch that is behind (with commits of its own: %s) is said to be', (hasOwn, said, hasNewer) => {
  const box = storyProject(`${WRITE}; ${PASS}`, ['A']);
  box.git('switch', '-qc', 'ralph/night');
  if (hasOwn) box.commit('Own');
  box.git('switch', '-q', 'main');
  box.write({ 'newer.md': 'newer\n' }).commit();

  expect(box.night('--commit').stdout).toContain(said);
  expect(box.exists('newer.md')).toBe(hasNewer);
});

test('a pass that was taken back is only an attempt, and the first resume tries it again', () => {
  const box = storyProject(
    `if [ $S = A ] && [ ! -e $OUT/mended ]; then echo broken $N > code.txt; fi; ${WRITE}; ${PASS}`,
    ['A', 'B', 'C'],
  );
  box.night('--keep-going', '--stall-window', '2', '--max-iterations', '3');

  expect(box.cli(['progress']).stdout).not.toMatch(/c\d.*A passed/);
  expect(JSON.parse(box.read('prd.json')).userStories[0].passes).toBe(false);
  expect(box.cli(['rollback', 'A']).stderr).toContain('A has not passed');
  box.write({ [box.outside('mended')]: '' });
  expect(box.cli(['run', '--resume', '--add', '5']).code).toBe(0);
});
