import { expect, test } from 'vitest';
import { CLI } from '../support/sandbox.mjs';
import { claude, codex, copilot, gemini, opencode, qwen, rig } from './rig/rig.ts';
import { approve, claimDone, cleanUp, fix, intake, PROJECT, passStory, receiptOf, STORY } from './scenes.ts';

const RUN = [CLI, 'run', '--verify', 'npm test'];
const TASK = ['--', 'fix the failing test'];
const agent = [intake({ stories: [STORY] }), fix, passStory('US-001'), cleanUp, claimDone];

/** For the work, and for the review. */
const MODELS = {
  claude: ['claude-haiku-4-5', 'claude-opus-4-5'],
  codex: ['mock-small', 'mock-large'],
  copilot: ['mock-small', 'mock-large'],
  gemini: ['gemini-mock-small', 'gemini-mock-large'],
  opencode: ['mock/mock', 'mock/large'],
  qwen: ['mock-small', 'mock-large'],
};

/** Each prompt that reached a server, with the model that it was for. */
function turnsAt({ requests }): string[] {
  const turns = requests.filter(({ lane }) => lane !== 'side');
  return [...new Set<string>(turns.map((it) => `${/\[RALPH - (ITERATION|REVIEW)/.exec(it.context)?.[1]} ${it.model}`))];
}

test.each([
  { worker: claude, reviewer: codex },
  { worker: codex, reviewer: claude },
])('$reviewer.id reviews the work of $worker.id, and its rejection reaches that host', async ({ worker, reviewer }) => {
  const { box, model, play, addHost, heard } = await rig(worker, PROJECT);
  const second = await addHost(reviewer);
  const [small, large] = [MODELS[worker.id][0], MODELS[reviewer.id][1]];
  const reject = (request) => ({
    say: `sum.js has no README.\n${approve(request).say.replace('APPROVE', 'REJECT')}`,
  });
  second.follow({ architect: [reject, approve] });
  const rework = [{ write: 'README.md', content: 'sum adds.\n' }, cleanUp, claimDone];
  const flags = ['--host', worker.id, '--model', small, '--review-host', reviewer.id, '--review-model', large];

  const { code } = await play(process.execPath, [...RUN, ...flags, ...TASK], { agent: [...agent, ...rework] });

  expect(code).toBe(0);
  expect(turnsAt(model)).toEqual([`ITERATION ${small}`]);
  expect(turnsAt(second)).toEqual([`REVIEW ${large}`]);
  expect(heard().join('\n')).toContain('sum.js has no README.');
  expect(receiptOf(box)).toContain(`(reviewer: ${reviewer.id} with ${large}; agent: ${worker.id} with ${small})`);
});

test("the second host keeps its own model, and gets none of the first one's arguments", async () => {
  const { play, addHost } = await rig(claude, PROJECT);
  const second = await addHost(gemini);
  second.follow({ architect: (request) => ({ ...approve(request), plain: true }) });
  // Gemini exits on a flag that it does not know.
  const flags = ['--host', 'claude', '--model', MODELS.claude[0], '--host-arg', '--allowedTools=Bash(make:*)'];

  const { code } = await play(process.execPath, [...RUN, ...flags, '--review-host', 'gemini', ...TASK], { agent });

  expect(code).toBe(0);
  expect(turnsAt(second)).toEqual(['REVIEW gemini-2.5-pro']);
});

test.each([claude, codex, copilot, gemini, opencode, qwen])('$id: --review-model reaches the server', async (host) => {
  const { model, play } = await rig(host, PROJECT);
  const [small, large] = MODELS[host.id];
  const flags = ['--host', host.id, '--model', small, '--review-model', large];
  const architect = (request) => ({ ...approve(request), plain: true });

  const { code } = await play(process.execPath, [...RUN, ...flags, ...TASK], { agent, architect });

  expect(code).toBe(0);
  // OpenCode's names begin with the provider.
  expect(turnsAt(model)).toEqual([`ITERATION ${small}`, `REVIEW ${large}`].map((it) => it.replace('mock/', '')));
});
