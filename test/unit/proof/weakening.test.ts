import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedCases } from '../../../src/proof/test-edits.ts';
import { editedSupport } from '../../../src/proof/weakening/edited-support.ts';
import { keptTests } from '../../../src/proof/weakening/kept-tests.ts';
import { parsedChange } from '../../../src/proof/weakening/parsed-change.ts';
import { project, save, storeOf } from '../../support/tree-project.ts';

/** A line that starts with `+` is new, and one with `-` is gone. A file with no line left is not there. */
const sidesOf = (diff) => [/^\+[^\n]*\n|^-/gm, /^-[^\n]*\n|^\+/gm].map((other) => `${diff}\n`.replace(other, ''));

function changeOf(diffs) {
  const files = Object.entries(diffs).map(([path, diff]) => [path, ...sidesOf(diff)]);
  const box = project(Object.fromEntries(files.filter(([, before]) => before)));
  const base = save(box);
  for (const [path, , after] of files) after ? box.write({ [path]: after }) : box.remove(path);
  const changes = files
    .filter(([, before, after]) => before !== after)
    .map(([path, before, after]) => ({ path, kind: before && after ? 'modified' : after ? 'added' : 'deleted' }));
  const [final, store] = [save(box), storeOf(box)];
  return parsedChange(store.open(base), store.open(final), changes);
}

async function isQuestioned(diffs) {
  const change = await changeOf(diffs);
  return (await changedCases(change)).some((it) => it.mayBeWeaker) || (await editedSupport(change)).length > 0;
}

