import { expect, test, vi } from 'vitest';
import type { Request } from './rig/model.ts';
import { programOf } from './rig/programs.mjs';
import { claude } from './rig/rig.ts';
import { openTerminal } from './rig/terminal.ts';
import { CHECK, claimDone, continuations, fix, installed, ralph, statusOf, verify } from './scenes.ts';

const ARM = `/ralph --light ${CHECK} fix the sum`;

test('a stop is free while a workflow runs, and status names it', async () => {
  const { box, prompt, heard } = await installed(claude);
  const script = "export const meta = { name: 'look', description: 'Look' }\nreturn await agent('Look around, scout.')";
  const steps = [{ tool: 'Workflow', input: { script } }, { say: 'Waiting.' }, fix, verify, claimDone];
  let awaited: string | undefined;
  async function agent(request: Request) {
    if (request.context.includes('fix the sum')) {
      const step = steps.shift() ?? claimDone;
      return typeof step === 'function' ? step(request) : step;
    }
    awaited = await vi.waitUntil(() => statusOf(box).waiting_for, { timeout: 60_000, interval: 1000 });
    return { say: 'Nothing here.' };
  }

  await prompt(ARM, { agent }, ['--allowedTools', 'Workflow']);

  expect(awaited).toBe('a workflow');
  expect(continuations(heard())).toEqual([]);
  expect(statusOf(box)).toMatchObject({ status: 'passed', iteration: 0, waiting_for: null });
});

test('`wait` holds for a scheduled wake-up, which is not taken for the user', async () => {
  const { box, model, heard } = await installed(claude);
  const input = { delaySeconds: 60, reason: 'The deploy', prompt: 'Check the deploy', noop: false };
  const wait = ralph('wait --reason "the deploy"');
  model.follow({ agent: [wait, { tool: 'ScheduleWakeup', input }, { say: 'Waiting.' }, claimDone, fix, verify] });
  const terminal = openTerminal(box, [programOf('claude'), ...claude.grants]);
  await terminal.shows(claude.interactive.ready);

  await terminal.type(ARM);
  await terminal.shows(/waiting for the deploy/);
  expect(box.cli(['status']).stdout).toMatch(/Waiting +for the deploy/);
  await vi.waitUntil(() => heard().some((text) => text.includes('Check the deploy')), 150_000);
  await terminal.shows(/Ralph: passed/);

  expect(continuations(heard())).toEqual(['1/50']);
});
