import { readFileSync } from 'node:fs';
import { Lexer } from 'marked';
import { expect, test } from 'vitest';
import { slugOf, stampOf } from '../../../src/plans/names.ts';
import { writeCanonicalPrd } from '../../../src/plans/plan-files.ts';
import { findPlan } from '../../../src/plans/plan-pair.ts';
import { sandbox } from '../../support/fresh.ts';
import { refusalOf } from './samples.ts';

const [OLD, NEW] = ['20260101T000000Z', '20260301T090000Z'];
const NOW = new Date('2026-03-01T09:00:00.123Z');
const PLANS = '.ralph-hooks/plans';
const CRITERIA = '## Acceptance criteria\n\n- It works\n';
const plan = (task, body = CRITERIA) => `# Plan\n\nRun \`/ralph "${task}"\`.\n\n${body}`;
const pair = (stamp, slug, text) => ({
  [`${PLANS}/prd-${stamp}-${slug}.md`]: text,
  [`${PLANS}/test-spec-${stamp}-${slug}.md`]: '# Tests\n',
});
const rootWith = (files) => sandbox().write(files).project;
const foundIn = (text) => findPlan(rootWith(pair(NEW, 'x', text)));

test('takes the latest plan by stamp, with its own specs', () => {
  const root = rootWith({
    ...pair(NEW, 'café', `\uFEFF${plan('add café').replaceAll('\n', '\r\n')}`),
    ...pair(OLD, 'zoo', plan('add zoo')),
    '.ralph-hooks/specs/deep-interview-café-2.md': 'notes',
    '.ralph-hooks/specs/deep-interview-zoo.md': 'notes',
  });
  expect(findPlan(root)).toMatchObject({
    plan: {
      sourcePath: `${PLANS}/prd-${NEW}-café.md`,
      testSpecPaths: [`${PLANS}/test-spec-${NEW}-café.md`],
      deepInterviewSpecPaths: ['.ralph-hooks/specs/deep-interview-café-2.md'],
      command: '/ralph "add café"',
      task: 'add café',
    },
    stories: [{ id: 'US-001', title: 'It works', criteria: ['It works'], dependsOn: [] }],
  });
  expect(findPlan(root, 'add zoo').plan.sourcePath).toContain(OLD);
  expect(findPlan(root, 'add')).toBeUndefined();
});

test('with no plan, only a bare start is refused', () => {
  const { project } = sandbox();
  expect(refusalOf(() => findPlan(project))).toMatch(/no plan.*ralph-plan/);
  expect(findPlan(project, 'task')).toBeUndefined();
});

test.each([
  [/2 launch hints.*ralph-plan/, pair(NEW, 'x', `${plan('task')}\n/ralph "other"`)],
  [/no test spec.*ralph-plan/, { [`${PLANS}/prd-${NEW}-x.md`]: plan('task') }],
  [/no acceptance criteria.*ralph-plan/, pair(NEW, 'x', plan('task', '## Steps\n- one'))],
])('a defective plan is refused, and an older one does not step in: %s', (message, files) => {
  const root = rootWith({ ...pair(OLD, 'x', plan('task')), ...files });
  expect(refusalOf(() => findPlan(root))).toMatch(message);
  expect(refusalOf(() => findPlan(root, 'task'))).toMatch(message);
  expect(findPlan(root, 'unrelated')).toBeUndefined();
});

test.each([
  [/no launch hint.*ralph-plan/, `<!-- /ralph "task" -->\n\n${CRITERIA}`],
  [/nested too deeply/, plan('task', `${'- '.repeat(1500)}a`)],
  [/not UTF-8/, Buffer.from(`\uFEFF${plan('task')}`, 'utf16le')],
])('a plan that shows no hint stops only a bare start: %s', (message, text) => {
  const root = rootWith(pair(NEW, 'x', text));
  expect(refusalOf(() => findPlan(root))).toMatch(message);
  expect(findPlan(root, 'task')).toBeUndefined();
});

test.each([
  ['## 3. ACCEPTANCE CRITERIA\n1. a\n   wraps\n2. b\n## Risks\n- no', [['a wraps'], ['b']]],
  ['## Acceptance criteria\n- [ ] a\n- [x] `b` <!-- no -->', [['a'], ['`b`']]],
  ['## Acceptance criteria\n- [ ] a\n\n- [x] b', [['a'], ['b']]],
  ['## Acceptance criteria\n- story\n  - a\n  - [ ] b', [['a', 'b']]],
  ['## Acceptance criteria\n### One\n- a\n### Two\n- b\n```\n- no\n```', [['a'], ['b']]],
  ['**Acceptance criteria:**\n- a\n\nRisks:\n- no\n\nAcceptance Criteria:\n- b', [['a'], ['b']]],
  ['## Acceptance criteria\n| Id | Text |\n|-|-|\n| AC1 | a |', [['AC1: a']]],
])('the criteria of %j', (body, criteria) => {
  expect(foundIn(plan('task', body)).stories.map((story) => story.criteria)).toEqual(criteria);
});

