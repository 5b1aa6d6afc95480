import { expect, onTestFinished, test, vi } from 'vitest';
import { armed, expectBlock, expectPass, succeeded } from '../../support/loops.ts';
import { CLI } from '../../support/sandbox.mjs';
import { FIX } from '../../support/sum-project.mjs';

/** It ends when the test lets it, with the exit code in `../go`. On another tree it ends at once. */
const SUITE =
  '[ -d ../home ] || exit 0; printf x >>../runs; echo $$ >../pid; until [ -s ../go ] || [ ! -e ../pid ]; do sleep 0.1; done; exit $(cat ../go)';

function slowLoop(settings: Record<string, object>) {
  const { box, agent } = armed('--light --verify "sh suite.sh"', { 'suite.sh': SUITE });
  onTestFinished(() => box.remove('../pid'));
  for (const [host, shell] of Object.entries(settings))
    box.write({ [`${box.home}/.${host}/settings.json`]: JSON.stringify({ tools: { shell } }) });
  return { box: box.write(FIX), agent };
}

/** A loop whose `verify` has just run into the limit of Qwen's shell. */
async function detached() {
  const { box, agent } = slowLoop({ qwen: { defaultTimeoutMs: 1 } });
  const verify = (...flags: string[]) => box.cli(['verify', ...flags], { env: { QWEN_CODE_SESSION_ID: agent.id } });
  const first = verify();
  const pid = await vi.waitUntil(() => box.exists('../pid') && box.read('../pid').trim(), 30_000);
  const stateOf = () => box.run('ps', ['-o', 'stat=', '-p', pid]).stdout.trim();
  return {
    ...{ box, agent, verify, first },
    checkEnds: () => vi.waitFor(() => expect(stateOf()).toMatch(/^(Z|$)/), 30_000),
    outcome: () => vi.waitUntil(() => [verify()].find(({ stdout }) => !stdout.includes('still running')), 60_000),
  };
}

test.each([
  [[], 'stdout'],
  [['--json'], 'stderr'],
])('verify %j beats on %s while a check runs', async (flags, stream) => {
  const { box, agent } = slowLoop({ gemini: { inactivityTimeout: 1 } });
  const args = [CLI, 'verify', '--id', agent.status().id, ...flags];
  const { output, done } = box.start(process.execPath, args, { env: { GEMINI_CLI: '1' } });
  await vi.waitFor(() => expect(output[stream]).toMatch(/^RUNNING `sh suite.sh` \(.* so far\)$/m), 30_000);
  box.write({ '../go': '0' });
  const result = succeeded(await done);
  if (flags.length > 0) expect(result.json.passed).toBe(true);
});

test('a later verify takes up the same run, and stops meanwhile are not idle', async () => {
  const { box, agent, verify, first, outcome } = await detached();
  expect(first).toMatchObject({ code: 1, stdout: expect.stringMatching(/Next: .*still running.*verify --turn \d+`/) });
  expect(verify('--turn', '9', '--json').json).toMatchObject({ passed: false, still_running: true, results: [] });
  for (let stops = 0; stops < 5; stops++) expectBlock(agent, /still running/);

  box.write({ '../go': '0' });
  expect(await outcome()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^PASS `sh suite.sh` \(\d/) });
  expect(box.read('../runs')).toBe('x');
  expectPass(agent);
});

test('a failure that came between two calls is told, and not run again', async () => {
  const { box, agent, outcome } = await detached();
  box.write({ '../go': '7' });
  await vi.waitUntil(() => agent.status().last_failure, 30_000);
  expect(await outcome()).toMatchObject({ code: 1, stdout: expect.stringContaining('exited 7') });
  expect(box.read('../runs')).toBe('x');
});

test('an outcome that nobody read does not speak for a later tree', async () => {
  const { box, outcome } = await detached();
  box.write({ '../go': '0' });
  await vi.waitUntil(() => box.run('grep', ['-rq', '"ok":true,"outcomes"', `${box.home}/.local`]).code === 0, 30_000);
  box.write({ '../go': '7', 'sum.js': 'broken' });
  expect((await outcome()).stdout).toContain('exited 7');
});

test('cancel ends it', async () => {
  const { agent, verify, checkEnds } = await detached();
  succeeded(agent.run('cancel'));
  await checkEnds();
  expect(verify().all).toContain('cancelled');
});

test('other flags ask for another run, which ends the first', async () => {
  const { box, verify, checkEnds, outcome } = await detached();
  verify('--timeout', '500');
  await checkEnds();
  await vi.waitFor(() => expect(box.read('../runs')).toBe('xx'), 30_000);
  box.write({ '../go': '0' });
  succeeded(await outcome());
});

test("the detached process's refusal reaches the agent, once", async () => {
  const { box, agent } = slowLoop({});
  const verify = (...flags: string[]) => box.cli(['verify', ...flags], { env: { QWEN_CODE_SESSION_ID: agent.id } });
  expect(verify('--only', 'lint')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('does not name one check'),
  });
  box.write({ '../go': '0' });
  succeeded(verify());
});

test('on Claude Code, a slow run that the host killed makes the next one detached', async () => {
  const { box, agent } = slowLoop({});
  // Long timers fire at once, so minutes pass in a moment.
  const clock = `${box.folder}/hurry.cjs`;
  box.write({
    [clock]: 'const real = setTimeout; globalThis.setTimeout = (f, ms, ...a) => real(f, ms === 150000 ? 0 : ms, ...a);',
  });
  async function killVerify(runs: string) {
    const { child, done } = box.start(process.execPath, ['--require', clock, CLI, 'verify'], agent.shellOptions());
    await vi.waitFor(() => expect(box.read('../runs')).toBe(runs), 30_000);
    await vi.waitUntil(() => box.exists(`.ralph-hooks/loops/${agent.status().id}/slow-checks`), 30_000);
    child.kill('SIGKILL');
    await done;
  }
  await killVerify('x');
  expect(agent.stop().reason).not.toContain('still running');
  await killVerify('xx');
  expectBlock(agent, /still running/);
  box.write({ '../go': '0' });
  succeeded(agent.run('verify'));
  expect(box.read('../runs')).toBe('xx');
});
