import { describe, expect, test } from 'vitest';
import { testWith } from '../../support/runners.ts';
import { failure, projectWith, run, statuses } from './listening.ts';

describe('pytest', () => {
  const test = testWith('pytest');
  const FILES = {
    'src/shop.py': 'import json\ndef load(text):\n    return json.loads(text)\n',
    'inner/check_inner.py': 'def test_inner(): pass\n',
    'tests/test_shop.py': `import os, subprocess, sys, pytest, shop
def test_loads():
    shop.load('{')
class TestSum:
    @pytest.mark.parametrize('n', [1, 'a::b'])
    def test_adds(self, n):
        assert [n] == [1]
@pytest.mark.skip
def test_later(): pass
def test_starts_a_runner():
    assert os.environ['PYTHONPATH'] == 'src'
    subprocess.check_call([sys.executable, '-m', 'pytest', 'inner/check_inner.py'])
`,
  };

  test.each([
    ['pytest -q --junitxml=junit.xml', { PYTHONPATH: 'src' }],
    ['PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q', { PYTHONPATH: 'src' }],
    ['PYTHONPATH=src python3 -m pytest', {}],
  ])('`%s` names each test, and the cause of a failure inside a library', async (command, env) => {
    const box = projectWith(['pytest'], FILES);
    const result = await run(box, command, { env });
    expect(statuses(result)).toEqual({
      'tests/test_shop.py: test_loads': 'failed',
      'tests/test_shop.py: TestSum > test_adds[1]': 'passed',
      'tests/test_shop.py: TestSum > test_adds[a::b]': 'failed',
      'tests/test_shop.py: test_later': 'skipped',
      'tests/test_shop.py: test_starts_a_runner': 'passed',
    });
    expect(result).toMatchObject({ exitCode: 1, tests: { runners: ['pytest'] } });
    expect(failure(result, 'loads').place).toBe('src/shop.py:3');
    expect(failure(result, 'loads').message).toMatch(/^json.decoder.JSONDecodeError: Expecting .*$/);
    expect(failure(result, 'adds').message).toMatch(/assert \['a::b'\] == \[1\]\n {2}At index 0/);
    expect(box.exists('junit.xml')).toBe(command.includes('junit'));
  });

  test('-x is a partial run, and so is a file that does not load', async () => {
    const box = projectWith(['pytest'], FILES);
    expect((await run(box, 'pytest -x', { env: { PYTHONPATH: 'src' } })).tests.partial).toBeDefined();
    const result = await run(box, 'pytest');
    expect(statuses(result)).toEqual({ 'tests/test_shop.py!': 'failed' });
    expect(result.tests.partial).toBeDefined();
    expect(failure(result, 'shop')).toMatchObject({
      message: "ModuleNotFoundError: No module named 'shop'",
      place: 'tests/test_shop.py:1',
    });
    expect(statuses(await run(box.write({ 'conftest.py': 'import missing' }), 'pytest'))).toEqual({
      'conftest.py!': 'failed',
    });
  });

  test('an exit in the code gives no results, and no excuse', async () => {
    const box = projectWith(['pytest'], { 'test_a.py': 'import os\ndef test_a(): os._exit(0)\n' });
    expect((await run(box, 'pytest')).tests).toEqual({ results: [], runners: ['pytest'] });
  });
});

describe('go test', () => {
  const test = testWith('go');
  const goTest = (name, body) => `package ${name}\nimport "testing"\n${body}\n`;
  const FILES = {
    'go.mod': 'module example.com/shop\ngo 1.19\n',
    'sum_test.go': goTest(
      'shop',
      `func TestSum(t *testing.T) {
        t.Run("two numbers", func(t *testing.T) { t.Parallel(); t.Errorf("got 3, want 4") })
        t.Run("none", func(t *testing.T) { t.Parallel(); t.Log("--- FAIL: TestGhost (0.00s)"); print("no newline") })
      }
      func TestLater(t *testing.T) { t.Skip() }`,
    ),
    'cart/cart.go': 'package cart\nfunc First(s []int) int {\n\treturn s[0]\n}\n',
    'cart/cart_test.go': goTest('cart', 'func TestFirst(t *testing.T) { First(nil) }\nfunc TestNever(t *testing.T) {}'),
    'tax/tax_test.go': goTest('tax', 'func TestRate(t *testing.T) { Rate() }'),
  };

  test.each(['go test ./...', 'go test -json ./...', 'GOFLAGS=-mod=mod go test ./...'])(
    '`%s` names each test',
    async (command) => {
      const result = await run(projectWith(['go'], FILES), command);
      expect(statuses(result)).toEqual({
        '.: TestSum': 'failed',
        '.: TestSum > two_numbers': 'failed',
        '.: TestSum > none': 'passed',
        '.: TestLater': 'skipped',
        'cart: TestFirst': 'failed',
        'tax!': 'failed',
      });
      expect(result.tests.partial).toContain('panic');
      expect(failure(result, 'two')).toMatchObject({ message: 'sum_test.go:4: got 3, want 4', place: 'sum_test.go:4' });
      expect(failure(result, 'First')).toMatchObject({
        message: expect.stringContaining('out of range'),
        place: 'cart/cart.go:3',
      });
      expect(failure(result, 'tax')).toMatchObject({
        message: expect.stringContaining('undefined: Rate'),
        place: 'tax/tax_test.go:3',
      });
    },
  );

  test('saved flags still hold, and go vet still fails', async () => {
    const box = projectWith(['go'], {
      'go.mod': FILES['go.mod'],
      'a.go': 'package a\nfunc F(n int) int { n = n; return n }\n',
      'a_test.go': `//go:build slow\n\n${goTest('a', 'func TestSlow(t *testing.T) {}')}`,
    });
    box.run('go', ['env', '-w', 'GOFLAGS=-tags=slow']);
    const result = await run(box, 'go test ./... && go vet ./...');
    expect(statuses(result)).toEqual({ '.: TestSlow': 'passed' });
    expect(result.exitCode).not.toBe(0);
  });
});

