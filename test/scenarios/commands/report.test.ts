import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { expectStatement } from '../../support/branches.ts';
import { armed, expectPass, ledgerPath, light, succeeded, work } from '../../support/loops.ts';
import { failingLoop, passedLoop, scoredLoop } from '../../support/shown-loops.ts';
import { CHECK, FIX } from '../../support/sum-project.mjs';

const BROWSER = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);

test('the Markdown fits a pull request, with no markup but its own, and the JSON says the same', () => {
  const box = passedLoop();
  const html = marked.parse(box.cli(['report']).stdout, { async: false });
  const headings = [...html.matchAll(/<h\d>(.*?)<\/h\d>/g)].map(([, text]) => text);

  expect(headings).toEqual(['Ralph: Passed', 'Evidence', 'Review', 'Checks', 'Known gaps', 'Stories']);
  expect(html).not.toMatch(/<(img|script|a|b)\b|<strong>bold/);
  expect(html).toContain('**bold** [link](x) ␛[2J');
  expect(html).toContain('<code>code.txt</code> says fixed (<em>reported:</em> code.txt:1)');

  box.write({ 'code.txt': 'edited since' });
  const { checks, reviews, cautions, changed_files } = box.cli(['report', '--format', 'json']).json;
  expect(checks[0].runs.map(({ passed }) => passed)).toEqual([false, false, true, true]);
  expect(reviews).toMatchObject([{ approved: false, iteration: 2 }, { approved: true }]);
  expect(changed_files.map(({ path }) => path).sort()).toEqual(['<b>.txt', 'code.txt']);
  expect(cautions).toEqual([expect.stringContaining('The tree has changed')]);
});

test("a long task list is shortened to GitHub's limit, and keeps the story that is open", () => {
  const userStories = Array.from({ length: 400 }, (_, index) => ({
    id: `S-${index + 1}`,
    title: 'Make sum add',
    acceptanceCriteria: ['It adds two numbers. '.repeat(10)],
    passes: index < 399,
  }));
  const { box } = light('--prd prd.json --trust-done', { 'prd.json': JSON.stringify({ userStories }) });
  const { stdout } = succeeded(box.cli(['report']));

  expect(stdout.length).toBeLessThan(65_536);
  expect(stdout).toMatch(
    /Shortened to fit.*Stories done: 399 of 400.*on trust: 399.*### Stories\n\n- \[ \] \*\*S-400/s,
  );
  expect(box.cli(['report', '--format', 'html']).stdout).toContain('S-399');
});

test('an unfinished loop is never reported as done', () => {
  const box = failingLoop();
  expect(box.cli(['report']).stdout).toContain('## Ralph: Still running');
  box.cli(['block', '--reason', 'No key']);

  expect(box.cli(['report']).stdout).toMatch(/Not finished: blocked.*stopped:\*\* No key.*open gate checks.*- \[ \]/s);
});

test("the JSON is a Statement about git's tree, also once the worktree has moved on", () => {
  const { box, agent } = light();
  const base = box.git('rev-parse', 'HEAD');
  box.write({ ...FIX, 'new.txt': 'new' });
  agent.run('verify');
  expectPass(agent);
  const statement = () => box.cli(['report', '--format', 'json']).json;
  const first = statement();

  expectStatement(first);
  expect(first.subject[0].digest.gitTree).toBe(box.commit().git('rev-parse', 'HEAD^{tree}'));
  expect(first.predicate).toMatchObject({
    passed: true,
    base_commit: base,
    version: box.cli(['--version']).stdout.trim(),
  });
  box.write({ 'sum.js': '', 'later.txt': '' }).remove('new.txt');
  expect(statement().subject).toEqual(first.subject);
});

test('no format holds a secret, a local path or what the user typed, and an old approval does not count', () => {
  const files = {
    '.gitignore': '.env\n',
    '.env': 'DB_PASSWORD=opensesame\n',
    'fail.sh': 'cat .env | cut -d= -f2; echo "$PWD/x $HOME"; exit 1',
  };
  const loop = armed(`--verify "${CHECK}"`, files);
  const { box, agent } = loop;
  work(loop, { ...FIX, 'keys.js': 'const apiKey = "abracadabra"; // <i>\n' });
  agent.review();
  agent.type('my private aside');
  succeeded(box.cli(['hint', 'my private hint']));
  agent.run('ask', 'Which one?');
  agent.type('my private answer');
  agent.run('start', '--verify', 'GH_TOKEN=hunter2 sh fail.sh');
  agent.run('record', { kind: 'gap', summary: 'Ask @octocat' });
  box.write({ 'more.js': '' });
  agent.run('verify');
  const [md, json, html] = ['md', 'json', 'html'].map((it) => succeeded(box.cli(['report', '--format', it])).stdout);

  for (const text of [md, json, html]) {
    expect(text).not.toMatch(/opensesame|hunter2|abracadabra|my private/);
    expect(text).not.toContain(basename(box.folder));
  }
  expect(md).toMatch(
    /does not count\*\*: it is for another tree.*GH_TOKEN=\*\*\*.*\n\*\*\*\nx ~\n.*Ask @&#8203;octocat/s,
  );
  expect(html).toContain('<span class="added">+const apiKey &#x3D; ***; &#x2F;&#x2F; &lt;i&gt;');
  expect(box.cli(['report', '--json']).json.worktree).toBe(box.project);
});

