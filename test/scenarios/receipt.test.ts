import { expect, test } from 'vitest';
import { armed, expectPass, light, project, succeeded, work } from '../support/loops.ts';
import { CHECK, FIX } from '../support/sum-project.mjs';

test('a pass gives the fixed tests first, and no empty section, limit or internal name', () => {
  const { box, agent } = light();
  box.write(FIX);
  agent.run('verify');
  const receipt = expectPass(agent);

  expect(receipt).toMatch(
    /^Ralph: passed\. Proof shown by 1 test; no waivers\.\nTask: .*\n\nEvidence\n.*"adds two numbers"\n.*2 passed/,
  );
  expect(receipt).not.toMatch(/none|Waivers|Known gaps|Outcome|iteration/);
  const [, command] = receipt.match(/Full report: ralph-hooks (.*)$/);
  expect(succeeded(box.cli(command.split(' '))).stdout).toContain('Ralph: Passed');
});

test("it holds the reviewer's rejection and warning, and a check that was dropped", () => {
  const loop = armed();
  const { box, agent } = loop;
  agent.run('start', '--verify', 'test -f missing.txt');
  agent.run('verify');
  succeeded(agent.run('start', '--drop-check', 'test -f missing.txt'));
  work(loop);
  succeeded(agent.run('waive', 'checks-changed', '--reason', 'It was mistyped'));
  agent.review('REJECT', 'sum.js:1 overflows.');
  box.write({ 'sum.js': `${FIX['sum.js']}// checked\n` });
  agent.run('verify');
  agent.review('APPROVE', `${'I read every line of it. '.repeat(40)}Caution: strings still concatenate.`);
  succeeded(agent.run('complete'));
  const receipt = expectPass(agent);

  expect(receipt).toContain('1 waiver.\n');
  expect(receipt).toContain('- approved, and said: Caution: strings still concatenate.');
  expect(receipt).toContain('- rejected an earlier tree: sum.js:1 overflows.');
  expect(receipt).toContain('Dropped checks\n- `test -f missing.txt`, by the agent, after it exited 1');
});

test('an approval of another tree does not count, and the agent is not shown what the hook will show', () => {
  const loop = armed();
  work(loop);
  loop.agent.review();
  loop.box.write({ 'more.js': '' });

  expect(loop.agent.run('block', '--reason', 'No key').stdout).toMatch(
    /^Ralph: not finished, blocked: No key\.\nTo go on: .*\nNext: /,
  );
  expect(loop.agent.stop().notice).toMatch(/- an approval of another tree \(\w+\) does not count/);
});

test('every waived file is named, evidence is cut between words, and secrets are masked', () => {
  const files = Array.from({ length: 14 }, (_, index) => `test/old${index}.test.js`);
  const cases = Object.fromEntries(files.map((file) => [file, `test('${file.slice(5, -8)}', () => {});\n`]));
  const { box, agent } = armed(`--light --verify "API_TOKEN=hunter2hunter2 ${CHECK}"`, cases);
  box.git('rm', '-q', ...files);
  box.write(FIX);
  agent.run('verify');
  succeeded(agent.run('waive', 'tests-removed', '--reason', 'They were empty'));
  agent.run('record', { kind: 'gap', summary: `hunter2hunter2 ${'abcdefghijk '.repeat(100)}` });
  const receipt = expectPass(agent);

  for (const file of files) expect(receipt.match(/^- tests-removed .*/m)[0]).toContain(file);
  expect(receipt).toMatch(/: \*\*\* (abcdefghijk )+\.\.\.$/m);
  expect(receipt).toContain(`API_TOKEN=*** ${CHECK}`);
});

test('where no hook can show the receipt, the agent is given it', () => {
  const { box } = project();
  succeeded(box.cli(['install', '--host', 'cursor', '--yes']));
  const run = (...args) => box.cli(args, { env: { CURSOR_AGENT: '1', CURSOR_CONVERSATION_ID: 'talk' } });
  succeeded(run('start', 'fix sum', '--light', '--verify', CHECK));
  box.write(FIX);

  expect(run('verify').stdout).toMatch(/Put this receipt in your final message:\nRalph: every gate.*Evidence.*Next: /s);
});

test('a check that the user dropped before it ran is named, in every format', () => {
  const { box, agent } = light('--verify "API_TOKEN=hunter2hunter2 make e2e"');
  agent.type('/ralph resume --drop-check "API_TOKEN=hunter2hunter2 make e2e"');
  box.write(FIX);
  agent.run('verify');
  agent.run('record', { kind: 'gap', summary: 'hunter2hunter2 has expired' });

  for (const text of [expectPass(agent), ...['md', 'html'].map((it) => box.cli(['report', '--format', it]).stdout)]) {
    expect(text).toMatch(/make e2e\S+, by the user, before it ran/);
    expect(text).not.toContain('hunter2');
  }
});

test('a warning outlasts a long approval, which is cut between words, and nobody is mentioned', () => {
  const loop = armed();
  const { box, agent } = loop;
  work(loop);
  agent.run('record', { kind: 'gap', summary: 'Ask @octocat or me@example.com about `@scope/name`' });
  const praise = Array.from({ length: 200 }, (_, index) => `Line${index} does not overflow.`).join(' ');
  agent.review('APPROVE', `${praise} One thing to watch: floats lose precision.`);
  succeeded(agent.run('complete'));
  const receipt = expectPass(agent);
  const { reviews, timeline, evidence } = box.cli(['report', '--format', 'json']).json;

  expect(receipt).toContain('approved, and said: One thing to watch: floats lose precision.');
  expect(receipt).toContain('Ask `@octocat` or me@example.com about `@scope/name`');
  expect(reviews[0].findings).toMatch(/^\.\.\. (Line\d+|does|not|overflow\.) /);
  expect(timeline.find(({ type }) => type === 'reviewed').text).toMatch(/ \.\.\.$/);
  expect(evidence[0].text).toContain('"adds two numbers"');
});
