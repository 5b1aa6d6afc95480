import { expect, test } from 'vitest';
import { quickSandbox } from '../../support/machine.ts';
import { CLI } from '../../support/sandbox.mjs';

const INSTALL = ['install', '--project', '--host', 'claude', '--allow-verify'];
const RC = '.ralph-hooksrc.json';

function installed(files = {}) {
  const box = quickSandbox().write({ 'package.json': '{"scripts":{"test":"node --test"}}', ...files });
  return { box, stdout: box.cli(INSTALL).stdout };
}

/** The hooks are in place already, so the config is the only question. */
const answer = (box, input) =>
  box.run('script', ['-qec', `"${process.execPath}" "${CLI}" ${INSTALL.join(' ')}`, '/dev/null'], { input });

test('with nobody to ask, no config is written', () => {
  const { box, stdout } = installed();
  expect(stdout).toContain('This project has no config');
  expect(box.exists(RC)).toBe(false);
});

test.each([{ '.ralph-hooksrc': 'maxIterations: 3' }, { [RC]: '{broken' }, { 'package.json': '{}' }])(
  'nothing is offered with %j',
  (files) => expect(installed(files).stdout).toMatch(/^(?!.*no config).*The command is/s),
);

test('a script that rewrites the code is not offered as a check', () => {
  const lint = (script) => installed({ 'package.json': JSON.stringify({ scripts: { lint: script } }) }).stdout;
  expect(lint('biome lint --write --unsafe')).not.toContain('no config');
  expect(lint('eslint --fix-dry-run')).toContain('no config');
});

test('when no check can be offered for want of its program, that is named', () => {
  const box = quickSandbox().write({ 'conftest.py': '', 'poetry.lock': '' });
  const isInstalled = box.run('sh', ['-c', 'command -v poetry']).code === 0;
  expect(box.cli(INSTALL).stdout).toContain(isInstalled ? 'no config' : 'if `poetry` were on your PATH');
});

// The flags of `script`, which gives the command a terminal, are those of Linux.
test.runIf(process.platform === 'linux')('in a terminal, the config is written on a yes, and a loop takes it', () => {
  const { box } = installed();
  expect(answer(box, '\n').stdout).toContain('"run": "npm test"');
  expect(box.exists(RC)).toBe(false);
  expect(answer(box, 'y\n').stdout).toContain('Wrote');
  expect(box.cli(['start', 'fix it', '--json']).json.checks).toMatchObject([{ command: 'npm test', by: 'config' }]);
});
