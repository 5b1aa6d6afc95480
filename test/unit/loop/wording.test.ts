import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { correctCleanClaim } from '../../../src/loop/gates/read-only.ts';
import { forbidsChanges } from '../../../src/loop/read-only-wording.ts';
import { readVerdict, reviewDepth } from '../../../src/loop/review.ts';
import { isStockCriterion } from '../../../src/loop/story.ts';
import { Simulation } from './simulation.ts';

test.each([
  ['Read-only: review the parser', true],
  ['do a read-only audit of auth', true],
  ['Review this. Do not modify files.', true],
  ['explain it, don’t change anything', true],
  ['investigate, NO SOURCE CHANGES', true],
  ['分析这个模块，不要修改', true],
  ['审查代码，不修改任何文件', true],
  ['make the field read-only', false],
  ['add a read-only mode', false],
  ['fix it, but do not modify the tests', false],
  ['do not modify files outside src', false],
  ['Add a viewer role (read-only)', false],
  ['Fix the typo. Do not change anything else.', false],
  ['Implement paging. No code changes until the plan is written', false],
  ["Look first and don't change anything, then fix the bug", false],
  ['Write a report on the parser. Do not modify files.', true],
  ['Review the parser. Do not modify any files. Add line numbers to each finding.', true],
  ['This is a read-only review. Create a table of all endpoints.', true],
  ['Review the PR "fix: add retry". Do not modify files.', true],
  ['Find the cause. Do not change anything yet.', true],
  ['Explain the parser (read-only)', true],
  ['Read-only: fix ideas for the parser', true],
  ['Add tests for the parser. Do not modify the source code.', false],
  ['Write a README. No code changes.', false],
  ['Do not touch the code, just update the docs', false],
  ['Document the API without changing any code', false],
  ['Read the parser and write a summary. No code changes.', true],
  ['Can you add tests for sum? Do not modify the source code.', false],
  ['Increase test coverage to 90%. Do not change the source code.', false],
  ['Set up CI. No code changes.', false],
  ['Read the README and add a table of contents. No code changes.', false],
  ['Add tests for the report module. Do not modify the source code.', false],
  ['Do not modify any files.', true],
  ['不要修改测试，修复这个错误', false],
])('"%s" forbids changes: %s', (task, forbids) => {
  expect(forbidsChanges(task)).toBe(forbids);
});

test.each([
  ['No files were changed.', true],
  ['Confirmed no modification', true],
  ["I didn't modify any files", true],
  ['The working tree is clean', true],
  ['没有修改任何文件', true],
  ['未修改源代码', true],
  ['The workspace cleanliness check failed: a.js changed.', false],
  ['No code changes are needed', false],
])('"%s" claims that nothing changed: %s', (text, claims) => {
  const world = new Simulation({ readOnly: 'flag' });
  expect(correctCleanClaim(world.loop, world.seen, text)).toBeUndefined();
  world.tree = 'edited';
  expect(Boolean(correctCleanClaim(world.loop, world.seen, text))).toBe(claims);
});

test.each([
  ['All tests pass', true],
  ['Implementation is complete.', true],
  ['The parser tests pass', false],
  ['空字符串返回空列表', false],
])('"%s" fits any task: %s', (criterion, stock) => {
  expect(isStockCriterion(criterion)).toBe(stock);
});

test.each([
  ['fix a typo', ['README.md'], 'STANDARD'],
  ['fix the login', ['src/auth/token.ts'], 'THOROUGH'],
  ['add a column', ['db/migrations/2.sql'], 'THOROUGH'],
  ['rename it', Array.from({ length: 30 }, (_, n) => `src/${n}.ts`), 'THOROUGH'],
])('the depth of the review of "%s"', (task, paths, depth) => {
  expect(
    reviewDepth(
      task,
      paths.map((path) => ({ path, kind: 'modified' })),
    ),
  ).toBe(depth);
});

describe('verdicts', () => {
  const TREE = '0123456789ab';

  test.each([
    [`VERDICT: APPROVE ${TREE}`, true],
    [`Fine.\r\n**Verdict: approved \`${TREE.toUpperCase()}\`**\r\n`, true],
    [`VERDICT: APPROVE ${TREE}\nOn second thought:\nVERDICT: REJECT ${TREE}`, false],
    ['VERDICT: APPROVE', undefined],
    ['VERDICT: APPROVE <tree>', undefined],
    [`VERDICT: APPROVE ${TREE}c`, undefined],
    [`I cannot write VERDICT: APPROVE ${TREE}`, undefined],
  ])('%j', (message, approved) => {
    const verdict = readVerdict(message);
    expect(verdict && [verdict.approved, verdict.tree]).toEqual(approved === undefined ? undefined : [approved, TREE]);
  });

  test('the last verdict line decides, whatever comes before it', () => {
    const pieces = fc.constantFrom('VERDICT', ':', ' ', '\n', '\r\n', 'APPROVE', 'REJECT', TREE, '*', '`', '<');
    const noise = fc.array(fc.oneof(pieces, fc.string({ unit: 'binary' }))).map((parts) => parts.join(''));
    const property = fc.property(noise, fc.boolean(), (text, approved) => {
      if (readVerdict(text)?.approved) expect(text).toMatch(/APPROVE/i);
      expect(readVerdict(`${text}\nVERDICT: ${approved ? 'APPROVE' : 'REJECT'} ${TREE}`)).toMatchObject({
        approved,
        tree: TREE,
      });
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
