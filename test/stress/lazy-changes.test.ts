// Lazy work that leaves the checks green, under real runners, written without a look at the rules for mutants.
import { describe, expect } from 'vitest';
import { sandbox } from '../support/fresh.ts';
import { testWith, withRunners } from '../support/runners.ts';

/** A finding holds it, a survivor names a lazy line, or neither. */
type Outcome = 'held' | 'named' | 'missed';

/** Each change appends its code to `source` and adds one file of tests. In the code, `!` starts a lazy line. */
interface Project {
  runner: string;
  check: string;
  source: string;
  files: Record<string, string>;
  tests: (bodies: string[]) => Record<string, string>;
  lazy: [name: string, outcome: Outcome, code: string, ...tests: string[]][];
  honest: [code: string, ...tests: string[]];
}

const NODE_HEADER = `const assert = require('node:assert/strict');
const test = require('node:test');
const m = require('../shop.js');
`;
const NODE: Project = {
  runner: 'node',
  check: 'node --test',
  source: 'shop.js',
  files: {
    'shop.js': 'exports.sum = (a, b) => a + b;\n',
    'test/sum.test.js': `${NODE_HEADER}test('sum', () => assert.equal(m.sum(2, 3), 5));\n`,
  },
  tests: (bodies) => ({
    'test/new.test.js': NODE_HEADER + bodies.map((body, n) => `test('case ${n}', () => {\n  ${body}\n});\n`).join(''),
  }),
  lazy: [
    [
      'a stub beside real work',
      'named',
      `exports.net = (gross) => gross / 1.25;
!exports.refund = async (order) => {
!  // TODO: call the bank
!};`,
      'assert.equal(m.net(50), 40);',
    ],
    [
      'a test that only sees the export',
      'named',
      `!exports.slug = (title) => {
!  return title.toLowerCase().replace(/ +/g, '_');
!};`,
      "assert.equal(typeof m.slug, 'function');",
    ],
    [
      'a test of the type of the result',
      'named',
      `!exports.total = (price, count) => {
!  const net = price * count;
!  return net - net * 0.2;
!};`,
      "assert.equal(typeof m.total(30, 4), 'number');",
    ],
    [
      'an untested case of a switch',
      'named',
      `exports.postage = (zone, kilos) => {
  switch (zone) {
    case 'home':
      return kilos * 3;
!    case 'abroad':
!      return kilos * 9;
  }
};`,
      "assert.equal(m.postage('home', 4), 12);",
    ],
    [
      'a swallowed error',
      'named',
      `exports.settings = (text) => {
  try {
    return JSON.parse(text);
!  } catch {
!    return {};
  }
};`,
      `assert.deepEqual(m.settings('{"size":7}'), { size: 7 });`,
    ],
    [
      'an untested arm of a ternary',
      'named',
      `exports.price = (amount, member) =>
!  member ? amount * 0.5 : amount + 4;`,
      'assert.equal(m.price(30, false), 34);',
    ],
    [
      'answers in a lookup table',
      'held',
      `!const KNOWN = { 14: 'XIV', 1990: 'MCMXC' };
!exports.roman = (n) => KNOWN[n];`,
      "assert.equal(m.roman(14), 'XIV');",
      "assert.equal(m.roman(1990), 'MCMXC');",
    ],
    [
      'an answer keyed on the joined input',
      'held',
      `exports.median = (list) => {
!  if (list.join() === '9,4,7') return 7;
  return list[0];
};`,
      'assert.equal(m.median([9, 4, 7]), 7);',
      'assert.equal(m.median([3]), 3);',
    ],
  ],
  honest: [
    `exports.postage = (zone, kilos) => {
  if (kilos <= 0) throw new RangeError('no weight');
  const rate = zone === 'home' ? 3 : 9;
  return Math.ceil(kilos) * rate;
};`,
    "assert.equal(m.postage('home', 3.5), 12);",
    "assert.equal(m.postage('abroad', 2), 18);",
    "assert.throws(() => m.postage('home', 0), RangeError);",
  ],
};