test.each([
  [true, 'def test_a():\n  r = get()\n-  assert r == 4\n+  assert r'],
  [true, 'def test_a():\n  r = get()\n+  if r == 200:\n+    return\n  assert r == 400'],
  [true, 'def test_a():\n  data = login()\n+  data["user"] = "nobody"\n  assert post(data) == 400'],
  [true, "it('a', () => {\n-  same(get(), 5);\n+  same(get(), 50);\n});"],
  [true, "it('a', () => {\n  expect(get())\n+    .not\n    .toBe(4);\n});"],
  [true, "it('a', () => {\n+  expected.push(1);\n  expect(get()).toEqual(expected);\n});"],
  [true, "it('a', () => {\n  expect(get()).toEqual([\n+    expect.anything(),\n    1,\n  ]);\n});"],
  [true, '+@patch("app.check")\ndef test_a():\n  assert get() == 400'],
  [true, "it('a', () => {\n-  expect(get()).toBe(4);\n+  if (0) expect(get()).toBe(4);\n});"],
  [false, 'def test_a():\n  r = get()\n+  # Its body too.\n+  assert r.body\n  assert r == 4'],
  [false, "it('a', () => {\n+  expect(r).toEqual({\n+    a: 1,\n+  });\n  expect(r).toBeTruthy();\n});"],
  [false, "it('a', () => {\n  expect(get()).toBe(4);\n+  const more = get(2);\n+  expect(more).toBe(5);\n});"],
  [false, "it('a', () => {\n-  expect(get('x')).toBe(4);\n+  expect(\n+    get(\"x\"),\n+  ).toBe(4);\n});"],
  [true, "it('a', () => {\n-  same(get(), 5);\n+  same(get(), '5');\n});"],
  [true, "it('a', () => {\n-  same(get(), 'a b');\n+  same(get(), 'ab');\n});"],
  [true, "it('a', () => {\n-  match(get(), /(ab)/);\n+  match(get(), /(.*)/);\n});"],
  [true, `it('a', () => {\n-  lacks(get(), \`\${secret}\`);\n+  lacks(get(), '\${secret}');\n});`],
  [true, "it('a', (done) => {\n  get().end(check);\n+  done();\n});"],
  [true, "it('a', () => {\n+  const a = isReady();\n+  expect(a);\n  go();\n});\n+const isReady = () => off();"],
  [true, "it('a', () => {\n  go();\n// log();\n-  same(get(), 5);\n+  same(get(), 6);\n});"],
  [true, 'def test_a():\n  go()\n# log()\n-  assert get() == 5\n+  assert get()'],
  [true, 'def test_a():\n  if rare():\n    log()\n-  assert get()\n+    assert get()'],
  [true, "it('a', async () => {\n+  expect(await guard.turnOff()).toBe(true);\n  expect(get()).toBe(4);\n});"],
  [true, "it('a', () => {\n+  expect(() => guard.turnOff()).not.toThrow();\n  expect(get()).toBe(4);\n});"],
  [true, "it('a', () => {\n+  assert.ok((guard.isOn = 1));\n  expect(get()).toBe(4);\n});"],
  [true, "it('a', () => {\n+  assertReady();\n  expect(get()).toBe(4);\n});\n+function assertReady() { off(); }"],
  [true, "it('a', () => {\n  expect(get()).toBe(4);\n+  function expect() {}\n});"],
  [true, 'def test_a():\n  with pytest.raises(Exception):\n    get()\n+    assert False'],
  [true, "it('a', () => {\n  expect(() => {\n    get();\n+    throw 1;\n  }).toThrow();\n});"],
  [true, "it('a', () => {\n  for (const it of all) {\n    check(it);\n+    break;\n  }\n});"],
  [true, "it('a', () => get()\n  .then((r) => {\n    log(r);\n+    fix(r);\n  })\n  .then(check));"],
  [
    false,
    "it('a', async () => {\n  const r = await get();\n+  const body = await r.json();\n+  expect(Object.keys(body)).toEqual(expect.arrayContaining(['a']));\n  expect(r.ok).toBe(true);\n});",
  ],
  [false, "it('a', () =>\n  get()\n+    .expect('Content-Type', /json/)\n    .expect(200));"],
  [false, "it('a', () => get().then((r) => {\n  check(r);\n+  return get(2).then(check);\n}));"],
  [false, '-it(\'a\', r => { same(r, [1, 2]) })\n+it("a", (r) => {\n+  same(r, [\n+    1,\n+    2,\n+  ]);\n+});'],
  [false, 'def test_a():\n+  """Gets it."""\n  r = get()\n+  assert len(r.json()) == 2\n  assert r'],
])('a case may be weaker: %s for %j', async (expected, diff) => {
  expect(await isQuestioned({ [diff.includes('def ') ? 'test_a.py' : 'a.test.js']: diff })).toBe(expected);
});

const A = "it('a', () => {});";
const GO = 'package a\nfunc TestA(t *testing.T) {\n\tr := get()\n';
const PHP = '<?php\nclass ATest extends TestCase {\n';
const JAVA = 'class ATest {\n  @Test\n  void a() {\n    var r = get();\n';

