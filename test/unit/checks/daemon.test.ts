import { symlinkSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { testWith } from '../../support/runners.ts';
import { projectWith, run, statuses } from './listening.ts';

/** Like the daemon of Nx or turbo, it leaves the check's process group, and runs jobs with the environment that it got. */
const DAEMON = `const { spawn, spawnSync } = require('child_process');
const fs = require('fs');
if (process.argv[2] === 'serve') {
  fs.writeFileSync('../ready', '');
  setTimeout(process.exit, 60_000);
  setInterval(() => {
    if (!fs.existsSync('../job')) return;
    const { status, stderr } = spawnSync('sh', ['../job']);
    fs.writeFileSync('../result', status + ' ' + stderr);
    process.exit();
  }, 20);
} else spawn(process.execPath, [__filename, 'serve'], { detached: true, stdio: 'ignore' }).unref();`;

const START = 'node daemon.js; until [ -e ../ready ]; do sleep 0.05; done';

async function jobAfterCheck(box, job: string) {
  expect((await run(box, START)).exitCode).toBe(0);
  box.write({ '../job.new': job }).run('mv', ['../job.new', '../job']);
  await vi.waitFor(() => expect(box.read('../result')).not.toBe(''), 30_000);
  return box.read('../result');
}

const NODE_TEST = { 'a.test.js': "require('node:test')('adds', () => {});" };

test('a daemon that outlives the check can still start Node', async () => {
  const box = projectWith([], { 'daemon.js': DAEMON, ...NODE_TEST });
  expect(await jobAfterCheck(box, 'node --test')).toBe('0 ');
});

testWith('rspec')('and RSpec', async () => {
  const box = projectWith(['rspec'], { 'daemon.js': DAEMON, 'spec/a_spec.rb': "describe('a') { it('adds') {} }" });
  expect(await jobAfterCheck(box, 'rspec')).toBe('0 ');
});

test('a runner is heard behind a tool that passes on few variables', async () => {
  const box = projectWith([], NODE_TEST);
  const result = await run(box, 'env -i "PATH=$PATH" "NODE"_OPTIONS"=$NODE_OPTIONS" node --test --test-reporter=dot');
  expect(statuses(result)).toEqual({ 'a.test.js: adds': 'passed' });
});

test('a folder for the loaders that is not ours is left alone, and the runner is still heard', async () => {
  const box = projectWith([], { ...NODE_TEST, '../theirs/keep': '' });
  symlinkSync(box.path('../theirs'), `${box.env.TMPDIR}/ralph-hooks-loaders-${process.getuid()}`);
  expect(statuses(await run(box, 'node --test --test-reporter=dot'))).toEqual({ 'a.test.js: adds': 'passed' });
  expect(box.run('ls', ['../theirs']).stdout).toBe('keep\n');
});
