import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/sandbox.mjs';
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

test('the plugin that a release builds installs from its marketplace, and holds a loop', async () => {
  const { box, prompt, addPlugin } = await rig(claude, PROJECT);
  const [source, out, clone] = ['source', 'release', 'clone'].map((name) => join(box.folder, name));
  // Packing builds again, which would pull dist/ from under the other tests. So a copy without that step is packed.
  cpSync(CHECKOUT, source, {
    recursive: true,
    filter: (path) => !/node_modules|\.git$/.test(path.slice(CHECKOUT.length)),
  });
  box.run('npm', ['pkg', 'delete', 'scripts.prepare'], { cwd: source });
  const build = (tag) => box.run('sh', [join(source, 'scripts/build-release.sh'), tag, out]);
  expect(build('v9.9.9')).toMatchObject({ code: 1, stderr: expect.stringContaining('Make them agree') });
  expect(build(`v${box.cli(['--version']).stdout.trim()}`).code).toBe(0);
  box.git('clone', '-q', '--branch', 'plugin', join(out, 'plugin'), clone);

  addPlugin(clone);
  await prompt('/ralph fix it --light', { agent: [claimDone, fix, verify, claimDone] }, [
    '--allowedTools=Bash(ralph-hooks *)',
  ]);

  expect(statusOf(box)).toMatchObject({ status: 'passed', iteration: 1 });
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
