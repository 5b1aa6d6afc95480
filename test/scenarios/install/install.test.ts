import { lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { claude } from '../../../src/hosts/claude/setup.ts';
import { codex } from '../../../src/hosts/codex/setup.ts';
import { cursor } from '../../../src/hosts/cursor/setup.ts';
import { contents, ourCommands, quickSandbox, RUNTIME, selfTest, userFile } from '../../support/machine.ts';

function withClaude(settings) {
  const box = quickSandbox();
  const path = userFile(box, claude);
  box.write({ [path]: typeof settings === 'string' ? settings : JSON.stringify(settings, null, 2) });
  return { box, path, read: () => JSON.parse(box.read(path)) };
}

test('a dry run writes nothing, and its diff is what the install then does', () => {
  const { box, path } = withClaude('{\n  "model": "opus"\n}\n');
  const before = contents(box.home);
  expect(box.cli(['install', '--dry-run']).stdout).toContain('-  "model": "opus"\n+  "model": "opus",');
  const { diff } = box.cli(['install', '--dry-run', '--json']).json.hosts[0].changes.find((it) => it.path === path);
  expect(contents(box.home)).toEqual(before);
  const foretold = applyPatch(box.read(path), diff);
  box.cli(['install']);
  expect(box.read(path)).toBe(foretold);
});

test.each([
  ['{ "hooks": [] }', '"hooks" must be a JSON object'],
  ['{\n"permissions": { "allow": "all" } }', 'line 2: "permissions.allow" must be a JSON array'],
  ['[]', 'the whole file must be a JSON object'],
  ['{ // Claude Code drops a file with a comment\n}', 'line 1'],
])('%j is refused, and the other hosts are installed', (text, cause) => {
  const { box, path } = withClaude(text);
  const { code, stdout, stderr } = box.cli(['install', '--host', 'claude,cursor']);
  expect([code, box.read(path)]).toEqual([3, text]);
  expect(stderr).toContain(cause);
  expect(stdout).toContain('Cursor (~/.cursor): installed');
  expect(ourCommands(userFile(box, cursor))).toHaveLength(3);
});

test('verify is allowed only by choice, which an upgrade keeps; run and install never are', () => {
  const { box, read } = withClaude({});
  const risky = (...flags) => {
    box.cli(['install', ...flags]);
    return read().permissions.allow.filter((rule) =>
      / (verify|run|install|uninstall|\*)[ )]/.test(rule.replace(/(?<!hooks) \*\)/, ')')),
    );
  };
  const verify = ['Bash(~/.local/bin/ralph-hooks verify *)'];
  expect([risky(), risky('--allow-verify'), risky(), risky('--no-allow-verify')]).toEqual([[], verify, verify, []]);
});

test.each([
  '',
  '{}\n',
  '{"model":"opus"}',
  '{\n  "hooks": { "Stop": [] },\n  "env": {\n  },\n  "permissions": {"allow": []}\n}',
  '{ "env": { "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "100" }, "permissions": { "allow": ["Bash(~/.local/bin/ralph-hooks next *)"] } }',
])('%j is given back as it was', (text) => {
  const { box, path, read } = withClaude(text);
  box.cli(['install']);
  expect(read().hooks.Stop).toHaveLength(1);
  box.cli(['uninstall']);
  expect(box.read(path)).toBe(text);
});

test("an older version's entries go, and what the user added among ours stays", () => {
  const ours = { type: 'command', command: `sh ~/${RUNTIME}/old.sh` };
  const theirs = { type: 'command', command: 'say done' };
  const { box, path, read } = withClaude({
    env: { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: '3' },
    hooks: {
      PreCompact: [{ hooks: [ours] }],
      Stop: [{ hooks: [ours, theirs] }],
      SessionStart: [{ hooks: [ours] }, { hooks: [theirs] }, { hooks: [ours] }],
    },
  });
  box.cli(['install']);
  expect(box.read(path)).not.toMatch(/old\.sh|PreCompact/);
  expect(read().hooks.SessionStart.map(({ hooks }) => hooks[0].command)).toEqual([ourCommands(path)[1], 'say done']);
  box.cli(['uninstall']);
  expect(read()).toEqual({
    env: { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: '3' },
    hooks: { Stop: [{ hooks: [theirs] }], SessionStart: [{ hooks: [theirs] }] },
  });
});

test("a link to a missing settings file survives, and so does npm's own link to the command", () => {
  const box = quickSandbox();
  const [command, npmCopy] = [join(box.home, '.local/bin/ralph-hooks'), join(box.home, '.local/lib/cli.cjs')];
  box.write({ [npmCopy]: 'the package' });
  for (const folder of ['.codex', '.local/bin']) mkdirSync(join(box.home, folder));
  symlinkSync(npmCopy, command);
  symlinkSync('../dotfiles/hooks.json', userFile(box, codex));
  expect(box.cli(['install', '--force']).code).toBe(0);
  expect(ourCommands(join(box.home, 'dotfiles/hooks.json'))).toHaveLength(4);
  box.cli(['uninstall']);
  expect([lstatSync(userFile(box, codex)).isSymbolicLink(), box.read(command)]).toEqual([true, 'the package']);
});

test("a user's hook whose runtime is gone exits 1, which no host reads as a block", () => {
  const { box, path } = withClaude({});
  box.cli(['install']);
  box.remove(join(box.home, RUNTIME));
  expect(ourCommands(path).map((command) => selfTest(box, command).code)).toEqual([1, 1, 1, 1]);
});

test('with no host, or an unknown one, the choices are named', () => {
  const box = quickSandbox();
  const none = box.cli(['install'], { env: { PATH: '' } });
  const unknown = box.cli(['install', '--host', 'claude,emacs']);
  expect([none.code, unknown.code]).toEqual([3, 2]);
  for (const { stderr } of [none, unknown]) expect(stderr).toContain('claude, codex, gemini');
  expect(contents(box.home)).toEqual({});
});

test('--force leaves alone a file that it could not give back byte for byte', () => {
  const { box } = withClaude({});
  box.write({ [userFile(box, claude, 'skills/ralph/SKILL.md')]: Buffer.from('café', 'latin1') });
  const before = contents(box.home);
  expect(box.cli(['install', '--force'])).toMatchObject({ code: 3, stderr: expect.stringContaining('not UTF-8') });
  expect(contents(box.home)).toEqual(before);
});

test("the runtime stays for hooks in a folder that a host's variable no longer names", () => {
  const box = quickSandbox();
  const env = { CODEX_HOME: join(box.home, 'work') };
  box.cli(['install', '--host', 'codex'], { env });
  expect(box.cli(['uninstall']).stdout).toMatch(/The runtime stays.*~\/work\/hooks.json/s);
  box.cli(['uninstall'], { env });
  expect(contents(box.home)).toEqual({});
});
