import { mkdirSync, renameSync } from 'node:fs';
import { expect } from 'vitest';
import { runCheck } from '../../../src/checks/run-check.ts';
import { withRunners } from '../../support/runners.ts';
import { project } from '../../support/tree-project.ts';

/** A project with these runners. Its path and its temporary folder hold a space. */
export function projectWith(runners, files) {
  const box = project();
  renameSync(box.project, `${box.project} x`);
  box.project += ' x';
  process.env.TMPDIR = box.env.TMPDIR = box.path("../it's temp");
  mkdirSync(box.env.TMPDIR);
  return withRunners(box.write(files), ...runners);
}

export function run(box, command, more = {}) {
  const env = { ...box.env, PATH: `${box.path('node_modules/.bin')}:${box.env.PATH}`, ...more.env };
  const place = { folder: box.project, root: box.project, logPath: box.path('../log') };
  return runCheck({ command, ...place, timeoutMs: 100_000, ...more, env });
}

/** `{ 'file: name': status }`. A whole file is `file!`. */
export function statuses({ tests, excerpt }) {
  expect(tests.results, `${tests.unknown}\n${excerpt}`).toBeDefined();
  const keyOf = ({ file, name, wholeFile }) => (wholeFile ? `${name}!` : file ? `${file}: ${name}` : name);
  return Object.fromEntries(tests.results.map((it) => [keyOf(it), it.status]));
}

export function failure({ tests }, name) {
  return tests.results.find((it) => it.status === 'failed' && it.name.includes(name));
}
