import { expect, test } from 'vitest';
import { programOf } from './rig/programs.mjs';
import { HOSTS } from './rig/rig.ts';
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