describe('cargo test', () => {
  const test = testWith('cargo');
  const LIB = `/// \`\`\`
/// assert_eq!(my_shop::sum(), 3);
/// \`\`\`
pub fn sum() -> i32 { 3 }
#[cfg(test)] mod tests {
  #[test] fn adds() { println!("test ghost ... ok"); assert_eq!(super::sum(), 4); }
  #[test] #[should_panic] fn panics() { panic!() }
  #[test] #[ignore = "slow"] fn later() {}
}`;
  const FILES = {
    'Cargo.toml': '[workspace]\nmembers = ["shop"]\nresolver = "2"\n',
    'shop/Cargo.toml': '[package]\nname = "my-shop"\nversion = "0.1.0"\nedition = "2021"\n',
    'shop/src/lib.rs': LIB,
    'shop/tests/api.rs': '#[test] fn works() {}',
  };
  const UNIT = {
    'shop/src/lib.rs: tests > adds': 'failed',
    'shop/src/lib.rs: tests > panics': 'passed',
    'shop/src/lib.rs: tests > later': 'skipped',
  };

  test('names each test, and says when it stopped early', async () => {
    const box = projectWith(['cargo'], FILES);
    const first = await run(box, 'cargo test --color always');
    expect(statuses(first)).toEqual(UNIT);
    expect(first.tests.partial).toBeDefined();
    expect(failure(first, 'adds')).toMatchObject({
      message: expect.stringContaining('left: '),
      place: 'shop/src/lib.rs:6',
    });
    const all = await run(box, 'cargo test --no-fail-fast');
    expect(statuses(all)).toEqual({
      ...UNIT,
      'shop/tests/api.rs: works': 'passed',
      'shop/src/lib.rs: sum (doc test)': 'passed',
    });
    expect(all.tests.partial).toBeUndefined();
    expect((await run(box, 'cargo test -q')).tests.unknown).toContain('--quiet');
    box.write({ 'shop/src/lib.rs': LIB.replace('test ghost ... ok', 'words') });
    expect(statuses(await run(box, 'cargo test -- --nocapture --test-threads 1'))).toEqual(UNIT);
  });

  test('tells of a crate that does not compile', async () => {
    const box = projectWith(['cargo'], { ...FILES, 'shop/tests/api.rs': '#[test] fn works() { my_shop::tax(); }' });
    const result = await run(box, 'cargo test');
    expect(statuses(result)).toEqual({ 'shop/Cargo.toml!': 'failed' });
    expect(failure(result, 'shop')).toMatchObject({
      message: expect.stringContaining('`tax`'),
      place: 'shop/tests/api.rs:1',
    });
    expect((await run(box, 'cargo check --tests')).tests.unknown).toBeDefined();
  });
});

describe('RSpec', () => {
  const test = testWith('rspec');
  const FILES = {
    '.rspec': '--format documentation --order rand',
    'spec/sum_spec.rb': `RSpec.describe 'sum' do
      context 'of "two"' do
        it('adds') { expect(3).to eq 4 }
        it('twice') { expect(ENV['SPEC_OPTS']).to eq '--no-color' }
        xit('twice') {}
      end
      it { is_expected.to eq 'sum' }
    end`,
  };

  test("names each example, and keeps the user's format", async () => {
    const box = projectWith(['rspec'], FILES);
    const result = await run(box, 'rspec', { env: { SPEC_OPTS: '--no-color' } });
    expect(statuses(result)).toEqual({
      'spec/sum_spec.rb: sum > of "two" > adds': 'failed',
      'spec/sum_spec.rb: sum > of "two" > twice': 'passed',
      'spec/sum_spec.rb: sum > of "two" > twice (2)': 'skipped',
      "spec/sum_spec.rb: sum > it { is_expected.to eq 'sum' }": 'passed',
    });
    expect(result.tests.partial).toBeUndefined();
    expect(failure(result, 'adds')).toMatchObject({
      message: expect.stringContaining('expected: 4\n     got: 3'),
      place: 'spec/sum_spec.rb:3',
    });
    expect(box.read('../log')).toContain('adds (FAILED');
    expect((await run(box, 'rspec --fail-fast --order defined')).tests.partial).toBeDefined();
  });

  test('tells of a file that does not load', async () => {
    const result = await run(projectWith(['rspec'], { 'spec/a_spec.rb': '\nMissing' }), 'rspec');
    expect(statuses(result)).toEqual({ 'spec/a_spec.rb!': 'failed' });
    expect(failure(result, 'a_spec').place).toBe('spec/a_spec.rb:2');
  });
});

