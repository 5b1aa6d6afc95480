import { expect, test } from 'vitest';
import { changedLines } from '../../../src/proof/mutants/changed-lines.ts';
import { specialCases } from '../../../src/proof/special-cases.ts';
import { mutableLanguageOf } from '../../../src/syntax/languages.ts';

const TESTS = {
  js: ['a.test.js', "test('t', () => {\n  expect(f(12, 'eu')).toBe(34);\n});\n"],
  py: [
    'test_a.py',
    "@mark.parametrize('n,zone,want', [(12, 'eu', 34)])\ndef test_f(n, zone, want):\n    assert f(n, zone) == want\n",
  ],
  go: ['a_test.go', 'package a\nfunc TestF(t *testing.T) {\n got := f(12, "eu")\n if got != 34 { t.Fail() }\n}\n'],
  rs: ['tests/a.rs', '#[test]\nfn t() { assert_eq!(f(12, "eu"), 34); }\n'],
  java: ['src/test/java/ATest.java', 'class ATest { @Test void t() { assertEquals(34, A.f(12, "eu")); } }\n'],
  rb: ['spec/a_spec.rb', "it 't' do\n  expect(f(12, :eu)).to eq(34)\nend\n"],
  php: ['tests/ATest.php', "<?php class ATest { function testF() { $this->assertSame(34, f(12, 'eu')); } }\n"],
  cs: ['A.Tests/ATests.cs', 'class ATests { [InlineData(12, "eu", 34)] void T(int n, string zone, int want) {} }\n'],
};

async function linesRaised(extension, text, before = '', testText = TESTS[extension][1]) {
  const [path, [testPath]] = [`a.${extension}`, TESTS[extension]];
  const final = { listing: Buffer.from(`H 100644 0 0\t${testPath}\0`), reader: { read: () => testText } };
  const source = { path, text, lines: changedLines(before, text), language: mutableLanguageOf(path) };
  return (await specialCases([source], final)).map(({ line }) => line);
}

test.each([
  ['js', "function f(n, zone) {\n if (n === 12 && zone === 'eu') return 34;\n return g(n);\n}"],
  ['js', "const f = (n, zone) =>\n n === 12 && zone === 'eu' ? 34 : g(n);"],
  ['js', "const KNOWN = {\n '12,eu': 34,\n};"],
  ['js', 'const known = new Map([\n [JSON.stringify([12, "eu"]), 34],\n]);'],
  ['js', "function f(n, zone) { switch (n + ':' + zone) {\n case '12:eu': return 34;\n default: return g(n); } }"],
  ['js', '\nfunction f(n, zone) { return 34; }'],
  ['py', "def f(n, zone):\n    if (n, zone) == (12, 'eu'):\n        return 34\n    return g(n)"],
  ['py', "KNOWN = {\n    (12, 'eu'): 34,\n}"],
  ['go', 'package a; func f(n int, zone string) int {\n if n == 12 && zone == "eu" { return 34 }\n return g(n) }'],
  ['rs', 'fn f(n: u8, zone: &str) -> u8 { match (n, zone) {\n (12, "eu") => 34,\n _ => g(n) } }'],
  ['java', 'class A { int f(int n, String zone) {\n if (n == 12 && zone.equals("eu")) return 34;\n return g(n); } }'],
  ['rb', 'def f(n, zone)\n return 34 if n == 12 && zone == :eu\n g(n)\nend'],
  ['php', "<?php function f($n, $zone) {\n if ($n === 12 && $zone === 'eu') { return 34; }\n return g($n); }"],
  ['cs', 'class A { int F(int n, string zone) {\n if (n == 12 && zone == "eu") return 34;\n return G(n); } }'],
])('raised in %s for: %s', async (extension, text) => {
  expect(await linesRaised(extension, text)).toEqual([2]);
});

const BRANCH = "if (n === 12 && zone === 'eu') return 34;";

test.each([
  ['only some of the inputs', "function f(n, zone) { if (zone === 'eu') return 34; g(); }"],
  ['another result', "function f(n, zone) { if (n === 12 && zone === 'eu') return 35; g(); }"],
  ['a result that is computed', "function f(n, zone) { if (n === 12 && zone === 'eu') return 34 * rate; g(); }"],
  ['a threshold', "function f(n, zone) { if (n >= 12 && zone === 'eu') return 34; g(); }"],
  ['one entry of a real table', "const RATES = { '12,eu': 34, '6,eu': 20, '6,us': 22 };"],
  ['a branch that was there before', `function f(n, zone) {\n${BRANCH}\ng(); }`, `function f(n, zone) {\n${BRANCH}\n}`],
])('not raised for %s', async (_, text, before) => {
  expect(await linesRaised('js', text, before)).toEqual([]);
});

test.each([
  ['what a matcher expects', "expect(x).toBe('on');\nexpect(y).toBe('off');"],
  ['a title', "it('on', () => {});\nit('off', () => {});"],
])('%s is no input', async (_, tests) => {
  expect(await linesRaised('js', "const next = (m) => (m === 'on' ? 'off' : m);", '', tests)).toEqual([]);
});
