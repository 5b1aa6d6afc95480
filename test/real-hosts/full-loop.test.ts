import { expect, test } from 'vitest';
import { claude, codex, copilot } from './rig/rig.ts';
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

test.each([claude, codex, copilot])(
  '$id: a false claim is sent back, and the fix passes with a witnessed review',
  async (host) => {
    const { box, prompt, heard } = await installed(host);
    const intake = scene.intake({ stories: [scene.STORY], checks: ['npm test'] });

    await prompt(`${host.invocation} fix the failing test`, {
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
    expect(receiptOf(box)).toMatch(/witnessed: .*architect/i);
    expect(box.cli(['audit']).code).toBe(0);
    expect(box.git('status', '--porcelain')).toBe('?? sum.js');
  },
);
