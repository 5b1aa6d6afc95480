import { expect, test } from 'vitest';
import { LIGHT, PASS, prd, project, storyProject, WRITE } from '../../support/runner-project.ts';

const SECRET = 'hunter2-4242';
/** A test for each story, which fails with what that story's file says after "broken". */
const SUITE = `const { test } = require('node:test');
const { existsSync, readFileSync } = require('node:fs');
for (const id of ['A', 'B', 'C', 'old'])
  test(id + ' is sound', () => {
    const text = existsSync(id + '.txt') ? readFileSync(id + '.txt', 'utf8') : '';
    if (text.startsWith('broken')) throw new Error(text.trim());
  });
`;
const BREAK = 'echo "broken by $S" > $S.txt';
const ASK = 'ralph-hooks ask "Which one?"';

/** `scripts` holds what the agent does for a story. Any other story it finishes. */
function tested(scripts: Record<string, string>, files = {}) {
  const cases = Object.entries(scripts).map(([id, script]) => `${id}) ${script};;`);
  const agent = `case $S in ${cases.join(' ')} *) ${WRITE}; ${PASS};; esac`;
  const box = project(agent, { files: { 'all.test.js': SUITE, ...prd('A', 'B', 'C'), ...files } });
  const flags = ['--id', 'night', '--light', '--prd', 'prd.json', '--verify', 'node --test', '--stall-window', '2'];
  return Object.assign(box, {
    night: (...args) => box.ralph(...flags, ...args),
    blamed: () => box.status().what_broke.map(({ story, tests }) => `${story}: ${tests.map(({ name }) => name)}`),
  });
}

test.each([
  { flags: ['--keep-going'] },
  { flags: ['--keep-going', '--jobs', '2'] },
  { flags: ['--jobs', '2'] },
  { flags: [] },
  { flags: ['--max-iterations', '2'] },
])('with $flags, every view opens with the story, the test and its message', ({ flags }) => {
  const box = tested({ B: BREAK });
  box.night(...flags);
  const { what_broke, receipt_path } = box.status();
  const broke = 'What broke in B: `node --test` exited 1\n  ✗ B is sound (all.test.js:6)\n    Error: broken by B';

  expect(what_broke).toMatchObject([
    { story: 'B', command: 'node --test', test_count: 1, tests: [{ name: 'B is sound', file: 'all.test.js' }] },
  ]);
  expect(box.read(what_broke[0].log)).toContain('broken by B');
  expect(box.read(receipt_path).split('\n').slice(1, 4).join('\n')).toBe(broke);
  expect(box.cli(['status']).stdout.split('\n\n')[0]).toContain(broke);
  expect(box.cli(['report']).stdout).toMatch(
    /^## Ralph.*\n\n\*\*What broke in B:.*\n\n```text\n✗ B is sound.*\n.*broken by B/,
  );
  expect(box.cli(['report', '--format', 'html']).stdout).toMatch(/What broke in B:.*B is sound.*broken by B.*<h1>/s);
});

test.each([
  { when: 'B asks after A was set aside', scripts: { A: BREAK, B: ASK }, blamed: ['A: A is sound'] },
  {
    when: 'B asks after A took its own failure back',
    scripts: { A: `${BREAK}; ralph-hooks verify; rm A.txt; ${ASK}`, B: `${WRITE}; ${ASK}` },
    blamed: [],
  },
  { when: 'two stories fail', scripts: { A: BREAK, C: BREAK }, blamed: ['A: A is sound', 'C: C is sound'] },
  { when: 'B fails, then asks', scripts: { B: `${BREAK}; ralph-hooks verify; ${ASK}` }, blamed: ['B: B is sound'] },
])('a story is named only for its own failure: $when', ({ scripts, blamed }) => {
  const box = tested(scripts);
  box.night('--keep-going');

  expect(box.blamed()).toEqual(blamed);
});

test.each([
  { flags: ['--allow-known-failures'], scripts: { B: BREAK }, blamed: ['B: B is sound'] },
  { flags: [], scripts: { A: `${BREAK}; ${PASS}`, B: WRITE, C: BREAK }, blamed: ['C: C is sound'] },
])('with $flags, neither a known failure nor an earlier story counts against a story', ({ flags, scripts, blamed }) => {
  const box = tested(scripts, { 'old.txt': 'broken long ago\n' });
  box.night('--keep-going', ...flags);

  expect(box.blamed()).toEqual(blamed);
});

test.each([
  { when: 'passes, even if that is rolled back', again: `${WRITE}; ${PASS}`, afterwards: ['rollback', 'start'] },
  { when: 'is given up for a question', again: ASK, afterwards: ['status'] },
])('a failure is forgotten once its story $when', ({ again, afterwards }) => {
  const box = tested({ B: `if [ -e $OUT/again ]; then ${again}; else ${BREAK}; fi` });
  box.night('--keep-going');
  expect(box.blamed()).toHaveLength(1);

  box.write({ [box.outside('again')]: '' });
  box.cli(['run', '--resume']);
  expect(box.cli(afterwards).code).toBe(0);

  expect(box.blamed()).toEqual([]);
});

test('a check that names no test is shown by its command and its output', () => {
  const box = storyProject(BREAK, ['A']);

  expect(box.night('--keep-going').stdout).toMatch(/\nWhat broke in A: `if grep .*` exited 1\n {2}A.txt:broken by A\n/);
});

test('a run with no stories opens with its red check', () => {
  const { stdout } = project('echo $N > code.txt').ralph(...LIGHT, '--max-iterations', '1', 'fix it');

  expect(stdout).toMatch(/Ralph: not finished, exhausted.*\nWhat broke: `grep -q fixed code.txt` exited 1\n/);
});

test("a test's message is escaped and masked", () => {
  const box = tested({ A: `echo 'broken <img src=x> \`\`\` @team API_TOKEN=${SECRET}' > A.txt` });
  box.night('--keep-going');
  const [markdown, html] = ['md', 'html'].map((format) => box.cli(['report', '--format', format]).stdout);
  const receipt = box.read(box.status().receipt_path);

  expect(markdown).toMatch(/````text\n.*\n.*<img src=x> ``` @team API_TOKEN=\*\*\*\n````/);
  expect(html).toMatch(/What broke in A.*&lt;img src.*<h1>/s);
  expect(html).not.toContain('<img');
  expect(receipt).toContain('`@team`');
  expect(markdown + html + receipt).not.toContain(SECRET);
});
