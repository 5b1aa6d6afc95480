import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOOK_NAMES } from '../../../src/hosts/host.ts';
import { sandbox } from '../../support/fresh.ts';
import { selfTest } from '../../support/machine.ts';
import { CHECKOUT } from '../../support/sandbox.mjs';

const json = (name) => JSON.parse(readFileSync(join(CHECKOUT, name), 'utf8'));

test("the plugin's hooks and command run with nothing installed, at the package's version", () => {
  const box = sandbox();
  const commands = Object.values(json('hooks/hooks.json').hooks).map(([group]) => group.hooks[0].command);
  expect(commands.map((command) => /(\S+) claude plugin/.exec(command)?.[1])).toEqual(HOOK_NAMES);
  for (const command of commands)
    expect(selfTest(box, command, { CLAUDE_PLUGIN_ROOT: CHECKOUT }).stdout).toBe('ralph-hooks ok\n');
  expect(box.run(join(CHECKOUT, 'bin/ralph-hooks'), ['--version']).stdout.trim()).toBe(
    json('.claude-plugin/plugin.json').version,
  );
});

test('a plugin that was not built says so', () => {
  const box = sandbox();
  for (const name of ['hooks', 'bin']) cpSync(join(CHECKOUT, name), box.path(name), { recursive: true });
  const hook = box.run('sh', ['hooks/launch.sh', 'prompt', 'claude', 'plugin'], { input: '{"prompt":"/ralph go"}' });

  expect(hook.json.systemMessage).toMatch(/is not built.*npm ci/);
  expect(box.run('bin/ralph-hooks', ['status'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('not built'),
  });
});

test.each(['session-start', 'prompt-main', 'stop-main', 'subagent-stop'])(
  '%s.cjs holds no setup or headless code',
  (name) => {
    const marks = (bundle) =>
      readFileSync(join(CHECKOUT, `dist/${bundle}.cjs`), 'utf8').match(/stream-json|hooksFile/g);
    expect(new Set(marks('cli')).size).toBe(2);
    expect(marks(name)).toBeNull();
  },
);

test.each(['session-start', 'prompt-main', 'stop', 'stop-main', 'subagent-stop', 'opencode-plugin'])(
  '%s.cjs neither holds nor loads tree-sitter',
  (name) => {
    const hasParser = (bundle) => readFileSync(join(CHECKOUT, `dist/${bundle}.cjs`), 'utf8').includes('tree-sitter');
    expect(hasParser('cli')).toBe(true);
    expect(hasParser(name)).toBe(false);
  },
);
