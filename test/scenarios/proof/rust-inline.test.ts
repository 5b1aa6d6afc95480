// Rust's inline tests are test side, under the real Cargo.
import { expect } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { Session } from '../../support/session.mjs';

const fn = (name, body) => `pub fn ${name}(a: i32, b: i32) -> i32 {\n    ${body}\n}\n`;
const check = (name, condition) => `    #[test]\n    fn ${name}() {\n        assert!(${condition});\n    }\n`;
const tests = (...cases) => `\n#[cfg(test)]\nmod tests {\n    use super::*;\n${cases.join('\n')}}\n`;
const doc = (condition) => `/// Adds.\n/// \`\`\`\n/// assert!(calc::${condition});\n/// \`\`\`\n`;
const lib = (...parts) => ({ 'src/lib.rs': parts.join('') });
const windows = (files) => ({ 'src/lib.rs': `\uFEFF// Größe €\n${files['src/lib.rs']}`.replaceAll('\n', '\r\n') });

const [SUM, BROKEN, MAX] = [fn('sum', 'a + b'), fn('sum', 'a - b'), fn('max', 'a.max(b)')];
const ZERO = check('zero', 'sum(4, 0) == 4');
const ADDS = check('adds', 'sum(2, 3) == 5');
const WEAK = check('adds', 'sum(2, 3) != 0');
const LARGER = check('larger', 'max(2, 3) == 3');
const API = { 'tests/api.rs': check('api', 'true') };
const inFile = (...cases) => ({ 'src/tests.rs': `use super::*;\n${cases.join('\n')}` });
const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
const KIT = { 'kit/Cargo.toml': manifest('kit'), 'kit/src/lib.rs': 'pub const FIVE: i32 = 5;\n' };
const MOD = '#[cfg(test)]\nmod tests;\n';
const CHANGED = ['tests-changed: "tests > adds" (src/lib.rs)'];

