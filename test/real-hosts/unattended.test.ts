import { expect, test } from 'vitest';
import { CLI } from '../support/sandbox.mjs';
import { doneMarkers, PRD, STORY_ORDER, storiesOffered } from './prd.ts';
import type { RealHost } from './rig/host.ts';
import type { Script } from './rig/model.ts';
import { claude, codex, copilot, gemini, qwen, rig } from './rig/rig.ts';
import {
  approve,
  claimDone,
  cleanUp,
  dawdle,
  fix,
  installed,
  intake,
  PROJECT,
  passStory,
  receiptOf,
  STORY,
  statusOf,
  verify,
} from './scenes.ts';

const LIGHT = ['--light', '--', 'fix the failing test'];

const run = ({ play }, host: RealHost, flags: string[], script: Script) =>
  play(
    process.execPath,
    [CLI, 'run', '--host', host.id, '--verify', 'npm test', '--retry-wait', '1', ...flags],
    script,
  );

test.each([claude, codex])(
  '$id: a PRD passes, a story to a context, with the architect as its own process',
  async (host) => {
    const scene = await installed(host, PRD);
    const { box, model, heard } = scene;
    const [first, second, third] = STORY_ORDER.map((id) => [
      { write: `${id}.md`, content: `Work on ${id}\n` },
      passStory(id),
    ]);
    const agent = [intake(), fix, verify, ...first, claimDone, ...second, claimDone, ...third, cleanUp, claimDone];

    const { code } = await run(scene, host, ['--prd', 'prd.json'], { agent, architect: approve });

    expect(code).toBe(0);
    expect(statusOf(box)).toMatchObject({ status: 'passed', driver: 'manual', iteration: 3 });
    expect(storiesOffered(heard())).toEqual(STORY_ORDER);
    expect(doneMarkers(box)).toEqual([true, true, true]);
    expect(receiptOf(box)).toMatch(/witnessed: .*architect/i);
    expect(heard('architect')).toHaveLength(1);
    for (const { context } of model.requests) expect(context.match(/\[RALPH - (ITERATION \d|REVIEW)/g)).toHaveLength(1);
  },
);

test.each([gemini, copilot, qwen])('$id: a light loop passes with no install', async (host) => {
  const scene = await rig(host, PROJECT);

  const { code } = await run(scene, host, LIGHT, { agent: [claimDone, fix, verify, claimDone] });

  expect(code).toBe(0);
  expect(scene.heard()[1]).toContain("Cannot find module './sum.js'");
  expect(scene.heard()[3]).toContain('PASS `npm test`');
  expect(statusOf(scene.box)).toMatchObject({ status: 'passed', iteration: 2 });
});

test.each([claude, codex])('$id: a 429 is waited out, and costs no iteration', async (host) => {
  const scene = await rig(host, PROJECT);

  const { code, all } = await run(scene, host, LIGHT, { agent: [{ httpError: 429 }, fix, claimDone] });

  expect(code).toBe(0);
  expect(all).toMatch(/trying again in 1 s: .*429/);
  expect(statusOf(scene.box)).toMatchObject({ status: 'passed', iteration: 1 });
});

test('--max-cost ends the run, by the cost that Claude Code reports', async () => {
  const scene = await rig(claude, PROJECT);
  const agent = dawdle(20).map((step) => ({ ...step, tokens: 40_000 }));

  const { code } = await run(scene, claude, ['--max-cost', '1', '--stall-window', '30', ...LIGHT], { agent });

  const { status, reason, cost_usd, iteration } = statusOf(scene.box);
  expect([code, status]).toEqual([4, 'exhausted']);
  expect(reason).toContain('$1.00');
  expect(iteration).toBeGreaterThan(1);
  // The host notices only after a request, so the one that crossed the limit is paid for.
  const eachRequest = cost_usd / scene.heard().length;
  expect(cost_usd).toBeGreaterThanOrEqual(1);
  expect(cost_usd - eachRequest).toBeLessThan(1);
});

test('claude: --dry-run asks no model, and --jobs, --model and live tool calls work', async () => {
  const scene = await rig(claude, { ...PROJECT, 'prd.json': JSON.stringify({ userStories: [{ id: 'A', ...STORY }] }) });
  const flags = ['--light', '--prd', 'prd.json', '--jobs', '2', '--model', 'claude-haiku-4-5'];

  const preview = await run(scene, claude, [...flags, '--dry-run'], { agent: [] });
  expect([preview.code, scene.model.requests]).toEqual([0, []]);
  expect(preview.stdout).toMatch(/Model +claude-haiku-4-5.*`npm test`/s);

  const write = { shell: `echo '${fix.content.trim()}' > ${fix.write}` };
  const agent = [{ shell: 'make lint' }, write, { shell: 'npm test' }, passStory('A'), claimDone];
  const { code, stdout } = await run(scene, claude, [...flags, '--host-arg', '--allowedTools=Bash(echo:*)'], { agent });

  expect(code).toBe(0);
  expect(stdout).toMatch(/A > npm test\n.*denied `make lint`.*Bash\(make lint:\*\).*committed \w+: A Add sum/s);
  expect(stdout).not.toContain('denied `npm test`');
  const logs = scene.box.run('sh', ['-c', 'cat .ralph-hooks/loops/*/logs/job-*.log']).stdout;
  expect(logs).toContain('"model":"claude-haiku-4-5"');
});
