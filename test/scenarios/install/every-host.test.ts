import { cpSync, lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { HOSTS as ALL_HOSTS } from '../../../src/hosts/table.ts';
import { sandbox } from '../../support/fresh.ts';
import {
  contents,
  EVERY_HOST,
  ourCommands,
  projectFile,
  quickSandbox,
  RUNTIME,
  selfTest,
  theirSettings,
  userFile,
} from '../../support/machine.ts';
import { CHECKOUT } from '../../support/sandbox.mjs';

// OpenCode's plugin is a file of our own: see opencode.test.ts.
const HOSTS = ALL_HOSTS.filter(({ setup }) => setup.hooksFile.endsWith('.json'));

const forEveryHost = (box, text, name?) =>
  box.write(Object.fromEntries(HOSTS.map((host) => [userFile(box, host, name), text(host)])));

test('settings that do not parse are refused by line, and no byte changes', () => {
  const box = forEveryHost(quickSandbox(), () => '{\n  "a": 1\n  "b": 2\n}\n');
  const before = contents(box.home);
  const { code, stderr } = box.cli(['install']);
  expect(code).toBe(3);
  for (const host of HOSTS) expect(stderr).toContain(`${userFile(box, host)} is not valid JSON at line 3`);
  expect(contents(box.home)).toEqual(before);
});

test("other tools' hooks, comments, tabs, CRLF, a BOM and links into dotfiles survive install and uninstall", () => {
  const box = quickSandbox();
  for (const host of HOSTS) {
    const comment = host.setup.allowsComments ? ' // mine\n\t/* too */' : '';
    const json = JSON.stringify(theirSettings(host), null, '\t').replace(/\n}$/, `${comment}\n}\n`);
    const real = join(box.home, 'dotfiles', `${host.id}.json`);
    box.write({ [real]: `\uFEFF${json.replaceAll('\n', '\r\n')}` });
    mkdirSync(dirname(userFile(box, host)), { recursive: true });
    symlinkSync(real, userFile(box, host));
  }
  const before = contents(box.home);

  expect(box.cli(['install']).code).toBe(0);
  for (const host of HOSTS) {
    const text = box.read(userFile(box, host));
    expect(lstatSync(userFile(box, host)).isSymbolicLink()).toBe(true);
    expect(ourCommands(userFile(box, host))).toHaveLength(Object.keys(host.read).length);
    expect(text).toMatch(/^\uFEFF.*notify-send done/s);
    expect(text).not.toMatch(/[^\r]\n|\n /);
    if (host.setup.allowsComments) expect(text).toMatch(/}, \/\/ mine\r\n.*\/\* too \*\//s);
  }
  expect(box.cli(['uninstall']).code).toBe(0);
  expect(contents(box.home)).toEqual(before);
});

test('installing again, or over an older version, leaves one set of the same entries', () => {
  const box = forEveryHost(quickSandbox(), (host) => JSON.stringify(theirSettings(host), null, 2));
  box.cli(['install']);
  const first = contents(box.home);
  expect(box.cli(['install', '--json']).json.hosts.flatMap(({ changes }) => changes)).toEqual([]);

  forEveryHost(box, (host) => box.read(userFile(box, host)).replaceAll('hooks/launch.sh', 'old.sh'));
  forEveryHost(
    box,
    () => 'Dropped since.\n<!-- Written by ralph-hooks install -->\n',
    'skills/ralph/references/old.md',
  );
  box.write({ [join(box.home, RUNTIME, 'dist/stop.cjs')]: 'old', [join(box.home, RUNTIME, 'dist/old.cjs')]: 'old' });
  expect(box.cli(['install']).code).toBe(0);
  expect(contents(box.home)).toEqual(first);
});

test('the hooks run from a home with a space and an accent, with the package deleted and no Node on PATH', () => {
  const box = sandbox({ homeName: "Zoë d'Arc" });
  const cache = join(box.folder, 'npx');
  for (const name of ['dist', 'hooks', 'skills', 'templates'])
    cpSync(join(CHECKOUT, name), join(cache, name), { recursive: true });
  expect(box.run(process.execPath, [join(cache, 'dist/cli.cjs'), 'install', ...EVERY_HOST]).code).toBe(0);
  box.remove(cache);

  const PATH = join(box.folder, 'tools');
  mkdirSync(PATH);
  for (const tool of ['sh', 'dd', 'cat', 'grep']) symlinkSync(box.run('which', [tool]).stdout.trim(), join(PATH, tool));
  for (const host of HOSTS) {
    const stop = ourCommands(userFile(box, host)).find((command) => command.includes('" stop '));
    expect(selfTest(box, stop, { PATH }).stdout).toBe('ralph-hooks ok\n');
  }
  const again = box.run('/bin/sh', ['-c', '~/.local/bin/ralph-hooks install --host cursor'], { env: { PATH } });
  expect(again.stdout).toContain('already installed, and its hooks run');
});

