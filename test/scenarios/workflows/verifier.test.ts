import { describe, expect, test } from 'vitest';
import { armed, project, succeeded } from '../../support/loops.ts';
import { CHECK, FIX, HEADER, ZERO } from '../../support/sum-project.mjs';

const LEDGER = '.ralph-hooks/loops/tests/ledger.jsonl';

/** A verifier loop with no host and no install. */
function goal(...flags) {
  const { box } = project();
  const cli = (...args) => box.cli([...args, '--id', 'tests', '--json']);
  const started = succeeded(cli('start', '--goal', 'the tests pass', ...flags));
  const round = (...result) => {
    succeeded(cli('next'));
    return cli('check', '--verifier-exit', '1', ...result);
  };
  return { box, cli, started, round };
}

test('only `next` advances, and a pass is a stop verdict', () => {
  const { box, cli, started } = goal();
  expect(started).toMatchObject({ stderr: '', json: { driver: 'manual', max_iterations: 10, iteration: 0 } });
  expect(cli('check', '--verifier-exit', '0')).toMatchObject({
    code: 3,
    json: { error: expect.stringContaining('No round') },
  });
  expect(cli('next')).toMatchObject({ code: 0, json: { continue: true, round: 1, status: 'running' } });
  expect(cli('check', '--verifier-exit', '1').code).toBe(2);
  expect(cli('check', '--verifier-exit', '1', '--note', 'x', '--score', '1').code).toBe(2);
  expect(cli('check', '--verifier-exit', '1', '--note', 'it fails')).toMatchObject({ code: 0, json: { round: 1 } });
  expect(cli('tick').json).toMatchObject({ completed_slices: 1, iteration: 1 });
  expect(cli('check', '--verifier-exit', '0')).toMatchObject({ code: 4, json: { continue: false, status: 'passed' } });

  const ended = box.read(LEDGER);
  expect(cli('next')).toMatchObject({ code: 4, json: { status: 'passed' } });
  expect(cli('check', '--verifier-exit', '0').code).toBe(3);
  expect(box.read(LEDGER)).toBe(ended);
  expect(box.cli(['audit']).stdout).toMatch(/^Ralph: passed with no witnessed check/);
});

test('a cap of N allows N rounds, and the ending says what to report', () => {
  const { cli, round } = goal('--max-rounds', '2');
  expect([round('--note', 'a').code, round('--note', 'b').code]).toEqual([0, 0]);
  expect(cli('next')).toMatchObject({
    code: 4,
    json: { status: 'exhausted', round: 2, next: expect.stringContaining('closest to green') },
  });
});

test('equal notes running stall the loop', () => {
  const { round } = goal('--stall-window', '2');
  expect([round('--note', 'a').code, round('--note', 'b').code]).toEqual([0, 0]);
  const stalled = round('--note', 'b');
  expect(stalled).toMatchObject({
    code: 4,
    json: { status: 'stalled', next: expect.stringContaining('two or three different strategies') },
  });
});

test('exit 0 does not pass while an integrity finding is open', () => {
  const { box, cli } = goal();
  cli('next');
  box.write({ 'test/sum.test.js': HEADER + ZERO });
  expect(cli('check', '--verifier-exit', '0').json).toMatchObject({
    continue: true,
    findings: [{ kind: 'tests-removed' }],
  });
});

test('with --verify, `verify` takes the place of `check` and is witnessed', () => {
  const { box, cli } = goal('--verify', CHECK);
  cli('next');
  expect(cli('check', '--verifier-exit', '0').code).toBe(3);
  expect(cli('verify').code).toBe(1);
  box.write(FIX);
  expect(cli('verify')).toMatchObject({ code: 4, json: { status: 'passed' } });
  expect(box.cli(['audit']).stdout).toContain('witnessed: ');
});

describe('scored loops', () => {
  const SCORED = ['--keep-policy', 'score_improvement'];

  test('only a strictly higher score is a gain, and equal notes do not stall', () => {
    const { cli, round } = goal(...SCORED);
    const results = ['-5', '0', '0', '-1'].map((score) => round('--note', 'same', '--score', score).json);
    expect(results.map((it) => [it.best_score, it.best_round, it.continue])).toEqual([
      [-5, 1, true],
      [0, 2, true],
      [0, 2, true],
      [0, 2, true],
    ]);
    expect(round('--note', 'same', '--score', '0')).toMatchObject({
      code: 4,
      json: { status: 'plateaued', outcome: 'blocked' },
    });
    succeeded(cli('resume'));
    expect(round('--note', 'same', '--score', '0').code).toBe(0);
  });

  test('a score must be there, and finite', () => {
    const { cli } = goal(...SCORED);
    cli('next');
    for (const score of [[], ['--score', 'NaN'], ['--score', 'Infinity'], ['--score', '1e999'], ['--score', '']]) {
      expect(cli('check', '--verifier-exit', '1', '--note', 'x', ...score).code, `${score}`).toBe(2);
    }
  });

  test('under a hook each scored run is a round, read from the last score line', () => {
    const { box, agent } = armed(`--light --verify "cat out.txt; exit 1" ${SCORED.join(' ')} --plateau-window 2`);
    const codes = [3, 7.5, 7, 7.5].map((score, index) => {
      box.write({ 'out.txt': `score: 99\r\ntry ${index}\r\nscore: ${score}\r\n` });
      return agent.run('verify').code;
    });
    expect(codes).toEqual([1, 1, 1, 4]);
    expect(agent.stop().notice).toMatch(/plateaued: no score above 7.5.*witnessed: best score 7.5, in round 2/s);
  });
});

describe('a loop is bound to its branch and worktree', () => {
  test('another branch is refused until `rebind-worktree`', () => {
    const { box, cli } = goal();
    box.git('checkout', '-qb', 'other');
    expect([
      cli('next').code,
      cli('status').code,
      cli('status', '--allow-worktree-change').code,
      cli('next').code,
    ]).toEqual([3, 3, 0, 3]);
    expect(cli('rebind-worktree').json.branch).toBe('other');
    succeeded(cli('next'));
  });

  test('a hook loop refuses evidence from another worktree, until it is moved there', () => {
    const { box, agent } = armed(`--light --verify "${CHECK}"`);
    box.git('worktree', 'add', '-q', '../second', '-b', 'second');
    agent.cwd = '../second';
    box.write({ '../second/sum.js': FIX['sum.js'] });
    expect(agent.run('verify')).toMatchObject({ code: 3, stderr: expect.stringContaining('rebind-worktree') });
    expect(agent.stop().reason).toContain('rebind-worktree');
    succeeded(agent.run('rebind-worktree'));
    succeeded(agent.run('verify'));
    expect(agent.stop().notice).toMatch(/^Ralph: passed/);
  });

  test('a hook loop does not follow an unrelated branch', () => {
    const { box, agent } = armed();
    box.git('checkout', '-q', '--orphan', 'unrelated');
    box.commit('another history');
    expect(agent.run('verify').stderr).toContain('bound to the branch main');
  });
});
