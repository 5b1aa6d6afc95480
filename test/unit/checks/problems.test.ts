import { expect, test } from 'vitest';
import { countNewProblems, problemsIn } from '../../../src/checks/problems.ts';
import { sandbox } from '../../support/fresh.ts';

const FILES = {
  'a.ts': 'x == 1\nx == 2\nname == other\n',
  'moved.ts': '\n  x == 1;\n',
  'clean.ts': 'y == 3\n',
  'renamed.ts': 'y == 3\n',
};
const eslint = (file, line, text = 'Use ===  eqeqeq') => `${file}\n  ${line}:7  error  ${text}`;

test.each([
  ['moved to another file', eslint('a.ts', 1), eslint('moved.ts', 2), 0],
  ['on a line that was edited', eslint('a.ts', 1), eslint('a.ts', 2), 0],
  ['of the same rule elsewhere in its file', eslint('a.ts', 1), eslint('a.ts', 3), 1],
  ['of the same rule in other code', eslint('a.ts', 1), eslint('clean.ts', 1), 1],
  ['about another name', eslint('a.ts', 1, "'a' is unused"), eslint('a.ts', 1, "'b' is unused"), 1],
  ['with a type that grew', "a.ts(1,2): error TS2322: '{ a: 1 }'", "a.ts(1,2): error TS2322: '{ a: 1; b: 2 }'", 0],
  ['of formatting, in another file', '[warn] a.ts', '[warn] clean.ts', 1],
  ['of formatting, in a file that moved', '[warn] a.ts', '[warn] lib/a.ts', 0],
  ['of formatting, in a file that was renamed', '[warn] clean.ts', '[warn] renamed.ts', 0],
  ['of formatting, in another file that cannot be read', '[warn] gone.ts', '[warn] lost.ts', 1],
  ['with another code', 'a.ts(1,2): error TS2322: wrong', 'a.ts(1,2): error TS2345: wrong', 1],
  ['with another count', 'a.py:1:80: E501 too long (81 > 79)', 'a.py:4:80: E501 too long (88 > 79)', 0],
  ['placed on the next line', 'F401 `os` is unused\n --> a.py:1:8', 'F401 `re` is unused\n --> a.py:1:8', 1],
])('a problem %s', (_, before, now, added) => {
  const { project } = sandbox().write(FILES);
  const [old, fresh] = [before, now].map((text) => problemsIn(text.split('\n'), project).problemIds);

  expect(fresh).toHaveLength(1);
  expect(countNewProblems(fresh, old)).toBe(added);
});

test('the problems that a tool does not show count too', () => {
  const cut = (total) => ['a.ts:1:1 lint/style ━━', `Diagnostics not shown: ${total - 1}.`, `Found ${total} errors.`];

  expect([26, 27].map((total) => problemsIn(cut(total), '.'))).toEqual([{ problems: 26 }, { problems: 27 }]);
});

test.each([
  [
    '/a/b.js\n  3:5  error  no-undef\n  4:1  warning  no-console\n✖ 2 problems (1 error, 1 warning)\nnpm error code 1',
    1,
  ],
  ['a.ts(1,7): error TS2322: no\na.ts(2,7): error TS2322: no\nFound 2 errors.', 2],
  ['F401 `os` imported but unused\n --> a.py:1:8\nFound 1 error.', 1],
  ['[warn] a.js\n[warn] Code style issues found in the above file.', 1],
])('%j reports %i problems', (output, problems) => {
  expect(problemsIn(output.split('\n'), '.').problems).toBe(problems);
});
