import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRalphLine } from '../../../src/hooks/ralph-line.ts';
import { UsageError } from '../../../src/loop/refusal.ts';

test.each([
  ['/ralph fix it', 'fix it', {}],
  ['$ralph fix it', 'fix it', {}],
  ['  /Ralph-Hooks:Ralph\r\nfix it', 'fix it', {}],
  ['/ralph', '', {}],
  ['/ralph --max-iterations=3 fix it --light', 'fix it', { maxIterations: 3, light: true }],
  [
    `/ralph fix it --verify "npm test" --verify 'a "b"' --verify “c d”`,
    'fix it',
    { verify: ['npm test', 'a "b"', 'c d'] },
  ],
  ['/ralph add a --light flag to the CLI', 'add a --light flag to the CLI', {}],
  ['/ralph make it accept --force', 'make it accept --force', {}],
  ['/ralph use sed -i here', 'use sed -i here', {}],
  ['/ralph -i a.png -i b.PNG match these', 'match these', { image: ['a.png', 'b.PNG'] }],
  ['/ralph --prd work.JSON', '', { prd: 'work.JSON' }],
  ['/ralph --prd build it', 'build it', { prd: true }],
  ['/ralph status page is broken', 'status page is broken', {}],
  ['/ralph continue refactoring', 'continue refactoring', {}],
  ['/ralph make the --verify node option work', 'make the --verify node option work', {}],
  ['/ralph continue the migration', 'continue the migration', {}],
  ['/ralph stop the server from crashing', 'stop the server from crashing', {}],
  ['/ralph fix it --verify `npm test`', 'fix it', { verify: ['npm test'] }],
  ['/ralph fix it --verify "npm test".', 'fix it', { verify: ['npm test'] }],
  ['/ralph -- status --light', 'status --light', {}],
])('%j has the task %j', (line, task, flags) => {
  expect(parseRalphLine(line)).toEqual({ kind: 'task', task, flags });
});

test.each([
  ['/ralph status', { kind: 'status' }],
  ['/ralph STOP', { kind: 'cancel' }],
  ['/ralph continue fix-a-422f', { kind: 'resume', id: 'fix-a-422f', flags: {} }],
  ['/ralph stop!', { kind: 'cancel' }],
  ['/ralph cancel the loop.', { kind: 'cancel' }],
  ['/ralph continue', { kind: 'resume', flags: {} }],
  ['/ralph status item-2.1.', { kind: 'status', id: 'item-2.1' }],
  ['/ralph pause my-loop', { kind: 'pause', id: 'my-loop' }],
  ['/ralph resume my-loop --add 5', { kind: 'resume', id: 'my-loop', flags: { add: 5 } }],
  ['please /ralph fix it', undefined],
  ['/ralph-plan fix it', undefined],
  ['/ralph/notes.md is a path', undefined],
])('%j is %j', (line, meaning) => {
  expect(parseRalphLine(line)).toEqual(meaning);
});

test.each([
  ['/ralph fix it --max-iterations 0', 'whole number of 1 or more'],
  ['/ralph fix it --max-iterations 2.5', 'whole number'],
  ['/ralph fix it --max-iterations', 'whole number'],
  ['/ralph --verify "npm test fix it', '--verify needs a command'],
  ['/ralph --light=yes fix it', 'takes no value'],
  ['/ralph --max-iteration 3 fix it', 'Write --max-iterations'],
  ['/ralph --verify npm test fix it', 'whole command in quotes'],
  ['/ralph continue, but keep the API', 'does not take'],
  ['/ralph resume fix-a-422f and fix the lint', 'does not take'],
  ['/ralph resume and fix the lint too', 'does not take'],
  ['$ralph help', 'Usage: $ralph <task>'],
  ['/ralph resume --ad 3', 'does not take'],
])('%j is refused', (line, cause) => {
  expect(() => parseRalphLine(line)).toThrow(cause);
});

const pieces = fc.constantFrom(
  ' ',
  '\n',
  '"',
  "'",
  '\\',
  '=',
  '--',
  '-i',
  '--verify',
  '--light',
  '--prd',
  '--max-iterations',
  '3',
  'resume',
);
const anyText = fc.array(fc.oneof(pieces, fc.string({ unit: 'binary', maxLength: 5 }))).map((parts) => parts.join(''));

test('any line gives a part of itself as the task, or a usage error', () => {
  const property = fc.property(anyText, (text) => {
    try {
      expect(text).toContain(parseRalphLine(`/ralph ${text}`).task ?? '');
    } catch (error) {
      expect(error).toBeInstanceOf(UsageError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test('text between two plain words survives byte for byte, with flags at both ends', () => {
  const property = fc.property(anyText, (text) => {
    const task = `first ${text} " ' last word`;
    expect(parseRalphLine(`/ralph --light ${task} --max-iterations 3`)).toEqual({
      kind: 'task',
      task,
      flags: { light: true, maxIterations: 3 },
    });
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
