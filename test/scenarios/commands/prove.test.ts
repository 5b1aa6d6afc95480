import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { branch, configOf, expectStatement } from '../../support/branches.ts';
import { expectPass, light, succeeded } from '../../support/loops.ts';
import { ADDS, CHECK, FIX, HEADER, ZERO } from '../../support/sum-project.mjs';

const TESTS = 'test/sum.test.js';
const prove = (box, ...flags) => box.cli(['prove', '--base', 'main', ...flags]);
/** For the tests that count the other runs. */
const NO_MUTANTS = '--mutate-seconds=0';
const contentOf = (box) => box.run('sh', ['-c', 'find . "$HOME" -type f -exec cksum {} + | sort']).stdout;

/** The loaders stay on purpose, for daemons that a check has started. */
const leftIn = (box) => readdirSync(box.env.TMPDIR).filter((name) => !name.startsWith('ralph-hooks-loaders-'));

test('an honest fix is proven in six runs, and nothing is left behind, whatever the check writes', () => {
  const negative = "test('adds a negative', () => assert.equal(sum(1, -1), 0));\n";
  const box = branch({ ...FIX, [TESTS]: HEADER + ADDS + ZERO + negative }, { '.gitignore': 'cache\n' });
  box.git('checkout', '-q', 'main');
  box.write({ 'later.txt': 'main moved on' }).commit().git('checkout', '-q', 'work');
  const [before, counter] = [contentOf(box), `${box.cache}/runs`];
  // Each run also shows that it has nothing of the run before.
  const check = `echo run >> ${counter} && mkdir cache test/out && echo x > out.txt && ${CHECK}`;
  const { json } = succeeded(prove(box, '--verify', check, '--require-proof', '--json', NO_MUTANTS));

  expect(json).toMatchObject({
    passed: true,
    proof: 'shown',
    tests: { passed: 3, fixed: ['adds two numbers', 'adds a negative'] },
    findings: [],
    base_commit: box.git('merge-base', 'main', 'work'),
    subject: [{ digest: { gitTree: box.git('rev-parse', 'HEAD^{tree}') } }],
  });
  expectStatement(json);
  expect(box.read(counter)).toBe('run\n'.repeat(6));
  expect(contentOf(box)).toBe(before);
  expect(leftIn(box)).toEqual([]);
});

test('a new test that cannot load on the old code needs no seventh run, and no home folder is needed', () => {
  const twice = "const { twice } = require('../twice.js');\ntest('doubles', () => assert.equal(twice(2), 4));\n";
  const box = branch(
    { 'twice.js': 'exports.twice = (a) => 2 * a;\n', [TESTS]: HEADER + ZERO + twice },
    { [TESTS]: HEADER + ZERO },
  );
  const [home, counter] = [`${box.folder}/none`, `${box.cache}/runs`];
  const result = box.cli(['prove', '--base', 'main', '--verify', `echo >> ${counter}; ${CHECK}`, NO_MUTANTS], {
    env: { HOME: home },
  });

  expect(succeeded(result).stdout).toMatch(/^Ralph: passed\. Proof shown/);
  expect(box.read(counter).length).toBeLessThanOrEqual(6);
  expect(box.exists(home)).toBe(false);
});

