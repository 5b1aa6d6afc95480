// A build that is a check of its own, before tests that import its ignored output.
import { expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { expectBlock, project, succeeded } from '../../support/loops.ts';
import { ADDS, CHECK, FIX, HEADER } from '../../support/sum-project.mjs';

const TESTS = HEADER.replace('../sum.js', '../dist/sum.js') + ADDS;
const WRONG = { 'sum.js': 'exports.sum = (a) => a;\n' };
const BUILT = {
  '.gitignore': 'dist\nmissing\n',
  'build.sh': 'test ! -e missing && test ! -e broken && mkdir -p dist && cp sum.js dist',
  'test/sum.test.js': TESTS,
};
const CHECKS = ['--verify', 'sh build.sh', '--verify', CHECK];

function loop(files = {}) {
  const { box, agent } = project({ ...BUILT, ...files });
  agent.type(`/ralph fix it --light --verify "sh build.sh" --verify "${CHECK}"`);
  agent.run('verify', '--only', '1');
  return { box, agent };
}

test("it is made again on each tree, so the worktree's does not stand in", () => {
  const { box, agent } = loop();
  box.write(FIX);
  succeeded(agent.run('verify'));
  expect(agent.status()).toMatchObject({ proof: 'shown', tests: { fixed: ['adds two numbers'] } });
});

test('tests that passed before the tree was built count for nothing', () => {
  const { box, agent } = loop(FIX);
  box.write({ ...WRONG, missing: '' });
  expect(agent.run('verify').stdout).toMatch(/^FAIL `sh build.sh`.*PASS `node/s);
  box.remove('missing');
  succeeded(agent.run('verify', '--only', '1'));
  expectBlock(agent, /checks/);
  expect(agent.run('verify').stdout).toMatch(/FAIL `node/);
});

test('tests that failed before the tree was built are not flaky, so a weakened one is found', () => {
  const { box, agent } = loop(FIX);
  box.write({ ...WRONG, 'test/sum.test.js': TESTS.replace('5', '2') });
  expect(agent.run('verify', '--only', '2').code).toBe(1);
  agent.run('verify');
  expect(agent.status()).toMatchObject({ tests: { flaky: [] }, findings: [{ kind: 'tests-changed' }] });
});

test('a tree that comes back is built again for tests that have yet to pass on it', () => {
  const { box, agent } = loop();
  for (const code of [WRONG, FIX]) box.write(code).cli(['verify', '--only', '1']);
  box.write(WRONG);
  expect(agent.run('verify').stdout).toMatch(/FAIL `node/);
});

test("where it fails on the base, the branch's build does not make the branch's failure a known one", () => {
  const box = branch(WRONG, { ...BUILT, ...FIX, broken: '' });
  box.remove('broken');
  box.write({ 'dist/sum.js': WRONG['sum.js'] });
  const { code, json } = box.cli(['prove', '--base', 'main', ...CHECKS, '--allow-known-failures', '--json']);
  expect([code, json.tests.known]).toEqual([1, []]);
});
