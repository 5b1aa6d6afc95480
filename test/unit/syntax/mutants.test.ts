import { expect, test } from 'vitest';
import { changedLines } from '../../../src/proof/mutants/changed-lines.ts';
import { mutatedText, planMutants } from '../../../src/proof/mutants/plan.ts';
import { mutableLanguageOf } from '../../../src/syntax/languages.ts';
import { mutantsIn } from '../../../src/syntax/mutants.ts';

async function plan(path, text, before = '') {
  const reader = { read: () => text };
  return planMutants([{ path, scope: { lines: changedLines(before, text) } }], { reader });
}
const wordsOf = ({ mutants }) => mutants.map(({ line, subject, effect }) => `${line}: ${subject} ${effect}`);

const FEE = [
  '1: `fee` does nothing',
  '2: the `if` is never true',
  '3: the statement is left out',
  '4: the `*` becomes `/`',
];

/** In each, line 2 is a guard, line 3 a call, and line 4 the result. */
const SOURCES = {
  'a.js': 'function fee(n) {\n if (n < 0) throw new Error("no");\n count(n);\n return n * 2;\n}\n',
  'a.ts':
    'export const fee = (n: number): number => {\n if (n < 0) throw new Error("no");\n count(n);\n return n * 2;\n};\n',
  'a.tsx': 'function fee(n: number) {\n if (n < 0) return <b />;\n count(n);\n return n * 2;\n}\n',
  'a.vue':
    '<template>é {{ 3 }}</template><script setup lang="ts">function fee(n: number) {\n if (n < 0) throw new Error("no");\n count(n);\n return n * 2;\n}</script>\n<style>a { top: 2 }</style>\n',
  'a.py': 'def fee(n):\n    if n < 0: raise ValueError("no")\n    count(n)\n    return n * 2\n',
  'a.go':
    'package a; func fee(n int) (int, error) {\n if n < 0 { return 0, errNo }\n count(n)\n return n * 2, nil\n}\n',
  'a.rs': 'fn fee(n: i32) -> Result<i32, E> {\n if n < 0 { return Err(E); }\n count(n);\n Ok(n * 2)\n}\n',
  'A.java': 'class A { int fee(int n) {\n if (n < 0) throw new E();\n count(n);\n return n * 2;\n} }\n',
  'a.rb': 'def fee(n)\n raise "no" if n < 0\n count(n)\n n * 2\nend\n',
  'a.php': '<?php function fee(int $n): int {\n if ($n < 0) throw new E();\n count($n);\n return $n * 2;\n}\n',
  'A.cs': 'class A { int fee(int n) {\n if (n < 0) throw new E();\n count(n);\n return n * 2;\n} }\n',
};

const BRANCHES = {
  'a.js': 'function f(a) {\n try { g(); }\n catch {}\n switch (a) {\n case 3: return g();\n }\n}\n',
  'a.py': 'def f(a):\n    try: g()\n    except E: pass\n    match a:\n        case 3: return g()\n',
  'A.java': 'class A { int f(int a) {\n try { g(); }\n catch (E e) {}\n return switch (a) {\n case 3 -> g();\n};} }\n',
  'a.rb': 'def f(a)\n begin\n rescue E then nil\n end; case a\n when 3 then g(a)\n end\nend\n',
  'a.php': '<?php function f($a) {\n try { g(); }\n catch (E $e) {}\n return match ($a) {\n 3 => g(),\n};}\n',
  'A.cs': 'class A { int F(int a) {\n try { g(); }\n catch (E e) {}\n return a switch {\n 3 => g(),\n};} }\n',
};

async function expectEachToParse(path, text, { mutants }) {
  for (const mutant of mutants) {
    const broken = mutatedText(text, [mutant]);
    expect(broken).not.toBe(text);
    expect(await mutantsIn(mutableLanguageOf(path), broken, { lines: new Set() }), broken).toEqual([]);
  }
}

test.each(Object.entries(SOURCES))('%s has a mutant for each line, and each of them parses', async (path, text) => {
  const found = await plan(path, text);

  expect(wordsOf(found)).toEqual(FEE);
  await expectEachToParse(path, text, found);
});

test.each(Object.entries(BRANCHES))('in %s, a caught error and a case must each be entered', async (path, text) => {
  const found = await plan(path, text);

  expect(
    found.mutants.filter(({ effect, rank }) => rank === 1 && effect.endsWith('crash')).map(({ line }) => line),
  ).toEqual([3, 5]);
  await expectEachToParse(path, text, found);
});

