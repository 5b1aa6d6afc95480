import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Lexer, walkTokens } from 'marked';
import { expect, test } from 'vitest';
import { armed, project } from '../../support/loops.ts';
import { CHECKOUT, CLI } from '../../support/sandbox.mjs';
import { FIX } from '../../support/sum-project.mjs';

const read = (page) => readFileSync(join(CHECKOUT, page), 'utf8');
const pagesIn = (folder) =>
  readdirSync(join(CHECKOUT, folder), { recursive: true }).flatMap((name) =>
    name.endsWith('.md') ? `${folder}/${name}` : [],
  );
const MANUAL = ['README.md', ...pagesIn('docs')];
const PAGES = [...MANUAL, 'CONTRIBUTING.md', 'CHANGELOG.md', ...['skills', 'src', 'scripts'].flatMap(pagesIn)];

/** Pages whose examples are a story: each exits 0, unless its comment says `# exit N`. */
const WALKTHROUGHS = ['commands', 'task-lists', 'other-commands'].map((name) => `docs/${name}.md`);
const IMAGES = { 'design.png': 'image', '.ralph-hooks/reports/home.png': 'image' };

function tokensOf(page) {
  const tokens = [];
  walkTokens(Lexer.lex(read(page)), (token) => void tokens.push(token));
  return tokens;
}

/** A page's commands in order, and the files that its code blocks show under a `title=`. */
function examplesOf(page, { inline = true } = {}) {
  const [commands, files] = [[], { ...IMAGES }];
  for (const { type, lang = '', text } of tokensOf(page)) {
    if (lang.includes('title=')) files[lang.split('title=')[1]] = text;
    if (lang === 'sh' || (inline && type === 'codespan'))
      commands.push(...(text.match(/^ralph-hooks [a-z].*/gm) ?? []));
  }
  return { commands: commands.map((command) => command.replace(/ [|>] .*/, '')), files };
}

/** Runs a line in a shell whose PATH can hold no real host. */
function shellOf(box, env = {}) {
  const bin = join(box.folder, 'bin');
  box.write({
    [`${bin}/ralph-hooks`]: `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`,
    [`${bin}/npm`]: '#!/bin/sh\n',
  });
  for (const name of ['ralph-hooks', 'npm']) chmodSync(join(bin, name), 0o755);
  symlinkSync(box.run('sh', ['-c', 'command -v git']).stdout.trim(), join(bin, 'git'));
  return (line) => {
    const result = box.run('/bin/sh', ['-c', line], { env: { ...env, PATH: bin } });
    // A crash exits with 3 or 1, like a refusal or an open gate, so the code alone does not show it.
    expect(result.stderr, line).not.toMatch(/^ +at .*:\d+|could not use a file/m);
    return result;
  };
}

test.each(WALKTHROUGHS)('the examples of %s work, in order', (page) => {
  const { commands, files } = examplesOf(page, { inline: false });
  const run = shellOf(project(files).box);
  expect(commands.length).toBeGreaterThan(4);
  for (const command of commands) {
    const { code, all } = run(command);
    expect(code, `${command}\n${all}`).toBe(Number(/# exit (\d)/.exec(command)?.[1] ?? 0));
  }
});

test("the skill's steps take a loop to its pass with no refusal, and it stays within 5 KB", () => {
  const page = 'skills/ralph/SKILL.md';
  const { box, agent } = armed('');
  const run = shellOf(box, agent.shellOptions().env);
  const [intake, verify, ...rest] = examplesOf(page, { inline: false }).commands;
  const steps = [intake, verify, () => box.write(FIX), verify, ...rest.slice(0, -1), () => agent.review(), rest.at(-1)];
  for (const step of steps) {
    if (typeof step === 'function') step();
    else expect(run(step), step).toMatchObject({ code: 0 });
  }
  expect(agent.stop().notice).toMatch(/^Ralph: passed/);
  expect(Buffer.byteLength(read(page).replaceAll('ralph-hooks ', '~/.local/bin/ralph-hooks '))).toBeLessThanOrEqual(
    5120,
  );
});

test('no other example is a usage error, or crashes', () => {
  const walked = new Set(WALKTHROUGHS.flatMap((page) => examplesOf(page, { inline: false }).commands));
  const others = new Set(PAGES.flatMap((page) => examplesOf(page).commands).filter((it) => !walked.has(it)));
  const { box, agent } = project({ ...IMAGES, ...examplesOf('docs/config.md').files });
  // In an agent's shell `run` checks its flags and then refuses, so nothing is started.
  const run = shellOf(box, agent.shellOptions().env);
  expect(others.size).toBeGreaterThan(30);
  for (const command of others) {
    const { code, all } = run(command);
    expect([0, 1, 3, 4], `${command}\n${all}`).toContain(code);
  }
});

test('the manual has at most 14 pages and 15,000 words', () => {
  expect(MANUAL.length).toBeLessThanOrEqual(14);
  expect(MANUAL.map(read).join(' ').split(/\s+/).length).toBeLessThanOrEqual(15_000);
});

test('every link between pages leads to a file, and to a heading in it', () => {
  const anchorsOf = (page) =>
    tokensOf(page).flatMap(({ type, text }) =>
      type === 'heading'
        ? text
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-')
        : [],
    );
  for (const page of PAGES) {
    for (const { href } of tokensOf(page).filter(({ type, href }) => type === 'link' && !href.includes(':'))) {
      const [path, anchor] = href.split('#');
      const target = path ? join(dirname(page), path) : page;
      expect(read(target), `${page}: ${href}`).not.toBe('');
      if (anchor) expect(anchorsOf(target), `${page}: ${href}`).toContain(anchor);
    }
  }
});
