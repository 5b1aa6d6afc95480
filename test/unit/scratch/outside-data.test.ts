import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { outsideDataIn } from '../../../src/scratch/outside-data.ts';

const top = mkdtempSync(`${tmpdir()}/rh-`);
const uploads = `${top}/uploads`;
mkdirSync(uploads);
afterAll(() => rmSync(top, { recursive: true }));

const foundIn = (text) => outsideDataIn(text.replace('PATH', uploads), `${top}/project`);

test.each(["rm('PATH')", "const url = 'file:' + 'PATH';", 'UPLOADS=PATH', "['/../a', 'PATH']"])(
  '%s names an outside folder',
  (text) => expect(foundIn(text)).toEqual([uploads]),
);

test.each([
  "__dirname + 'PATH'",
  'dirname(__DIR__)."PATH"',
  "env['ROOT'] +\n  'PATH'",
  "join(__dirname, '/..PATH')",
  "join(__dirname, '/.PATH')",
])('%j only ends a path, so it is left as it is', (text) => expect(foundIn(text)).toEqual([]));