test('a title that mentions acceptance criteria opens no section', () => {
  const text = `# Show acceptance criteria\n\n- no\n\n/ralph "task"\n\n${CRITERIA}`;
  expect(foundIn(text).stories).toMatchObject([{ title: 'It works' }]);
});

test.each([
  ['list the authors', 1, 'implementer x1, verifier x1'],
  ['migrate the login', 5, 'implementer x2, explorer x1, verifier x1, quality-reviewer x1, security-reviewer x1'],
  ['paint', 40, 'implementer x3, verifier x1, quality-reviewer x1'],
])('staffing for "%s" with %i stories', (task, count, summary) => {
  const { staffing } = foundIn(plan(task, `## Acceptance criteria\n${'- a\n'.repeat(count)}`)).plan;
  expect(staffing.summary).toBe(summary);
  expect(staffing.agentTypes).toEqual(['implementer', 'explorer', 'verifier', 'quality-reviewer', 'security-reviewer']);
});

test('the skill’s templates make a plan that is found', () => {
  const skill = readFileSync(new URL('../../../skills/ralph-plan/SKILL.md', import.meta.url), 'utf8');
  const names = [...skill.matchAll(/^`(\.ralph-hooks\/plans\/.+)`$/gm)].map(([, name]) =>
    name.replace('<stamp>', NEW).replace('<slug>', 'x'),
  );
  const templates = Lexer.lex(skill)
    .filter((token) => token.type === 'code')
    .map((token) => token.text.replace(/[<>]/g, ''));
  const found = findPlan(rootWith(Object.fromEntries(names.map((name, index) => [name, templates[index]]))));
  expect(found.plan.task).toBe('task in one line');
  expect(found.stories.map((story) => story.criteria.length)).toEqual([2, 1]);
  expect(skill).not.toMatch(/\$\d/);
});

const prdOf = (title, done = false) => ({ stories: [{ id: 'A', title, criteria: ['crème'], dependsOn: [], done }] });

test.each(['\u00A0\u00A0', '\u2003\u2003', '\u200B  '])('a list may be indented with %j', (indent) => {
  const { stories } = foundIn(plan('x', `${CRITERIA}${indent}- One\n${indent}-\u00A0Two\n`));
  expect(stories).toMatchObject([{ title: 'It works', criteria: ['One', 'Two'] }]);
});

test('a snapshot is reused until the stories change', () => {
  const box = sandbox();
  const path = writeCanonicalPrd(box.project, prdOf('one'), 'Add notes!', NOW);
  expect(path).toBe(`${PLANS}/prd-${NEW}-add-notes.md`);
  expect(box.read(path)).toContain('## A: one\n\n- crème\n');
  box.write({ [path]: box.read(path).replaceAll('\n', '\r\n') });
  expect(writeCanonicalPrd(box.project, prdOf('one', true), 'Add notes!', new Date(0))).toBe(path);
  expect(writeCanonicalPrd(box.project, prdOf('two'), 'Add notes!', NOW)).not.toBe(path);
});

test('a snapshot is no plan, and neither hides nor overwrites one', () => {
  const box = sandbox();
  writeCanonicalPrd(box.project, prdOf('/ralph "x"'), 'other', new Date('2027-01-01'));
  expect(refusalOf(() => findPlan(box.project))).toMatch(/no plan/);
  box.write(pair(NEW, 'x', plan('x')));
  writeCanonicalPrd(box.project, prdOf('/ralph "x"'), 'x', NOW);
  for (const task of [undefined, 'x']) expect(findPlan(box.project, task).stories[0].title).toBe('It works');
});

test.each([
  ['Fix ../the Parser!', 'fix-the-parser'],
  ['Cafe\u0301 修复 हिन्दी', 'café-修复-हिन्दी'],
  ['?! ❤️', 'task'],
  ['𠀀'.repeat(99), '𠀀'.repeat(48)],
  [`${'a'.repeat(47)} b`, 'a'.repeat(47)],
])('the slug of %s', (text, slug) => expect(slugOf(text)).toBe(slug));

test('a stamp is UTC to the second', () => expect(stampOf(NOW)).toBe(NEW));

test('a plan gives its outcome, and its test spec the checks', () => {
  const files = pair(NEW, 'x', plan('task', `## Goal\n\nLists can\nbe exported.\n\n${CRITERIA}`));
  const spec = (text) => findPlan(rootWith({ ...files, [`${PLANS}/test-spec-${NEW}-x.md`]: text }));
  expect(spec('Run `rm -r out` first.\n\n**Whole suite:** `npm test`\nCheck: `tsc`\n')).toMatchObject({
    outcome: 'Lists can be exported.',
    checks: ['npm test', 'tsc'],
  });
  expect(spec('Whole suite: `<command>`\n\n```\nCheck: `make`\n```').checks).toEqual([]);
  expect(foundIn(plan('task')).outcome).toBeUndefined();
});
