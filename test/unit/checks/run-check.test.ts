import { chmodSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { summarize } from '../../../src/checks/output.ts';
import { runCheck } from '../../../src/checks/run-check.ts';
import { project } from '../../support/tree-project.ts';

const run = (box, command, more = {}) =>
  runCheck({
    command,
    folder: box.project,
    root: box.project,
    logPath: box.path('../log'),
    timeoutMs: 60_000,
    ...more,
  });
const many = (count, line) => Array.from({ length: count }, (_, index) => line.replace('N', index)).join('\n');

async function expectGone(box) {
  const state = () => box.run('ps', ['-o', 'stat=', '-p', box.read('pid').trim()]).stdout.trim();
  await vi.waitFor(() => expect(state()).toMatch(/^(Z.*)?$/), 10_000);
}

describe('running a check', () => {
  test('both streams reach the log in order, and stdin is closed', async () => {
    const box = project();
    const result = await run(box, 'cat; echo one; echo two > /dev/stderr; echo "score: 0.5"; exit 3');
    expect(result).toMatchObject({ ending: 'exited', exitCode: 3, excerpt: 'one\ntwo\nscore: 0.5', score: 0.5 });
    expect(box.read('../log')).toBe('one\ntwo\nscore: 0.5\n');
  });

  test('on macOS its output is no FIFO, and a large write gets through', async () => {
    const { platform } = process;
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
    const box = project();
    expect(await run(box, 'test ! -p /dev/stdout && head -c 100000 /dev/zero')).toMatchObject({ exitCode: 0 });
    expect(box.read('../log')).toHaveLength(100_000);
  });

  test("the bash on the PATH runs it, not the system's", async () => {
    const box = project({ '../bin/bash': '#!/bin/sh\necho newer bash' });
    chmodSync(box.path('../bin/bash'), 0o755);
    process.env.PATH = `${box.path('../bin')}:${process.env.PATH}`;
    expect(await run(box, 'false')).toMatchObject({ exitCode: 0, excerpt: 'newer bash' });
  });

  test.each([
    ['no-such-program', 127],
    ['kill -9 $$', 137],
  ])('`%s` is a failure', async (command, exitCode) => {
    expect(await run(project(), command)).toMatchObject({ ending: 'exited', exitCode });
  });

  test('a server that it left running is ended', async () => {
    const box = project();
    expect(await run(box, 'sleep 600 & echo $! > pid')).toMatchObject({ ending: 'exited', exitCode: 0 });
    await expectGone(box);
  });

  test('the time limit ends it', async () => {
    expect(await run(project(), 'sleep 600', { timeoutMs: 50 })).toMatchObject({ ending: 'timed-out' });
  });

  test('the signal ends it, and a child that ignores SIGTERM', async () => {
    const box = project();
    const controller = new AbortController();
    const running = run(box, 'trap "" TERM; sleep 600 & echo $! > pid; wait', { signal: controller.signal });
    await vi.waitFor(() => expect(box.read('pid')).toMatch(/\n/), 10_000);
    controller.abort();
    expect(await running).toMatchObject({ ending: 'killed' });
    await expectGone(box);
  });

  test('a flood is logged in full, and the excerpt still shows the cause', async () => {
    const box = project();
    const flood = 'yes some chatter | head -n 200000';
    const { excerpt } = await run(box, `${flood}; echo "TypeError: x is null"; ${flood}; echo 1 failed`);
    expect(statSync(box.path('../log')).size).toBeGreaterThan(5e6);
    expect(excerpt).toMatch(/TypeError: x is null[\s\S]*1 failed$/);
  });

  test('a log keeps the head and the tail of a greater flood', async () => {
    const box = project();
    await run(box, 'seq 3000000');
    const [head, tail] = box.read('../log').split(/\n\[\d+ MB left out\]\n/);
    const all = box.run('seq', ['3000000']).stdout;
    expect([head, tail].map(({ length }) => Math.round(length / 2 ** 20))).toEqual([4, 4]);
    expect(all.startsWith(head) && all.endsWith(tail)).toBe(true);
  });

  test('a daemon that keeps the output open is not waited for', async () => {
    const box = project({
      'daemon.js': `const { pid } = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'inherit' });
        console.log(pid); process.exit();`,
    });
    const { ending, excerpt } = await run(box, 'node daemon.js');
    process.kill(Number(excerpt));
    expect(ending).toBe('exited');
  });

  test('watch mode is named, but a server that watches beside the tests is not', async () => {
    const box = project({ 'package.json': '{"scripts":{"types":"./tool --watch"}}' });
    writeFileSync(box.path('tool'), 'echo Watching for file changes.; touch up; sleep 600', { mode: 0o755 });
    const beside = await run(box, 'npm run types & until test -f up; do sleep 0.1; done');
    expect([beside.ending, beside.watching]).toEqual(['exited', undefined]);
    expect(await run(box, 'npm run types')).toMatchObject({ ending: 'timed-out', watching: true });
  });

  test.each(['! grep -rn OLD_NAME .', 'npm run -s gone', 'sh gone.sh'])(
    '`%s` passes over our folder',
    async (command) => {
      const box = project({
        'package.json': '{"scripts":{"gone":"! grep -qR OLD_NAM[E] ."}}',
        'gone.sh': '! grep -e "OLD_NAM[E]" -r',
        'src/a.js': 'OLD_NAME',
        '.ralph-hooks/ledger': 'OLD_NAME',
      });
      const logPath = box.path('.ralph-hooks/logs/1.log');
      expect(await run(box, command, { logPath })).toMatchObject({ exitCode: 1 });
      expect(await run(box.write({ 'src/a.js': 'NEW_NAME' }), command, { logPath })).toMatchObject({ exitCode: 0 });
    },
  );

  test('a real failure shows its cause, and keeps its signature from run to run', async () => {
    const failing = `require('node:test')('adds', () => require('node:assert').equal(1 + 2, 4));`;
    const passing = many(30, `require('node:test')('handles error N', () => {});`);
    const box = project({ 'a.test.js': `${passing}\n${failing}` });
    const first = await run(box, 'node --test');
    box.write({ 'a.test.js': `\n\n${passing}\n${failing}` }).remove('../log');
    expect(first.excerpt).toMatch(/adds[\s\S]*3 == 4/);
    expect((await run(box, 'node --test')).signature).toBe(first.signature);
  });
});

test.each([
  '  ● sum › adds',
  'E       assert 3 == 4',
  '--- FAIL: TestSum (0.00s)',
  "thread 'sum' panicked at src/lib.rs:4:5:",
  "src/a.ts(3,1): error TS2322: Type 'string' is not assignable",
  'make: *** [test] Error 1',
])('the excerpt finds %j in the middle, and stays small', (cause) => {
  const output = [many(200, '✓ reports error N'), cause, many(200, `${'日本語'.repeat(30)} N`), '1 of 9'];
  const { excerpt } = summarize(output.join('\n'));
  expect(excerpt).toContain(cause);
  expect(excerpt).toMatch(/1 of 9$/);
  expect(excerpt.split('\n').length).toBeLessThanOrEqual(25);
  expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(1500);
});

test('colours and progress bars are dropped', () => {
  expect(summarize('10%\r100%\r\n\u001b[31mred\u001b[0m\r\n').excerpt).toBe('100%\nred');
});

test.each([
  [true, '=== 1 failed in 0.52s ===', '== 1 failed in 12.07s =='],
  [true, '✕ adds (3 ms)', '✕ adds'],
  [true, '2026-01-02T10:00:01.1Z no /tmp/a-1/x', '2026-01-03T11:30:09.8Z no /tmp/b-22/x'],
  [true, '<Foo at 0x7f3a9c001230> 127.0.0.1:4001', '<Foo at 0x7f11aa00ffe0> 127.0.0.1:5522'],
  [true, 'at sum (a.js:3:9)\nFAIL a\nFAIL b', 'at sum (a.js:14:2)\nFAIL b\nFAIL a'],
  [true, 'FAIL a', 'FAIL a\nnpm notice\nnpm notice New major version of npm available! 10.8.2 -> 11.0.0'],
  [false, '3 failed, 1 passed', '2 failed, 2 passed'],
  [false, 'expected 4, got 3', 'expected 4, got 5'],
  [false, 'FAIL a\nFAIL a', 'FAIL a'],
])('same signature is %s for %j and %j', (same, first, second) => {
  expect(summarize(first).signature === summarize(second).signature).toBe(same);
});

test('blank output has no signature', () => {
  expect(summarize(' \n\u001b[0m\r\n')).toEqual({ excerpt: '', signature: '' });
});

test.each([
  ['score: 1\nScore: -2.5e1\r\ndone', -25],
  ['score: 0', 0],
  ['high score: 9\nscore: many\nscore: 1e999', undefined],
])('the score of %j is %s', (output, score) => {
  expect(summarize(output).score).toBe(score);
});
