// The installed plugin and the real hooks, with this file in the part of OpenCode. test/real-hosts runs the real one.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import { contents, quickSandbox } from '../../support/machine.ts';

const PLUGIN = '.config/opencode/plugins/ralph-hooks.js';

const HOST = `
import { RalphHooks } from './plugin.mjs';
const sent = [];
let last;
const client = {
  session: {
    get: async ({ path }) => ({ data: { parentID: path.id === 'child' ? 'main' : undefined } }),
    messages: async () => ({ data: [{ info: { role: 'assistant', finish: 'stop', ...last }, parts: [] }] }),
    prompt: async ({ body }) => sent.push('shown: ' + body.parts[0].text.split('\\n')[0]),
    promptAsync: async ({ body }) => sent.push(body.parts[0].text.split('\\n')[0]),
  },
  postSessionIdPermissionsPermissionId: async ({ path }) => sent.push('allowed ' + path.permissionID),
};
const hooks = await RalphHooks({ client, directory: process.cwd() });
const type = (text) => hooks['chat.message']({ sessionID: 'main' }, { parts: [{ id: 'p', type: 'text', text }] });
const ask = (id, ...patterns) =>
  hooks.event({ event: { type: 'permission.asked', properties: { id, permission: 'bash', patterns } } });
function idle(message, sessionID = 'main') {
  last = message;
  return hooks.event({ event: { type: 'session.idle', properties: { sessionID } } });
}
`;

function play(script: string): string[] {
  const box = sandbox().commit();
  box.cli(['install', '--host', 'opencode']);
  const files = {
    'plugin.mjs': box.read(join(box.home, PLUGIN)),
    'host.mjs': `${HOST}${script};console.log(JSON.stringify(sent))`,
  };
  for (const [name, text] of Object.entries(files)) box.write({ [join(box.folder, name)]: text });
  const result = box.run(process.execPath, [join(box.folder, 'host.mjs')]);
  expect(result.stderr).toBe('');
  return result.json;
}

test('an idle event that comes twice counts once, and only a finished turn of the main agent counts', () => {
  const sent = play(`
    await type('/ralph fix it');
    await Promise.all([idle({ id: '1' }), idle({ id: '1' })]);
    await idle({ id: '1' });
    await idle({ id: '2', error: { name: 'MessageAbortedError' } });
    await idle({ id: '3', finish: 'tool-calls' });
    await idle({ id: '4', summary: true });
    await idle({ id: '5', agent: 'plan' });
    await idle({ id: '6' }, 'child');
    await idle({ id: '7' });
    await type('/ralph cancel').catch(() => sent.push('kept from the model'));
    await idle({ id: '8' })`);
  expect(sent).toEqual([
    expect.stringContaining('ITERATION 1/50'),
    expect.stringContaining('ITERATION 2/50'),
    expect.stringMatching(/^shown: .*cancelled/),
    'kept from the model',
  ]);
});

test('the plugin approves our bookkeeping, and nothing that rides along', () => {
  const sent = play(`
    const ours = '~/.local/bin/ralph-hooks';
    await ask('plain', ours + ' complete');
    await ask('quoted', ours + " ask 'Is a > b?'");
    await ask('verify', ours + ' verify');
    await ask('chained', ours + ' status', 'rm a');
    await ask('redirected', ours + ' status > a');
    await ask('lookalike', ours + ' statusx')`);
  expect(sent).toEqual(['allowed plain', 'allowed quoted']);
});

test('install follows XDG_CONFIG_HOME, doctor sees an edited plugin, and uninstall leaves no trace', () => {
  const box = quickSandbox();
  box.env.XDG_CONFIG_HOME = join(box.home, 'config');
  const plugin = join(box.home, 'config/opencode/plugins/ralph-hooks.js');
  box.write({ [join(box.home, 'config/opencode/opencode.json')]: '{}' });
  const before = contents(box.home);

  expect(box.cli(['install']).stdout).toContain('OpenCode (~/config/opencode): installed');
  expect(box.cli(['doctor']).code).toBe(0);
  box.write({ [plugin]: `${box.read(plugin)}// edited\n` });
  expect(box.cli(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringContaining('ralph-hooks.js is not as') });
  box.cli(['uninstall']);
  expect(contents(box.home)).toEqual(before);
});