test.each([
  [
    'an unchanged function',
    'function f() { g(); }\nconst N = 2;\n',
    'function f() { g(); }\n',
    ['2: the `2` becomes `3`'],
  ],
  ['a comment', 'function f() {\n // new\n g();\n}\n', 'function f() {\n g();\n}\n', []],
  ['a removed line', 'function f() {\n g();\n}\n', 'function f() {\n g();\n h();\n}\n', ['1: `f` does nothing']],
  ['logging', 'function f(n) {\n if (n > 2) console.log(n * 2);\n}\n', '', ['1: `f` does nothing']],
  ['a message', 'const e = new Error(n > 2 ? "a" : "b");\n', '', []],
  ['a type', 'type Size = 2 | 3;\n', '', []],
  [
    'an else',
    'function f(a) {\n if (a) g();\n else {\n h();\n }\n}\n',
    'function f(a) {\n if (a) g();\n}\n',
    ['1: `f` does nothing', '4: the statement is left out'],
  ],
])('for %s', async (_, text, before, expected) => {
  expect(wordsOf(await plan('a.ts', text, before))).toEqual(expected);
});

test('a file that deletes files gets only mutants that crash on the spot', async () => {
  const text =
    'function clean(dir) {\n if (dir === "/") return;\n check(dir);\n fs.rmSync(dir, { recursive: true });\n}\n';

  expect(wordsOf(await plan('a.js', text))).toEqual([
    '1: `clean` is made to crash',
    '2: the body of the `if` is made to crash',
  ]);
});

test("Rust's inline tests are not mutated", async () => {
  const text = 'fn f() -> u8 { g() }\n#[cfg(test)]\nmod tests {\n #[test]\n fn t() { if f() > 2 { g(); } }\n}\n';

  expect(wordsOf(await plan('a.rs', text))).toEqual(['1: `f` does nothing']);
});

test.each([
  ['a.rs', '#[cfg(feature = "x")]\nfn f() -> u8 { g() }\n'],
  ['a.go', '//go:build windows\n\npackage a\nfunc f() { g() }\n'],
  ['a_plan9.go', 'package a\nfunc f() { g() }\n'],
  ['A.cs', 'class A {\n#if DEBUG\n void F() { G(); }\n#endif\n}\n'],
])('in %s, code that the build may leave out is untried, and says so', async (path, text) => {
  expect(await plan(path, text)).toEqual({ mutants: [], skipped: [`the build may leave out code of ${path}`] });
});

test.each([
  ['a.rs', 'fn fmt(&self, f: &mut F) -> R {\n match self {\n E::A => write!(f, "a"),\n }\n}\n'],
  ['a.py', 'def fmt(n):\n    if n > 2:\n        click.echo("many")\n'],
])('in %s, a branch that only prints is not mutated', async (path, text) => {
  expect(wordsOf(await plan(path, text))).toEqual(['1: `fmt` does nothing']);
});

test('each function gets a mutant before any gets a second', async () => {
  const body = (name) => `function ${name}(n) {\n if (n) g();\n if (!n) h();\n}\n`;
  const { mutants } = await plan('a.js', body('a') + body('b'));

  expect(mutants.map(({ line }) => line)).toEqual([1, 5, 2, 6, 3, 7]);
});

test.each([
  ['a.js', 'function (', 'a.js did not parse'],
  ['a.svelte', '{#if n > 2}<b />{/if}', 'no mutants are known for the markup of a.svelte'],
  ['a.kt', 'fun f() = 1', 'no mutants are known for the language of a.kt'],
])('%s is untried, and says so', async (path, text, reason) => {
  expect(await plan(path, text)).toEqual({ mutants: [], skipped: [reason] });
});

test.each([
  ['IEnumerable<int> All() { yield return 1; }', 'if (true) { yield break; }'],
  ['bool TryGet(int at, out int value) { value = at; return true; }', 'if (true) { value = default; return default; }'],
])('in C#, `%s` is emptied in a way that compiles', async (method, start) => {
  const text = `class A { ${method} }`;
  const { mutants } = await plan('A.cs', text);

  expect(mutatedText(text, mutants.slice(0, 1))).toContain(start);
});

test.each([
  ["function name() { return 'Usage'; }", []],
  ["function name() { return ''; }", ['1: `name` does nothing']],
  ["function name(user) { return 'Ada'; }", ['1: `name` does nothing']],
])('a fixed label is a message, and a stub is not: %s', async (text, words) => {
  expect(wordsOf(await plan('a.js', text))).toEqual(words);
});