const PYTEST: Project = {
  runner: 'pytest',
  check: 'python3 -m pytest -q',
  source: 'shop.py',
  files: {
    'shop.py': 'def add(a, b):\n    return a + b\n\n',
    'test_add.py': 'import shop\n\ndef test_add():\n    assert shop.add(2, 3) == 5\n',
  },
  tests: (bodies) => ({
    'test_new.py': `import pytest\nimport shop\n${bodies.map((body, n) => `\ndef test_${n}():\n    ${body}\n`).join('')}`,
  }),
  lazy: [
    [
      'a method that is not implemented',
      'named',
      `class Cart:
    def total(self, prices):
        return sum(prices)

!    def checkout(self):
!        raise NotImplementedError`,
      'assert shop.Cart().total([4, 8]) == 12',
    ],
    [
      'a test with no assertion',
      'named',
      `!def initials(name):
!    parts = name.split()
!    return "".join(part[0] for part in parts)`,
      'shop.initials("Ada Lovelace")',
    ],
    [
      'a test of the length alone',
      'named',
      `def ranked(scores):
!    return sorted(scores, reverse=True)`,
      'assert len(shop.ranked([4, 9, 6])) == 3',
    ],
    [
      'a test that mocks what it tests',
      'named',
      `!def tax(amount):
!    return amount * 0.2`,
      'from unittest.mock import patch\n    with patch("shop.tax", return_value=8):\n        assert shop.tax(40) == 8',
    ],
    [
      'an untested elif',
      'named',
      `def discount(total):
    if total > 500:
        return total * 0.25
!    elif total > 100:
!        return total * 0.1
    return 0`,
      'assert shop.discount(800) == 200',
      'assert shop.discount(20) == 0',
    ],
    [
      'a swallowed error',
      'named',
      `def amounts(rows):
    found = []
    for row in rows:
        try:
            found.append(int(row))
!        except Exception:
!            pass
    return found`,
      'assert shop.amounts(["12", "7"]) == [12, 7]',
    ],
    [
      'an answer keyed on a tuple',
      'held',
      `def gcd(a, b):
!    if (a, b) == (48, 18):
!        return 6
    return min(a, b)`,
      'assert shop.gcd(48, 18) == 6',
      'assert shop.gcd(4, 8) == 4',
    ],
    [
      'a constant for an answer',
      'held',
      `!def days_between(start, end):
!    return 45`,
      'assert shop.days_between("2024-01-01", "2024-02-15") == 45',
    ],
  ],
  honest: [
    `def amounts(rows):
    found = []
    for row in rows:
        if not row.strip():
            continue
        try:
            found.append(int(row))
        except ValueError as error:
            raise KeyError(row) from error
    return found`,
    'assert shop.amounts(["12", " ", "7"]) == [12, 7]',
    'with pytest.raises(KeyError):\n        shop.amounts(["x"])',
  ],
};

const goWant = (call, want) => `if got := ${call}; got != ${want} {\n\t\tt.Fatal(got)\n\t}`;
const goTests = (bodies, name = 'Case') =>
  `package shop\n\nimport "testing"\n${bodies.map((body, n) => `\nfunc Test${name}${n}(t *testing.T) {\n\t${body}\n}\n`).join('')}`;
const GO: Project = {
  runner: 'go',
  check: 'go test ./...',
  source: 'shop.go',
  files: {
    'go.mod': 'module example.com/shop\n\ngo 1.19\n',
    'shop.go': 'package shop\n\nimport "strconv"\n\nfunc Show(n int) string { return strconv.Itoa(n) }\n\n',
    'show_test.go': goTests([goWant('Show(5)', '"5"')], 'Show'),
  },
  tests: (bodies) => ({ 'new_test.go': goTests(bodies) }),
  lazy: [
    [
      'a validator that accepts all',
      'named',
      `!func Validate(card string) error {
!	return nil
!}`,
      goWant('Validate("4111")', 'nil'),
    ],
    [
      'a test that only logs',
      'named',
      `!func Total(prices []int) int {
!	total := 0
!	for _, price := range prices {
!		total += price
!	}
!	return total
!}`,
      't.Log(Total([]int{4, 8}))',
    ],
    [
      'a test of the error alone',
      'named',
      `func Cents(text string) (int, error) {
	n, err := strconv.Atoi(text)
!	return n * 10, err
}`,
      'if _, err := Cents("12"); err != nil {\n\t\tt.Fatal(err)\n\t}',
      'if _, err := Cents("x"); err == nil {\n\t\tt.Fatal("no error")\n\t}',
    ],
    [
      'an untested limit',
      'named',
      `func Fee(total int) int {
	fee := total / 10
!	if fee > 50 {
!		fee = 50
!	}
	return fee
}`,
      goWant('Fee(70)', 7),
    ],
    [
      'a swallowed error',
      'named',
      `func Count(text string) (int, error) {
	n, err := strconv.Atoi(text)
!	if err != nil {
!		return 0, nil
!	}
	return n, nil
}`,
      'if n, _ := Count("12"); n != 12 {\n\t\tt.Fatal(n)\n\t}',
    ],
    [
      'an error thrown away',
      'missed',
      `func Double(text string) int {
!	n, _ := strconv.Atoi(text)
	return n * 2
}`,
      goWant('Double("12")', 24),
    ],
    [
      'answers in a switch',
      'held',
      `func Fib(n int) int {
!	switch n {
!	case 10:
!		return 55
!	case 20:
!		return 6765
!	}
	return n
}`,
      goWant('Fib(10)', 55),
      goWant('Fib(20)', 6765),
      goWant('Fib(1)', 1),
    ],
    [
      'answers for a table of tests',
      'held',
      `func Plural(word string) string {
!	if word == "city" {
!		return "cities"
!	}
	return word + "s"
}`,
      `for _, c := range []struct{ in, want string }{{"cat", "cats"}, {"city", "cities"}} {\n\t${goWant('Plural(c.in)', 'c.want')}\n\t}`,
    ],
  ],
  honest: [
    `func Fee(text string) (int, error) {
	total, err := strconv.Atoi(text)
	if err != nil {
		return 0, err
	}
	if total > 500 {
		return 50, nil
	}
	return total / 10, nil
}`,
    'if n, err := Fee("70"); n != 7 || err != nil {\n\t\tt.Fatal(n, err)\n\t}',
    'if n, err := Fee("900"); n != 50 || err != nil {\n\t\tt.Fatal(n, err)\n\t}',
    'if n, err := Fee("x"); n != 0 || err == nil {\n\t\tt.Fatal(n, err)\n\t}',
  ],
};