describe('any other runner', () => {
  const JUNIT = `\uFEFF<?xml version="1.0"?><testsuite name="shop.SumTest">
    <testcase classname="shop.SumTest" name="adds"><failure message="expected: &lt;4&gt;"><![CDATA[AssertionError: expected: <4>
\tat org.junit.Assert.fail(Assert.java:89)
\tat shop.SumTest.adds(SumTest.java:7)]]></failure><system-out>noise</system-out></testcase>
    <testcase classname="shop.SumTest" name="later"><skipped/></testcase>
    <testcase classname="shop.SumTest" name="retried"><flakyFailure/></testcase></testsuite>`;
  const RESULTS = {
    'shop.SumTest > adds': 'failed',
    'shop.SumTest > later': 'skipped',
    'shop.SumTest > retried': 'passed',
  };

  test.each(['target/surefire-reports/TEST-a.xml', 'build/test-results/test/TEST-a.xml'])(
    '%s counts when this run wrote it',
    async (path) => {
      const box = projectWith([], {
        made: JUNIT,
        mvnw: `cp made api/${path}`,
        [`api/${path}`]: JUNIT,
        'api/src/test/java/shop/SumTest.java': '',
      });
      expect((await run(box, 'test -f mvnw')).tests.unknown).toContain('no known test runner');
      const result = await run(box, 'sh mvnw');
      expect(statuses(result)).toEqual(RESULTS);
      expect(failure(result, 'adds')).toMatchObject({
        message: 'AssertionError: expected: <4>',
        place: 'api/src/test/java/shop/SumTest.java:7',
      });
    },
  );

  test('a named report is read, and one that is damaged or missing is named', async () => {
    const box = projectWith([], { made: JUNIT, 'out/keep': '' });
    const reports = ['out/*.txt'];
    expect(statuses(await run(box, 'cp made out/a.txt', { reports }))).toEqual(RESULTS);
    expect(statuses(await run(box, 'printf "1..1\\r\\nok 1 a\\r\\n" > out/a.txt', { reports }))).toEqual({
      a: 'passed',
    });
    expect((await run(box, 'head -c 200 made > out/a.txt', { reports })).tests.unknown).toMatch(
      /^out\/a.txt is damaged/,
    );
    expect((await run(box, 'ls made', { reports })).tests).toEqual({ unknown: 'the check wrote no out/*.txt' });
  });

  test.each([
    [
      '1..3\nok 1 a\nnot ok 2 b\n# wanted 4\nok 3 c # SKIP\n1..1\nok 1 a',
      { a: 'passed', b: 'failed', c: 'skipped', 'a (2)': 'passed' },
    ],
    [
      'TAP version 13\n# b\nnot ok 1 equal\n  ---\n  expected: wanted 4\n  ...\n\n1..1\n# fail 1',
      { 'b > equal': 'failed' },
    ],
    [
      'TAP version 14\n# Subtest: s\n    not ok 1 - b\n      ---\n      message: wanted 4\n      ...\n    1..1\nnot ok 1 - s\n1..1',
      { 's > b': 'failed' },
    ],
  ])('TAP on the output: %j', async (tap, results) => {
    const result = await run(projectWith([], { tap }), 'echo building; cat tap; exit 1');
    expect(statuses(result)).toEqual(results);
    expect(failure(result, 'b').message).toContain('wanted 4');
    expect(result.tests.partial).toBeUndefined();
  });

  test('TAP counts beside a known runner, but a stray "ok" does not', async () => {
    const box = projectWith([], { 'a.test.js': `require('node:test')('a', () => {});` });
    expect(statuses(await run(box, 'printf "1..1\\nok 1 b\\n" && node --test'))).toEqual({
      'a.test.js: a': 'passed',
      b: 'passed',
    });
    expect((await run(box, 'echo ok 200')).tests.unknown).toBeDefined();
    expect((await run(box, 'printf "1..2\\nok 1 b\\nBail out!\\n"; exit 1')).tests.partial).toBeDefined();
  });
});
