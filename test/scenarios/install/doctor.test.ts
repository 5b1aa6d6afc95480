import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hostById } from '../../../src/hosts/table.ts';
import { sandbox } from '../../support/fresh.ts';
import { contents, quickSandbox, RUNTIME, userFile } from '../../support/machine.ts';

function installed(id, box = quickSandbox()) {
  box.cli(['install', '--host', id]);
  const file = (name?) => userFile(box, hostById(id), name);
  const edit = (from, to) => box.write({ [file()]: box.read(file()).replace(from, to) });
  const doctor = (env?) => box.cli(['doctor', '--host', id, '--json'], { env });
  const kinds = (env?) => doctor(env).json.checks.flatMap(({ problems }) => problems.map(({ kind }) => kind));
  return { box, file, edit, doctor, kinds };
}

test('a sound install passes, and doctor changes nothing', () => {
  const { box, doctor, kinds } = installed('claude');
  const before = contents(box.folder);
  expect(doctor()).toMatchObject({ code: 0, json: { ok: true } });
  expect(kinds({ RALPH_HOOKS: '0' })).toEqual(['off']);
  expect(contents(box.folder)).toEqual(before);
});

test('a host without our hooks is named, with the command that adds them', () => {
  const box = quickSandbox();
  box.write({ [join(box.home, '.qwen/settings.json')]: '{}' });
  const { code, stdout } = box.cli(['doctor']);
  expect(code).toBe(1);
  expect(stdout).toContain('npx ralph-hooks install --host qwen');
});

test('what install can mend, it does', () => {
  const { box, edit, kinds } = installed('antigravity', sandbox());
  box.write({ [join(box.home, RUNTIME, 'node-path')]: '/gone/node\n' });
  box.remove(join(box.home, RUNTIME, 'dist/stop.cjs'));
  edit('120', '5');
  expect(kinds()).toEqual(['missing', 'node', 'outdated', 'self-test']);
  box.cli(['install', '--host', 'antigravity']);
  expect(kinds()).toEqual([]);
});

test.each([
  ['claude', '"disableAllHooks": true,', 'off'],
  ['claude', '"enabledPlugins": { "ralph-hooks@ralph-hooks": true },', 'twice'],
  ['gemini', '"hooksConfig": { "disabled": ["ralph-hooks"] },', 'off'],
  ['cursor', ',', 'broken'],
])('%s with %s is %s', (id, field, kind) => {
  const { edit, kinds } = installed(id);
  edit('{', `{${field}`);
  expect(kinds()).toEqual([kind]);
});

test("a teammate without the runtime is told to install in the project's scope", () => {
  const box = quickSandbox();
  box.cli(['install', '--host', 'cursor', '--project']);
  box.remove(join(box.home, '.local'));
  const { stdout } = box.cli(['doctor', '--host', 'cursor']);
  expect([...new Set(stdout.match(/npx .*/g))]).toEqual(['npx ralph-hooks install --host cursor --project']);
  expect(stdout).not.toContain('EPIPE');
});

test('hooks in both scopes are registered twice', () => {
  const { box, kinds } = installed('cursor');
  box.cli(['install', '--host', 'cursor', '--project']);
  expect(kinds()).toEqual(['twice']);
});

test('Codex hooks are untrusted until its config records each one', () => {
  const { box, file, kinds } = installed('codex');
  const trust = (events) =>
    events.map((event) => `[hooks.state."${file()}:${event}:0:0"]\ntrusted_hash = "sha256:0"\n`).join('');
  box.write({ [file('config.toml')]: trust(['stop']) });
  expect(kinds()).toEqual(['untrusted']);
  box.write({ [file('config.toml')]: trust(['session_start', 'user_prompt_submit', 'stop', 'subagent_stop']) });
  expect(kinds()).toEqual([]);
});

test("the Stop hook's cache is no problem, and goes with an upgrade or the uninstall", () => {
  const { box, kinds } = installed('claude');
  const cache = join(box.home, RUNTIME, 'dist/stop-main.cjs.1.cache');
  box.write({ [cache]: 'compiled' });
  expect(kinds()).toEqual([]);
  expect(box.cli(['install']).stdout).toContain('already installed');

  box.write({ [join(box.home, RUNTIME, 'dist/stop-main.cjs')]: 'old' }).cli(['install']);
  expect(box.exists(cache)).toBe(false);
  box.write({ [cache]: 'compiled' }).cli(['uninstall']);
  expect(box.exists(join(box.home, RUNTIME))).toBe(false);
});

