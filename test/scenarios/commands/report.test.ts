import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { failingLoop, passedLoop, scoredLoop } from '../../support/shown-loops.ts';

const BROWSER = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);

test('the Markdown fits a pull request, with no markup but its own, and the JSON says the same', () => {
  const box = passedLoop();
  const html = marked.parse(box.cli(['report']).stdout, { async: false });
  const headings = [...html.matchAll(/<h\d>(.*?)<\/h\d>/g)].map(([, text]) => text);

  expect(headings).toEqual(['Ralph: Passed', 'Stories', 'Evidence', 'Checks', 'Review', 'Waivers', 'Known gaps']);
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

test('an unfinished loop is never reported as done', () => {
  const box = failingLoop();
  expect(box.cli(['report']).stdout).toContain('## Ralph: Still running');
  box.cli(['block', '--reason', 'No key']);

  expect(box.cli(['report']).stdout).toMatch(/Not finished: blocked.*stopped:\*\* No key.*- \[ \].*open gate checks/s);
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
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);

  await open(scored);
  expect(await page.textContent('#score h2')).toContain('best 7.5, in round 2');
  const heights = await page
    .locator('#score circle')
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().y));
  expect(heights.toSorted((a, b) => a - b)).toEqual([heights[1], heights[2], heights[0]]);
  expect(requests).toHaveLength(2);
});
