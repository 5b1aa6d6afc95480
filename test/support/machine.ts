import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { HOSTS } from '../../src/hosts/table.ts';
import { sandbox } from './fresh.ts';

export const EVERY_HOST = ['--host', HOSTS.map(({ id }) => id).join(',')];
export const RUNTIME = '.local/share/ralph-hooks';

export const userFile = (box, host, name = host.setup.hooksFile) => join(box.home, host.setup.folders.user, name);
export const projectFile = (box, host) => box.path(join(host.setup.folders.project, host.setup.hooksFile));

/** Every file's bytes, and every folder. */
export function contents(folder) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  const read = (path) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : 'a folder');
  return Object.fromEntries(names.map((name) => [name, read(join(folder, name))]));
}

/** Our hook commands in a settings file, whatever its shape. */
export function ourCommands(path) {
  const below = (value) => (value && typeof value === 'object' ? Object.values(value).flatMap(below) : [value]);
  return below(parse(readFileSync(path, 'utf8'))).filter((value) => String(value).includes('launch.sh'));
}

export const selfTest = (box, command, env = {}) =>
  box.run('/bin/sh', ['-c', command], { input: '{}', env: { RALPH_HOOKS_SELFTEST: '1', ...env } });

/** Another tool's hook on the event that we use for a stop, in the host's own shape. */
export function theirSettings({ id }) {
  const handler = { type: 'command', command: 'notify-send done' };
  const flat = { cursor: 'stop', copilot: 'agentStop' }[id];
  if (flat) return { version: 1, hooks: { [flat]: [handler] } };
  if (id === 'antigravity') return { theirs: { Stop: [handler] } };
  return { hooks: { [id === 'gemini' ? 'AfterAgent' : 'Stop']: [{ hooks: [handler] }] } };
}

/** For tests about files. The self-test starts Node for every hook of every host, so here a script answers for it. */
export function quickSandbox() {
  const box = sandbox();
  const sh = join(box.env.TMPDIR, 'sh');
  const answer = '[ -n "$RALPH_HOOKS_SELFTEST" ] && [ -f "$1" ] && echo ralph-hooks ok && exit';
  box.write({ [sh]: `#!/bin/sh\n${answer}\nexec /bin/sh "$@"\n` });
  chmodSync(sh, 0o755);
  box.env.PATH = `${box.env.TMPDIR}:${box.env.PATH}`;
  return box;
}
