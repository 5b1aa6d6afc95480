import { expect, test } from 'vitest';
import { refuseIfCannotFail, whyCannotFail } from '../../../src/checks/cannot-fail.ts';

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
  'npm test > out.log || cat out.log',
  'npm test || git status',
  'npm test | less',
  'bash -lc "npm test || true"',
  'flake8 --exit-zero',
  'npm test\r\necho done',
  '(npm test || :) && echo ok',
  'npm test &',
  'sh -c "npm test || exit 0"',
  'node -e "process.exit(0)"',
  'true # npm test',
  '',
  'npm test; echo $?',
  'npm test & wait',
  '{ npm test || true; }',
  'if npm test; then echo ok; else echo failed; fi',
  'for name in a b; do npm test $name || true; done',
])('%j cannot fail', (command) => {
  expect(whyCannotFail(command)).toBeDefined();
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
  expect(whyCannotFail(command)).toBeUndefined();
});

test.each([
  ['npm test | tail -20', 'pipefail'],
  ['npm test 2>&1 | tee test.log', 'pipefail'],
  ['pytest -q | grep -v warning', 'pipefail'],
  ['go test ./... | head && go vet ./...', 'pipefail'],
  ['./run.sh | cat', 'pipefail'],
  ['bash -c "node --test | tail -5"', 'pipefail'],
  ['(cd api && npm test) | tail', 'pipefail'],
  ['if npm test; then echo ok; fi', 'condition'],
  ['if npm test; then npm run lint; fi', 'condition'],
  ['while npm test; do echo again; done', 'condition'],
  ['npm test; npm run lint', '&&'],
  ['cdk synth && CI=1 npm test; npm run lint', '&&'],
  ['cd api\nnpm run test:unit\nnpx tsc', '&&'],
])('%j hides a failure, and the refusal names %s', (command, fix) => {
  expect(() => refuseIfCannotFail(command)).toThrow(fix);
});

test.each([
  'set -o pipefail; npm test | tail -20',
  'npm test | grep -q "0 failing"',
  'ls *.js | sort >list && node check.js list',
  '! grep -rn TODO src | grep -v vendor',
  'test -e adapted || ! ls A.txt B.txt',
  'diff <(node a.js | sort) expected.txt',
  'npm test && cat coverage.txt | tail -5',
  'node a.js | sort -c',
  'test -d node_modules || npm ci; npm test',
  'dropdb test; createdb test; npm test',
  'set -o errexit; npm test; npm run lint',
  'cd test; npm test',
  'if npm test; then echo ok; else exit 1; fi',
  'if ! npm test; then echo failed; exit 1; fi; echo ok',
  'if [ -f go.mod ]; then go test ./...; else npm test; fi',
  'if grep -rq TODO src; then exit 1; fi',
  'npm test &> test.log',
  'npm test || { echo failed; exit 1; }; echo ok',
  'test "$(node a.js)" = 3',
  'case $CI in true) npm test;; *) npm run lint;; esac',
  'rm -rf test; npm run build',
  'set -e; npm test; npm run lint',
  'npm test; code=$?; docker stop db; exit $code',
  'for name in a b; do npm test $name || exit 1; done',
])('%j hides nothing', (command) => {
  expect(() => refuseIfCannotFail(command)).not.toThrow();
});