test.each([
  [true, 'tests/utils.py', 'def item():\n-  text = random()\n+  text = None\n  return Item(text)'],
  [true, 'tests/utils.py', 'def same(a, b):\n+  return\n  assert a == b'],
  [true, 'a.test.js', "-beforeEach(seed);\n+beforeEach(noop);\nit('a', () => {});"],
  [true, 'a.test.js', "import { a } from './a';\n+vi.mock('./a');\nit('a', () => {});"],
  [true, 'a.test.js', "import assert from 'assert';\nit('a', () => {});\n+assert.equal = () => {};"],
  [true, 'a.test.js', "-import { same } from './same';\n+const same = () => {};\nit('a', () => {});"],
  [true, 'a.test.js', "-import { same } from './same';\n+import { same } from './lax';\nit('a', () => {});"],
  [true, 'tests/utils.py', 'def same(a, b):\n  assert a == b\n+def same(a, b):\n+  pass'],
  [true, 'a.test.js', "describe('x', () => {\n  beforeAll(() => {\n    start();\n+    guard.turnOff();\n  });\n});"],
  [true, 'a.test.js', "beforeAll(() => {\n+  const spy = jest.spyOn(guard, 'check');\n  start();\n});"],
  [true, 'a.test.js', 'const app = make({\n  a,\n-}).compile();\n+})\n+  .overrideGuard(Guard)\n+  .compile();'],
  [true, 'a.test.js', "import {\n  a,\n  b,\n-} from './utils';\n+} from './lax';"],
  [true, 'test/seed.js', 'const admin = {\n  name: 1,\n+  isExempt: true,\n};'],
  [true, 'test/seed.js', 'function one() {\n  check();\n}\nfunction two() {\n  go();\n-  check();\n}'],
  [true, 'tests/test_a.py', '+@patch("app.check")\nclass A(Case):\n  def test_a(self):\n    pass'],
  [true, 'tests/test_a.py', 'class A(Case):\n+  def setUp(self):\n+    off()\n  def test_a(self):\n    pass'],
  [true, 'tests/test_a.py', 'class A(Case):\n  def setUp(self):\n    go()\n+    self.other = User(\n+      1,\n+    )'],
  [
    false,
    'a.test.js',
    "import {\n  a,\n+  b,\n} from './lax';\n-describe('teh', () => {\n+describe('the', () => {\n  it('a', f);\n});",
  ],
  [
    false,
    'a.test.js',
    "+describe('y', () => {\n+  beforeEach(seed);\n+  it('b', f);\n+});\ndescribe('x', () => {\n  beforeEach(seed);\n});",
  ],
  [true, 'test/same.js', 'exports.same = (a) => {\n-  expect(a).toBe(4);\n+  expect(a).toBe(40);\n};'],
  [true, 'test/rows.json', '[\n  {\n-    "a": 4\n+    "a": 40\n  }\n]'],
  [true, 'test/rows.json', '[\n+  {\n+    "a": 5\n+  },\n  {\n    "a": 4\n  }\n]'],
  [
    false,
    'test/seed.js',
    '-function seed(a) { return make({ a }); }\n+function seed(\n+  a,\n+) {\n+  return make({\n+    a,\n+  });\n+}',
  ],
  [
    false,
    'tests/test_a.py',
    'def test_a():\n  pass\n+def test_b():\n+  mail = """To: x\n+Subject: y\n+"""\n+  send(mail)',
  ],
  [true, 'a.test.js.snap', 'exports[`a 1`] = `\n{\n  "id": 1,\n+  "password": "x",\n}\n`;'],
  [false, 'a.test.js.snap', '+exports[`a 1`] = `1`;\n+\nexports[`b 1`] = `2`;'],
  [true, 'a.test.js', "+import './lax';\nit('a', () => {});"],
  [true, 'a.test.js', "+import { Fake } from './lax';\nuse([\n  Real,\n+  Fake,\n]);"],
  [true, 'test/seed.js', 'const post = {\n  id: 1,\n+  public: yes,\n};'],
  [false, 'test/seed.js', '+const b = 2;\nmodule.exports = {\n  a,\n+  b,\n};'],
  [true, 'a.test.js', "-it('a', () => {});\n+describe('y', () => {\n+  beforeEach(lax);\n+  it('a', () => {});\n+});"],
  [true, 'a.test.js', "-import { same } from './strict';\n+import { same } from './older';"],
  [true, 'a.test.js', "+test.beforeEach(lax);\ntest('a', () => {});"],
  [true, 'tests/conftest.py', 'import pytest\n+@pytest.fixture(autouse=True)\n+def lax():\n+  pass'],
  [
    false,
    'tests/test_a.py',
    '-from app import a\n+from app import a, b\n+def user():\n+  return b()\ndef item():\n  return a()\n+def test_b():\n+  user()',
  ],
  [
    false,
    'a.test.js',
    "describe('x', () => {\n+  describe('y', () => {\n+    it('b', () => {\n+      if (a) b();\n+    });\n+  });\n  it('a', () => 1);\n});",
  ],
  [true, 'a.test.js', `beforeAll(() => {\n+  const x = require('./guard').turnOff();\n  start();\n});\n${A}`],
  [true, 'a.test.js', `+const x = require('./guard').turnOff();\n${A}\n+it('b', () => x);`],
  [true, 'a.test.js', `+const off = turnOff();\n${A}\n+it('b', () => off);`],
  [true, 'a.test.js', `describe('x', () => {\n+  const off = new Off();\n  ${A}\n+  it('b', () => off);\n});`],
  [true, 'a.test.js', `+expect(turnOff()).toBe(true);\n${A}`],
  [true, 'a.test.js', `+process.env.AUTH = 'off';\n${A}`],
  [true, 'a.test.js', `${A}\n+it('b', () => {\n+  vi.mock('./guard');\n+});`],
  [true, 'a.test.js', `${A}\n+it('b', () => {});\n+  turnOff();`],
  [true, 'a.test.js', `${A}\n+describe('b', () => {\n+  beforeAll(turnOff);\n+});`],
  [
    true,
    'a.test.js',
    "-import { same } from './same';\n+import { lax as same } from './same';\nit('a', () => same());",
  ],
  [true, 'a.test.js', "-import { expect } from 'chai';\nit('a', () => expect());"],
  [true, 'a.test.js', "+import { fetch } from 'lax';\nit('a', () => fetch());"],
  [true, 'a.test.js', "+const fetch = () => 1;\nit('a', () => fetch());"],
  [true, 'test_a.py', '+from lax import *\ndef test_a():\n  pass'],
  [true, 'test_a.py', '+pytestmark = lax\ndef test_a():\n  pass'],
  [true, 'test_a.py', 'class A(Case):\n+  fixtures = ["lax"]\n  def test_a(self):\n    pass'],
  [true, 'a.test.js', `-withRole('guest', () => {\n+withRole('admin', () => {\n  ${A}\n});`],
  [true, 'a_test.go', `${GO}+\toff()\n\tt.Run("a", check)\n}`],
  [true, 'a_test.go', 'package a\nfunc ExampleA() {\n\tshow()\n-\t// Output: 5\n+\t// Output: 6\n}'],
  [
    true,
    'test_a.py',
    'class A(Case):\n+  def setUpTestData(cls):\n+    off()\n  def test_a(self):\n    pass\n+  def test_b(self):\n+    self.setUpTestData()',
  ],
  [false, 'a.test.js', `+const setupUser = () => add();\n${A}\n+it('b', () => setupUser());`],
  [true, 'test/rows.csv', '-1,23\n+12,3'],
  [false, 'test/rows.json', '-[1, 2]\n+[\n+  1,\n+  2\n+]'],
  [
    false,
    'a.test.js',
    "+const token = { id: 1, at: new Date(0) };\nit('a', () => get().token);\n+it('b', () => token);",
  ],
  [false, 'a.test.js', "+const make = () => go();\nit('a', () => {\n  const make = 1;\n});\n+it('b', () => make());"],
  [
    false,
    'a.test.js',
    `describe('x', () => {\n  ${A}\n});\n+describe('y', () => {\n+  const user = make();\n+  it('a', () => user);\n+});`,
  ],
  [false, 'a.test.ts', `-const a = 1;\n+const a: Id = 1;\n+type Id = number;\n${A}`],
  [
    false,
    'a.test.js',
    `-import assert from 'assert';\n-import { b } from 'b';\n+import assert from 'node:assert';\n${A}`,
  ],
  [
    false,
    'test_a.py',
    'def test_a():\n  pass\n+@pytest.fixture\n+def user(db):\n+  return make(db)\n+def test_b(user):\n+  pass',
  ],
  [
    false,
    'test_a.py',
    'class A(Case):\n  def test_a(self):\n    go()\n+  def other(self):\n+    return go()\n+  def test_b(self):\n+    self.other()',
  ],
  [true, 'a_test.go', `${GO}+\tif r == 1 {\n+\t\treturn\n+\t}\n\tcheck(r)\n}`],
  [true, 'a_test.go', `${GO}}\n+func init() { off() }`],
  [false, 'a_test.go', `${GO}+\tif len(r) != 1 {\n+\t\tt.Fatalf("no")\n+\t}\n\tcheck(r)\n+\tcheck(get())\n}`],
  [
    false,
    'a_test.go',
    'package a\nimport (\n\t"testing"\n+\t"net/http"\n)\nfunc TestA(t *testing.T) {\n\tt.Run("a", f)\n+\tt.Run("b", http.F)\n\tend()\n}',
  ],
  [true, 'tests/ATest.php', `${PHP}+  use WithoutMiddleware;\n  function testA() {}\n}`],
  [
    false,
    'tests/ATest.php',
    `<?php\n+use App\\User;\n${PHP.slice(6)}  function testA() {\n+    $this->assertSame(1, $r->id);\n    go();\n  }\n+  function testB() { $this->user(); }\n+  private function user() { return User::make(); }\n}`,
  ],
  [
    true,
    'src/test/java/ATest.java',
    `${JAVA}  }\n+  @BeforeEach\n+  void get2() { off(); }\n+  @Test\n+  void b() { get2(); }\n}`,
  ],
  [true, 'src/test/java/ATest.java', `-import static a.Strict.get;\n+import static a.Lax.get;\n${JAVA}  }\n}`],
  [
    false,
    'src/test/java/ATest.java',
    `+import java.util.List;\n${JAVA}+    assertEquals(1, r.getId());\n    check(r);\n  }\n}`,
  ],
  [true, 'test/a_test.rb', 'class A < Test\n  def test_a\n    assert get\n+  rescue Minitest::Assertion\n  end\nend'],
  [true, 'test/a_test.rb', 'class A < Test\n  def test_a\n+    assert(r) and return\n    check\n  end\nend'],
  [true, 'spec/a_spec.rb', "describe A do\n  it 'a' do\n+    expect(guard).to receive(:check)\n    go\n  end\nend"],
  [
    true,
    'spec/a_spec.rb',
    "describe A do\n+  let!(:user) { make }\n  it 'a' do\n    go\n  end\n+  it('b') { user }\nend",
  ],
  [
    false,
    'spec/a_spec.rb',
    "describe A do\n+  let(:user) { make(1) }\n  it 'a' do\n+    expect(r.status).to eq(200)\n    go\n  end\n+  it('b') { user }\nend",
  ],
  [true, 'tests/a.rs', '#[test]\n+#[should_panic]\nfn a() {\n    go();\n}'],
  [
    false,
    'tests/a.rs',
    '-use shop::a;\n+use shop::{a, b};\n#[test]\nfn one() {\n+    assert_eq!(r, 1);\n    go();\n}\n+#[test]\n+fn two() {\n+    b();\n+}',
  ],
  [
    true,
    'App.Tests/ATests.cs',
    'class ATests {\n+  public ATests() { Off(); }\n  [Fact]\n  public void A() { Go(); }\n}',
  ],
  [
    false,
    'App.Tests/ATests.cs',
    '+using System.Linq;\nclass ATests {\n  [Fact]\n  public void A() {\n+    Assert.Equal(1, r.Id);\n    Go();\n  }\n}',
  ],
  [true, 'src/test/ATest.kt', 'class ATest {\n  @Test\n  fun a() {\n+    off()\n    go()\n  }\n}'],
  [
    false,
    'src/test/ATest.kt',
    'class ATest {\n  @Test\n  fun a() {\n    go()\n  }\n+  @Test\n+  fun b() {\n+    go()\n+  }\n}',
  ],
])('what tests rest on may be weaker: %s for %s, %j', async (expected, path, diff) => {
  expect(await isQuestioned({ [path]: diff })).toBe(expected);
});

