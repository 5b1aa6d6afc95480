import { describe, expect, test } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import { armed, ledgerPath, project, succeeded } from '../../support/loops.ts';
import { CHECK } from '../../support/sum-project.mjs';

test('a wrong flag or input names the field, gives an example and changes nothing', () => {
  const { box, agent } = armed();
  const path = ledgerPath(agent);
  const before = box.read(path);
  for (const [args, cause] of [
    [['verify', '--fast'], "Unknown option '--fast'"],
    [['verify', '--timeout', 'soon'], '--timeout needs a number'],
    [['start', '--max-minutes'], '--max-minutes'],
    [['start', '--input', '{"task":'], '--input is not valid JSON at line 1'],
    [['start', '--input', '@gone.json'], 'there is no file gone.json'],
    [['start', { storys: [] }], '"storys"'],
    [['start', { stories: [{ title: 'x' }] }], 'stories[0].acceptanceCriteria'],
    [['record'], 'Give a kind'],
    [['record', { kind: 'tests', summary: 'x' }], 'kind: '],
    [['record', { kind: 'deslop', summary: 'x' }], 'status: '],
    [['story', 'pass'], "argument 'story'"],
    [['block'], '--reason is missing'],
    [['ask', ' '], 'blank'],
  ]) {
    const { code, stderr } = agent.run(...args);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).toContain('Example');
  }
  expect(box.read(path)).toBe(before);
});

test('with --json a refusal is JSON too', () => {
  const box = sandbox();
  expect(box.cli(['verify', '--json']).json).toEqual({
    ok: false,
    error: expect.stringContaining('There is no loop'),
    exit_code: 3,
  });
  expect(box.cli(['--json', 'statsu']).json).toMatchObject({
    error: expect.stringContaining('Did you mean'),
    exit_code: 2,
  });
});

test('--input comes from stdin or a file too, with a BOM and CRLF', () => {
  const { box, agent } = armed();
  const note = (summary) => `\ufeff{\r\n"kind": "note",\r\n"summary": "${summary}"\r\n}\r\n`;
  box.write({ '../note.json': note('crème') });
  succeeded(agent.run('record', '--input', '@../note.json'));
  succeeded(box.cli(['record', '--input', '-'], { ...agent.shellOptions(), input: note('brûlée') }));
  expect(agent.run('next').stdout).toContain('Earlier note: crème\nEarlier note: brûlée');
});

test('help groups the commands, and gives examples', () => {
  const box = sandbox();
  const { stdout } = succeeded(box.cli(['--help', '--all']));
  expect(stdout).toMatch(
    /Setting up:.*install.*For you:.*status.*agent:.*verify.*when told:.*waive.*Documents:.*Examples:/s,
  );
  expect(succeeded(box.cli(['story', 'pass', '--help'])).stdout).toMatch(
    /--evidence.*Examples:\n {2}ralph-hooks story pass/s,
  );
});

describe('config', () => {
  const values = { checks: [`${CHECK} # café`], maxIterations: 7, deslop: false };
  const json = JSON.stringify(values, null, 2);
  const yaml = `checks:\n  - "${values.checks[0]}"\nmaxIterations: 7\ndeslop: false\n`;
  const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

  test.each([
    ['.ralph-hooksrc', json],
    ['.ralph-hooksrc', yaml],
    ['.ralph-hooksrc.json', json],
    ['.ralph-hooksrc.yaml', yaml],
    ['.ralph-hooksrc.yml', yaml],
    ['package.json', `{"ralph-hooks":\n${json}}`],
  ])('is read from %s, saved with a BOM, CRLF and accents (%#)', (name, content) => {
    const { box } = project({ [name]: saved(content) });
    const status = box.cli(['start', 'fix it', '--json'], { cwd: 'test' }).json;
    expect(status).toMatchObject({ checks: [{ command: values.checks[0], by: 'config' }], max_iterations: 7 });
    expect(status.gates.map(({ name }) => name)).not.toContain('cleanup');
  });

  test.each([
    ['{"maxIterations":"many"}', 'maxIterations: expected number'],
    ['{"maxiterations":3}', '"maxiterations"'],
    ['{"checks":["echo ok"]}', 'cannot fail'],
    ['{\n"checks": [,\n}', 'line 2'],
    [Buffer.from('\ufeff{}', 'utf16le'), 'not UTF-8'],
    [`{"checks":["${'x'.repeat(2 ** 20)}"]}`, 'over the limit of 1 MB'],
  ])('a fault arms nothing and is named (%#)', (content, cause) => {
    const { box, agent } = project({ '.ralph-hooksrc.json': content });
    expect(agent.type('/ralph fix it').reason).toContain(cause);
    expect(box.exists('.ralph-hooks')).toBe(false);
  });

  test('flags outrank it, and `ignore` leaves paths out of the fingerprint', () => {
    const { box, agent } = armed('--max-iterations 2', { '.ralph-hooksrc': 'maxIterations: 9\nignore: [scratch/]' });
    box.write({ 'scratch/a.txt': '' });
    const status = agent.status();
    expect(status).toMatchObject({ max_iterations: 2, tree: status.baseline_tree });
  });
});

test('a task past the limit is refused', () => {
  expect(project().agent.type(`/ralph ${'word '.repeat(220_000)}`).reason).toContain('over the limit of 1 MB');
});

test('a config named in another letter case is not passed over', () => {
  const { agent } = project({ '.ralph-hooksrc.JSON': '{"checks":["npm test"]}' });
  expect(agent.type('/ralph fix it').reason).toContain('Rename it to .ralph-hooksrc.json');
});