test("the user's own ralph skill is kept, or with --force set aside until the uninstall", () => {
  const skill = 'skills/ralph/SKILL.md';
  const box = forEveryHost(quickSandbox(), () => 'My own Ralph.\n', skill);
  const before = contents(box.home);
  const refused = box.cli(['install', '--host', HOSTS.map(({ id }) => id).join()]);
  expect([refused.code, refused.stderr.match(/--force/g)?.length]).toEqual([3, HOSTS.length]);
  box.cli(['uninstall']);
  expect(contents(box.home)).toEqual(before);

  expect(box.cli(['install', '--force', ...EVERY_HOST]).code).toBe(0);
  for (const host of HOSTS) expect(box.read(userFile(box, host, skill))).toContain('~/.local/bin/ralph-hooks verify');
  box.cli(['uninstall']);
  expect(contents(box.home)).toEqual(before);
});

test('project files name no machine, are silent without the runtime, and go without a trace', () => {
  const box = quickSandbox().write({ '.git/HEAD': '', 'src/a.js': '', '.ralph-hooks/plans/prd-a.md': 'A plan' });
  const before = contents(box.project);
  expect(box.cli(['install', '--project', ...EVERY_HOST], { cwd: 'src' }).code).toBe(0);
  expect(JSON.stringify(contents(box.project))).not.toContain(box.folder);
  for (const host of HOSTS) {
    for (const command of ourCommands(projectFile(box, host))) {
      const { code, all } = selfTest(box, command, { HOME: join(box.folder, 'teammate') });
      expect([code, all]).toEqual([0, host.setup.needsReply ? '{}\n' : '']);
    }
  }
  expect(box.cli(['uninstall'], { cwd: box.folder }).stdout).toContain('The runtime stays');

  const copy = join(box.home, RUNTIME, 'copies/a.jsonl');
  box.write({ [copy]: 'a ledger' });
  expect(box.cli(['uninstall', '--project']).code).toBe(0);
  expect(contents(box.project)).toEqual(before);
  expect(Object.keys(contents(join(box.home, RUNTIME)))).toEqual(['copies', 'copies/a.jsonl']);
  expect(box.exists(join(box.home, '.local/bin/ralph-hooks'))).toBe(false);
});

test('each host gets what its own rules demand, in the folder that its variable names', () => {
  const box = quickSandbox();
  const at = (name) => join(box.folder, name);
  const env = {
    CLAUDE_CONFIG_DIR: at('a'),
    CODEX_HOME: at('b'),
    GEMINI_CLI_HOME: at('c'),
    COPILOT_HOME: at('d'),
    QWEN_HOME: at('e'),
  };
  expect(box.cli(['install', ...EVERY_HOST], { env }).code).toBe(0);
  const json = (path) => parse(box.read(at(path)));
  expect(Buffer.byteLength(box.read(at('a/skills/ralph/SKILL.md')))).toBeLessThanOrEqual(5000);
  expect(box.read(at('a/agents/ralph-architect.md'))).toContain('`~/.local/bin/ralph-hooks brief');
  expect(Object.keys(json('b/hooks.json'))).toEqual(['hooks']);
  expect(json('c/.gemini/settings.json')).toMatchObject({
    skills: { disabled: ['ralph'] },
    hooks: { AfterAgent: [{ hooks: [{ timeout: 120_000 }] }] },
  });
  expect(box.read(at('c/.gemini/commands/ralph.toml'))).toContain('prompt = "/ralph {{args}}');
  expect(json('d/hooks/ralph-hooks.json').version).toBe(1);
  expect(json('e/settings.json').stopHookBlockingCap).toBe(100);
  expect(json('home/.cursor/hooks.json').hooks.stop[0].loop_limit).toBeNull();
  expect(Object.keys(json('home/.gemini/config/hooks.json'))).toEqual(['ralph-hooks']);

  box.cli(['uninstall'], { env });
  expect(Object.keys(contents(box.folder))).toEqual(['cache', 'home', 'project', 'tmp', 'tmp/sh']);
});
