import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI } from '../support/sandbox.mjs';
import type { Request } from './rig/model.ts';
import { claude, codex, copilot, gemini, opencode, qwen, rig } from './rig/rig.ts';
import { claimDone, fix, PROJECT, passStory, STORY } from './scenes.ts';

const FILES = { ...PROJECT, 'prd.json': JSON.stringify({ userStories: [{ id: 'A', ...STORY }] }) };
const RUN = [CLI, 'run', '--light', '--prd', 'prd.json', '--verify', 'npm test'];

/** Each host tells the model which folder it works in. */
const fixInCopy = ({ context }: Request) => ({
  ...fix,
  write: join(/\/[\w./-]+\/jobs\/job-\w+\/tree\/[\w./-]+\/project/.exec(context)?.[0] ?? 'no-copy', fix.write),
});
const agent = [fixInCopy, passStory('A'), claimDone];

test.each([claude, codex, copilot, gemini, opencode, qwen])(
  '$id: a job works in its copy, though the host was told to trust only the project',
  async (host) => {
    const { box, play } = await rig(host, FILES);

    const { code } = await play(process.execPath, [...RUN, '--host', host.id, '--jobs', '2'], { agent });

    expect(code).toBe(0);
    expect(box.git('show', 'HEAD:sum.js')).toContain('a + b');
  },
);

test("gemini: the project's own settings hold in a job's copy", async () => {
  const settings = { '.gemini/settings.json': JSON.stringify({ model: { name: 'gemini-of-the-project' } }) };
  const { model, play } = await rig(gemini, { ...FILES, ...settings });

  await play(process.execPath, [...RUN, '--host', 'gemini', '--jobs', '2'], { agent });

  expect(model.requests.find(({ lane }) => lane === 'agent')?.model).toBe('gemini-of-the-project');
});

test('gemini: a project that the user has not trusted gets no trust from us', async () => {
  const { box, model, play } = await rig(gemini, FILES);
  box.write({ [join(box.home, '.gemini/trustedFolders.json')]: JSON.stringify({ [box.home]: 'TRUST_FOLDER' }) });
  const told = expect.stringContaining('gemini works only in a folder that you trust');

  const inJobs = await play(process.execPath, [...RUN, '--host', 'gemini', '--jobs', '2'], { agent });
  const inPlace = await play(process.execPath, [...RUN, '--host', 'gemini'], { agent });

  expect(inJobs).toMatchObject({ code: 3, stderr: told });
  expect(inPlace).toMatchObject({ code: 4, stdout: told });
  expect(model.requests).toEqual([]);
});
