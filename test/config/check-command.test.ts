import { expect, test } from 'vitest';
import { canFail } from '../../src/config/check-command.ts';

test.each([
  'true',
  '/bin/true',
  ':',
  'echo ok',
  'exit 0',
  'CI=1 echo "npm test"',
  'npm test || true',
  'npm test || echo failed',
  'npm test; true',
  'npm test\r\necho done',
  '(npm test || :) && echo ok',
  'npm test &',
  'sh -c "npm test || exit 0"',
  'node -e "process.exit(0)"',
  'true # npm test',
])('%j cannot fail', (command) => {
  expect(canFail(command)).toBe(false);
});

test.each([
  'npm test',
  'cd api && go test ./...',
  'echo start; npm test',
  'npm test && echo ok',
  'npm test || exit 1',
  'npm test || npm test',
  'set -e; npm test; echo ok',
  '(rm -r out || true) && make',
  'echo x | grep -q y',
  'test -f README.md',
  'node -e "require(\'./a\')"',
])('%j can fail', (command) => {
  expect(canFail(command)).toBe(true);
});
