import { expect, test } from 'vitest';
import { OutputReader } from '../../src/hosts/answer.ts';
import { HEADLESS } from '../../src/hosts/table.ts';
import { programOf } from './rig/programs.mjs';
import { claude, codex, copilot, gemini, opencode, qwen, rig } from './rig/rig.ts';
import { claimDone, fix, PROJECT } from './scenes.ts';

async function launch(host, agent, more = {}, own: string[] = []) {
  const { box, model, heard } = await rig(host, PROJECT);
  const headless = HEADLESS[host.id];
  const grant = { edits: true, commands: [], checks: ['npm test'], ...more };
  model.follow({ agent });
  const options = { input: 'Go.', env: headless.env?.(grant, box.env) };
  const { code, stdout, stderr } = await box.start(programOf(host.id), headless.args(grant, own), options).done;
  const reader = new OutputReader(headless);
  const calls = stdout.split('\n').flatMap((line) => reader.read(line));
  return { box, heard, calls, finished: reader.finished, ...reader.answer({ exitCode: code, stderr }) };
}

const [check, other] = [{ shell: 'npm test' }, { shell: 'node test.js' }];

test.each([claude, codex, gemini, copilot, qwen, opencode])(
  "$id: the user's check runs, another command is refused, and the flag that we name allows it",
  async (host) => {
    const { allowFlag } = HEADLESS[host.id];
    const model = { gemini: 'gemini-2.5-flash', opencode: 'mock/mock' }[host.id] ?? 'mock-model';
    const first = await launch(host, [check, other, claimDone], { model });
    expect(first.calls.map(({ label }) => label)).toEqual([check.shell, other.shell]);
    expect(first.denied.map(({ command }) => command)).toEqual(allowFlag ? [other.shell] : []);
    expect(first.heard()[1]).toContain("Cannot find module './sum.js'");

    const second = await launch(host, [check, other, claimDone], {}, allowFlag ? [allowFlag(other.shell)] : []);
    expect(second).toMatchObject({ denied: [], finished: true, message: claimDone.say });
  },
);

test.each([claude, codex, gemini, copilot, qwen, opencode])('$id: a 401 needs the user', async (host) => {
  expect((await launch(host, () => ({ httpError: 401 }))).failure?.kind).toBe('blocked');
});

test("OpenCode's architect can neither edit nor run a command of its choosing", async () => {
  const { box, denied } = await launch(opencode, [fix, { shell: 'touch a.txt' }, claimDone], { edits: false });
  expect([box.exists('sum.js'), box.exists('a.txt')]).toEqual([false, false]);
  expect(denied).toMatchObject([{ command: 'touch a.txt' }]);
});
