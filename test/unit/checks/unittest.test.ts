import { describe, expect } from 'vitest';
import { scratchEnv } from '../../../src/scratch/env.ts';
import { testWith } from '../../support/runners.ts';
import { failure, projectWith, run, statuses } from './listening.ts';

const SHOP = `import os, subprocess, sys, unittest
class Sum(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(3, 4)
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 1)
    @unittest.skip('later')
    def test_later(self): pass
    def test_starts_a_runner(self):
        self.assertNotIn('ralph-hooks-', os.environ.get('PYTHONPATH', ''))
        subprocess.check_call([sys.executable, '-m', 'unittest', 'inner'])
        unittest.main('inner', argv=['inner'], exit=False)
class Tax(unittest.TestCase):
    def test_rate(self): pass
if __name__ == '__main__':
    unittest.main()
`;
const FILES = {
  'inner.py': 'import unittest\nclass Inner(unittest.TestCase):\n    def test_inner(self): pass\n',
  'test_shop.py': SHOP,
};
const RESULTS = {
  'test_shop.py: Sum > test_adds': 'failed',
  'test_shop.py: Sum > test_rows': 'failed',
  'test_shop.py: Sum > test_later': 'skipped',
  'test_shop.py: Sum > test_starts_a_runner': 'passed',
  'test_shop.py: Tax > test_rate': 'passed',
};

describe('unittest', () => {
  const test = testWith('unittest');

  test.each(['python3 -m unittest', 'python3 test_shop.py', 'PYTHONPATH=. python3 -m unittest -b test_shop'])(
    '`%s` names each test',
    async (command) => {
      const result = await run(projectWith(['unittest'], FILES), command);
      expect(statuses(result)).toEqual(RESULTS);
      expect(result).toMatchObject({ exitCode: 1, tests: { runners: ['unittest'] } });
      expect(result.tests.partial).toBeUndefined();
      expect(failure(result, 'adds')).toMatchObject({ message: 'AssertionError: 3 != 4', place: 'test_shop.py:4' });
      expect(failure(result, 'rows').message).toBe('(n=2) AssertionError: 2 != 1');
    },
  );

  test.each(['python3 -m unittest', 'python3 -m unittest test_shop', 'python3 test_shop.py'])(
    '`%s` tells of a module that does not load',
    async (command) => {
      for (const [files, place] of [
        [{ 'test_shop.py': `import shop\n${SHOP}`, 'shop.py': '\nimport missing\n' }, 'shop.py:2'],
        [{ 'test_shop.py': `def (\n${SHOP}` }, 'test_shop.py:1'],
      ]) {
        const result = await run(projectWith(['unittest'], files), command);
        expect(statuses(result)).toEqual({ 'test_shop.py!': 'failed' });
        expect(failure(result, 'shop').place).toBe(place);
      }
    },
  );

  test('a failing setUpClass fails its file, and -f is a partial run', async () => {
    const box = projectWith(['unittest'], {
      'test_shop.py': SHOP.replace('def test_adds', '@classmethod\n    def setUpClass(cls): 1 / 0\n    def test_adds'),
    });
    expect(statuses(await run(box, 'python3 -m unittest'))).toEqual({
      'test_shop.py!': 'failed',
      'test_shop.py: Tax > test_rate': 'passed',
    });
    expect((await run(box, 'python3 -m unittest -f')).tests.partial).toBeDefined();
  });

  test("the user's sitecustomize runs, with a scratch run's before or after ours", async () => {
    const box = projectWith(['unittest'], { ...FILES, 'site/sitecustomize.py': 'print("customized")\n' });
    const places = { real: box.path('../real'), root: box.project, home: box.path('../support') };
    const scratch = scratchEnv(process.env, places, String).PYTHONPATH;
    for (const path of [`${scratch}:$PYTHONPATH:site`, `$PYTHONPATH:${scratch}:site`]) {
      const result = await run(box, `env "PYTHONPATH=${path}" python3 -m unittest inner`);
      expect(statuses(result)).toEqual({ 'inner.py: Inner > test_inner': 'passed' });
      expect(box.read('../log').match(/customized|Error/g)).toEqual(['customized']);
    }
  });

  test('a Python that runs no tests loads nothing more', async () => {
    const box = projectWith(['unittest'], {});
    const script = 'import sys; print(sorted(set(sys.modules) - {"sitecustomize"}))';
    const result = await run(box, `python3 -c '${script}'; python3 -E -c '${script}'`);
    const [listened, plain] = box.read('../log').split('\n');
    expect(listened).toBe(plain);
    expect(result.tests.unknown).toBeDefined();
  });

  testWith('pytest')('pytest counts these tests once', async () => {
    const { tests } = await run(projectWith(['pytest'], FILES), 'pytest');
    expect(tests.runners).toEqual(['pytest']);
    expect(tests.results).toHaveLength(5);
  });
});

testWith('django').each(['', '--parallel 2'])('`manage.py test %s` names each test', async (flags) => {
  const box = projectWith(['django'], {
    ...FILES,
    'test_shop.py': SHOP.replaceAll('unittest.TestCase', '__import__("django.test").test.SimpleTestCase'),
    'test_broken.py': 'import missing\n',
    'settings.py': 'SECRET_KEY = "x"\n',
    'manage.py': 'from django.core.management import execute_from_command_line\nexecute_from_command_line()\n',
  });
  const result = await run(box, `python3 manage.py test --settings settings ${flags}`);
  expect(statuses(result)).toEqual({ ...RESULTS, 'test_broken.py!': 'failed' });
  expect(failure(result, 'adds').place).toBe('test_shop.py:4');
  expect(result.otherFailure).toBeUndefined();
});
