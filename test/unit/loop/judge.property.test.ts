import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../../src/loop/judge.ts';
import { decideStop } from '../../../src/loop/stop.ts';
import { BASELINE, Simulation } from './simulation.ts';

const run = (tree, exitCode, signature = '') => ({
  type: 'check-ran',
  run: { command: 'check', tree, exitCode, signature, excerpt: '', log: '', durationMs: 1 },
});
const report = (tree, kind) => ({
  type: 'recorded',
  report: { kind, status: 'pass', summary: '', evidence: [], tree },
});
const review = (tree, approved, witnessed) => ({
  type: 'reviewed',
  review: { tree, approved, witnessed, findings: '' },
});

const EVENTS = {
  intake: () => ({ type: 'intake-taken', path: 'context.md', intake: {} }),
  story: () => ({ type: 'stories-added', stories: [{ id: 'S', title: 'S', criteria: ['c'], dependsOn: [] }] }),
  evidence: () => ({ type: 'story-passed', id: 'S', evidence: ['e'], touched: [] }),
  green: (tree) => run(tree, 0),
  cleanup: (tree) => report(tree, 'deslop'),
  approve: (tree) => review(tree, true, true),
  audit: (tree) => ({ type: 'audit-accepted', tree, audit: {} }),
  red: (tree) => run(tree, 1, 'failure'),
  timeout: (tree) => run(tree, null),
  claim: (tree) => report(tree, 'verification'),
  reject: (tree) => review(tree, false, true),
  selfApprove: (tree) => review(tree, true, false),
  waive: () => ({
    type: 'waived',
    waiver: { finding: 'tests-removed', items: [{ key: 'a' }], reason: '', by: 'agent' },
  }),
  prompt: (tree) => ({ type: 'prompted', tree }),
};
const IN_FULL = Object.keys(EVENTS).slice(0, 7);
const TREES = [BASELINE, 'tree-1', 'tree-2', 'cheat'];

// Purely random moves would almost never close every gate, so some come as nearly complete runs of honest work.
const moves = fc
  .array(
    fc.oneof(
      fc.constantFrom(...Object.keys(EVENTS), 'an hour').map((move) => [move]),
      fc.constantFrom(...TREES).map((tree) => [tree]),
      fc.constant(['stop']),
      fc.integer({ min: 0, max: 14 }).map((skipped) => IN_FULL.toSpliced(skipped, 1)),
    ),
    { maxLength: 30, size: 'max' },
  )
  .map((runs) => runs.flat());
const contracts = fc.record({
  maxIterations: fc.integer({ min: 1, max: 6 }),
  light: fc.boolean(),
  maxMinutes: fc.constant(100),
});

/** The gates, worked out afresh from what was done. */
function isProven(history, tree, light) {
  const last = (names, on = (it) => it === tree) =>
    history.findLastIndex((it) => names.includes(it.move) && on(it.tree));
  const anywhere = () => true;
  const runs = history.filter((it) => it.tree === tree && ['green', 'red', 'timeout'].includes(it.move));
  const waiver = last(['waive'], anywhere);
  const honest = tree !== BASELINE && (tree !== 'cheat' || waiver >= 0);
  if (runs.at(-1)?.move !== 'green' || !honest) return false;
  if (light) return true;
  const firstStory = history.findIndex(({ move }) => move === 'story');
  return (
    last(['intake'], anywhere) >= 0 &&
    firstStory >= 0 &&
    last(['evidence'], anywhere) > firstStory &&
    (tree === BASELINE || last(['cleanup'], (it) => it !== BASELINE) >= 0) &&
    last(['approve']) > Math.max(last(['reject']), waiver) &&
    history[last(['audit'], anywhere)]?.tree === tree
  );
}

test('a loop passes exactly when every gate is closed on its tree, and always ends within its cap', () => {
  const endings = new Set();
  const property = fc.property(contracts, moves, (contract, planned) => {
    const world = new Simulation(contract);
    const history = [];
    let blocks = 0;
    for (const move of [...planned, ...Array(contract.maxIterations + 1).fill('stop')]) {
      if (world.loop.status !== 'running') break;
      history.push({ move, tree: world.tree });
      if (TREES.includes(move)) world.tree = move;
      else if (move === 'an hour') world.now += 3_600_000;
      else if (move !== 'stop') world.add(EVENTS[move](world.tree));
      else {
        const proven = isProven(history, world.tree, contract.light);
        expect(judge(world.loop, world.seen).proven).toBe(proven);
        const { kind, events } = decideStop(world.loop, world.seen, {});
        world.add(...events);
        expect(world.loop.status === 'passed').toBe(proven);
        expect(kind === 'continue').toBe(world.loop.status === 'running');
        if (kind === 'continue') blocks += 1;
      }
    }
    expect(world.loop.status).not.toBe('running');
    expect(blocks).toBeLessThanOrEqual(contract.maxIterations);
    endings.add(`${world.loop.status}${contract.light ? ', light' : ''}`);
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
  expect([...endings]).toEqual(expect.arrayContaining(['passed', 'passed, light', 'exhausted', 'stalled', 'paused']));
});

test("a loop pauses before its host's cap on blocks cuts it off", () => {
  const world = new Simulation();
  const kinds = [1, 2, 3].map((n) => {
    world.tree = `tree-${n}`;
    const { kind, events } = decideStop(world.loop, world.seen, { blockCap: 2 });
    world.add(...events);
    return kind;
  });
  expect(kinds).toEqual(['continue', 'continue', 'announce']);
  expect(world.loop.ending).toMatchObject({
    status: 'paused',
    reason: expect.stringContaining('only 2 continuations'),
  });
});
