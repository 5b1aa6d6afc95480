import { expect, test, vi } from 'vitest';
import { programOf } from './rig/programs.mjs';
import { HOSTS, qwen } from './rig/rig.ts';
import { openTerminal } from './rig/terminal.ts';
import { CHECK, claimDone, fix, installed, statusOf, verify } from './scenes.ts';

// The keys go in by the clock, so a machine that stalls gets one more try.
test.each(HOSTS)(
  '$id: typed into the interface, a loop shows its block and its receipt',
  { retry: 1 },
  async (host) => {
    const { box, model } = await installed(host);
    const { flags = host.grants, dialog, ready } = host.interactive;
    model.follow({ agent: [verify, claimDone, fix, verify, claimDone] });

    const terminal = openTerminal(box, [programOf(host.id), ...flags]);
    if (dialog) {
      await terminal.shows(dialog.shows);
      await terminal.press(...dialog.keys);
    }
    await terminal.shows(ready);
    await terminal.type(`${host.invocation} fix the sum --light ${CHECK}`);

    await terminal.shows(/ITERATION 1\/50.*Ralph: passed/s);
    expect(statusOf(box)).toMatchObject({ status: 'passed', task: 'fix the sum', driver: 'hook', iteration: 1 });
    expect(box.cli(['doctor', '--host', host.id]).code).toBe(0);
  },
);

test('qwen: a long paste arrives whole, and so does a line that is recalled from history', async () => {
  const { box } = await installed(qwen);
  const task = Array.from({ length: 14 }, (_, line) => `Line ${line} of the task.`).join('\n');
  const terminal = openTerminal(box, [programOf('qwen'), ...qwen.grants]);
  await terminal.shows(qwen.interactive.ready);

  await terminal.paste('/ralph --max-iterations 1 ');
  await terminal.paste(task);
  await terminal.shows(/Pasted Content/);
  await terminal.press('Enter');
  await terminal.shows(/Ralph: not finished/);
  const first = statusOf(box);
  expect(first.task).toBe(task);

  await terminal.press('Up', 'Enter');
  await vi.waitFor(() => expect(statusOf(box).id).not.toBe(first.id), { timeout: 40_000, interval: 1000 });
  expect(statusOf(box).task).toBe(task);
});
