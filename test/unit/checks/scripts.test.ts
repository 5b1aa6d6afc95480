import { expect, test } from 'vitest';
import { notRunAfterFailure } from '../../../src/checks/scripts.ts';
import { searchesOurFolder } from '../../../src/checks/searches.ts';
import { project } from '../../support/tree-project.ts';

const FILES = {
  'package.json': JSON.stringify({
    scripts: { test: 'npm run unit && tsc', unit: 'CI=1 vitest run', posttest: 'eslint .', loop: 'npm run loop' },
  }),
  'api/package.json': JSON.stringify({ scripts: { test: 'c8 mocha && biome ci' } }),
};

test.each([
  ['vitest && tsc', ['tsc']],
  ['tsc && vitest', []],
  ['npm test && npm run build && echo done', ['tsc', 'eslint .', 'npm run build']],
  ['yarn unit', []],
  ['cd api && npm t', ['biome ci']],
  ['bash -c "python -m pytest && mypy ." && ruff check', ['mypy .', 'ruff check']],
  ['node test/sum.test.js && tsc', ['tsc']],
  ['make test && make lint', ['make lint']],
  ['set -e; go test ./...; go vet ./...', ['go vet ./...']],
  ['jest || tsc', []],
  ['npm run loop && tsc', []],
  ['pytest && jest && tsc', ['jest', 'tsc']],
  ['pytest && jest && tsc', ['tsc'], ['pytest', 'jest']],
])('a failing test in `%s` cuts out %j', (command, cut, heard) => {
  expect(notRunAfterFailure(command, project(FILES).project, heard)).toEqual(cut);
});

test.each([
  ['! rg --hidden OLD', "--glob '!.ralph-hooks'"],
  ['! /usr/bin/grep -rn OLD .', '--exclude-dir'],
  ['! find . -type f | xargs grep OLD', '-not -path'],
  ['! ack OLD', '--ignore-dir'],
])('`%s` is told of %s', (command, advice) => expect(searchesOurFolder(command)).toContain(advice));

test.each([
  '! grep -rn OLD .',
  '! rg OLD',
  '! rg --hidden OLD src',
  "! rg --hidden -g '!.ralph-hooks' OLD",
  '! git grep OLD',
  "find . -name '*.sh' | xargs shellcheck",
])('`%s` needs no advice', (command) => expect(searchesOurFolder(command)).toBeUndefined());
