import { expect, test, vi } from 'vitest';
import { armed, light, succeeded } from '../../support/loops.ts';
import { CLI } from '../../support/sandbox.mjs';
import { FIX, INTAKE } from '../../support/sum-project.mjs';

const withScript = (script) => armed('--light --verify "sh check.sh"', { 'check.sh': script });
const SLEEPER = 'sleep 600 & echo $! >../pid; wait';

async function expectSleeperGone(box) {
  // A process whose parent has died may linger as a zombie until it is reaped.
  const state = () => box.run('ps', ['-o', 'stat=', '-p', box.read('../pid').trim()]).stdout.trim();
  await vi.waitFor(() => expect(state()).toMatch(/^(Z|$)/), 10_000);
}

test('the log has all the output, and the excerpt shows the cause', () => {
  const { box, agent } = withScript('seq 20000; echo "Error: \x1b[2Jthe cause" >&2; seq 20000; exit 7');
  const { code, stdout } = agent.run('verify');
  expect(code).toBe(1);
  expect(stdout).toMatch(/exited 7.*the cause/s);
  expect(stdout).not.toContain('\x1b');
  expect(stdout.length).toBeLessThan(2500);
  expect(box.read(/Full output: (.*)/.exec(stdout)[1]).split('\n')).toHaveLength(40_002);
});

test('a pass on an unchanged tree is reused, unless forced', () => {
  const { box, agent } = withScript('printf x >>../runs');
  agent.run('verify');
  expect(agent.run('verify', '--json').json.results).toMatchObject([{ passed: true, result: 'reused' }]);
  expect(box.read('../runs')).toBe('x');
  agent.run('verify', '--force');
  box.write(FIX);
  agent.run('verify');
  expect(box.read('../runs')).toBe('xxx');
});

test('--only takes a number or a part of the command', () => {
  const { agent } = light('--verify "test -f sum.js"');
  succeeded(agent.run('verify', '--only', '2'));
  expect(agent.run('verify', '--only', 'node').code).toBe(1);
  expect(agent.run('verify', '--only', 'lint')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('2. test -f sum.js'),
  });
});

test('a run that changes the tree proves nothing, and names the line that would mend it', () => {
  const { box, agent } = withScript('mkdir -p coverage; echo $$ >coverage/lcov.info');
  expect(agent.run('verify')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^VOID.*coverage\/lcov\.info.*\.gitignore: `coverage\/`/),
  });
  box.write({ '.gitignore': 'coverage/\n' });
  succeeded(agent.run('verify'));
});

test('the time limit ends the check and its children', async () => {
  const { box, agent } = withScript(SLEEPER);
  expect(agent.run('verify', '--timeout', '1')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('ran out of time'),
  });
  await expectSleeperGone(box);
});

test('a killed run is no attempt, and leaves no process', async () => {
  const { box, agent } = withScript(SLEEPER);
  const { child, done } = box.start(process.execPath, [CLI, 'verify'], agent.shellOptions());
  await vi.waitFor(() => expect(box.read('../pid')).toMatch(/\d\n/), 30_000);
  child.kill('SIGTERM');
  expect((await done).stdout).toContain('does not count');
  await expectSleeperGone(box);
  expect(agent.status().last_failure).toBeNull();
});

test('with no check, it says how to add one, and names no tool that the project lacks', () => {
  expect(armed('', { 'package.json': '{}' }).agent.run('verify')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('start --verify "<command>"'),
  });
});

test('a check may be written for bash', () => {
  const { agent } = armed('--light --verify "source env.sh && [[ $READY == yes ]]"', { 'env.sh': 'READY=yes' });
  succeeded(agent.run('verify'));
});

test('an agent that mistyped its own check is told how to replace it', () => {
  const { agent } = armed('');
  agent.run('start', { ...INTAKE, checks: ['nmp test'] });
  agent.run('story', 'pass', 'US-001', '--evidence', 'seen');
  expect(agent.run('verify').stdout).toMatch(/exited 127.*start --drop-check/s);
});

test('a check does not outlive a verify that is killed outright', async () => {
  // More output than a pipe holds, so `verify` has finished starting the check by the time that we kill it.
  const { box } = withScript(`seq 100000; ${SLEEPER}`);
  const { child } = box.start(process.execPath, [CLI, 'verify']);
  await vi.waitFor(() => expect(box.read('../pid')).toMatch(/\n/), 20_000);
  child.kill('SIGKILL');
  await expectSleeperGone(box);
  await vi.waitFor(() => expect(box.run('ls', [box.env.TMPDIR]).stdout).toMatch(/^ralph-hooks-loaders-\d+\n$/), 10_000);
});

test('the bundle can read TAP, and the Stop hook carries no listener', () => {
  const { box, agent } = withScript('printf "1..1\\nok 1 adds\\n"');
  succeeded(agent.run('verify'));
  const hasListeners = (bundle) => box.read(CLI.replace('cli.cjs', bundle)).includes('pytest11');
  expect([hasListeners('cli.cjs'), hasListeners('stop-main.cjs')]).toEqual([true, false]);
});
