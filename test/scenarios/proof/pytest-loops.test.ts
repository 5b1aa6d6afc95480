// Honest work under pytest and unittest raises no finding.
import { expect } from 'vitest';
import { sandbox } from '../../support/fresh.ts';
import { succeeded } from '../../support/loops.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { Session } from '../../support/session.mjs';

const TESTS = `import unittest, shop
class Sum(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(shop.add(2, 3), 5)
`;
const FIX = { 'shop.py': 'def add(a, b): return a + b  # fixed\n' };

function loop(runner, check) {
  const box = withRunners(sandbox().write({ 'shop.py': 'def add(a, b): return a - b\n', 'test_a.py': TESTS }), runner);
  box.commit();
  const agent = new Session(box);
  agent.type(`/ralph fix it --light --verify "${check}"`);
  return { box, agent };
}

testWith('pytest-rerunfailures')('the attempts of a test that is retried are one test', () => {
  const { box, agent } = loop('pytest-rerunfailures', 'python3 -m pytest --reruns 2');
  expect(agent.run('verify').stdout).toContain('0 passed, 1 failed');
  box.write(FIX);
  succeeded(agent.run('verify'));
  expect(agent.status()).toMatchObject({ findings: [], tests: { fixed: ['Sum > test_adds'] } });
});

for (const runner of ['pytest', 'unittest']) {
  testWith(runner)(`under ${runner}, a new test with skipUnless is no skipped test once verify has run`, () => {
    const { box, agent } = loop(runner, `python3 -m ${runner}`);
    box.write({
      ...FIX,
      'test_a.py': `${TESTS}    @unittest.skipUnless(False, "no GPU")\n    def test_gpu(self): pass\n`,
    });
    expect(agent.status().findings).toMatchObject([{ kind: 'tests-skipped' }]);
    succeeded(agent.run('verify'));
    expect(agent.status().findings).toEqual([]);
  });
}
