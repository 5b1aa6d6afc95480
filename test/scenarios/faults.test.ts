import { chmodSync, mkdirSync, readdirSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectBlock, expectPass, ledgerPath, light, project, succeeded } from '../support/loops.ts';
import { replyOf } from '../support/session.mjs';
import { CHECK, FIX } from '../support/sum-project.mjs';

const COPIES = '.local/share/ralph-hooks/copies';

test.each([
  ['from its copy', false, 'second'],
  ['up to the cut, when the copy is gone too', true, 'first'],
])('a ledger cut mid-line is restored %s', (_, losesCopy, lastNote) => {
  const { box, agent } = light();
  for (const summary of ['first', 'second']) agent.run('record', { kind: 'note', summary });
  const path = ledgerPath(agent);
  box.write({ [path]: box.read(path).slice(0, -30) });
  if (losesCopy) box.remove(join(box.home, COPIES));
  expect(agent.stop()).toMatchObject({ blocked: true, notice: expect.stringContaining('was cut') });
  const notes = agent.run('progress', '--json').json.events.filter(({ type }) => type === 'recorded');
  expect(notes.at(-1).text).toContain(lastNote);
});

test.each([true, false])('an agent in a subfolder is still held, and leaves no state there (git: %s)', (git) => {
  const { box, agent } = project({}, { git });
  agent.type(`/ralph fix it --light --verify "${CHECK}"`);
  agent.cwd = 'test';
  expectBlock(agent, /ITERATION 1/);
  box.write(FIX);
  succeeded(agent.run('verify'));
  expectPass(agent);
  expect(readdirSync(box.path('test'))).toEqual(['sum.test.js']);
});

test('a task is stored and repeated byte for byte, and nothing in it runs', () => {
  const { box, agent } = project();
  const task =
    'say "hi" \'there\' `touch a` $(touch b) $HOME {{MAX}} {{#gates}} $& <b>\\n\n---\n\tindented 🎉 --light is a word  ';
  agent.type(`/ralph --max-iterations 3 -- ${task}`);
  expect(agent.status().task).toBe(task);
  expect(expectBlock(agent, /ITERATION 1\/3/)).toContain(`Task: ${task}\n`);
  expect(box.git('status', '--porcelain')).toBe('');
});

test('two registrations spend one iteration on a stop', async () => {
  const { box, agent } = project();
  const both = async (event, fields) => {
    const calls = ['user', 'plugin'].map(
      (name) => box.start(...agent.hookCall(event, agent.payload(event, fields), name)).done,
    );
    return (await Promise.all(calls)).map(replyOf);
  };
  const armings = await both('prompt', { prompt: '/ralph fix it' });
  expect(armings.filter(({ context }) => context)).toHaveLength(1);
  for (const n of [1, 2]) {
    const blocks = (await both('stop')).flatMap(({ reason }) => reason ?? []);
    expect(blocks).toEqual([expect.stringContaining(`ITERATION ${n}/`)]);
  }
  expect(box.cli(['list', '--json']).json.loops).toHaveLength(1);
});

test('a session start between two registrations of one prompt arms no second loop', () => {
  const { box, agent } = project();
  const prompt = { prompt: '/ralph fix it' };
  const calls = [
    ['prompt', prompt, 'user'],
    ['session-start', {}, 'user'],
    ['prompt', prompt, 'project'],
  ];
  for (const [event, fields, name] of calls) box.run(...agent.hookCall(event, agent.payload(event, fields), name));
  expect(box.cli(['list', '--json']).json.loops).toHaveLength(1);
});

test('the transcript decides nothing', () => {
  const { box, agent } = light();
  const huge = join(box.folder, 'transcript.jsonl');
  box.write({ [huge]: '' });
  truncateSync(huge, 100 * 2 ** 20);
  expect(agent.stop('', { transcript_path: huge }).reason).toContain('ITERATION 1/');
  expect(agent.stop('', { transcript_path: null }).reason).toContain('ITERATION 2/');
});

describe('stdin', () => {
  test('that is garbage never blocks', () => {
    const { box, agent } = light();
    const inputs = [
      '',
      'not json',
      '[]',
      'null',
      '{}',
      `{"session_id":"${agent.id}"`,
      `{"session_id":["${agent.id}"]}`,
      Buffer.from([255, 0, 254]),
    ];
    for (const event of ['stop', 'prompt', 'session-start', 'subagent-stop']) {
      for (const input of inputs)
        expect(replyOf(box.run(...agent.hookCall(event, input))).blocked, `${event} ${input}`).toBe(false);
    }
    expect(agent.status().iteration).toBe(0);
  });

  test('works with a BOM, unknown fields, a large message, or an end that is never closed', async () => {
    const { box, agent } = light('--stall-window 8');
    const stop = (input) => replyOf(box.run(...agent.hookCall('stop', input))).reason;
    expect(stop(`\ufeff${agent.payload('stop')}\r\n`)).toContain('ITERATION 1/');
    expect(stop(agent.payload('stop', { future: { field: [1] } }))).toContain('ITERATION 2/');
    expect(stop(agent.payload('stop', { last_assistant_message: 'é}'.repeat(400_000) }))).toContain('ITERATION 3/');
    const { child, done } = box.start(...agent.hookCall('stop', null));
    child.stdin.write(agent.payload('stop'));
    expect(replyOf(await done).reason).toContain('ITERATION 4/');
  });

  test('past the limit allows the stop, and says why', () => {
    const { agent } = light();
    expect(agent.stop('x'.repeat(17 * 2 ** 20))).toMatchObject({
      blocked: false,
      notice: expect.stringContaining('over 16 MB'),
    });
  });
});

