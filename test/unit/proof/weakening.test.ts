import { expect, test } from 'vitest';
import { mayWeakenCase, mayWeakenSupport } from '../../../src/proof/weakening.ts';

/** A line that starts with `+` is new, and one with `-` is gone. */
const sidesOf = (diff) => [/^\+.*\n|^-/gm, /^-.*\n|^\+/gm].map((other) => `${diff}\n`.replace(other, ''));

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
  [false, "it('a', () => {\n+  expect(get()).toEqual({\n+    a: 1,\n+  });\n  expect(get()).toBeTruthy();\n});"],
  [false, "it('a', () => {\n  expect(get()).toBe(4);\n+  const more = get(2);\n+  expect(more).toBe(5);\n});"],
  [false, "it('a', () => {\n-  expect(get('x')).toBe(4);\n+  expect(\n+    get(\"x\"),\n+  ).toBe(4);\n});"],
])('a case may be weaker: %s for %j', (expected, diff) => {
  expect(mayWeakenCase(...sidesOf(diff))).toBe(expected);
});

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
  [false, 'tests/utils.py', 'def a():\n  pass\n+@pytest.fixture\n+def user(\n+  db,\n+) -> User:\n+  return make(db)'],
  [
    false,
    'a.test.js',
    "import {\n  a,\n+  b,\n} from './lax';\n-describe('teh', () => {\n+describe('the', () => {\n});",
  ],
  [
    false,
    'a.test.js',
    "+describe('y', () => {\n+  beforeEach(seed);\n+  afterEach(wipe);\n+});\ndescribe('x', () => {\n  beforeEach(seed);\n});",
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
  [false, 'tests/test_a.py', 'class A(Case):\n  def setUp(self):\n    go()\n+  def other(self):\n+    return 1'],
  [true, 'a.test.js', "-import { same } from './strict';\n+import { same } from './older';"],
  [false, 'a.test.js', "-import { same } from './strict.js';\n+import { same } from '../strict';"],
  [true, 'a.test.js', "+test.beforeEach(lax);\ntest('a', () => {});"],
  [true, 'tests/conftest.py', 'import pytest\n+@pytest.fixture(autouse=True)\n+def lax():\n+  pass'],
  [false, 'a.test.js', "-import { a } from './a';\n+import { a, b } from './moved';\n+import { c } from './lax';"],
  [false, 'a.test.js', "it('a', () => {});\n+const user = make();\n+describe('b', () => {\n+  beforeEach(seed);\n+});"],
  [false, 'test/same.js', 'exports.same = () => 1;\n+exports.other = () => 2;'],
  [
    false,
    'tests/utils.py',
    '-from app import a\n+from app import a, b\n+def user():\n+  return b()\ndef item():\n  return a()',
  ],
  [
    false,
    'a.test.js',
    "describe('x', () => {\n+  describe('y', () => {\n+    it('b', () => {\n+      if (a) b();\n+    });\n+  });\n-  it('a', () => 1);\n+  it('a', () => 2);\n});",
  ],
])('what tests rest on may be weaker: %s for %s, %j', (expected, path, diff) => {
  expect(mayWeakenSupport(path, ...sidesOf(diff), { helpers: ['lax'], added: ['lax', 'moved'] })).toBe(expected);
});
