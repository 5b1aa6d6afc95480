// Windows PowerShell 5.1 drops the double quotes inside an argument. PowerShell 7 does the same under `Legacy`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { hostById } from '../../src/hosts/table.ts';
import { hookCommand } from '../../src/install/hook-command.ts';
import { expectPass, project, succeeded } from '../support/loops.ts';
import { testWith, withRunners } from '../support/runners.ts';
import { CHECKOUT } from '../support/sandbox.mjs';
import { replyOf } from '../support/session.mjs';
import { FIX } from '../support/sum-project.mjs';

const test = testWith('pwsh');

function installed(files = {}) {
  const { box, agent } = project(files);
  withRunners(box, 'pwsh').commit();
  succeeded(box.cli(['install', '--yes', '--host', 'claude']));
  box.env.PATH += `:${box.home}/.local/bin`;
  const pwsh = (line: string, input = '') =>
    box.run('pwsh', ['-NoProfile', '-Command', `$PSNativeCommandArgumentPassing = 'Legacy'; ${line}`], {
      ...agent.shellOptions(),
      input,
    });
  return { box, agent, pwsh };
}

/** The command as the skill spells it. */
function taught(words: string, file = 'SKILL.md'): string {
  const text = readFileSync(join(CHECKOUT, 'skills/ralph', file), 'utf8');
  return new RegExp(`ralph-hooks ${words}[^\`\n]*`).exec(text.slice(text.indexOf('```')))[0];
}

/** The command in the printed next step, with its blanks filled in. */
function printed({ stdout }, words: string, ...values: string[]): string {
  const [, command] = new RegExp(`Next: .*\`(\\S+ ${words}[^\`]*)\``).exec(stdout) ?? expect.fail(stdout);
  return command.replace(/<.*?>/g, () => values.shift());
}

test("a loop passes on the skill's commands and the printed steps", () => {
  const { box, agent, pwsh } = installed({ 'design.png': 'design' });
  const run = (line: string) => succeeded(pwsh(line));
  agent.type('/ralph fix the sum -i design.png');

  run(taught('start'));
  expect(pwsh(taught('verify')).stdout).toContain('✗ adds two numbers');
  box.write({ ...FIX, '.ralph-hooks/reports/home.png': 'mine' });
  run(
    [taught('record gap'), taught('record note'), taught('record review', 'references/review-then-fix.md')].join('; '),
  );
  const verified = run(taught('verify'));
  run(printed(verified, 'story pass', "test 'sum' passes", 'Nothing to remove'));
  const revised = run(taught('record-visual', 'references/visual.md'));
  expect(revised.stdout).toContain('The header is 16px too tall; Halve its padding');
  run(printed(revised, 'record-visual', '95', 'pass', '.ralph-hooks/reports/home.png'));
  agent.review();
  run(printed(agent.run('next'), 'complete'));

  expectPass(agent);
  expect(agent.status().stories).toMatchObject([{ title: 'Parse empty input', evidence: ["test 'sum' passes"] }]);
});

test('JSON that lost its quotes is refused with a way that works', () => {
  const { box, agent, pwsh } = installed();
  const note = '{"kind":"note","summary":"Slow"}';
  agent.type('/ralph fix the sum');
  const [advice] = /--input "@file.json"/.exec(pwsh(`ralph-hooks record --input '${note}'`).stderr);
  box.write({ 'file.json': note });
  succeeded(pwsh(`ralph-hooks record ${advice}`));
});

test.each([
  ['linux', 'user'],
  ['linux', 'project'],
  ['win32', 'project'],
] as const)('the hook command for %s, in %s scope, holds the agent', (platform, scope) => {
  const { box, agent, pwsh } = installed();
  const command = hookCommand({ host: hostById('claude'), scope, root: box.home, folder: box.home }, 'stop', platform);
  agent.hook('prompt', { prompt: '/ralph fix the sum' }, scope);
  expect(replyOf(pwsh(command, agent.payload('stop'))).reason).toContain('ITERATION 1/');
});

test("a project's Windows commands are silent for a teammate with no runtime", () => {
  const { box, pwsh } = installed();
  succeeded(box.cli(['install', '--yes', '--project', '--host', 'codex', '--host', 'copilot']));
  box.remove(`${box.home}/.local`);
  const [codex] = JSON.parse(box.read('.codex/hooks.json')).hooks.Stop[0].hooks;
  const [copilot] = JSON.parse(box.read('.github/hooks/ralph-hooks.json')).hooks.agentStop;
  for (const command of [codex.commandWindows, copilot.powershell])
    expect(pwsh(command)).toMatchObject({ code: 0, all: '' });
  // Only a warning: 2 would send the agent back to work.
  expect(pwsh(codex.command).code).toBe(1);
});
