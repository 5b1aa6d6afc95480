import { expect, test } from 'vitest';
import { HOSTS } from './rig/rig.ts';
import * as scene from './scenes.ts';
import {
  architect,
  claimDone,
  fix,
  installed,
  passStory,
  receiptOf,
  reviewAndComplete,
  statusOf,
  verify,
} from './scenes.ts';

test.each(HOSTS)('$id: a false claim is sent back, and the fix passes with a $review review', async (host) => {
  const { box, prompt, heard } = await installed(host);
  const intake = scene.intake({ stories: [scene.STORY], checks: ['npm test'] });

  await prompt(`${host.invocation} fix the failing test ${scene.CHECK}`, {
    agent: [intake, verify, claimDone, fix, verify, passStory('US-001'), ...reviewAndComplete(host)],
    architect,
  });

  expect(heard()[3]).toContain('[RALPH - ITERATION 1/50]');
  expect(heard()[3]).toContain("Cannot find module './sum.js'");
  expect(statusOf(box)).toMatchObject({
    status: 'passed',
    task: 'fix the failing test',
    host: host.id,
    iteration: 1,
  });
  expect(receiptOf(box)).toMatch(/witnessed: .*npm test/);
  expect(receiptOf(box)).toContain(`${host.review}: the architect approved`);
  expect(box.cli(['audit']).code).toBe(0);
  // Neither our files nor the host's scratch files count as work.
  expect(receiptOf(box)).toContain('1 file changed: sum.js');
  expect(box.git('status', '--porcelain')).not.toContain('.ralph-hooks');
});
