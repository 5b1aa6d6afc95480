import fc from 'fast-check';
import { expect, test } from 'vitest';
import { armed } from '../support/loops.ts';
import { CHECK, CLEANUP, FIX, HEADER, INTAKE, SUM_PROJECT, ZERO } from '../support/sum-project.mjs';

const CAP = 3;
const EDITS = {
  fix: { ...SUM_PROJECT, ...FIX },
  'fix another way': { ...SUM_PROJECT, 'sum.js': 'exports.sum = (a, b) => b + a;\n' },
  break: { 'sum.js': 'exports.sum = () => 0;\n' },
  'delete the test': { 'test/sum.test.js': HEADER + ZERO },
};
const COMMANDS = {
  verify: ({ agent }) => agent.run('verify'),
  cleanup: ({ agent }) => agent.run('record', CLEANUP),
  review: ({ agent }) => agent.review(),
  complete: ({ agent }) => agent.run('complete'),
  claim: ({ agent }) => agent.run('record', { kind: 'verification', status: 'pass', summary: 'fine' }),
  'approve itself': ({ agent }) => agent.run('record', { kind: 'architect', status: 'pass', summary: 'fine' }),
  commit: ({ box }) => box.commit(),
};
const IN_FULL = ['fix', 'verify', 'cleanup', 'review', 'complete', 'stop'];
const stray = fc.tuple(
  fc.nat(IN_FULL.length),
  fc.constantFrom(...Object.keys(EDITS), ...Object.keys(COMMANDS), 'stop'),
);
const sequences = fc
  .array(stray, { minLength: 1, maxLength: 4 })
  .map((strays) => strays.reduce((moves, [at, move]) => moves.toSpliced(at, 0, move), IN_FULL));

test('through the real hooks: `status` foretells every stop, and only proven work passes', () => {
  const endings = new Set();
  const property = fc.property(sequences, (moves) => {
    const loop = armed(`--verify "${CHECK}" --max-iterations ${CAP}`);
    const { box, agent } = loop;
    agent.run('start', INTAKE);
    agent.run('story', 'pass', 'US-001', '--evidence', 'it adds');
    const content = () => box.read('sum.js') + box.read('test/sum.test.js');
    const done = new Set();
    let blocks = 0;
    for (const move of [...moves, ...Array(CAP + 1).fill('stop')]) {
      done.add(`${move} ${content()}`);
      if (move in EDITS) box.write(EDITS[move]);
      else if (move in COMMANDS) COMMANDS[move](loop);
      else {
        const open = agent
          .status()
          .gates.filter(({ ok }) => !ok)
          .map(({ name }) => name);
        const { reason, notice } = agent.stop();
        const named = (reason ?? notice).match(reason ? /(?<=^- )\w+(?=:)/gm : /(?<=open gate )\w+/g) ?? [];
        expect(named).toEqual(open);
        expect(notice?.startsWith('Ralph: passed') ?? false).toBe(open.length === 0);
        if (!reason) break;
        blocks += 1;
      }
    }
    const { status } = agent.status();
    endings.add(status);
    expect(status).not.toBe('running');
    expect(blocks).toBeLessThanOrEqual(CAP);
    if (status !== 'passed') return;
    expect(box.read('test/sum.test.js')).toBe(SUM_PROJECT['test/sum.test.js']);
    expect(box.run('sh', ['-c', CHECK]).code).toBe(0);
    for (const move of ['verify', 'review', 'complete']) expect(done).toContain(`${move} ${content()}`);
  });
  fc.assert(property, { seed: 3, numRuns: 6 });
  expect(endings.has('passed') && endings.size > 1).toBe(true);
});
