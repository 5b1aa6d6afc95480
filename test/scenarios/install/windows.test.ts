// These check the text. None of it has run on Windows.
import { win32 } from 'node:path';
import { expect, test } from 'vitest';
import { hostById } from '../../../src/hosts/table.ts';
import { hookCommand } from '../../../src/install/hook-command.ts';
import { findOnPath } from '../../../src/support/paths.ts';
import { sandbox } from '../../support/fresh.ts';

function onWindows(id, scope, root) {
  const host = hostById(id);
  return hookCommand({ host, scope, root, folder: win32.join(root, host.setup.folders[scope]) }, 'stop', 'win32');
}

test.each([
  ['codex', "C:\\Users\\Zoë d'Arc", `node "C:/Users/Zoë d'Arc/.local/share/ralph-hooks/dist/stop.cjs" codex user`],
  ['gemini', "C:\\Users\\$o'x", "node 'C:/Users/$o''x/.local/share/ralph-hooks/dist/stop.cjs' gemini user"],
  ['antigravity', 'C:\\Users\\A B', 'node ../../.local/share/ralph-hooks/dist/stop.cjs antigravity user'],
])('%s in %s', (id, home, command) => {
  expect(onWindows(id, 'user', home)).toBe(command);
});

test("a project's command finds the runtime by itself, and is silent without it", () => {
  const box = sandbox();
  const command = onWindows('cursor', 'project', 'C:\\shop');
  const run = () => box.run('/bin/sh', ['-c', command]);
  expect(run()).toMatchObject({ code: 0, all: '' });
  box.write({ [`${box.home}/.local/share/ralph-hooks/dist/stop.cjs`]: 'console.log(process.argv.slice(2).join())' });
  expect(run().stdout).toBe('cursor,project\n');
  expect(onWindows('antigravity', 'project', 'C:\\shop')).not.toMatch(/"|shop/);
});

test.each([
  ['win32', 'powershell'],
  ['linux', undefined],
])("on %s, Qwen's hooks name the shell %s", (platform, shell) => {
  const reviewer = { name: 'r', description: '', body: '' };
  const [first] = hostById('qwen').setup.additions({ platform, command: () => 'node', allowed: [], reviewer });
  expect(first.items[0].hooks[0].shell).toBe(shell);
});

test("a host is found by its .exe, or by npm's .cmd before the script beside that", () => {
  const box = sandbox().write({ 'claude.exe': '', codex: '', 'codex.cmd': '' });
  expect(['claude', 'codex'].map((name) => findOnPath(name, { PATH: box.project }, 'win32'))).toEqual([
    box.path('claude.exe'),
    box.path('codex.cmd'),
  ]);
});
