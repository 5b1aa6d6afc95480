import { expect, test } from 'vitest';
import { programOf } from './rig/programs.mjs';
import { claude, codex, HOSTS } from './rig/rig.ts';
import { openTerminal } from './rig/terminal.ts';
import { claimDone, fix, installed } from './scenes.ts';

/** Runs the command that the hook has just asked for. */
const obey = ({ heard }) => ({ shell: /Next: run `([^`]+)`/.exec(heard)?.[1] ?? 'echo nothing was asked' });
const testOf = (a, b) =>
  `require('node:test')('adds ${a} and ${b}', () => require('node:assert').equal(require('./sum.js')(${a}, ${b}), ${a + b}));\n`;
const FILES = { 'package.json': JSON.stringify({ scripts: { test: 'node --test' } }), 'test.js': testOf(2, 3) };
const addTest = { write: 'more.test.js', content: testOf(2, 4) };
const met = { say: 'The goal is met.' };

async function judged(host) {
  const rig = await installed(host, FILES);
  expect(rig.box.cli(['install', '--host', host.id, '--always', '--yes']).code).toBe(0);
  const { flags = host.grants, dialog, ready } = host.interactive;
  const terminal = openTerminal(rig.box, [programOf(host.id), ...flags]);
  if (dialog) {
    await terminal.shows(dialog.shows);
    await terminal.press(...dialog.keys);
  }
  await terminal.shows(ready);
  return { ...rig, terminal };
}

// The keys go in by the clock, so a machine that stalls gets one more try.
test.each(HOSTS)('$id: a plain prompt that changes code is judged', { retry: 1 }, async (host) => {
  const { box, model, terminal } = await judged(host);
  model.follow({ agent: [fix, claimDone, obey, claimDone] });
  await terminal.type('fix the sum');

  await terminal.shows(/Ralph: passed\. Proof shown by 1 test/);
  expect(box.cli(['list', '--json']).json.loops).toEqual([]);
});

test('claude: a /goal is judged from where it began', { retry: 1 }, async () => {
  const { model, terminal } = await judged(claude);
  const moves = [fix, claimDone, obey, claimDone, addTest, met, obey, met];
  model.follow({ agent: moves });
  await terminal.type('/goal the sum is right');

  await terminal.shows(/Proof shown by 1 test.*Proof shown by 2 tests/s);
});

test('codex: a /goal is judged from where it began, over its turns', { retry: 1 }, async () => {
  const { box, model, terminal } = await judged(codex);
  model.follow({ agent: [{ say: 'Hello there.' }] });
  await terminal.type('hello');
  // The turn ends only after its stop hook.
  await terminal.shows(/Hello there.*Worked for/s);
  // As the agent's work, this would be a finding.
  box.write({ 'skipped.test.js': "require('node:test').skip('later', () => {});\n" });
  const complete = { tool: 'update_goal', input: { status: 'complete' } };
  model.follow({ agent: [fix, claimDone, obey, claimDone, addTest, complete, met, obey, met] });
  await terminal.type('/goal the sum is right');

  await terminal.shows(/Proof shown by 1 test.*Proof shown by 2 tests/s);
});

test("claude: the user's edit during a turn of talk is not the agent's", { retry: 1 }, async () => {
  const { box, model, terminal } = await judged(claude);
  const talk = () => {
    box.write({ 'mine.js': '1;\n' });
    return { say: 'It subtracts.' };
  };
  const next = ({ heard }) => ({ say: heard.includes('[RALPH]') ? 'Sent back.' : 'Left alone.' });
  model.follow({ agent: [talk, next] });
  await terminal.type('what does sum do');
  await terminal.shows(/It subtracts/);
  await terminal.type('thanks');

  await terminal.shows(/Left alone/);
});
