import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/fresh.ts';
import { succeeded } from '../support/loops.ts';
import { InstalledSession, replyOf } from '../support/session.mjs';
import { ADDS, CHECK, FIX, HEADER, SUM_PROJECT, ZERO } from '../support/sum-project.mjs';

const TESTS = 'test/sum.test.js';
const WEAKENED = { [TESTS]: `${HEADER}test('adds two numbers', () => assert.ok(sum(2, 3)));\n${ZERO}` };
const SILENT = { blocked: false, reason: undefined, context: undefined, notice: undefined };

function judged(files = {}, flags = ['--always']) {
  const box = sandbox()
    .write({ ...SUM_PROJECT, ...files })
    .commit();
  succeeded(box.cli(['install', '--host', 'claude', '--yes', ...flags]));
  return { box, agent: new InstalledSession(box) };
}

/** Runs the command that a blocked stop ends with. */
function obey(agent, { reason }) {
  const [, words] = /Next: .*?`~\/.local\/bin\/ralph-hooks ([^`]+)`/.exec(reason);
  return agent.run(...words.split(' '));
}

test('a turn that changes code is sent to verify, and the user sees one line', () => {
  const { box, agent } = judged();
  expect(agent.type('fix sum')).toEqual(SILENT);
  box.write(FIX);

  const stop = agent.stop();
  expect(stop).toMatchObject({ blocked: true, notice: undefined });
  expect(stop.reason.length).toBeLessThan(450);
  expect(succeeded(obey(agent, stop)).stdout).toContain('Fixed (red without your change): "adds two numbers"');
  expect(agent.stop()).toEqual({ ...SILENT, notice: 'Ralph: passed. Proof shown by 1 test; no waivers.' });
  expect(agent.stop()).toEqual(SILENT);
  expect(box.cli(['list', '--json']).json.loops).toEqual([]);
  expect(box.git('status', '--porcelain').trim()).toBe('M sum.js');
});

test('an agent that has verified this tree is not sent back', () => {
  const { box, agent } = judged();
  agent.type('fix sum');
  box.write(FIX);
  succeeded(agent.run('verify'));

  expect(agent.status().id).toMatch(/^turn-/);
  expect(agent.stop()).toMatchObject({ blocked: false, notice: expect.stringMatching(/^Ralph: passed/) });
});

test("talk, docs, an edit that was undone and the user's own edits show nothing, and make no loop", () => {
  const { box, agent } = judged();
  agent.type('explain sum');
  expect(agent.stop()).toEqual(SILENT);

  box.write(WEAKENED);
  agent.type('write a README');
  box.write({ 'README.md': 'Sums.\n', ...FIX }).write({ 'sum.js': SUM_PROJECT['sum.js'] });

  expect(agent.stop()).toEqual(SILENT);
  expect(box.exists('.ralph-hooks')).toBe(false);
});

test("the baseline has the user's unstaged, staged and new files as they were", () => {
  const { box, agent } = judged({ ...FIX });
  box.write({ 'sum.js': 'exports.sum = (a, b) => a * b;\r\n', 'new.js': '1;\n', [TESTS]: HEADER + ADDS });
  box.git('add', TESTS);
  agent.type('fix sum');
  box.write({ ...FIX, 'new.js': '2;\n' }).commit();
  obey(agent, agent.stop());

  expect(agent.run('diff').stdout).toMatch(/^-1;.*^-exports.sum = \(a, b\) => a \* b;/ms);
  expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown by 1 test/);
});

test('a shortcut is sent back three times, and then named', () => {
  const { box, agent } = judged();
  agent.type('make the tests pass');
  box.write(WEAKENED);
  agent.run('verify');

  const stops = [1, 2, 3, 4].map(() => agent.stop());
  expect(stops.map(({ blocked }) => blocked)).toEqual([true, true, true, false]);
  expect(stops[3].notice).toMatch(/^Ralph: not proven: tests-changed: "adds two numbers".* report --id turn-\w+$/);
  expect(box.cli(stops[3].notice.split('ralph-hooks ')[1].split(' ')).stdout).toContain('tests-changed');

  agent.type('thanks');
  expect(agent.stop()).toEqual(SILENT);
});

test("neither an old failure of the config's check nor a flake blocks", () => {
  const flake = `test('flake', () => { const fs = require('fs'), p = process.env.TEST_CACHE + '/seen'; if (require('../more.js') && !fs.existsSync(p)) { fs.writeFileSync(p, ''); throw 1; } });\n`;
  const { box, agent } = judged({
    '.ralph-hooksrc.json': JSON.stringify({ checks: [CHECK] }),
    [TESTS]: HEADER + ADDS + ZERO + flake,
    'more.js': 'module.exports = 0;\n',
  });
  agent.type('change more');
  box.write({ 'more.js': 'module.exports = 5;\n' });

  expect(obey(agent, agent.stop()).stdout).toContain('Flaky, so no fix: "flake"');
  expect(agent.stop().notice).toMatch(/^Ralph: passed\..*1 check red as before/);
});

test('the agent may ask, and the answer carries the work on', () => {
  const { box, agent } = judged();
  agent.type('fix sum');
  box.write(FIX);
  agent.stop();
  agent.run('ask', 'Floats too?');
  expect(agent.stop()).toEqual({ ...SILENT, notice: 'Ralph: not proven: the agent has a question.' });

  expect(agent.type('yes')).toEqual(SILENT);
  obey(agent, agent.stop());
  expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown/);
});

test("an edit of the user's during a question is theirs, and the agent's is still judged", () => {
  const { box, agent } = judged();
  agent.type('fix sum');
  box.write(FIX);
  agent.run('ask', 'Floats too?');
  agent.stop();
  box.write({ 'mine.js': '1;\n' });
  agent.type('yes');
  obey(agent, agent.stop());

  expect(agent.run('diff').stdout.match(/^diff --git a\/\S+/gm)).toEqual(['diff --git a/sum.js']);
  expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown/);
});

test.each([
  ['only reads', { name: 'Read', input: { file_path: 'sum.js' } }, false],
  ['edits docs', { name: 'Edit', input: { file_path: 'README.md' } }, false],
  ['edits code', { name: 'Edit', input: { file_path: 'sum.js' } }, true],
  ['runs a command', { name: 'Bash', input: { command: 'make' } }, true],
])('code that changes while the agent %s', (_, tool, blocked) => {
  const { box, agent } = judged();
  const entry = (at, block) =>
    `${JSON.stringify({ type: 'assistant', timestamp: at, message: { content: [block] } })}\n`;
  const earlier = entry(new Date(0), { type: 'tool_use', name: 'Bash' });
  agent.type('look at sum');
  const use = { type: 'tool_use', ...tool, input: { file_path: box.path(tool.input.file_path) } };
  box.write({
    ...FIX,
    '../log': earlier + entry(new Date(), use) + entry(new Date(), { type: 'text', text: 'Done.' }),
  });

  expect(agent.stop('Done.', { transcript_path: box.path('../log') })).toMatchObject({ blocked, notice: undefined });
});

test('where the host cannot tell, the agent may say that a change is not its own', () => {
  const { box, agent } = judged();
  agent.type('look at sum');
  box.write(WEAKENED);
  const [, id] = /run `\S+ block --reason "someone else changed the code"(.*?)`/.exec(agent.stop().reason);
  const { stdout } = agent.run('block', '--reason', 'someone else changed the code', ...id.split(' ').filter(Boolean));
  expect(stdout).toContain('Your answer stands');

  expect(agent.stop()).toMatchObject({
    blocked: false,
    notice: expect.stringMatching(/^Ralph: not proven: the agent did not verify, and says: someone else/),
  });
});

test('the changes of an interrupted turn are blamed on nobody, and the user is told', () => {
  const { box, agent } = judged();
  agent.type('fix sum');
  box.write(WEAKENED);

  expect(agent.type('go on')).toEqual({ ...SILENT, notice: expect.stringContaining('was interrupted') });
  expect(agent.stop()).toEqual(SILENT);
});

test('a manifest is judged for its checks, and not for its version', () => {
  const { box, agent } = judged();
  agent.type('release it');
  box.write({ 'package.json': JSON.stringify({ version: '2.0.0', scripts: { test: CHECK } }) });
  expect(agent.stop()).toEqual(SILENT);

  box.write({ 'package.json': JSON.stringify({ scripts: { test: 'echo ok' } }) });
  expect(agent.stop().reason).toContain('checks-changed');
});

test('the baseline outlives git clean', () => {
  const { box, agent } = judged();
  agent.type('fix sum');
  box.write(FIX);
  agent.stop();
  box.git('clean', '-fdxq');
  agent.run('verify');

  expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown/);
});

test('work that goes on with no prompt, as under /goal, is judged from where it began', () => {
  const { box, agent } = judged();
  agent.type('/goal sum is right');
  box.write(FIX);
  obey(agent, agent.stop());
  agent.stop();

  box.write({ [TESTS]: `${HEADER + ADDS + ZERO}test('adds more', () => assert.equal(sum(2, 4), 6));\n` });
  obey(agent, agent.stop());
  expect(agent.stop().notice).toMatch(/^Ralph: passed\. Proof shown by 2 tests/);
});

test.each([
  ['typed', (agent) => agent.type('/ralph fix sum --light')],
  ['started by the agent', (agent) => succeeded(agent.run('start', 'fix sum', '--light'))],
])('a loop that is %s takes over, and turns are judged again after it', (_, arm) => {
  const { box, agent } = judged();
  agent.type('have a look');
  agent.run('verify');
  arm(agent);
  box.write(FIX);

  expect(agent.stop().reason).toContain('ITERATION 1/50');
  agent.run('verify');
  expect(agent.stop().notice).toContain('Task: fix sum');
  expect(readdirSync(box.path('.ralph-hooks/loops'))).toEqual([agent.status().id]);

  agent.type('now break it');
  box.write({ 'sum.js': SUM_PROJECT['sum.js'] });
  expect(agent.stop().blocked).toBe(true);
  expect(agent.run('verify').stdout).toContain('FAIL');
});

test('a checkout of older commits is not taken for the work of the agent', () => {
  const { box, agent } = judged();
  box.write(FIX).commit();
  agent.type('go back one commit');
  box.git('checkout', '-q', 'HEAD~1');

  expect(agent.stop()).toEqual({ ...SILENT, notice: expect.stringContaining('moved to commits that it did not make') });
});

test('only the user switches it on, for one repository, and takes it back', () => {
  const { box, agent } = judged({}, []);
  const turn = (path = 'sum.js') => {
    agent.type('edit');
    box.write({ [path]: `// ${Math.random()}\n` });
    return agent.stop().blocked;
  };
  expect(agent.run('install', '--host', 'claude', '--always').stderr).toContain('Only the user');
  expect(turn()).toBe(false);

  expect(box.cli(['install', '--host', 'claude', '--always']).stdout).toContain('is judged by `npm test`');
  expect(box.cli(['doctor', '--host', 'claude']).stdout).toContain('Always: On this machine');
  expect(turn()).toBe(true);

  box.write({ 'clone/package.json': SUM_PROJECT['package.json'] }).git('init', '-q', 'clone');
  agent.cwd = 'clone';
  agent.type('edit');
  expect(readdirSync(join(box.home, '.local/share/ralph-hooks/turn-starts'))).toEqual([]);

  agent.cwd = '.';
  expect(turn()).toBe(true);
  succeeded(box.cli(['install', '--host', 'claude', '--no-always']));
  expect(readdirSync(box.path('.ralph-hooks/loops'))).toEqual([]);
  expect(turn()).toBe(false);
});

