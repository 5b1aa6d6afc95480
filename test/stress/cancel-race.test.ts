import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { project } from '../support/loops.ts';
import { CLI } from '../support/sandbox.mjs';
import { replyOf, Session } from '../support/session.mjs';

test('cancel wins 100 races with a stop', async () => {
  const orders = new Set();
  // The stop's delay follows the last result, so that the two keep meeting at the lock.
  let delayMs = 0;
  let { box } = project();
  for (let race = 0; race < 100; race++) {
    if (race % 10 === 9) ({ box } = project());
    const agent = new Session(box, `session-${race}`);
    const armed = agent.type('/ralph race');
    expect(armed.notice, armed.reason).toContain('armed loop');
    const [, id] = /armed loop (\S+)\./.exec(armed.notice);
    const cancel = sleep(Math.max(0, -delayMs)).then(() => box.start(process.execPath, [CLI, 'cancel', id]).done);
    await sleep(Math.max(0, delayMs));
    const stop = replyOf(await box.start(...agent.hookCall('stop', agent.payload('stop'))).done);
    expect((await cancel).code).toBe(0);

    const entries = box.read(`.ralph-hooks/loops/${id}/ledger.jsonl`).trimEnd().split('\n').map(JSON.parse);
    const course = entries.map(({ type, ending }) => ending?.status ?? type);
    expect(course).toEqual(stop.blocked ? ['started', 'advanced', 'cancelled'] : ['started', 'cancelled', 'announced']);
    orders.add(stop.blocked);
    delayMs += stop.blocked ? 5 : -5;
  }
  expect(orders.size).toBe(2);
});
