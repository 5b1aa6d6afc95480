import { expect, test } from 'vitest';
import { withDeepGlobs } from '../../../src/checks/globs.ts';
import { sandbox } from '../../support/fresh.ts';

test('an unquoted ** matches at any depth', () => {
  const box = sandbox().write({ 'test/a.js': '', 'test/b/c/d.js': '' });

  expect(box.run('bash', ['-c', withDeepGlobs('echo test/**/*.js')]).stdout).toBe('test/a.js test/b/c/d.js\n');
});

test.each([
  `mocha 'test/**/*.js' "spec/**/*.js"`,
  String.raw`mocha test/\*\*/\*.js`,
  'c8 --include=src/**/*.js mocha test/*.js',
  'test $((2**3)) = 8',
])('`%s` runs as it is', (command) => expect(withDeepGlobs(command)).toBe(command));