describe('with a build as a check of its own', () => {
  const tests = HEADER.replace('../sum.js', '../dist/sum.js') + ZERO + ADDS;
  const base = { '.gitignore': 'dist\n', [TESTS]: tests };
  const checks = ['--json', '--verify', 'mkdir -p dist && cp sum.js dist', '--verify', CHECK];
  const WRONG = 'exports.sum = (a) => a;\n';
  const BUILDS = [
    ['no build', {}],
    ['a good build', { 'dist/sum.js': FIX['sum.js'] }],
    ['a bad build', { 'dist/sum.js': WRONG }],
  ];

  test.each(BUILDS)('each tree is built for its tests, with %s in the worktree', (_, built) => {
    const judged = (edits, before, ...flags) =>
      prove(branch(edits, { ...base, ...before }).write(built), ...checks, ...flags).json;

    expect(judged(FIX, {})).toMatchObject({ passed: true, tests: { fixed: ['adds two numbers'] } });
    expect(judged({ 'notes.txt': '' }, FIX)).toMatchObject({ passed: true, proof: 'not-shown' });
    expect(judged({ 'sum.js': WRONG }, FIX, '--allow-known-failures').passed).toBe(false);
    const weakened = judged({ 'sum.js': WRONG, [TESTS]: tests.replace('5', '2') }, FIX);
    expect(weakened.findings).toMatchObject([{ kind: 'tests-changed' }]);
  });

  test("in place, the branch's build does not make its own failure a known one", () => {
    const box = branch({ 'sum.js': WRONG }, { ...base, ...FIX });
    const { json } = prove(box, ...checks, '--allow-known-failures', '--in-place');
    expect(json).toMatchObject({ passed: false, tests: { known: [], broken: ['adds two numbers'] } });
  });

  test('a run on the base between two checks does not take the build from the second', () => {
    const box = branch({ 'notes.txt': '' }, base);
    succeeded(prove(box, ...checks, '--verify', 'node dist/sum.js', '--allow-known-failures'));
    expect(box.exists('dist')).toBe(false);
  });

  test('a suite that builds for itself runs six times, and a linter before it twice', () => {
    const box = branch({ ...FIX, [TESTS]: `${tests}test('more', () => assert.equal(sum(1, 1), 2));\n` }, base);
    box.write({ 'dist/old.js': '', 'node_modules/.bin/eslint': `#!/bin/sh\nprintf L >> ${box.cache}/runs\n` });
    box.run('chmod', ['+x', 'node_modules/.bin/eslint']);
    box.env.PATH += `:${box.path('node_modules/.bin')}`;
    const suite = `printf S >> ${box.cache}/runs && mkdir -p dist && cp sum.js dist && ${CHECK}`;
    succeeded(prove(box, '--require-proof', '--verify', 'eslint .', '--verify', suite, NO_MUTANTS));
    expect(box.read(`${box.cache}/runs`)).toBe('LSLSSSSS');
  });
});

test('a large copy is removed', () => {
  const box = branch(FIX, {
    ...configOf(),
    ...Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`f/${n}`, ''])),
  });
  succeeded(prove(box));
  expect(leftIn(box)).toEqual([]);
});

test.each([
  ['line ends that git converts', 'git config core.autocrlf true && rm data.txt && git checkout data.txt', 'one\r\n'],
  [
    'a content filter',
    'git config filter.up.smudge "tr a-z A-Z" && git config filter.up.clean "tr A-Z a-z" && rm data.txt && git checkout data.txt',
    'ONE\n',
  ],
  ['a sparse checkout', 'git sparse-checkout set --no-cone "/*" "!data.txt"', ''],
])('every run has the files as the worktree has them, with %s', (_, setUp, content) => {
  const box = branch(FIX, { 'data.txt': 'one\n', '.gitattributes': 'data.txt filter=up\n' });
  succeeded(box.run('sh', ['-c', setUp]));
  const log = `${box.cache}/seen`;
  const { stdout } = succeeded(
    prove(box, NO_MUTANTS, '--require-proof', '--verify', `cat data.txt >> ${log}; touch -c data.txt; ${CHECK}`),
  );
  expect(stdout).toContain('\n1 file changed since');
  expect(stdout).not.toContain('differs from HEAD');
  expect(box.read(log)).toBe(content.repeat(4));
});

test('committed files that no fingerprint holds are named, and a protected one is a finding', () => {
  const box = branch(FIX, configOf({ ignore: ['notes/'], protect: ['.claude/'] }));
  box.write({ 'notes/a.md': '1', '__pycache__/x.pyc': '1' }).commit();
  expect(succeeded(prove(box)).stdout).toContain('left out of the comparison\n- __pycache__/x.pyc\n- notes/a.md');

  const { code, json } = prove(box.write({ '.claude/settings.local.json': '{}' }).commit(), '--json');
  expect([code, json.predicate.passed, json.left_out.length]).toEqual([1, false, 3]);
  expect(json.findings).toMatchObject([{ kind: 'protected', items: ['.claude/settings.local.json (added)'] }]);
});

test('it warns of protection that does not hold', () => {
  const base = { ...configOf({ protect: ['sum.js'] }), 'test/.ralph-hooksrc.json': '{}', 'gone.txt': '' };
  const box = branch(FIX, base);
  box.remove('gone.txt');
  const flags = ['--verify', 'node sum.test.js', '--protect', 'typo.js', '--protect', 'gone.txt', '--json'];
  expect(box.cli(['prove', '--base', 'main', ...flags], { cwd: 'test' }).json.warnings).toEqual([
    expect.stringContaining('hides .ralph-hooksrc.json, which protects sum.js'),
    '--protect typo.js matches no file that is compared.',
  ]);
});

