import { expect, test } from 'vitest';
import { dependencyEdits } from '../../../src/proof/dependency-edits.ts';

const treeWith = (text) => ({ reader: { read: () => text } });

test.each([
  [
    'package.json',
    '{"dependencies": {"a": "1", "b": "1"}}',
    '{"dependencies": {"b": "2"}}',
    { dropped: 'a', bumped: 'b' },
  ],
  ['web/package.json', '{"devDependencies": {"a": "1"}}', '{"dependencies": {"b": "1"}}', {}],
  ['composer.json', '{"require": {"acme/a": "^1"}}', '{"require": {"acme/a": "^2"}}', { bumped: 'acme/a' }],
  ['requirements.txt', '# old\nPyYAML==6\nflask==2\n', 'Flask==2  # web\r\n', { dropped: 'pyyaml' }],
  ['pyproject.toml', 'dependencies = ["a[x]>=1", "b"]', 'dependencies = [\n  "a[x]>=2",\n  "b",\n]', { bumped: 'a' }],
  ['pyproject.toml', 'version = "1"\ndependencies = ["a"]', 'version = "2"\ndependencies = ["c", "a"]', {}],
])('%s, from %j to %j', (path, before, after, edits) => {
  expect(dependencyEdits(treeWith(before), treeWith(after), [{ path, kind: 'modified' }])).toEqual(edits);
});