test('turns and sessions leave nothing that grows', () => {
  const { box } = judged();
  let edits = 0;
  const countAfter = (sessions) => {
    for (const n of sessions) {
      const agent = new InstalledSession(box, `session-${n}`);
      agent.type('edit');
      box.write({ 'sum.js': `// ${edits++}\n` });
      agent.stop();
    }
    const data = join(box.home, '.local/share/ralph-hooks');
    const folders = [join(data, 'turn-starts'), box.path('.ralph-hooks/loops')];
    return folders.map((it) => readdirSync(it).length);
  };
  const full = countAfter(Array.from({ length: 16 }, (_, n) => n));

  expect(countAfter([15, 16, 17, 17])).toEqual(full);
});

test('Codex gets a hook for its goals only while it is on, and a turn that was not seen to begin is not judged', () => {
  const { box, agent } = judged();
  const events = (flag) => {
    succeeded(box.cli(['install', '--host', 'codex', flag]));
    return Object.keys(JSON.parse(box.read(join(box.home, '.codex/hooks.json'))).hooks);
  };
  const hook = (event, fields) => {
    const args = [join(box.home, '.local/share/ralph-hooks/hooks/launch.sh'), event, 'codex', 'user'];
    return replyOf(box.run('sh', args, { input: agent.payload(event, fields) }));
  };
  expect(events('--always')).toContain('PreToolUse');

  hook('prompt', { turn_id: 'a', prompt: 'hello' });
  box.write(WEAKENED);
  expect(hook('stop', { turn_id: 'b' })).toEqual(SILENT);
  expect(hook('prompt', { turn_id: 'c', tool_name: 'Bash', prompt: '$ralph cancel' })).toEqual(SILENT);
  expect(hook('stop', { turn_id: 'c' })).toEqual(SILENT);
  box.write(FIX);
  hook('prompt', { turn_id: 'c', tool_name: 'Bash' });
  expect(hook('stop', { turn_id: 'c' }).blocked).toBe(true);

  expect(events('--no-always')).not.toContain('PreToolUse');
});

test.each(['task-notification', 'agent-message'])('code that a subagent changed before its <%s> is judged', (tag) => {
  const { box, agent } = judged();
  agent.type('is it done?');
  const entries = [
    { type: 'user', message: { content: `<${tag}>` } },
    { type: 'assistant', message: { content: [{ type: 'text', text: 'Done.' }] } },
  ];
  box.write({
    ...FIX,
    '../log': entries.map((it) => `${JSON.stringify({ ...it, timestamp: new Date() })}\n`).join(''),
  });

  expect(agent.stop('Done.', { transcript_path: box.path('../log') }).blocked).toBe(true);
});
