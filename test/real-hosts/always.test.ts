import { expect, test } from 'vitest';
import { programOf } from './rig/programs.mjs';
import { claude, codex, HOSTS } from './rig/rig.ts';
import { openTerminal } from './rig/terminal.ts';
import { claimDone, fix, installed } from './scenes.ts';

/** Runs the command that the hook has just asked for. */
const obey = ({ heard }) => ({ shell: /Next: run `([^`]+)`/.exec(heard)?.[1] ?? 'echo nothing was asked' });
const ADD_TEST = {
  shell: `echo "test('adds more', () => assert.equal(sum(2, 4), 6));" >> test/sum.test.js`,
};

async function judged(host) {
  const rig = await installed(host);
  expect(rig.box.cli(['install', '--host', host.id, '--always', '--yes']).code).toBe(0);
  const { flags = host.grants, dialog, ready } = host.interactive;
  const terminal = openTerminal(rig.box, [programOf(host.id), ...flags]);
  if (dialog) {
    await terminal.shows(dialog.shows);
    await terminal.press(...dialog.keys);
  }
  await terminal.shows(ready);
  return { ...rig, terminal };
}

// The keys go in by the clock, so a machine that stalls gets one more try.
test.each(HOSTS)('$id: a plain prompt that changes code is judged', { retry: 1 }, async (host) => {
  const { box, model, terminal } = await judged(host);
  model.follow({ agent: [fix, claimDone, obey, claimDone] });
  await terminal.type('fix the sum');

  await terminal.shows(/Ralph: passed\. Proof shown by 1 test/);
  expect(box.cli(['list', '--json']).json.loops).toEqual([]);
});

test('claude: a /goal is judged from where it began, though its own judge is content', { retry: 1 }, async () => {
  const { model, terminal } = await judged(claude);
  const moves = [fix, claimDone, obey, claimDone, ADD_TEST, claimDone, obey, claimDone];
  model.follow({ agent: moves });
  await terminal.type('/goal the sum is right');

  await terminal.shows(/Proof shown by 1 test.*Proof shown by 2 tests/s);
});

test('codex: a /goal is judged from where it began, over its turns', { retry: 1 }, async () => {
  const { model, terminal } = await judged(codex);
  const complete = { tool: 'update_goal', input: { status: 'complete' } };
  model.follow({ agent: [fix, claimDone, obey, claimDone, ADD_TEST, complete, claimDone, obey, claimDone] });
  await terminal.type('/goal the sum is right');

  await terminal.shows(/Proof shown by 1 test.*Proof shown by 2 tests/s);
});
