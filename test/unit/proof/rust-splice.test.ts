// Rust's inline tests, told and spliced by their syntax.
import { expect, test } from 'vitest';
import { docExamplesIn } from '../../../src/proof/doc-examples.ts';
import { movesAmong, spliced, testsDiffer } from '../../../src/proof/rust-splice.ts';
import { testSideOf } from '../../../src/proof/test-side.ts';
import { rustItems } from '../../../src/syntax/rust-items.ts';
import { project, save, storeOf } from '../../support/tree-project.ts';

const T = '#[cfg(test)]';
const never = () => false;
const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

test.each([
  [`${T} mod tests {}`, true],
  [`${T}\n/// Docs\n// A comment\n#[allow(unused)] mod tests;`, true],
  ['#[cfg(all(unix, test, not(feature = "a)")))] mod tests {}', true],
  ['#[cfg(all(unix, all(test)))] use a::b;', true],
  ['mod tests { #![cfg(test)] }', true],
  ['#[test] fn a() {}', true],
  ['#[tokio::test(flavor = "multi_thread")] async fn a() {}', true],
  ['proptest! { #[test] fn a(n in 0..9) {} }', true],
  ['cfg_if! { fn a() {} #[test] fn b() {} }', false],
  ['#[cfg(any(test, feature = "mocks"))] mod mocks {}', false],
  ['#[cfg(all(unix, not(test)))] fn a() {}', false],
  ['#[cfg(feature = "test")] fn a() {}', false],
  ['#[cfg_attr(test, derive(Debug))] struct A;', false],
  [`// ${T}\nconst A: &str = r#"${T} mod tests {"#;`, false],
])('%j is a test item: %s', async (source, isTest) => {
  const { body } = await rustItems(source);
  expect(body.items.map((item) => item.isTest)).toEqual([isTest]);
});

test.each([
  [
    'a module',
    `fn a() {} ${T} mod t { fn x() {} }`,
    `fn b() {} ${T} mod t { fn y() {} }`,
    `fn a() {} ${T} mod t { fn y() {} }`,
  ],
  ['a first test', '//! Größe 😀\n', 'fn b() {} #[test] fn y() {}', '//! Größe 😀 #[test] fn y() {}'],
  ['no test', 'fn a() {} #[test] fn x() {}', 'fn b() {}', 'fn a() {}'],
  ['a module that became a file', `fn a() {} ${T} mod t { fn x() {} }`, `${T} mod t;`, `fn a() {} ${T} mod t;`],
  [
    'an attribute',
    `fn a() {} ${T} mod t { }`,
    `${T} #[cfg(any())] mod t { }`,
    `fn a() {} ${T} #[cfg(any())] mod t { }`,
  ],
  ['a nested module', 'mod m { fn a() {} }', 'mod m { #[test] fn y() {} }', 'mod m { fn a() {} #[test] fn y() {} }'],
  ['a module that the code lacks', 'fn a() {}', 'mod m { #[test] fn y() {} }', 'fn a() {}'],
  ['a method', 'impl A { fn a() {} }', `impl A { ${T} fn y() {} }`, `impl A { fn a() {} ${T} fn y() {} }`],
  [
    'an impl',
    'impl A { fn a() {} }',
    `${T} impl A { fn y() {} } impl A { }`,
    `${T} impl A { fn y() {} } impl A { fn a() {} }`,
  ],
  [
    'macros above their use',
    'mod m; fn a() {}',
    `${T} #[macro_use] mod k; mod m;`,
    `${T} #[macro_use] mod k; mod m; fn a() {}`,
  ],
  ['a macro call', `fn a() {} ${T} case!(1);`, `${T} case!(2);`, `fn a() {} ${T} case!(2);`],
  ['an item that was code', 'use a::B; mod m;', `${T} use a::B; ${T} mod m;`, 'use a::B; mod m;'],
  ['an item that became code', `${T} mod m;`, 'mod m;', `${T} mod m;`],
  [
    'code that does not parse',
    'fn a() { 1 + + } #[test] fn x() {}',
    '#[test] fn y() {}',
    'fn a() { 1 + + } #[test] fn y() {}',
  ],
])('splicing %s', async (_, code, tests, expected) => {
  expect(squeezed(spliced(await rustItems(code), await rustItems(tests), never))).toBe(expected);
});