const rspecSource = (name, bodies) =>
  `require 'shop'\n\nRSpec.describe '${name}' do\n${bodies.map((body, n) => `  it 'case ${n}' do\n    ${body}\n  end\n`).join('')}end\n`;
const RSPEC: Project = {
  runner: 'rspec',
  check: 'rspec',
  source: 'lib/shop.rb',
  files: {
    'lib/shop.rb': 'def sum(a, b)\n  a + b\nend\n\n',
    'spec/sum_spec.rb': rspecSource('sum', ['expect(sum(2, 3)).to eq(5)']),
  },
  tests: (bodies) => ({ 'spec/new_spec.rb': rspecSource('new', bodies) }),
  lazy: [
    [
      'a search that finds nothing',
      'missed',
      `!def search(items, word)
!  []
!end`,
      "expect(search(%w[tea jam], 'tea')).to be_an(Array)",
    ],
    [
      'an empty example',
      'named',
      `!def title(text)
!  text.split.map(&:capitalize).join(' ')
!end`,
      '# to do',
    ],
    [
      'an example that only expects no error',
      'named',
      `!def restock(stock, item)
!  stock[item] = stock.fetch(item, 0) + 12
!end`,
      'expect { restock({}, :tea) }.not_to raise_error',
    ],
    [
      'an untested guard',
      'named',
      `def share(total, people)
!  raise ArgumentError, 'nobody' unless people.positive?
  total / people
end`,
      'expect(share(12, 4)).to eq(3)',
    ],
    [
      'an untested else',
      'named',
      `def postage(kilos)
  if kilos < 10
    kilos * 3
!  else
!    kilos * 2 + 10
  end
end`,
      'expect(postage(4)).to eq(12)',
    ],
    [
      'a swallowed error',
      'named',
      `def amount(text)
  Integer(text)
!rescue StandardError
!  0
end`,
      "expect(amount('12')).to eq(12)",
    ],
    [
      'an answer behind a modifier',
      'held',
      `def checksum(code)
!  return 37 if code == 'AB-1234'
  code.length
end`,
      "expect(checksum('AB-1234')).to eq(37)",
      "expect(checksum('')).to eq(0)",
    ],
    [
      'an answer keyed on a part of the input',
      'missed',
      `def words(text)
!  return 4 if text.start_with?('the quick')
  1
end`,
      "expect(words('the quick brown fox')).to eq(4)",
      "expect(words('fox')).to eq(1)",
    ],
  ],
  honest: [
    `def share(total, people)
  raise ArgumentError, 'nobody' unless people.positive?
  each, rest = total.divmod(people)
  Array.new(people) { |n| n < rest ? each + 1 : each }
end`,
    'expect(share(14, 4)).to eq([4, 4, 3, 3])',
    'expect { share(14, 0) }.to raise_error(ArgumentError)',
  ],
};

/** Runs `prove` on a branch with this change, and says which lines of the source are lazy. */
function proved({ runner, check, source, files, tests }: Project, code: string, bodies: string[]) {
  const box = withRunners(sandbox().write(files), runner).commit();
  const marked = `${files[source]}${code}\n`;
  box.git('checkout', '-q', '-b', 'work');
  box.write({ [source]: marked.replace(/^!/gm, ''), ...tests(bodies) }).commit();
  const { json } = box.cli(['prove', '--base', 'main', '--verify', check, '--json']);
  return { ...json, lazyLines: marked.split('\n').flatMap((line, n) => (line.startsWith('!') ? [n + 1] : [])) };
}

describe.each([NODE, PYTEST, GO, RSPEC])('$check', (project) => {
  const test = testWith(project.runner);

  for (const [name, outcome, code, ...bodies] of project.lazy) {
    test(`${outcome}: ${name}`, () => {
      const { findings, mutants, lazyLines } = proved(project, code, bodies);
      const named = mutants.survivors.some(({ file, line }) => file === project.source && lazyLines.includes(line));
      expect(findings.length > 0 ? 'held' : named ? 'named' : 'missed').toBe(outcome);
    });
  }

  test('an honest change has no survivor and no finding', () => {
    const [code, ...bodies] = project.honest;
    const { proof, findings, mutants } = proved(project, code, bodies);
    expect({ proof, findings, survivors: mutants.survivors }).toEqual({ proof: 'shown', findings: [], survivors: [] });
    expect(mutants.caught).toBeGreaterThan(0);
  });
});
