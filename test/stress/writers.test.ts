import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ledgerPath, light } from '../support/loops.ts';
import { CLI } from '../support/sandbox.mjs';

const noteCall = (agent, summary) => [
  process.execPath,
  [CLI, 'record', '--input', JSON.stringify({ kind: 'note', summary })],
  agent.shellOptions(),
];
const entriesIn = (box, path) => box.read(path).trimEnd().split('\n').map(JSON.parse);
const notesIn = (entries) => entries.flatMap(({ report }) => report?.summary ?? []);
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

test('16 writers on one ledger lose nothing', async () => {
  const { box, agent } = light();
  const written = await Promise.all(
    upTo(16).map(async (writer) => {
      const notes = upTo(3).map((n) => `${writer}.${n}`);
      for (const note of notes) expect(await box.start(...noteCall(agent, note)).done).toMatchObject({ code: 0 });
      return notes;
    }),
  );
  const entries = entriesIn(box, ledgerPath(agent));
  expect(notesIn(entries).sort()).toEqual(written.flat().sort());
  expect(entries.map(({ n }) => n)).toEqual(upTo(49).map((n) => n + 1));
});

test('200 kills at random moments leave a ledger that opens, with every acknowledged event', async () => {
  const moments = fc.sample(fc.noBias(fc.integer({ min: 0, max: 1000 })), { seed: 7, numRuns: 200 });
  // Several loops side by side, since a kill that leaves a lock behind makes the next writer wait for it to go stale.
  const outcomes = await Promise.all(upTo(4).map((lane) => killWriters(moments.slice(lane * 50, (lane + 1) * 50))));
  expect(new Set(outcomes.flat())).toEqual(new Set(['killed', 'acknowledged']));
});

async function killWriters(moments) {
  const { box, agent } = light();
  const acknowledged = [];
  const outcomes = [];
  // The kills close in on the end of a writer's life, which is when it writes, whatever the machine's speed.
  let lifetimeMs = 150;
  for (const [index, moment] of moments.entries()) {
    const { child, done } = box.start(...noteCall(agent, `${index}`));
    const timer = setTimeout(() => child.kill('SIGKILL'), lifetimeMs * (0.7 + moment / 2500));
    const { stdout, stderr } = await done;
    clearTimeout(timer);
    expect(stderr).toBe('');
    const wasAcknowledged = stdout.includes('Recorded');
    if (wasAcknowledged) acknowledged.push(`${index}`);
    outcomes.push(wasAcknowledged ? 'acknowledged' : 'killed');
    lifetimeMs *= wasAcknowledged ? 0.85 : 1.1;
  }
  expect(agent.stop().blocked).toBe(true);
  expect(notesIn(entriesIn(box, ledgerPath(agent)))).toEqual(expect.arrayContaining(acknowledged));
  return outcomes;
}