test("with the same code, the result is the tests' own text", async () => {
  const [before, after] = ['fn a() {}\n', `fn a() {}\n\n// Tests\n${T}\nmod t {}\n`];
  expect(spliced(await rustItems(before), await rustItems(after), never)).toBe(after);
  expect(spliced(await rustItems(after), await rustItems(before), never)).toBe(before);
});

test.each([
  ['fn b() {}', 'use a::B; fn x() { 1 }', false],
  ['fn b() {}', 'use c::B; fn x() { 1 }', false],
  ['fn b() {}', 'use a::C as B; fn x() { 1 }', true],
  ['fn a() {}', 'use c::B; fn x() { 1 }', true],
  ['fn b() {}', 'use a::B; fn x() { 2 }', true],
])('with the code `%s` and the tests `%s`, the tests differ: %s', async (code, tests, expected) => {
  const before = await rustItems(`fn a() {} ${T} mod t { use a::B; fn x() { 1 } }`);
  expect(testsDiffer(before, await rustItems(`${code} ${T} mod t { ${tests} }`), never)).toBe(expected);
});

test('a test that moves to another source file is in each cross once, beside its code', async () => {
  const file = (code, ...names) => rustItems(`${code} ${T} mod t { ${names.map((it) => `fn ${it}() {}`).join(' ')} }`);
  const files = [
    { path: 'a.rs', before: await file('struct M;', 'moved', 'a'), after: await file('', 'a') },
    { path: 'b.rs', before: await file('', 'b'), after: await file('struct M;', 'b', 'moved', 'added') },
  ];
  const hasMoved = movesAmong(files);
  const names = (code, tests) =>
    files.map((it) =>
      spliced(it[code], it[tests], hasMoved)
        .match(/(?<=fn )\w+/g)
        .join(),
    );
  expect(names('before', 'after')).toEqual(['moved,a', 'b,added']);
  expect(names('after', 'before')).toEqual(['a', 'b,moved']);
});

test('a file is test side when only a test module brings it in', async () => {
  const testSide = ['src/a/checks.rs', 'src/a_tests.rs', 'src/t/inner.rs', 'src/tests/deep.rs', 'src/whole.rs'];
  const all = (n) =>
    Object.fromEntries([...testSide, 'src/b/tests.rs'].map((path) => [path, `#![allow(x)] fn f() { ${n} }`]));
  const box = project({
    ...all(1),
    'src/lib.rs': `mod a; mod b; mod whole; ${T} mod tests; ${T} mod t { mod inner; }`,
    'src/a.rs': `${T} mod checks; ${T} #[path = "a_tests.rs"] mod tests;`,
    'src/b/mod.rs': 'pub mod tests;',
    'src/tests/mod.rs': 'mod deep;',
    'src/whole.rs': '#![cfg(test)] fn f() { 1 }',
  });
  const base = save(box);
  const final = save(box.write({ ...all(2), 'src/whole.rs': '#![cfg(test)] fn f() { 2 }' }));
  const store = storeOf(box);
  const found = await testSideOf(store.open(base), store.open(final), { folder: box.project, checks: [] });
  expect(found.map(({ change }) => change.path)).toEqual(testSide);
});

test.each([
  ['src/a.rs', '/// ```\n/// x\n/// ```\n#[inline]\npub const fn sum() {}', ['sum (doc test)']],
  ['src/a.rs', '/**\n```\nx\n```\n*/\npub(crate) struct Sum;', ['Sum (doc test)']],
  ['src/a.rs', '/// Adds.\n///\n///     x\nmacro_rules! sum {}', ['sum (doc test)']],
  ['src/a/mod.rs', '//! ```\n//! x\n//! ```\nfn sum() {}', ['a (doc test)']],
  ['src/lib.rs', '//! ```\n//! x\n//! ```\n', ['(doc test)']],
  ['src/a.rs', '/// Only `prose`.\nfn sum() {}', []],
])('the doc tests of %s with %j', (path, text, titles) => {
  expect([...docExamplesIn(path, text).keys()]).toEqual(titles);
});
