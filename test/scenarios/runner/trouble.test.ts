import { expect, test, vi } from 'vitest';
import { FIX, isAlive, LIGHT, project } from '../../support/runner-project.ts';

const HANG = `trap '' TERM; sleep 600 & echo $! > $OUT/pid.new; mv $OUT/pid.new $OUT/pid; wait`;
const eventually = (look) => vi.waitFor(look, { timeout: 60_000, interval: 50 });
const sleeperOf = (box) => eventually(() => Number(box.read(box.outside('pid'))));

test('API errors are waited out, and cost no iteration', () => {
  const box = project(`if [ $N -lt 3 ]; then echo "API Error: 429 slow down" >&2; exit 1; fi; ${FIX}`);
  const { code, stdout } = box.ralph(...LIGHT, '--retry-wait', '0.01', '--max-iterations', '1', 'fix it');

  expect(code).toBe(0);
  expect(stdout.match(/trying again in .*429 slow down/g)).toHaveLength(2);
});

test.each([
  ['an API that stays down', 'echo Overloaded >&2; exit 1', 'failed after 2 retries: Overloaded', 3],
  ['a logged-out agent', 'echo "Not logged in. Run login"; exit 1', 'failed: Not logged in. Run login', 1],
  ['a missing program', 'no-such-agent', 'no-such-agent: ', 1],
  ['a wrong flag', 'echo "unknown option --x" >&2; exit 2', 'failed: unknown option --x', 1],
])('%s blocks the loop with its own words', (_, agent, words, launches) => {
  const box = project(agent);
  const { code, stdout } = box.ralph(...LIGHT, '--retry-wait', '0.01', '--max-retries', '2', 'fix it');

  expect(code).toBe(4);
  expect(stdout).toContain('not finished, blocked');
  expect(stdout).toContain(words);
  expect(box.launches()).toBe(launches);
});

test('an agent that has worked may crash, whatever its last words, and the next turn is told', () => {
  const box = project(`case $N in
    1) echo half > code.txt; echo "Working on authentication"; exit 1 ;;
    2) echo "Prompt is too long" >&2; exit 1 ;;
  esac; ${FIX}`);

  expect(box.ralph(...LIGHT, 'fix it').code).toBe(0);
  expect(box.prompt(3)).toContain('The last turn failed: Prompt is too long');
});

test('a hung agent is ended with its process tree', async () => {
  const box = project(HANG);
  const { code, stdout } = box.ralph(...LIGHT, '--turn-minutes', '0.03', '--max-iterations', '1', 'fix it');

  expect(code).toBe(4);
  expect(stdout).toContain('ended at its time limit');
  expect(isAlive(await sleeperOf(box))).toBe(false);
});

test.each([
  ['SIGINT', 4, 'paused'],
  ['SIGKILL', null, 'running'],
])('after %s no agent is left, and --resume goes on with nothing lost', async (signal, exitCode, status) => {
  const note = `ralph-hooks record --input '{"kind":"note","status":"info","summary":"half way"}'`;
  const box = project(`if [ $N = 1 ]; then ${note}; ${HANG}; else ${FIX}; fi`);
  const { child, done } = box.startRalph(...LIGHT, '--max-iterations', '1', 'fix it');
  const sleeper = await sleeperOf(box);
  expect(box.cli(['run', '--resume'])).toMatchObject({ code: 3, stderr: expect.stringContaining(`${child.pid}`) });

  child.kill(signal);
  expect((await done).code).toBe(exitCode);
  await eventually(() => expect(isAlive(sleeper)).toBe(false));
  expect(box.status().status).toBe(status);

  expect(box.cli(['run', '--resume']).code).toBe(0);
  expect(box.prompt(2)).toMatch(/ITERATION 1\/1.*half way/s);
});

test('`cancel` in another terminal ends the agent', async () => {
  const box = project(HANG);
  const { done } = box.startRalph(...LIGHT, 'fix it');
  const sleeper = await sleeperOf(box);
  box.cli(['cancel']);

  expect(await done).toMatchObject({ code: 4, stdout: expect.stringContaining('cancelled by the user') });
  expect(isAlive(sleeper)).toBe(false);
});

test.each([
  [['--agent', 'true', '--max-cost', '5'], 2, 'reports no cost'],
  [['--host', 'codex', '--max-cost', '5'], 2, 'codex reports no cost'],
  [['--host', 'claude', '--agent', 'true'], 2, 'not both'],
  [['--agent', 'true', '--host-arg', '--yolo'], 2, '--host-arg goes with --host'],
  [['--agent', 'true', '--add', '3'], 2, '--add goes with --resume'],
  [['--agent', 'true', '--setup', 'true'], 2, '--setup prepares the worktrees of --jobs'],
  [['--agent', 'true', '--jobs', '2'], 3, '--jobs needs stories'],
  [['--agent', 'true', '--story', 'A'], 2, '--story goes with --prd'],
  [['--resume', '--light'], 2, '--light is for a new loop'],
  [['--host', 'claude'], 3, '`claude` is not on PATH'],
  [[], 2, 'No host is on PATH'],
])('run %j is refused, and begins nothing', (flags, code, words) => {
  const box = project(FIX);
  box.run('sh', ['-c', 'mkdir ../bin && ln -s "$(command -v git)" ../bin']);
  const result = box.cli(['run', ...flags, '--', 'fix it'], { env: { PATH: box.outside('bin') } });

  expect(result).toMatchObject({ code, stderr: expect.stringContaining(words) });
  expect(box.exists('.ralph-hooks')).toBe(false);
});

test('an agent cannot start a run', () => {
  const box = project(FIX);
  const result = box.cli(['run', ...box.agentFlag, ...LIGHT, 'fix it'], { env: { RALPH_HOOKS_LOOP: 'outer' } });

  expect(result).toMatchObject({ code: 3, stderr: expect.stringContaining('only the user') });
});
