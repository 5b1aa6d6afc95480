import { chmodSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { CHECK, FIX, LIGHT, project } from '../../support/runner-project.ts';
import { CLI } from '../../support/sandbox.mjs';

const prints = (event) => `echo '${JSON.stringify(event)}'`;
const result = (fields = {}) => prints({ type: 'result', is_error: false, result: 'ok', ...fields });

/** A project whose agent is on PATH as `claude`, and keeps its arguments in `args`. */
function hosted(agent, options) {
  const box = project(`echo "$@" > $OUT/args; ${agent}`, options);
  box.write({ [box.outside('bin/claude')]: `#!/bin/sh\nexec sh ${box.outside('agent.sh')} "$@"` });
  chmodSync(box.outside('bin/claude'), 0o755);
  box.env.PATH = `${box.outside('bin')}:${box.env.PATH}`;
  return Object.assign(box, { fixIt: (...args) => box.cli(['run', '--host', 'claude', ...LIGHT, ...args, 'fix it']) });
}

test('--max-cost holds across turns and resumes, and --host-arg reaches the host', () => {
  const box = hosted(`echo $N > code.txt; [ $N = 3 ] && ${FIX}; ${result({ total_cost_usd: 0.75 })}`);

  const first = box.fixIt('--max-cost', '1', '--host-arg', '--model=small');
  expect(first).toMatchObject({ code: 4, stdout: expect.stringContaining('the budget of $1.00 is spent') });
  expect(box.read(box.outside('args'))).toContain('--max-budget-usd 0.25 --model=small');
  expect(box.cli(['run', '--resume'])).toMatchObject({ code: 3, stderr: expect.stringContaining('--max-cost 3') });
  expect(box.cli(['run', '--resume', '--max-cost', '2']).code).toBe(0);
  expect(box.status()).toMatchObject({ cost_usd: 2.25, iteration: 3 });
});

test("the config's host and cap are defaults, and only the user can raise the cap of a live run", async () => {
  const box = hosted(
    `if [ $N = 1 ]; then ralph-hooks resume --max-cost 9 2> $OUT/refusal; touch $OUT/asked
    until [ -e $OUT/raised ]; do sleep 0.1; done; else ${FIX}; fi; ${result({ total_cost_usd: 1 })}`,
    { files: { '.ralph-hooksrc.json': '{"host": "claude", "maxCost": 1}' } },
  );
  const { done } = box.start(process.execPath, [CLI, 'run', ...LIGHT, 'fix it']);
  await vi.waitUntil(() => box.exists(box.outside('asked')), { timeout: 60_000 });

  expect(box.read(box.outside('args'))).toContain('--max-budget-usd 1');
  expect(box.read(box.outside('refusal'))).toContain('only the user can');
  expect(box.cli(['resume', '--max-cost', '3']).stdout).toContain('may now spend $3.00');
  box.write({ [box.outside('raised')]: '' });
  expect((await done).code).toBe(0);
  expect(box.read(box.outside('args'))).toContain('--max-budget-usd 2');
});

test('a usage limit is slept through, and spends neither time nor iterations', () => {
  const limit = `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 5))'}}'`;
  const refused = `${limit}; ${result({ is_error: true, result: 'You have hit your limit' })}; exit 1`;
  const box = hosted(`if [ $N = 1 ]; then ${refused}; fi; ${FIX}; ${result()}`);

  expect(box.fixIt('--retry-wait', '0.01', '--max-iterations', '1').stdout).toMatch(/sleeping until .*Ralph: passed/s);
  const { started_at, updated_at, running_seconds } = box.status();
  expect((Date.parse(updated_at) - Date.parse(started_at)) / 1000 - running_seconds).toBeGreaterThan(1);
});

test("tool calls are shown, a denied one is named with its flag, and the user's checks are allowed", () => {
  const input = { command: 'cd app && make test' };
  const call = prints({ type: 'assistant', message: { content: [{ type: 'tool_use', name: 'Bash', input }] } });
  const box = hosted(`${call}; ${result({ permission_denials: [{ tool_name: 'Bash', tool_input: input }] })}`);
  const { stdout } = box.fixIt('--stall-window', '1', '--model', 'small');

  expect(stdout).toContain('Z > cd app && make test\n');
  expect(stdout).toContain(
    "- the host denied `cd app && make test`; to allow it, add: --host-arg '--allowedTools=Bash(make test:*)'",
  );
  expect(box.read(box.outside('args'))).toMatch(new RegExp(`Bash\\(${CHECK}:\\*\\).* --model small`));
});

test('a host that prints its result and never exits is ended after its grace', () => {
  const { code, stdout } = hosted(`${FIX}; ${result()}; sleep 600`).fixIt();

  expect([code, stdout]).toEqual([0, expect.stringContaining('the agent said: ok')]);
});

test('what a tool printed never makes a crash look like a rate limit', () => {
  const read = prints({ type: 'user', message: { content: [{ type: 'tool_result', content: '429 rate limit' }] } });
  const box = hosted(`${read}; exit 1`);

  expect([box.fixIt().stdout, box.launches()]).toEqual([expect.stringContaining('claude failed: it exited 1'), 1]);
});