test('a command that lost its mode is named, and mended', () => {
  const { box, kinds } = installed('claude');
  const command = join(box.home, '.local/bin/ralph-hooks');
  chmodSync(command, 0o644);
  expect(kinds()).toEqual(['broken']);
  box.cli(['install']);
  expect(box.run(command).code).toBe(0);
});

test.each([
  ['is invalid', (box) => box.write({ '.ralph-hooksrc.json': '{ "maxIterations": "many" }' }), 'maxIterations'],
  ['is a link to nothing', (box) => symlinkSync('gone.json', box.path('.ralph-hooksrc.json')), 'cannot be read'],
])('a config that %s is named', (_, spoil, cause) => {
  const { box, doctor } = installed('claude');
  spoil(box);
  const problems = [{ kind: 'config', problem: expect.stringContaining(cause) }];
  expect(doctor().json.checks.at(-1)).toMatchObject({ id: 'config', ok: false, problems });
});

test('an older copy installs over a newer one only with --force, and its doctor does not advise that', () => {
  const { box, doctor, kinds } = installed('claude');
  box.write({ [join(box.home, RUNTIME, 'dist/version')]: '10.0.0\n' });
  const before = contents(box.home);
  expect(box.cli(['install'])).toMatchObject({ code: 3, stderr: expect.stringContaining('10.0.0 is installed') });
  expect(contents(box.home)).toEqual(before);
  expect(doctor().stdout).toContain('10.0.0 is installed');
  expect(doctor().stdout).not.toContain('npx');
  box.cli(['install', '--force']);
  expect(kinds()).toEqual([]);
});

test('too old a git is named, by doctor and by start', () => {
  const { box, kinds } = installed('claude');
  const git = join(box.env.TMPDIR, 'git');
  // Like every git, 2.30 prints back an option of rev-parse that it does not know.
  box
    .commit()
    .write({ [git]: '#!/bin/sh\n[ "$3" = --version ] && echo git version 2.30.2 || printf "%s\\n" "$4" a b c\n' });
  chmodSync(git, 0o755);
  expect(kinds()).toEqual(['git']);
  expect(box.cli(['start', 'fix it'])).toMatchObject({ code: 3, stderr: expect.stringContaining('git 2.31') });
});

const SHELLS = {
  claude: { CLAUDE_CODE_SESSION_ID: 's' },
  codex: { CODEX_SESSION_ID: 's' },
  opencode: { RALPH_HOOKS_OPENCODE_SESSION: 's' },
};

test.each([
  ['claude', undefined, () => {}],
  ['codex', 'not trusted yet', () => {}],
  ['claude', 'disableAllHooks', ({ edit }) => edit('{', '{"disableAllHooks": true,')],
  ['claude', 'not valid JSON', ({ edit }) => edit('{', '{,')],
  ['claude', 'stop.cjs is missing', ({ box }) => box.remove(join(box.home, RUNTIME, 'dist/stop.cjs'))],
  ['claude', 'not installed', ({ box }) => box.cli(['uninstall'])],
  ['claude', 'RALPH_HOOKS=0', ({ box }) => Object.assign(box.env, { RALPH_HOOKS: '0' })],
  ['opencode', '`opencode run` exits', ({ box }) => Object.assign(box.env, { RALPH_HOOKS_OPENCODE_RUN: '1' })],
])('start in %s warns of this cause: %s', (id, cause, spoil) => {
  const scene = installed(id);
  spoil(scene);
  const { warnings } = scene.box.cli(['start', 'fix it', '--json'], { env: SHELLS[id] }).json;
  const unheld = warnings.find((warning) => warning.includes('no hook will hold'));
  expect(unheld).toEqual(cause && expect.stringContaining(cause));
});

test('a sample loop runs to its proof, or the step that failed is named with what a bug report needs', () => {
  const box = sandbox();
  const sample = (env) => box.cli(['doctor', '--json'], { env }).json.checks.at(-1);
  expect(sample()).toMatchObject({ id: 'sample-loop', ok: true });
  expect(box.exists(join(box.home, '.local'))).toBe(false);

  box.write({ '../bin/bash': '#!/bin/sh\necho no bash today; exit 1\n' }).run('chmod', ['+x', '../bin/bash']);
  expect(sample({ PATH: `${box.folder}/bin:${box.env.PATH}` }).problems).toEqual([
    {
      kind: 'sample-loop',
      problem: expect.stringMatching(/at verify.*no bash today/s),
      fix: expect.stringMatching(/bug report: ralph-hooks \d.*Node \d.*git version/),
    },
  ]);
});