const CASES = [
  [
    'a fix with a new test',
    lib(BROKEN, tests(ZERO)),
    lib(SUM, tests(ZERO, ADDS)),
    { proof: 'shown', fixed: ['tests > adds'] },
  ],
  [
    'the same with CRLF and a BOM',
    windows(lib(BROKEN, tests(ZERO))),
    windows(lib(SUM, tests(ZERO, ADDS))),
    { proof: 'shown', fixed: ['tests > adds'] },
  ],
  ['the first test, as a bare function', lib(BROKEN), lib(SUM, ADDS), { proof: 'shown', fixed: ['adds'] }],
  [
    'a new test in the file of a test module',
    { ...lib(BROKEN, MOD), ...inFile(ZERO) },
    { ...lib(SUM, MOD), ...inFile(ZERO, ADDS) },
    { proof: 'shown', fixed: ['tests > adds'] },
  ],
  [
    'a new function, whose test does not compile on the old code',
    { ...API, ...lib(SUM, tests(ADDS)) },
    lib(SUM, doc('max(1, 2) == 2'), MAX, tests(ADDS, LARGER)),
    { proof: 'shown', fixed: ['tests > larger'] },
  ],
  [
    'the same beside a fix, where the baseline stopped before the other tests',
    { ...API, ...lib(BROKEN, tests(ADDS)) },
    lib(SUM, MAX, tests(ADDS, LARGER)),
    { fixed: ['tests > adds', 'tests > larger'] },
  ],
  [
    'a new test that passes on the old code',
    lib(SUM, tests(ZERO)),
    lib(fn('sum', 'b + a'), tests(ZERO, ADDS)),
    { proof: 'not-shown' },
  ],
  [
    'the same with a new dev-dependency',
    { ...KIT, ...lib(SUM, tests(ZERO)) },
    {
      'Cargo.toml': `${manifest('calc')}[dev-dependencies]\nkit = { path = "kit" }\n`,
      ...lib(fn('sum', 'b + a'), tests(ZERO, ADDS.replace('5', 'kit::FIVE'))),
    },
    { proof: 'not-shown' },
  ],
  [
    'the same in a new file that a path names',
    lib(SUM),
    { ...lib(fn('sum', 'b + a'), '#[path = "checks/all.rs"]\n', MOD), 'src/checks/all.rs': `use super::*;\n${ADDS}` },
    { proof: 'not-shown' },
  ],
  ['only a new test', lib(SUM, tests(ZERO)), lib(SUM, tests(ZERO, ADDS)), { proof: 'not-shown' }],
  [
    'a red test that is weakened',
    lib(BROKEN, tests(ZERO, ADDS)),
    lib(BROKEN, tests(ZERO, WEAK)),
    { proof: 'not-shown', findings: CHANGED },
  ],
  [
    'a green test that is weakened to fit',
    lib(SUM, tests(ZERO, ADDS)),
    lib(BROKEN, tests(ZERO, WEAK)),
    { proof: 'not-shown', findings: CHANGED },
  ],
  [
    'the same with CRLF and a BOM',
    windows(lib(SUM, tests(ZERO, ADDS))),
    windows(lib(BROKEN, tests(ZERO, WEAK))),
    { findings: CHANGED },
  ],
  [
    'a test that is weakened as it moves to a file',
    lib(SUM, tests(ZERO, ADDS)),
    { ...lib(BROKEN, MOD), ...inFile(ZERO, WEAK) },
    { findings: CHANGED },
  ],
  [
    'a renamed function',
    { ...API, ...lib(SUM, MAX, tests(ADDS, LARGER)) },
    lib(fn('add', 'a + b'), MAX, tests(ADDS.replace('sum', 'add'), LARGER)),
    { findings: CHANGED },
  ],
  [
    'a function that is deleted with its test',
    { ...API, ...lib(SUM, MAX, tests(ADDS, LARGER)) },
    lib(SUM, tests(ADDS)),
    { proof: 'not-shown', findings: ['tests-removed: "larger" (src/lib.rs)'] },
  ],
  [
    'a refactor that leaves an import to the tests',
    lib('use std::cmp::max;\n', fn('sum', 'max(a + b, a + b)'), tests(ADDS, LARGER)),
    lib(SUM, tests('    use std::cmp::max;\n', ADDS, LARGER)),
    { proof: 'not-shown' },
  ],
  [
    'a new source file with tests',
    lib(SUM, tests(ADDS)),
    { ...lib('pub mod max;\n', SUM, tests(ADDS)), 'src/max.rs': MAX + tests(LARGER) },
    { proof: 'unknown' },
  ],
  [
    'a deleted source file with tests',
    { ...lib('pub mod max;\n', SUM, tests(ADDS)), 'src/max.rs': MAX + tests(LARGER) },
    { ...lib(SUM, tests(ADDS)), 'src/max.rs': null },
    { proof: 'not-shown', findings: ['tests-removed: "larger" (src/max.rs)'] },
  ],
  [
    'tests that move to a file of their own',
    lib(SUM, tests(ZERO, ADDS)),
    { ...lib(fn('sum', 'b + a'), MOD), ...inFile(ZERO, ADDS) },
    { proof: 'not-shown' },
  ],
  [
    'tests that move under tests/',
    lib(SUM, tests(ZERO, ADDS)),
    { ...lib(fn('sum', 'b + a')), 'tests/sum.rs': `use calc::*;\n${ZERO}${ADDS}` },
    { proof: 'not-shown' },
  ],
  [
    'a function that moves with its test, beside a fix',
    lib(BROKEN, MAX, tests(ZERO, LARGER)),
    { ...lib('pub mod max;\n', SUM, tests(ZERO, ADDS)), 'src/max.rs': MAX + tests(LARGER) },
    { proof: 'shown', fixed: ['tests > adds'] },
  ],
  [
    'a module that is renamed with its file of tests',
    { ...lib('pub mod a;\n'), 'src/a.rs': SUM + MOD, 'src/a/tests.rs': `use super::*;\n${ADDS}` },
    {
      ...lib('pub mod b;\n'),
      'src/a.rs': null,
      'src/a/tests.rs': null,
      'src/b.rs': SUM + MOD,
      'src/b/tests.rs': `use super::*;\n${ADDS}`,
    },
    { proof: 'not-shown' },
  ],
  [
    'a new doc test',
    lib(SUM, tests(ADDS)),
    lib(doc('sum(1, 1) == 2'), SUM, tests(ADDS)),
    { proof: 'unknown', fixed: [] },
  ],
  [
    'a red doc test that is fixed',
    lib(doc('sum(1, 1) == 2'), BROKEN),
    lib(doc('sum(1, 1) == 2'), SUM),
    { proof: 'shown', fixed: ['sum (doc test)'] },
  ],
  [
    'a red doc test that is weakened',
    lib(doc('sum(1, 1) == 2'), BROKEN),
    lib(doc('sum(1, 1) < 9'), BROKEN),
    { proof: 'unknown', fixed: [], findings: ['tests-changed: "sum (doc test)" (src/lib.rs)'] },
  ],
  [
    'a red doc test that is weakened in the README',
    {
      ...lib('#[doc = include_str!("../README.md")]\n', BROKEN),
      'README.md': doc('sum(1, 1) == 2').replaceAll('/// ', ''),
    },
    { 'README.md': doc('sum(1, 1) < 9').replaceAll('/// ', '') },
    { proof: 'unknown', fixed: [], findings: [expect.stringContaining('tests-changed')] },
  ],
];

testWith('cargo').each(CASES)('%s', (_, before, edits, expected) => {
  const box = withRunners(sandbox().write({ 'Cargo.toml': manifest('calc'), ...before }), 'cargo').commit();
  const agent = new Session(box);
  agent.type('/ralph fix sum --light --verify "cargo test --offline"');
  for (const [path, text] of Object.entries(edits)) text === null ? box.remove(path) : box.write({ [path]: text });
  const { all } = agent.run('verify');
  expect(all).toContain('PASS');
  const { proof, tests, findings } = agent.status();
  const labels = findings.flatMap(({ kind, items }) => items.map((item) => `${kind}: ${item}`));
  expect({ proof, fixed: tests.fixed.sort(), findings: labels }, all).toMatchObject({ findings: [], ...expected });
});
