import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import { RUNTIME } from '../../support/machine.ts';
import { CHECKOUT, CLI } from '../../support/sandbox.mjs';
import { InstalledSession } from '../../support/session.mjs';

/** Puts first on PATH a Node that claims to be 18, or the real one that OLD_NODE names. */
function useOldNode(box) {
  const [node, preload] = ['node', 'old.cjs'].map((name) => join(box.env.TMPDIR, name));
  const pretend = `Object.defineProperty(process.versions, 'node', { value: '18.20.5' });
    process.execArgv = []; process.execPath = '${node}'; delete Array.prototype.toSorted;`;
  const program = process.env.OLD_NODE ?? `${process.execPath} -r ${preload}`;
  box.write({
    [preload]: pretend,
    [node]: `#!/bin/sh\n[ "$1" = --version ] && echo v18.20.5 && exit\nexec ${program} "$@"\n`,
  });
  chmodSync(node, 0o755);
  box.env.PATH = `${box.env.TMPDIR}:${box.env.PATH}`;
  return node;
}

test("after `nvm use 18`, hooks and commands run on the recorded Node, and checks on the user's", () => {
  const box = sandbox().commit();
  box.cli(['install', '--host', 'claude']);
  const node = useOldNode(box);
  const agent = new InstalledSession(box);
  const run = (...line) => box.run(line[0], line.slice(1), agent.shellOptions());

  expect(agent.type('/ralph fix it --light --verify "node --version | grep v18"').notice).toContain('armed');
  expect(run(join(box.home, '.local/bin/ralph-hooks'), 'verify').stdout).toContain('PASS');
  expect(run(join(CHECKOUT, 'bin/ralph-hooks'), 'status').stdout).toContain('fix it');
  expect(run(node, CLI, 'cancel').all).toContain('cancelled');

  box.write({ [join(box.home, RUNTIME, 'node-path')]: `${node}\n` });
  expect(box.cli(['doctor', '--host', 'claude']).stdout).toMatch(/Runtime\n.*Node 18\S+ .* is too old/);
});

test('with only an old Node, each command says so in a line, and the hooks hold nobody', () => {
  const box = sandbox().commit();
  box.cli(['install', '--host', 'claude']);
  const agent = new InstalledSession(box);
  agent.type('/ralph fix it');
  box.write({ [join(box.home, RUNTIME, 'node-path')]: '/gone/node\n' });
  const node = useOldNode(box);

  const tooOld = expect.stringMatching(/^.*Node 18\S+ .* is too old.*npx ralph-hooks install\n?$/);
  expect(box.run(node, [CLI, 'doctor'])).toMatchObject({ code: 3, all: tooOld });
  expect(agent.stop()).toMatchObject({ blocked: false, notice: tooOld });
});