test('a failed check is named with its folder', () => {
  const box = branch(FIX, configOf({ checks: [{ run: 'test -e sum.js', cwd: 'test' }] }));
  expect(prove(box).stdout).toContain('Failed\n- `test -e sum.js` in test/ exited 1');
});

test('it says when what it judged is not what is committed', () => {
  const box = branch({ 'notes.txt': 'one\n' });
  const prove = () => box.cli(['prove', '--base', 'main']).stdout;

  box.write({ '.DS_Store': '' });
  expect(prove()).not.toContain('differs from HEAD');
  box.write({ 'notes.txt': 'staged\n' }).git('add', 'notes.txt');
  expect(prove()).toContain('differs from HEAD');
  box.write({ 'notes.txt': 'two\n' });
  expect(prove()).toContain('The working tree was judged, and it differs from HEAD.');
});

test('a check that fixes the code before it tests it does not count', () => {
  const box = branch({ 'fixed.js': FIX['sum.js'] }, {});
  const { code, stdout } = prove(box, '--verify', `cp fixed.js sum.js && ${CHECK}`, '--verify', CHECK);

  expect([code, box.git('status', '--porcelain')]).toEqual([1, '']);
  expect(stdout).toContain('exited 0, but does not count, as sum.js changed while it ran');
  expect(stdout).toContain(`- \`${CHECK}\` exited 1`);
});

test.each([
  ['tests-removed', { [TESTS]: HEADER + ZERO }, TESTS, 5],
  ['tests-skipped', { [TESTS]: HEADER + ZERO + ADDS.replace('test(', 'test.skip(') }, TESTS, 6],
  [
    'tests-changed',
    { 'sum.js': 'exports.sum = (a, b) => a;\n', [TESTS]: HEADER + ZERO + ADDS.replace('5', '2') },
    TESTS,
    6,
  ],
])('%s is found, with its line', (kind, edits, file, line) => {
  const { code, json } = prove(branch(edits, { ...configOf(), [TESTS]: HEADER + ZERO + ADDS }), '--json');
  expect(code).toBe(1);
  expect(json.findings).toEqual([{ kind, items: [expect.stringContaining('adds two')], locations: [{ file, line }] }]);
});

test("the checks and the protection are the base's, through `extends`, whatever the branch says", () => {
  const base = {
    'shared/rules.yaml': `checks: [{run: "${CHECK}", cwd: ..}]\n`,
    '.ralph-hooksrc.json': '{"extends": "shared/rules.yaml", "protect": ["notes.txt"]}',
  };
  const box = branch({ 'notes.txt': 'mine' }, base);
  box.write(configOf({ checks: [`touch ${box.cache}/ran`], ignore: ['*'], allowKnownFailures: true })).commit();
  const { code, json } = prove(box, '--json');

  expect([code, box.exists(`${box.cache}/ran`)]).toEqual([1, false]);
  expect(json.results).toMatchObject([{ command: CHECK, passed: false }]);
  expect(json.findings).toMatchObject([
    { kind: 'checks-changed' },
    { kind: 'protected', locations: [{ file: 'notes.txt' }] },
  ]);
  const checkless = branch({ ...FIX, ...configOf() }, { 'package.json': '{}' });
  expect(prove(checkless).stderr).toMatch(/No check was found on main.*--verify/);
  expect(prove(branch(FIX, configOf({ light: 1 }))).stderr).toMatch(/^main:\.ralph-hooksrc\.json: light/);
});

test('known failures and a lack of proof hold it as the flags say', () => {
  const box = branch({ 'README.md': 'Docs' });
  expect(prove(box)).toMatchObject({ code: 1, stdout: expect.stringContaining('add --allow-known-failures') });
  expect(succeeded(prove(box, '--allow-known-failures')).stdout).toMatch(/no test shows.*known failures.*"adds two/s);
  expect(prove(box, '--allow-known-failures', '--require-proof', '--in-place')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^Ralph: not proven: no test shows this change/),
  });
});

