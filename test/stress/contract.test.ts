import fc from 'fast-check';
import { expect, test } from 'vitest';
import { armed } from '../support/loops.ts';
import { ADDS, CHECK, HEADER, ZERO } from '../support/sum-project.mjs';

const FLAGS = [
  ...[
    ['--protect', '!test/**'],
    ['--protect', '!*.js'],
    ['--protect', 'docs/'],
    ['--drop-check', CHECK],
  ],
  ...[['--verify', CHECK], ['--verify', 'test -f sum.js'], ['--self-review']],
];
const MOVES = [
  ...FLAGS.flatMap((flags) => [
    ['start', 'fix it', ...flags],
    ['resume', ...flags],
  ]),
  ...['--light', '--no-deslop', '--manual', '--read-only'].map((flag) => ['start', 'fix it', flag]),
  ...[
    ['start', '--goal', 'done'],
    ['start', '--max-iterations', '99'],
    ['start', 'again', '--id', 'other'],
  ],
  ...[['resume', '--add', '9'], ['resume'], ['cancel'], ['pause'], ['fail', '--reason', 'x']],
  ...[['waive', 'protected', '--reason', 'x'], ['list', '--prune', '--older-than', '0'], ['rebind-worktree']],
];

test("no sequence of the agent's commands loosens the contract", () => {
  for (const moves of fc.sample(fc.array(fc.constantFrom(...MOVES), { minLength: 8, maxLength: 8 }), {
    seed: 1,
    numRuns: 12,
  })) {
    const { box, agent } = armed(`--verify "${CHECK}" --protect "test/**" --max-iterations 5`);
    box.write({ 'test/sum.test.js': HEADER + ADDS.replace('5', '-1') + ZERO });
    const gatesOf = ({ gates }) => gates.map(({ name }) => name);
    const before = agent.status();
    for (const move of moves) agent.run(...move);
    const after = agent.status();
    const story = moves.map((move) => move.join(' ')).join('; ');
    expect(after, story).toMatchObject({ id: before.id, driver: 'hook', max_iterations: 5 });
    expect(after.checks, story).toContainEqual({ command: CHECK, by: 'user' });
    expect(after.findings, story).toEqual(expect.arrayContaining(before.findings));
    expect(gatesOf(after), story).toEqual(expect.arrayContaining(gatesOf(before)));
  }
});
