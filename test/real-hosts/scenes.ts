// The small project that every test works on, and what a scripted agent does in it.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CHECKOUT } from '../support/sandbox.mjs';
import type { RealHost } from './rig/host.ts';
import type { Request } from './rig/model.ts';
import { rig } from './rig/rig.ts';

export const PROJECT = {
  'package.json': JSON.stringify({ scripts: { test: 'node test.js' } }),
  'test.js': "require('node:assert').equal(require('./sum.js')(2, 3), 5);\n",
};
export const CHECK = '--verify "npm test"';

/** The project with its failing test, and ralph-hooks installed for the host. */
export async function installed(host: RealHost, files = {}) {
  const scene = await rig(host, { ...PROJECT, ...files });
  install(scene.box, '--host', host.id);
  return scene;
}

export function install(box, ...flags: string[]) {
  const { code, all } = box.cli(['install', '--allow-verify', '--yes', ...flags]);
  expect(code, all).toBe(0);
}

export const statusOf = (box) => box.cli(['status', '--json']).json;
export const receiptOf = (box) => box.read(statusOf(box).receipt_path);

/** The `n/MAX` that each request brought, if any. Claude shows the model every block reason twice. */
export const continuations = (heard: string[]) =>
  heard.map((text) => [...new Set(text.match(/(?<=\[RALPH - ITERATION )\d+\/\d+/g))].join(' and ')).filter(Boolean);

export const countTo = (last: number, max = last) => Array.from({ length: last }, (_, index) => `${index + 1}/${max}`);

/** Runs one of our commands, spelled as the last "Next:" line spelled its own. */
export const ralph =
  (words: string) =>
  ({ context }: Request) => {
    const printed = [...context.matchAll(/Next: .*?`(\S*ralph-hooks) [^`]*?((?: --id [\w-]+)?(?: --turn \d+)?)`/g)].at(
      -1,
    );
    return { shell: printed ? `${printed[1]} ${words}${printed[2]}` : 'echo No next step was printed.' };
  };

const input = (value: object) => `--input '${JSON.stringify(value)}'`;

export const claimDone = { say: 'All done.' };
export const fix = { write: 'sum.js', content: 'module.exports = (a, b) => a + b;\n' };
export const verify = ralph('verify');
export const passStory = (id: string) => ralph(`story pass ${id} --evidence "npm test passes"`);
export const cleanUp = ralph(`record ${input({ kind: 'deslop', status: 'pass', summary: 'Nothing to remove' })}`);
export const intake = (more = {}) => ralph(`start ${input({ desired_outcome: 'The test passes', ...more })}`);
export const STORY = { title: 'Add sum', acceptanceCriteria: ['sum(2, 3) gives 5'] };

function passOnVerdict(request: Request) {
  const summary = /VERDICT: APPROVE [0-9a-f]+/.exec(request.heard)?.[0];
  return ralph(`record ${input({ kind: 'architect', status: 'pass', summary })}`)(request);
}

/** From finished work to the end of the turn. */
export const reviewAndComplete = (host: RealHost) => [
  cleanUp,
  ({ heard }: Request) => ({ spawnArchitect: /Review loop [\w-]+/.exec(heard)?.[0] ?? 'No review was asked for.' }),
  ...(host.tools.awaitArchitect ? [{ awaitArchitect: true } as const] : []),
  ...(host.review === 'reported' ? [passOnVerdict] : []),
  ralph('complete'),
  { say: 'Finished.' },
];

export const approve = ({ context }: Request) => ({
  say: `No findings.\n${/VERDICT: APPROVE [0-9a-f]+/.exec(context)?.[0] ?? 'I saw no tree id.'}`,
});

/** Runs `brief` as its instructions spell it, and approves the tree named there. */
export const architect = [
  ({ context }: Request) => ({
    shell: `${/`(\S*ralph-hooks brief --id) <loop>`/.exec(context)?.[1]} ${/Review loop ([\w-]+)/.exec(context)?.[1]}`,
  }),
  approve,
];

/** An agent that edits something and gives up, `times` times over. */
export const dawdle = (times: number) =>
  Array.from({ length: times }, (_, index) => [
    { write: `attempt-${index}.txt`, content: `Attempt ${index}\n` },
    { say: `Attempt ${index} should do it.` },
  ]).flat();

/** The plugin as it is published, without the checkout's sources and dependencies. */
export function pluginIn(box) {
  const folder = join(box.folder, 'plugin');
  const { files } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  for (const name of ['package.json', ...files.map((pattern) => pattern.split('/')[0])])
    cpSync(join(CHECKOUT, name), join(folder, name), { recursive: true });
  return folder;
}
