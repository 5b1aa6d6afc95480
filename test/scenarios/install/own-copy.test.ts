import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import { succeeded } from '../../support/loops.ts';
import { CHECKOUT } from '../../support/sandbox.mjs';
import { replyOf, Session } from '../../support/session.mjs';
import { CHECK, FIX, SUM_PROJECT } from '../../support/sum-project.mjs';

const MANIFEST = JSON.stringify({ scripts: { test: CHECK }, devDependencies: { 'ralph-hooks': '*' } });

/** A fresh clone, on a machine with an empty home folder, of a project whose hooks are committed. */
function cloned(host) {
  const origin = sandbox()
    .write({ ...SUM_PROJECT, 'package.json': MANIFEST, '.gitignore': 'node_modules\n' })
    .commit();
  succeeded(origin.cli(['install', '--project', '--host', host, '--yes']));
  const box = sandbox();
  succeeded(box.run('git', ['clone', '-q', origin.commit().project, box.project]));
  return box;
}

function installDependencies(box) {
  for (const name of ['dist', 'hooks', 'skills', 'templates'])
    cpSync(join(CHECKOUT, name), box.path(`node_modules/ralph-hooks/${name}`), { recursive: true });
}

test.each([
  ['claude', '.claude/settings.json'],
  ['codex', '.codex/hooks.json'],
])("in a fresh clone with an empty home, %s's committed hooks hold a loop", (host, file) => {
  const box = cloned(host);
  const agent = new Session(box);
  const env = host === 'claude' ? { CLAUDE_PROJECT_DIR: box.project } : {};
  const hook = (name, event, fields) => {
    const { command } = JSON.parse(box.read(file)).hooks[name][0].hooks[0];
    return replyOf(box.run('sh', ['-c', command], { cwd: 'test', env, input: agent.payload(event, fields) }));
  };
  const arm = () => hook('UserPromptSubmit', 'prompt', { prompt: '/ralph fix sum --light' });
  expect(arm().context).toBeUndefined();

  installDependencies(box);
  const [, verify] = /`(~\S+ verify)`/.exec(arm().context);
  expect(hook('Stop', 'stop').blocked).toBe(true);
  box.write(FIX);
  succeeded(box.run('sh', ['-c', verify]));

  expect(hook('Stop', 'stop').notice).toMatch(/^Ralph: passed\. Proof shown/);
  expect(box.run('sh', ['-c', `~/.local/bin/ralph-hooks doctor --host ${host}`]).stdout).toContain(
    "✓ Runtime: the project's own copy",
  );
});
