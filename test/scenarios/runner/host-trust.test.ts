import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { storyProject } from '../../support/runner-project.ts';

const ALLOWS = { '.claude/settings.json': '{"permissions": {"allow": ["Bash(make:*)"]}}' };
const QWEN_ASKS = { '.qwen/settings.json': '{"security": {"folderTrust": {"enabled": true}}}' };
const JOBS = ['--jobs', '2'];
const UNTRUSTED = 'gemini works only in a folder that you trust';

test.each([
  { flags: ['--host', 'gemini', ...JOBS], problem: UNTRUSTED },
  { flags: ['--host', 'gemini', ...JOBS, '--host-arg', '--skip-trust'] },
  { flags: ['--host', 'gemini'], warning: UNTRUSTED },
  { flags: ['--host', 'codex', '--review-host', 'gemini', ...JOBS], warning: UNTRUSTED },
  { flags: ['--host', 'claude', ...JOBS], files: ALLOWS, warning: 'it ignores the allow rules' },
  { flags: ['--host', 'claude'], files: ALLOWS },
  { flags: ['--host', 'codex', ...JOBS], files: { '.codex/config.toml': '' }, warning: 'ignores .codex/config.toml' },
  { flags: ['--host', 'qwen', ...JOBS], inHome: QWEN_ASKS, warning: 'it denies every edit' },
  { flags: ['--host', 'qwen', ...JOBS] },
])('what a host does not trust is said at the start: $flags', ({ flags, files, inHome = {}, problem, warning }) => {
  const box = storyProject('', ['A'], { files });
  for (const [name, content] of Object.entries(inHome)) box.write({ [`${box.home}/${name}`]: content });
  for (const program of ['claude', 'codex', 'gemini', 'qwen'].map((host) => box.outside(`bin/${host}`))) {
    box.write({ [program]: '#!/bin/sh\n' });
    chmodSync(program, 0o755);
  }
  box.env.PATH = `${box.outside('bin')}:${box.env.PATH}`;

  const { problems, warnings } = box.cli(['run', ...box.flags, ...flags, '--dry-run', '--json']).json;

  const only = (text?: string) => (text ? [expect.stringContaining(text)] : []);
  expect(problems).toEqual(only(problem));
  expect(warnings.filter((it) => it.includes('trust'))).toEqual(only(warning));
});
