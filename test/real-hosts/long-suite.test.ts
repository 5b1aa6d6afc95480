// Each host's limit is lowered through its own setting. SUITE_SECONDS=900 runs a true long suite on the defaults.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Request } from './rig/model.ts';
import { claude, gemini, opencode, qwen } from './rig/rig.ts';
import { claimDone, continuations, fix, installed, statusOf, verify } from './scenes.ts';

const ON_DEFAULTS = Boolean(process.env.SUITE_SECONDS);
const SECONDS = Number(process.env.SUITE_SECONDS ?? 30);
const LIMIT_MS = 12_000;
const options = { timeout: (300 + SECONDS) * 1000 };

// It is quick in the copies that the tests are compared on, which have no `../home`.
const SUITE = { 'suite.sh': `if [ -d ../home ]; then printf x >>../runs; sleep ${SECONDS}; fi; node test.js\n` };
const ARM = '/ralph --light --verify "sh suite.sh" make the test pass';

/** Runs the printed command for as long as it is told that the checks still run. */
function waitAsTold({ heard }: Request) {
  const shell = /still running\. .*?`(.*?)`/.exec(heard)?.[1];
  return shell ? { shell } : claimDone;
}

const patiently = (...first) => ({ agent: [...first, ...Array(50).fill(waitAsTold)] });

function lowerLimit(box, folder: string, shell: object) {
  const path = join(box.home, folder, 'settings.json');
  const settings = JSON.parse(box.read(path));
  if (!ON_DEFAULTS) box.write({ [path]: JSON.stringify({ ...settings, tools: { ...settings.tools, shell } }) });
}

function expectOneWholeRun(box, heard: string[]) {
  expect(heard.join('\n')).toContain('PASS `sh suite.sh`');
  expect(box.read('../runs')).toBe('x');
}

test('Gemini CLI does not take a long suite for a silent command', options, async () => {
  const { box, prompt, heard } = await installed(gemini, SUITE);
  lowerLimit(box, '.gemini', { inactivityTimeout: LIMIT_MS / 1000 });

  await prompt(ARM, patiently(fix, verify));

  expectOneWholeRun(box, heard());
  expect(heard()[2]).toContain('RUNNING `sh suite.sh`');
  expect(statusOf(box)).toMatchObject({ status: 'passed', iteration: 0 });
});

test('Qwen Code follows one run through many calls, and is sent back if it stops', options, async () => {
  const { box, prompt, heard } = await installed(qwen, SUITE);
  lowerLimit(box, '.qwen', { defaultTimeoutMs: LIMIT_MS });

  await prompt(ARM, patiently(fix, verify, claimDone));

  expectOneWholeRun(box, heard());
  expect(heard()[3]).toMatch(/ITERATION 1\/50.*still running/s);
  expect(statusOf(box)).toMatchObject({ status: 'passed', iteration: 1 });
});

test('OpenCode follows one run through many calls', options, async () => {
  const { box, prompt, heard } = await installed(opencode, SUITE);
  if (!ON_DEFAULTS) box.env.OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS = String(LIMIT_MS);
  const start = { shell: '~/.local/bin/ralph-hooks start --light --verify "sh suite.sh" "make the test pass"' };

  await prompt('Go.', patiently(start, fix, verify));

  expectOneWholeRun(box, heard());
  expect(heard()[3]).toContain('still running');
});

// Its limit in the background cannot be lowered, and would end a first run of over 12 minutes.
test.skipIf(SECONDS > 700)(
  'Claude Code moves a slow suite to the background, and may stop until it ends',
  options,
  async () => {
    const { box, prompt, heard } = await installed(claude, SUITE);
    if (!ON_DEFAULTS) box.env.BASH_DEFAULT_TIMEOUT_MS = String(LIMIT_MS);

    await prompt(ARM, { agent: [fix, verify, { say: 'Waiting for the suite.' }, claimDone] });

    expect(heard()[2]).toContain('background');
    expect(heard()[3]).toContain('<task-notification>');
    expect(continuations(heard())).toEqual([]);
    expect(box.read('../runs')).toBe('x');
    expect(statusOf(box)).toMatchObject({ status: 'passed', iteration: 0 });
  },
);
