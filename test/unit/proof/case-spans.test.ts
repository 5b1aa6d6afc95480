import { expect, test } from 'vitest';
import { caseSpansIn, withWantedCases } from '../../../src/proof/case-spans.ts';

test.each([
  [
    'a.test.js',
    "describe('shop', () => {\n  it('asks', async () => {\n    await db();\n  });\n  it('costs', () => {});\n});\n",
    "describe('shop', () => {\n\n\n\n  it('costs', () => {});\n});\n",
  ],
  [
    'test_a.py',
    'class TestDb:\n    def test_asks(self):\n        db()\ndef test_costs():\n    pass\n',
    'class TestDb:\n    def _test_asks(self):\n        db()\ndef test_costs():\n    pass\n',
  ],
  [
    'a_test.go',
    'func TestAsks(t *testing.T) {\n}\nfunc TestShop(t *testing.T) {\n\tt.Run("costs", costs)\n}\n',
    'func _TestAsks(t *testing.T) {\n}\nfunc TestShop(t *testing.T) {\n\tt.Run("costs", costs)\n}\n',
  ],
  ['a_spec.rb', "it 'asks' do\r\n  db\r\nend\r\nit 'costs' do\r\nend\r\n", "\n\n\nit 'costs' do\r\nend\r\n"],
])('%s keeps the wanted case, and what holds it', (path, text, expected) => {
  const kept = withWantedCases(path, text, (name) => name.endsWith('costs'));
  expect(kept).toBe(expected);
  expect(caseSpansIn(path, kept).filter(({ name }) => /asks/i.test(name))).toEqual([]);
});
