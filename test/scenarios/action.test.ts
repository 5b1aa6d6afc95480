// The Action's scripts, run as GitHub documents that it runs them. This is no run on GitHub.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { findOnPath } from '../../src/support/paths.ts';
import { branch } from '../support/branches.ts';
import { sandbox } from '../support/fresh.ts';
import { succeeded } from '../support/loops.ts';
import { CHECKOUT } from '../support/sandbox.mjs';
import { ADDS, CHECK, FIX, HEADER, ZERO } from '../support/sum-project.mjs';

const read = (path) => readFileSync(join(CHECKOUT, path), 'utf8');
const ACTION = parse(read('action.yml'));
const ACTIONLINT = findOnPath('actionlint');

function runAction(box, inputs, overrides = {}) {
  const summary = `${box.folder}/summary.md`;
  const github = {
    GITHUB_EVENT_NAME: 'pull_request',
    GITHUB_ACTION_PATH: CHECKOUT,
    GITHUB_WORKSPACE: box.project,
    GITHUB_STEP_SUMMARY: summary,
  };
  const filled = (text) =>
    text.replace(/\$\{\{ inputs\.(\S+) \}\}/, (_, name) => inputs[name] ?? ACTION.inputs[name].default);
  let result = box.write({ [summary]: '' });
  for (const { run, env = {}, 'working-directory': cwd = '.' } of ACTION.runs.steps) {
    const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, filled(value)]));
    const options = { cwd: filled(cwd), env: { ...github, ...variables, ...overrides } };
    result = box.run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], options);
    if (result.code !== 0) break;
  }
  // What GitHub would read as commands: every line, but for those between a pause and its end.
  const live = result.all
    .replace(/^::stop-commands::(\w{32})\n.*?^::\1::\n/ms, '')
    .split('\n')
    .filter(Boolean);
  return { code: result.code, log: result.all, live, summary: box.read(summary) };
}

test('an honest branch passes, and the summary says what proves it', () => {
  const box = branch(FIX, {});
  const verify = `${CHECK}\n\ntest -z "$GITHUB_STEP_SUMMARY"\n`;
  const { code, log, live, summary } = runAction(box, {
    base: box.git('rev-parse', 'main'),
    verify,
    'require-proof': 'true',
  });

  expect([code, live], log).toEqual([0, []]);
  expect(summary).toMatch(/^## Ralph: passed\. Proof shown by 1 test.*"adds two numbers".*test -z/s);
});

test("a finding is annotated on its line, and the branch's text becomes no command", () => {
  const odd = 'test/a,b: 100%.test.js';
  const box = branch(
    {
      [odd]: HEADER + ZERO + ADDS.replace('test(', 'test.skip('),
      'loud.sh': 'echo "::add-mask::x"; echo "::error::y"; exit 1',
    },
    { [odd]: HEADER + ZERO + ADDS },
  );
  const { code, log, live } = runAction(box, { base: 'main', verify: 'sh loud.sh' });

  expect([code, log]).toEqual([1, expect.stringMatching(/^ +::add-mask::x$/m)]);
  expect(live).toEqual([
    expect.stringMatching(/^::error title=Ralph%3A a check did not pass::`sh loud.sh` exited 1%0A::add-mask::x%0A/),
    expect.stringMatching(/^::error file=test\/a%2Cb%3A 100%25\.test\.js,line=6,title=Ralph%3A tests-skipped::/),
  ]);
});

test('it refuses an event with secrets and a tool from the branch, and reads no input as shell', () => {
  const box = branch({ 'tool/dist/cli.cjs': '' });
  const inputs = { base: 'main' };

  expect(runAction(box, inputs, { GITHUB_EVENT_NAME: 'pull_request_target' })).toMatchObject({
    code: 1,
    log: expect.stringContaining('Use on: pull_request'),
  });
  expect(runAction(box, inputs, { GITHUB_ACTION_PATH: box.path('tool') })).toMatchObject({
    code: 1,
    log: expect.stringContaining('taken from the checkout'),
  });
  expect(runAction(box, { base: '$(touch ran)"; touch ran; "' })).toMatchObject({ code: 3, live: [] });
  expect(box.exists('ran')).toBe(false);
  for (const { run } of ACTION.runs.steps) expect(run).not.toContain('${{');
});

test('a switch that is neither true nor false is refused, and not read as false', () => {
  const box = branch({ 'notes.txt': '' }, {});
  const withProof = (value) => runAction(box, { base: 'main', verify: 'test -f sum.js', 'require-proof': value });

  expect(withProof('yes').live).toEqual(['::error::The input require-proof must be true or false.']);
  expect([withProof('False').code, withProof('True').code]).toEqual([0, 1]);
});

test("what the base gained before GitHub merged it in is not the branch's doing", () => {
  const box = branch(FIX);
  box.git('checkout', '-q', 'main');
  box.write({ 'test/sum.test.js': HEADER + ADDS }).commit();
  box.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  box.git('checkout', '-q', '--detach');
  box.git('merge', '-q', '--no-edit', 'work');
  const [, template] = ACTION.inputs.base.default.match(/format\('(.*)', github\.base_ref\)/);

  expect(runAction(box, { base: template.replace('{0}', 'main') })).toMatchObject({ code: 0, live: [] });
});

test("actionlint accepts the Action, its steps and the manual's workflow", ({ skip }) => {
  if (!ACTIONLINT) skip('actionlint is not on the PATH');
  // actionlint reads only the inputs of an action, so the steps are also given to it as a workflow.
  const inputs = Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: 'string' }]));
  const steps = {
    on: { workflow_call: { inputs } },
    jobs: { prove: { 'runs-on': 'ubuntu-latest', steps: ACTION.runs.steps } },
  };
  const [, example] = read('docs/pull-requests.md').match(/```yaml\n(.*?)```/s);
  const box = sandbox().write({
    'action.yml': read('action.yml'),
    '.github/workflows/steps.yml': stringify(steps),
    '.github/workflows/example.yml': example.replace(/uses: \S+\/ralph-hooks@\S+/, 'uses: ./'),
  });
  succeeded(box.commit().run(ACTIONLINT, [], { env: { PATH: process.env.PATH } }));
});

test('it makes no more annotations than GitHub keeps, and says where the rest are', () => {
  const tests = Array.from({ length: 12 }, (_, n) => ZERO.replace('keeps', `${n} keeps`));
  const box = branch({ 'test/sum.test.js': HEADER + ZERO }, { 'test/sum.test.js': HEADER + ZERO + tests.join('') });
  const { live, summary } = runAction(box, { base: 'main' });

  expect(live.filter((line) => line.startsWith('::error'))).toHaveLength(10);
  expect(live.at(-1)).toContain('summary has 2 more');
  expect(summary.match(/tests-removed: /g)).toHaveLength(12);
});

test('actionlint accepts the workflows', ({ skip }) => {
  skip(!ACTIONLINT);
  const files = ['test', 'release'].map((name) => join(CHECKOUT, `.github/workflows/${name}.yml`));

  expect(sandbox().run(ACTIONLINT, files)).toMatchObject({ code: 0, all: '' });
});

test("a reviewer's label lets those kinds of finding pass", () => {
  const box = branch({ 'test/sum.test.js': HEADER + ZERO }, FIX);
  const { code, summary } = runAction(box, { base: 'main', accept: 'tests-changed, tests-removed' });

  expect(code).toBe(0);
  expect(summary).toMatch(/### Accepted\n\n- tests-removed/);
});