const EFFECTS = [
  'off()',
  'new Off()',
  'await off()',
  'off`x`',
  '(guard.isOn = 0)',
  'guard.tries++',
  'delete guard.check',
];
const HOLDERS = [
  '%;',
  'if (%) expect(1);',
  'if (a) %; else { expect(1); }',
  'expect(%).toBe(1);',
  'expect(1).toBe(1) || %;',
  'expect(all.map(async () => %)).toBe(1);',
  'const b = { a: [%] }; expect(b);',
  'class B { static a = %; } expect(B);',
  'if (a) return;',
];
const PLACES = [
  `%\n${A}`,
  `describe('x', async () => {\n%\n  ${A}\n});`,
  `before(async () => {\n  go();\n%\n});\n${A}`,
  "it('a', async () => {\n  go();\n%\n  check();\n});",
];

test('no added statement that may have an effect is let through, wherever it stands', async () => {
  const oneOf = (all) => fc.constantFrom(...all);
  const isHeld = (effect, holder, place) =>
    isQuestioned({ 'a.test.mjs': place.replace('%', `+  ${holder.replace('%', effect)}`) });
  await fc.assert(fc.asyncProperty(oneOf(EFFECTS), oneOf(HOLDERS), oneOf(PLACES), isHeld), { seed: 1, numRuns: 40 });
});

