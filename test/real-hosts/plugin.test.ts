import { expect, test } from 'vitest';
import { programOf } from './rig/programs.mjs';
import { claude, rig } from './rig/rig.ts';
import * as scene from './scenes.ts';
import {
  architect,
  claimDone,
  fix,
  PROJECT,
  passStory,
  pluginIn,
  receiptOf,
  reviewAndComplete,
  statusOf,
  verify,
} from './scenes.ts';

test('the package is a valid Claude Code plugin', async () => {
  const { box } = await rig(claude);

  const { code, all } = box.run(programOf('claude'), ['plugin', 'validate', '--strict', pluginIn(box)]);

  expect(code, all).toBe(0);
});

test('the plugin runs a reviewed loop with no installer', async () => {
  const { box, prompt } = await rig(claude, PROJECT);
  const intake = scene.intake({ stories: [scene.STORY], checks: ['npm test'] });
  const script = {
    agent: [intake, verify, claimDone, fix, verify, passStory('US-001'), ...reviewAndComplete(claude)],
    architect,
  };

  // A plugin cannot grant permissions, so the user does.
  await prompt('/ralph-hooks:ralph fix it', script, [
    '--plugin-dir',
    pluginIn(box),
    '--allowedTools=Bash(ralph-hooks *)',
  ]);

  expect(statusOf(box)).toMatchObject({ status: 'passed', task: 'fix it', iteration: 1 });
  expect(receiptOf(box)).toMatch(/witnessed: .*architect/i);
});
