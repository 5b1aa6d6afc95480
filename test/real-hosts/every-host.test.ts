import { describe, expect, test } from 'vitest';
import { programOf } from './rig/programs.mjs';
import { codex, copilot, HOSTS } from './rig/rig.ts';
import {
  CHECK,
  claimDone,
  continuations,
  countTo,
  dawdle,
  fix,
  installed,
  receiptOf,
  statusOf,
  verify,
} from './scenes.ts';

describe.each(HOSTS)('$id', (host) => {
  test('a prompt arms a loop, a false claim is blocked, and the fix passes', async () => {
    const { box, prompt, heard } = await installed(host);
    const task = `fix "sum", it's $(broken) & <wrong>`;

    await prompt(`${host.invocation} --light ${CHECK} ${task}`, { agent: [verify, claimDone, fix, verify, claimDone] });

    expect(heard()).toHaveLength(5);
    expect(continuations(heard())).toEqual(['1/50']);
    expect(statusOf(box)).toMatchObject({ status: 'passed', task, host: host.id, driver: 'hook', iteration: 1 });
    expect(receiptOf(box)).toMatch(/witnessed: .*npm test/);
  });

  const [iterations, status] = host === copilot ? [8, 'paused'] : [20, 'exhausted'];

  test(`a loop of 20 goes on for ${iterations} iterations, and is then ${status}`, async () => {
    const { box, prompt, heard } = await installed(host);

    await prompt(`${host.invocation} --light ${CHECK} --max-iterations 20 fix it`, { agent: dawdle(25) });

    expect(continuations(heard())).toEqual(countTo(iterations, 20));
    expect(statusOf(box)).toMatchObject({ status, iteration: iterations });
  });
});

test('codex: start says that untrusted hooks will not hold the loop', async () => {
  const { play, heard } = await installed(codex);
  const agent = [{ shell: '~/.local/bin/ralph-hooks start "fix it"' }, claimDone];
  await play(programOf('codex'), codex.headless('$ralph fix it'), { agent });
  expect(heard()[1]).toMatch(/no hook will hold this loop.*not trusted yet/s);
});