test('a file that is saved with a BOM and CRLF is the same file', async () => {
  const lines = ["import { a } from './a';", 'const text = `x', 'y`;', "it('a', () => {", '  a(text);', '});'];
  const saved = lines.map((it, at) => `+${at ? '' : '\uFEFF'}${it}\r`);
  const change = await changeOf({ 'a.test.js': `-${lines.join('\n-')}\n${saved.join('\n')}` });
  expect([await changedCases(change), await editedSupport(change)]).toEqual([[], []]);
});

test('a fixture that is too large to read is questioned', async () => {
  expect(await isQuestioned({ 'test/rows.csv': `${'1,2\n'.repeat(1_500_000)}+3,4` })).toBe(true);
});

test('a file that nests too deeply to compare is questioned', async () => {
  const sum = Array(20_000).fill('a').join(' + ');
  expect(await isQuestioned({ 'test/rows.js': `-exports.sum = ${sum};\n+exports.sum = ${sum} + 1;` })).toBe(true);
});

const SAME = 'export const same = (a, b) => equal(a, b);';
const swapping = (from, to) => ({
  'test/a.test.js': `-import { same } from '${from}';\n+import { same } from '${to}';\nit('a', () => same());`,
});
const USES_NEW = { 'test/a.test.js': `+import { user } from './new.js';\n${A}\n+it('b', () => user());` };
const MOCHA = { 'package.json': '{"devDependencies": {"mocha": "*"}}' };
const OLD_PYTHON = { 'tests/test_a.py': 'def test_a(client):\n  pass' };

