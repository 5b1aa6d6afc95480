import { expect, test } from 'vitest';
import { comparableDefinitions, definitionsIn } from '../../../src/checks/definitions.ts';

function differs(name, before, after) {
  const [was, is] = comparableDefinitions(definitionsIn(name, before), definitionsIn(name, after));
  expect(was).not.toEqual({});
  return JSON.stringify(was) !== JSON.stringify(is);
}

test.each([
  ['check.sh', 'echo looking\ngrep -q x f\n', 'echo looking grep -q x f\n'],
  ['check.sh', 'grep -q x f\n', 'grep -q x\nf\n'],
  ['check.sh', 'echo a; grep x f', 'echo a grep x f'],
  ['check.sh', 'echo a\ngrep x f', 'echo a \\\ngrep x f'],
  ['check.sh', 'jest \\\n  --ci', 'jest \\\n\n  --ci'],
  ['check.sh', 'jest \\\n  --ci', 'jest \\\n# why\n  --ci'],
  ['check.sh', 'test -n "$OUT"', 'test -n $OUT'],
  ['check.sh', 'test -n "$OUT"', "test -n '$OUT'"],
  ['check.sh', 'test -n "`cat f`"', 'test -n "cat f"'],
  ['check.sh', '(exit 0); jest', 'exit 0; jest'],
  ['check.sh', 'grep "a  b" f', 'grep "a b" f'],
  ['check.sh', 'grep "a # b" f', 'grep "a # c" f'],
  ['check.sh', 'diff - f <<END\n# a\nEND\n', 'diff - f <<END\n# b\nEND\n'],
  ['check.sh', '#!/bin/sh -e\njest', '#!/bin/sh\njest'],
  ['check.sh', 'cd a # there\njest', 'cd a # there jest'],
  ['check.py', 'if slow:\n    wait()\ncheck()\n', 'if slow:\n    wait()\n    check()\n'],
  ['check.py', 'a() # first\ncheck()\n', 'a() # first check()\n'],
  ['check.py', 'assert ok, "why"', 'assert (ok, "why")'],
  ['check.py', 'want = """\n# a\n"""', 'want = """\n# b\n"""'],
  ['.golangci.yml', 'linters:\n  enable: [a]\n', 'linters:\nenable: [a]\n'],
  ['.taprc', 'a:\n  b: 1\n', 'a:\nb: 1\n'],
  ['pytest.ini', '[pytest]\naddopts = -q\nxfail_strict = 1', '[pytest]\naddopts = -q\n  xfail_strict = 1'],
  ['check.js', 'a(); // first\ncheck();', 'a(); // first check();'],
  ['check.js', '#!/usr/bin/env node\ncheck();', '#!/usr/bin/env node check();'],
  ['check.js', 'check();', 'check;'],
  ['check.js', 'check("a");', 'check(a);'],
  ['check.js', 'if (bad) fail();', 'if (bad); fail();'],
  ['check.js', 'function f() { return check() }', 'function f() { return\ncheck() }'],
  ['check.js', 'ok = a && (b || c);', 'ok = a && b || c;'],
  ['check.js', 'has(/[/]/, 1); has("http://a")', 'has(/[/]/, 1); has("http://b")'],
  ['check.js', 'has(/a b/)', 'has(/ab/)'],
  ['jest.config.js', 'x = { roots: ["a", "b"] }', 'x = { roots: ["a, b"] }'],
  ['vite.config.ts', 'x = { a: 1, // one\ntest: { bail: 1 },\n}', 'x = { a: 1, // one test: { bail: 1 },\n}'],
  ['package.json', '{"jest":{"roots":["a b"]}}', '{"jest":{"roots":["ab"]}}'],
])('in %s, %j does not mean %j', (name, before, after) => expect(differs(name, before, after)).toBe(true));

test.each([
  ['check.sh', 'if a; then\njest # all\nfi', "# It's ours.\n\nif a;  then\n\tjest   # every one\n\nfi \n"],
  ['check.sh', 'jest --ci', 'jest \\\n  --ci'],
  ['check.sh', 'cat <<-END\n\ta\n\tEND\njest', 'cat <<-END\n\ta\n\tEND\n# Why.\njest'],
  ['check.py', 'if a:\n    b()\n', "# It's ours.\nif a:  # rare\n\n  # why\n    b()\n"],
  ['.golangci.yml', 'a:\n  b: 1\n', '# Ours.\na:\n\n  b: 1 # one\n'],
  ['pytest.ini', '[pytest]\na = 1', '; Ours.\n[pytest]\n\n# One.\na = 1\n'],
  ['.eslintrc', '{"a":[1,2]}', '{\n  // Ours.\n  "a": [1, 2]\n}\n'],
  ['biome.json', '{"$schema":"1.json","a":1}', '{\n  "$schema": "2.json",\n  "a": 1\n}'],
  [
    'jest.config.js',
    `x = {'a': 'it\\'s', b: c => c}; y()`,
    `/** Ours. */\nx = {\n  a: "it's", // why\n  b: (c) => c,\n};\ny();\n`,
  ],
  ['jest.config.js', 'f = () => { return a && b }', 'f = () => {\n  return (\n    a &&\n    b\n  );\n};'],
  ['vite.config.ts', 'x = { a: 1, test: { bail: 1 } }', 'x = {\n  a: 2,\n  test: {\n    bail: 1,\n  },\n};'],
])('in %s, %j means %j', (name, before, after) => expect(differs(name, before, after)).toBe(false));

test('a baseline of version 0.1.0 is compared by the digest that it holds', () => {
  const before = { 'config:jest': '7b1f5998d5be' };
  const now = (manifest) => comparableDefinitions(before, definitionsIn('package.json', JSON.stringify(manifest)))[1];
  expect(now({ jest: { roots: ['test'] }, version: '2' })).toEqual(before);
  expect(now({ jest: { roots: [] } })).not.toEqual(before);
});
