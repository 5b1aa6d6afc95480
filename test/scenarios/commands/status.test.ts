import { join } from 'node:path';
import fc from 'fast-check';
import { createColors } from 'picocolors';
import { expect, test, vi } from 'vitest';
import { cut, fitLines, widthOf, wrap } from '../../../src/views/user/screen.ts';

import { project } from '../../support/runner-project.ts';
import { CLI } from '../../support/sandbox.mjs';
import { failingLoop, MARKUP } from '../../support/shown-loops.ts';

test('status is one screen of 80 columns, in which escape sequences stay text', () => {
  const box = failingLoop(`${MARKUP} ${'修复解析器'.repeat(40)}`);
  const { stdout } = box.cli(['status'], { env: { CI: 'true' } });
  const lines = stdout.split('\n');

  expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(80);
  expect(lines.length).toBeLessThanOrEqual(30);
  expect(stdout).toMatch(/last active .* ago.*0 of 50 iterations.*░ 0\/1.*○ checks .*exited 1.*Last failure.*Next: /s);
  expect(stdout).toContain('␛[2J');
  for (const command of ['status', 'list', 'progress']) expect(box.cli([command]).stdout).not.toMatch(/[^\P{Cc}\n]/u);

  expect(box.cli(['status'], { env: { FORCE_COLOR: '1' } }).stdout).toContain('\x1b[32m✓');
  expect(box.cli(['status'], { env: { FORCE_COLOR: '1', NO_COLOR: '1' } }).stdout).not.toContain('\x1b');
});

test('text is fitted to any width, and wrapping loses no word', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'bc', ' ', '\n', '修', '😀', 'é'), maxLength: 200 });
  const property = fc.property(text, fc.integer({ min: 4, max: 60 }), (words, columns) => {
    const lines = wrap(words, columns);
    expect(Math.max(0, ...[...lines, cut(words, columns)].map(widthOf))).toBeLessThanOrEqual(columns);
    expect(lines.join('').replace(/\s/g, '')).toBe(words.replace(/\s/g, ''));
  });
  fc.assert(property, { seed: 6 });
});

test('a long line keeps its margin, and a list item hangs', () => {
  const text = '✓ one two three\n  - four five six\n    a  b';
  expect(fitLines(text, { colors: createColors(false), columns: 13 })).toBe(
    '✓ one two\n  three\n  - four five\n    six\n    a  b',
  );
});

test("--line goes by the host's payload, needs no git, and is silent with nothing to show", async () => {
  const box = failingLoop();
  const line = (session, cwd = box.project) => {
    const options = { cwd: box.home, env: { PATH: '' }, input: JSON.stringify({ session_id: session, cwd }) };
    return box.cli(['status', '--line'], options);
  };
  expect(line('one').stdout).toMatch(/^ralph running 0\/50 · stories 0\/1 · check failing · [\d.]+ \w+\n$/);
  expect(line('one', box.home)).toMatchObject({ code: 0, all: '' });

  box.cli(['cancel']);
  box.cli(['start', 'other work', '--session-id', 'two', '--max-iterations', '7']);
  expect(line('two').stdout).toContain('running 0/7');
  expect(line('one').stdout).toContain('ralph cancelled');

  const withOpenStdin = box.start(process.execPath, [CLI, 'status', '--line'], { input: null });
  expect((await withOpenStdin.done).stdout).toContain('running 0/7');
});

test('--watch follows a loop to its end, or until its reader has left', async () => {
  const box = failingLoop();
  const watch = () => box.start(process.execPath, [CLI, 'status', '--watch']);
  const [{ output, done }, unread] = [watch(), watch()];
  unread.child.stdout.destroy();
  expect((await unread.done).code).toBe(0);
  await vi.waitFor(() => expect(output.stdout).toContain('Ralph: running.'), { timeout: 60_000 });
  box.cli(['cancel']);

  expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining('cancelled by the user') });
});

test('--prune removes only old loops that have ended, with their copies', () => {
  const box = project('true');
  for (const [id, ending] of [
    ['gone', 'cancel'],
    ['kept', 'pause'],
  ]) {
    box.cli(['start', `task ${id}`, '--id', id, '--session-id', id]);
    box.cli([ending, id]);
  }
  const prune = (flags, env?) => box.cli(['list', '--prune', ...flags], { env });

  expect(prune([]).stdout).toMatch(/No loop ended 7 days ago.*kept +paused +0\/50 .* task kept\ngone +cancelled/s);
  expect(prune(['--older-than', '0'], { RALPH_HOOKS_LOOP: 'kept' }).code).toBe(3);
  expect(prune(['--older-than', '0', '--json']).json).toMatchObject({ pruned: ['gone'], loops: [{ id: 'kept' }] });
  expect(box.run('find', [join(box.home, '.local'), '.ralph-hooks', '-name', 'gone*']).stdout).toBe('');
});

test('--id finds a loop in any letter case, under its own name', () => {
  const box = project();
  box.cli(['start', 'fix sum', '--id', 'Sums', '--verify', 'node --test']);

  expect(box.cli(['cancel', '--id', 'sums', '--json']).json).toMatchObject({ id: 'Sums', status: 'cancelled' });
});