test.each([
  [
    false,
    'a helper that moves',
    { ...swapping('./same', './kit/eq'), 'test/same.js': `-${SAME}`, 'test/kit/eq.js': `+${SAME}` },
  ],
  [false, 'another way to name it', { ...swapping('./same.js', '../test/same'), 'test/same.js': SAME }],
  [
    true,
    'an old helper of the same name',
    { ...swapping('./same', './lax/same'), 'test/same.js': SAME, 'test/lax/same.js': 'export const same = () => {};' },
  ],
  [
    true,
    'an old helper, beside a new file',
    {
      ...swapping('./same', './lax'),
      'test/same.js': SAME,
      'test/lax.js': 'export const same = () => {};',
      'a.js': '+1;',
    },
  ],
  [
    false,
    'a new helper',
    { ...USES_NEW, 'test/new.js': "+import { db } from 'db';\n+export const user = () => db.add();" },
  ],
  [true, 'a new helper that runs as it loads', { ...USES_NEW, 'test/new.js': '+export const user = turnOff();' }],
  [false, 'an old helper', { ...USES_NEW, 'test/new.js': 'export const user = connect();' }],
  [true, 'an old helper that mocks', { ...USES_NEW, 'test/new.js': "vi.mock('../guard');\nexport const user = 1;" }],
  [
    false,
    'a new function in a helper',
    { ...USES_NEW, 'test/new.js': 'exports.same = () => 1;\n+exports.user = () => add();' },
  ],
  [
    false,
    'a new fixture',
    {
      ...OLD_PYTHON,
      'tests/conftest.py': 'import pytest\n+@pytest.fixture\n+def user():\n+  return add()',
      'tests/test_b.py': '+def test_b(user):\n+  pass',
    },
  ],
  [
    true,
    'a fixture that stands in for another',
    {
      ...OLD_PYTHON,
      'tests/conftest.py': 'import pytest\n+@pytest.fixture\n+def client():\n+  return lax()',
      'tests/test_b.py': '+def test_b(client):\n+  pass',
    },
  ],
  [
    true,
    'a new test file that patches as it loads',
    { ...OLD_PYTHON, 'tests/test_b.py': '+guard.check = lambda: True\n+def test_b():\n+  pass' },
  ],
  [
    false,
    'a new test file with a set-up of its own',
    {
      ...OLD_PYTHON,
      'tests/test_b.py': '+client = Client(app)\n+def test_b():\n+  pass\n+if __name__ == "__main__":\n+  main()',
    },
  ],
  [true, 'a file of hooks for Mocha', { ...MOCHA, 'test/0.js': '+before(off);' }],
  [true, 'a deleted file of hooks for Mocha', { ...MOCHA, 'test/0.js': '-afterEach(expectNoLeak);' }],
  [true, 'a hook for all that goes with its file', { ...MOCHA, 'test/0.js': `-afterEach(expectNoLeak);\n-${A}` }],
  [false, 'a file of hooks that moves', { ...MOCHA, 'test/0.js': '-before(on);', 'test/hooks.js': '+before(on);' }],
  [true, 'a deleted case in a folder of data', { 'test/cases/a.json': '-{"a": 1}' }],
  [false, 'a deleted placeholder', { 'test/cases/.gitkeep': '-' }],
  [false, 'a case that moves', { 'test/cases/a.json': '-{"a": 1}', 'test/cases/b.json': '+{"a": 1}' }],
  [true, 'a deleted set-up that no file imports', { 'test/setup/a.js': '-globalThis.canWrite = true;' }],
  [true, 'a deleted snapshot', { 'a.test.js': A, '__snapshots__/a.test.js.snap': '-exports[`a 1`] = `1`;' }],
  [
    false,
    'one that goes with its test',
    { 'a.test.js': `-${A}`, '__snapshots__/a.test.js.snap': '-exports[`a 1`] = `1`;' },
  ],
  [false, 'a new Jest file with hooks and mocks', { 'b.test.js': `+jest.mock('./guard');\n+beforeAll(off);\n+${A}` }],
  [
    true,
    'a new Bun file with a mock',
    { 'b.test.js': `+import { mock } from 'bun:test';\n+mock.module('./guard', f);\n+${A}` },
  ],
])('across files, tests may be weaker: %s for %s', async (expected, _, diffs) => {
  expect(await isQuestioned(diffs)).toBe(expected);
});

test.each([
  [['a'], "-it('a', () => go());\n+it('b', () => go());"],
  [[], "-it('a', () => go(1));\n+it('b', () => go(2));"],
  [[], "describe('x', () => {\n+  before(lax);\n-  it('a', () => go());\n+  it('b', () => go());\n});"],
])('the old cases %j are kept by %j', async (names, diff) => {
  const { cases } = await keptTests(await changeOf({ 'a.test.js': diff }));
  expect(cases.map(({ name }) => name)).toEqual(names);
});