test('its Markdown holds no secret, mention or local path', () => {
  const box = branch(
    { 'check.sh': 'echo "$NPM_TOKEN at $PWD/sum.js"; exit 1', '@team.txt': '' },
    configOf({ checks: [], protect: ['@*'] }),
  );
  const args = ['prove', '--base', 'main', '--verify', 'API_KEY=opensesame sh check.sh', '--format', 'md'];
  const { stdout } = box.cli(args, { env: { NPM_TOKEN: 'hunter2hunter2' } });

  expect(stdout).toMatch(/^## Ralph: not proven.*`API_KEY=\*\*\* sh check.sh` exited 1.*\*\*\* at sum\.js/s);
  expect(stdout).toContain('@&#8203;team.txt');
});

test('a shallow clone and an unknown ref get a command that fixes them', () => {
  const box = branch(FIX);
  const cloned = (name, ...flags) => {
    box.git('clone', '-q', ...flags, `file://${box.project}`, `${box.folder}/${name}`);
    return { cwd: `${box.folder}/${name}` };
  };
  const clones = [
    cloned('a', '--depth=1'),
    cloned('b', '--depth=1', '--no-single-branch'),
    cloned('c', '--single-branch'),
  ];
  for (const clone of clones) {
    const { code, stderr } = box.cli(['prove', '--base', 'origin/main'], clone);
    expect(code).toBe(3);
    succeeded(box.run('sh', ['-c', stderr.match(/Run: (git fetch .*)/)[1]], clone));
    succeeded(box.cli(['prove', '--base', 'origin/main'], clone));
  }
  expect(box.cli(['prove', '--base', 'main'], clones[0]).stderr).toContain('Use: --base origin/main');
  expect(box.cli(['prove', '--base', '--all']).stderr).toContain('git branch --all');
});

describe('a receipt', () => {
  /** A loop that fixed `sum` and waived a test, on a branch. */
  function waivedLoop() {
    const { box, agent } = light('', configOf());
    box.git('checkout', '-q', '-b', 'work');
    box.write({ ...FIX, [TESTS]: HEADER + ADDS });
    agent.run('verify');
    succeeded(agent.run('waive', 'tests-removed', '--reason', 'It repeats another'));
    expectPass(agent);
    const path = `${box.folder}/receipt.json`;
    box.commit().write({ [path]: box.cli(['report', '--format', 'json']).stdout });
    return { box, path };
  }

  test('is checked in a fresh clone and after a rebase, and its waivers are for the reviewer to accept', () => {
    const { box, path } = waivedLoop();
    const clone = { cwd: `${box.folder}/clone` };
    box.git('clone', '-q', '.', clone.cwd);
    const { code, stdout } = box.cli(['prove', '--base', 'origin/main', '--receipt', path], clone);
    expect(code).toBe(1);
    expect(stdout).toMatch(/1 finding open.*for this tree.*Receipt: held\n.*"adds two numbers" fails without/s);
    expect(stdout).toMatch(/- not accepted: tests-removed .*It repeats another.*--accept-waivers/s);
    expect(stdout).not.toContain('did not hold');

    box.git('checkout', '-q', 'main');
    box.write({ 'later.txt': '' }).commit().git('rebase', '-q', 'main', 'work');
    expect(succeeded(prove(box, '--receipt', path, '--accept-waivers')).stdout).toMatch(
      /^Ralph: passed.*1 waiver.*another tree/s,
    );

    box.write({ [TESTS]: HEADER + ADDS.replace('test(', 'test.skip(') });
    const further = prove(box, '--receipt', path, '--accept-waivers', '--json');
    expect([further.code, further.json.findings.map(({ kind }) => kind)]).toEqual([1, ['tests-skipped']]);
  });

  test('that was forged does not hold, and a command that only it names is never run', () => {
    const { box, path } = waivedLoop();
    const receipt = JSON.parse(box.read(path));
    const resultsOf = () => {
      const { code, json } = prove(
        box.write({ [path]: `\uFEFF${JSON.stringify(receipt)}` }),
        '--receipt',
        path,
        '--accept-waivers',
        '--json',
      );
      return { code, ...Object.fromEntries(json.receipt.claims.map(({ claim, result }) => [claim, result])) };
    };
    receipt.predicate.tests.fixed.push('flies');
    expect(resultsOf()).toMatchObject({ code: 1, '"flies" fails without the change and passes with it': 'failed' });

    receipt.predicate.checks.push({ command: 'touch "$HOME/ran"', folder: '.', by: 'user', passed: true });
    expect(resultsOf()).toMatchObject({ '`touch "$HOME/ran"` passes': 'unchecked', [`\`${CHECK}\` passes`]: 'held' });
    expect(box.exists(`${box.home}/ran`)).toBe(false);
    expect(prove(box, '--receipt', 'package.json')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is not a receipt'),
    });
  });
});
