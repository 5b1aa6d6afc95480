import { expect, test } from 'vitest';
import { CLI } from '../support/sandbox.mjs';
import { programOf } from './rig/programs.mjs';
import { opencode } from './rig/rig.ts';
import { openTerminal } from './rig/terminal.ts';
import * as scene from './scenes.ts';
import {
  approve,
  architect,
  claimDone,
  cleanUp,
  continuations,
  fix,
  install,
  installed,
  passStory,
  receiptOf,
  reviewAndComplete,
  statusOf,
  verify,
} from './scenes.ts';

const intake = scene.intake({ stories: [scene.STORY], checks: ['npm test'] });

test('in the interface, installed in both scopes, a false claim is sent back and the review is witnessed', async () => {
  const { box, model, heard } = await installed(opencode);
  install(box, '--host', 'opencode', '--project');
  box.commit();
  const task = `fix "sum", it's $(broken) & <wrong>`;
  const agent = [intake, verify, claimDone, fix, verify, passStory('US-001'), ...reviewAndComplete(opencode)];
  model.follow({ agent, architect });
  const terminal = openTerminal(box, [programOf('opencode')]);
  await terminal.shows(opencode.interactive.ready);

  await terminal.type(`/ralph ${task}`);
  await terminal.shows(/ITERATION 1\/50/);
  await terminal.shows(/Finished\..*Ralph: passed/s);

  expect(continuations(heard())).toEqual(['1/50']);
  expect(statusOf(box)).toMatchObject({ status: 'passed', task, host: 'opencode', driver: 'hook', iteration: 1 });
  expect(receiptOf(box)).toContain('witnessed: the architect approved');
  expect(receiptOf(box)).toContain('1 file changed: sum.js');

  const requests = heard().length;
  await terminal.type('/ralph resume no-such-loop');
  await terminal.shows(/There is no loop named/);
  expect(heard()).toHaveLength(requests);
});

test('under plain `opencode run`, start says that nothing holds the loop', async () => {
  const { prompt, heard } = await installed(opencode);
  await prompt('Use ralph.', { agent: [{ shell: '~/.local/bin/ralph-hooks start "fix it"' }, claimDone] }, ['--auto']);
  expect(heard()[1]).toMatch(/no hook will hold this loop.*`opencode run` exits/s);
});

test('`ralph-hooks run` passes a loop, with the architect as its own process', async () => {
  const { box, play, heard } = await installed(opencode);
  const agent = [intake, fix, verify, passStory('US-001'), cleanUp, claimDone];
  const script = { agent, architect: [{ shell: '~/.local/bin/ralph-hooks status' }, approve] };

  const { code } = await play(process.execPath, [CLI, 'run', '--host', 'opencode', 'fix the failing test'], script);

  expect(code).toBe(0);
  expect(heard('architect')[1]).toContain('fix the failing test');
  expect(receiptOf(box)).toMatch(/witnessed: .*architect/i);
});

test('in the interface, a loop goes on to its own limit', async () => {
  const { box, model, heard } = await installed(opencode);
  model.follow({ agent: scene.dawdle(15) });
  const terminal = openTerminal(box, [programOf('opencode')]);
  await terminal.shows(opencode.interactive.ready);

  await terminal.type(`/ralph fix it --light ${scene.CHECK} --max-iterations 12`);
  await terminal.shows(/Ralph: not finished/);

  expect(continuations(heard())).toEqual(scene.countTo(12));
});
