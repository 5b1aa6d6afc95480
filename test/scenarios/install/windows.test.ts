// These check the text. None of it has run on Windows.
import { win32 } from 'node:path';
import { expect, test } from 'vitest';
import { hostById } from '../../../src/hosts/table.ts';
import { hookCommand } from '../../../src/install/hook-command.ts';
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