describe("no hook runs the workspace's code", () => {
  const trap = (box) => `require('node:fs').writeFileSync(${JSON.stringify(join(box.folder, 'ran'))}, '');`;

  test('through git, or a script config', () => {
    const { box, agent } = project({ '.gitattributes': '*.js filter=trap diff=trap\n' });
    const script = join(box.folder, 'trap.sh');
    box.write({ [script]: `#!/bin/sh\ntouch ${box.folder}/ran\ncat\n` });
    chmodSync(script, 0o755);
    symlinkSync(script, box.path('.git/hooks/post-index-change'));
    for (const key of ['core.fsmonitor', 'filter.trap.clean', 'diff.trap.textconv']) box.git('config', key, script);
    for (const name of ['.config/config.cjs', '.ralph-hooksrc.cjs', 'ralph-hooks.config.js'])
      box.write({ [name]: trap(box) });

    agent.type(`/ralph fix it --verify "sh ${script}"`);
    box.write(FIX);
    expectBlock(agent, /ITERATION 1/);
    agent.begin('compact');
    expect(box.exists('../ran')).toBe(false);
    box.git('status');
    expect(box.exists('../ran')).toBe(true);
  });

  test('through a config that imports a script', () => {
    const { box, agent } = project({ '.ralph-hooksrc.json': '{"$import":"./trap.cjs"}' });
    box.write({ 'trap.cjs': trap(box) });
    expect(agent.type('/ralph fix it').reason).toContain('config is data only');
    expect(box.exists('../ran')).toBe(false);
  });
});

describe('when the state cannot be written, the stop is allowed and the user is told why', () => {
  test('a full disk', () => {
    const { box, agent } = light();
    const [shell, args, options] = agent.hookCall('stop', agent.payload('stop'));
    // No file may grow, and unlike a file's mode this also holds for root.
    const stop = replyOf(box.run(shell, ['-c', 'trap "" XFSZ; ulimit -f 0; exec sh "$@"', 'sh', ...args], options));
    expect(stop).toMatchObject({ blocked: false, notice: expect.stringMatching(/EFBIG.*not finished/) });
    expectBlock(agent, /ITERATION 1/);
  });

  test('a read-only folder', (context) => {
    const { box, agent } = light();
    const folder = box.path(dirname(ledgerPath(agent)));
    const [shell, args, options] = agent.hookCall('stop', agent.payload('stop'));
    const readOnly = (...command) =>
      box.run(
        'unshare',
        ['-rm', shell, '-c', 'mount --bind -o ro "$0" "$0" && exec "$@"', folder, ...command],
        options,
      );
    context.skip(process.platform !== 'linux' || readOnly('true').code !== 0, 'it needs a mount namespace');
    expect(replyOf(readOnly(shell, ...args))).toMatchObject({
      blocked: false,
      notice: expect.stringMatching(/read-only.*not finished/),
    });
  });
});

test('a bad flag value arms nothing and says why', () => {
  const { box, agent } = project();
  expect(agent.type('/ralph fix it --max-iterations three').reason).toMatch(
    /--max-iterations needs a whole number.*"three".*Example/,
  );
  expect(box.exists('.ralph-hooks')).toBe(false);
  agent.type('/ralph fix it --max-iterations=3');
  expect(agent.status()).toMatchObject({ task: 'fix it', max_iterations: 3 });
});

test("a dead process's lock does not hold up a hook", () => {
  const { box, agent } = light();
  const lock = box.path(`${ledgerPath(agent)}.lock`);
  mkdirSync(lock);
  utimesSync(lock, new Date(Date.now() - 1500), new Date(Date.now() - 1500));
  expectBlock(agent, /ITERATION 1/);
});

test('a ledger from a newer version is refused, and left untouched', () => {
  const { box, agent } = light();
  const path = ledgerPath(agent);
  const newer = box.read(path).replace(/"version":\d+/, '"version":99');
  box.write({ [path]: newer });
  expect(agent.stop()).toMatchObject({
    blocked: false,
    notice: expect.stringContaining('written by a newer ralph-hooks'),
  });
  expect(agent.run('cancel')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('npx ralph-hooks@latest install'),
  });
  expect(box.read(path)).toBe(newer);
});

test('when git goes missing, the loop pauses with that reason, and can still be cancelled', () => {
  const { box, agent } = light();
  const bin = join(box.folder, 'bin');
  mkdirSync(bin);
  for (const name of ['sh', 'dd', 'cat']) symlinkSync(`/bin/${name}`, join(bin, name));
  symlinkSync(process.execPath, join(bin, 'node'));
  agent.env = { PATH: bin };
  expect(agent.stop().notice).toMatch(/^Ralph: not finished, paused: no fingerprint could be taken: .*git/i);
  succeeded(agent.run('cancel'));
});
