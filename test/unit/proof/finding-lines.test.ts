import { expect, test } from 'vitest';
import { placedFindings } from '../../../src/proof/branch/finding-lines.ts';
import { itemsFor } from '../../../src/proof/verdict/runner-findings.ts';

const treeOf = (text) => ({ listing: Buffer.alloc(0), reader: { read: () => text } });
const linesOf = (items, before, after) =>
  placedFindings([{ kind: 'tests-changed', items }], treeOf(before), treeOf(after)).map(({ line }) => line);

const JS = `const { sum, product } = require('sum');
describe('sum', () => {
  it('works', () => {
    equal(sum(2, 3), 5);
  });
});
describe('product', () => {
  it('works', () => {
    equal(product(2, 3), 6);
  });
});
`;
const PYTHON = 'class TestA:\n  def test_x(self):\n    assert a\nclass TestB:\n  def test_x(self):\n    assert b\n';

test.each([
  [JS, ['sum > works', 'product > works'], [3, 8]],
  [JS, ['product > works'], [8]],
  [JS, ['works', 'works (2)'], [3, 8]],
  [PYTHON, ['TestB::test_x', 'TestA::test_x'], [5, 2]],
])('tests that share a title each get their own line: %#', (text, names, lines) => {
  const items = itemsFor(names.map((name) => ({ name, file: 'a', status: 'passed' })));

  expect(linesOf(items, text, text)).toEqual(lines);
});

test('so do two markers on them', () => {
  const item = { file: 'a', test: 'works', marker: 'it.skip' };

  expect(linesOf([item, item], JS, JS.replaceAll('it(', 'it.skip('))).toEqual([3, 8]);
});