test("a secret that only verify's shell held is masked, in plain output and in a test's message", () => {
  const { box, agent } = light('--verify "sh leak.sh"', {
    'leak.sh': 'echo "error: $DEPLOY_TOKEN"; exit 1',
    'test/sum.test.js': "require('node:test')('logs in', () => { throw new Error(process.env.DEPLOY_TOKEN); });",
  });
  agent.env = { DEPLOY_TOKEN: `hunter2${'x'.repeat(1200)}` };

  for (const only of ['1', '2']) {
    agent.run('verify', '--only', only);
    expect(box.cli(['report', '--format', 'json']).json.last_failure.excerpt).toMatch(/error: \*\*\*/i);
  }
  expect(box.read(ledgerPath(agent))).not.toContain('hunter2');
});

test('a .env is read as people write it, and a path is found wherever a tool puts it', () => {
  const { box, agent } = light('', {
    '.gitignore': '.env\n',
    '.env': `\uFEFFexport A_TOKEN = spaced-out\r\nB_KEY=semi;colon&more # note\r\nC_KEY="line-one\r\nline-two"\r\nD_KEY=${'long'.repeat(200)}`,
  });
  const home = `${box.folder}/my home`;
  const paths = `-I${box.project}/a sqlite:///${box.project}/b x\\n${box.project}/c ${pathToFileURL(home)}/d`;
  agent.run('record', { kind: 'gap', summary: `spaced-out semi;colon&more line-two ${paths}` });
  agent.run('record', { kind: 'gap', summary: 'long'.repeat(200) });

  expect(box.cli(['report', '--format', 'json'], { env: { HOME: home } }).json.gaps.slice(-2)).toEqual([
    'gap (reported): *** *** *** -Ia sqlite:///b x\\nc ~/d',
    'gap (reported): ***...',
  ]);
});

test('the Markdown has no empty block, and keeps a dropped check that was the only one', () => {
  const { box, agent } = armed('--verify "test -f missing.txt"');
  agent.type('/ralph resume --drop-check "test -f missing.txt"');
  expect(box.cli(['report']).stdout).toContain('### Checks\n\n- **Dropped:** `test -f missing.txt`');

  agent.run('start', '--verify', 'test -f other.txt');
  agent.run('verify');
  const { stdout } = box.cli(['report']);
  expect(stdout).toContain('it printed nothing.');
  expect(stdout).not.toMatch(/```|<details>/);
});

test.skipIf(!BROWSER)('the page shows the run in Chromium, light and dark, and fetches nothing', async () => {
  const [passed, scored] = [passedLoop(), scoredLoop([-2, 7.5, 3])];
  const browser = await chromium.launch({ executablePath: BROWSER, env: passed.env });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 375, height: 700 }, offline: true });
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  const open = (box) => {
    box.write({ [box.outside('report.html')]: box.cli(['report', '--format', 'html']).stdout });
    return page.goto(pathToFileURL(box.outside('report.html')).href);
  };
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');

  await open(passed);
  expect(await page.textContent('h1')).toContain('<img src=x onerror="document.title=1">');
  expect(await page.locator('img, script, b').count()).toBe(0);
  expect(await page.locator('#results thead th').allTextContents()).toEqual(['start', '1', '2', '3']);
  expect(await page.locator('#results tbody td').allTextContents()).toEqual(['✗', '✗', '✓', '✓', '', '', '✗', '✓']);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  const inLight = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(inLight);

  await open(scored);
  expect(await page.textContent('#score h2')).toContain('best 7.5, in round 2');
  const heights = await page
    .locator('#score circle')
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().y));
  expect(heights.toSorted((a, b) => a - b)).toEqual([heights[1], heights[2], heights[0]]);
  expect(requests).toHaveLength(2);
});
