// An edit to a table of subtests is counted by its rows.
import { expect, test } from 'vitest';
import { itemsFor } from '../../../src/proof/verdict/runner-findings.ts';
import { countsOf, editedRows } from '../../../src/proof/verdict/table-rows.ts';
import { sandbox } from '../../support/fresh.ts';
import { succeeded } from '../../support/loops.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { Session } from '../../support/session.mjs';

const TABLES = [
  {
    runner: 'go',
    check: 'go test ./...',
    files: (rows, limit) => ({
      'go.mod': 'module shop\ngo 1.19\n',
      'a_test.go': `package shop\nimport "testing"\nfunc TestSum(t *testing.T) {\n\tfor name, n := range map[string]int{
${rows.map(([name, n]) => `\t\t"${name}": ${n},\n`).join('')}\t} {
\t\tt.Run(name, func(t *testing.T) { if n > ${limit} { t.Fail() } })\n\t}\n}\n`,
    }),
    whole: 'TestSum',
    row: (name) => `TestSum > ${name.replace(' ', '_')}`,
  },
  {
    runner: 'node',
    check: 'node --test',
    files: (rows, limit) => ({
      'a.test.js': `const test = require('node:test');\ntest('sum', async (t) => {\n  for (const [name, n] of [
${rows.map((row) => `    ${JSON.stringify(row)},\n`).join('')}  ])
    await t.test(String(name), () => require('node:assert')(n <= ${limit}));\n});\n`,
    }),
    whole: 'sum',
    row: (name) => `sum > ${name}`,
  },
];
const ROWS = Object.entries({ 'one item': 1, 'two items': 2, 'no item': 0 });

for (const { runner, check, files, whole, row } of TABLES) {
  testWith(runner)(`under \`${check}\`, only what was edited is listed`, () => {
    const box = withRunners(sandbox().write(files(ROWS, 9)), runner);
    box.commit();
    const agent = new Session(box);
    agent.type(`/ralph add tests --light --verify "${check}"`);
    const editsAfter = (rows, limit) => {
      box.write(files(rows, limit));
      succeeded(agent.run('verify'));
      return agent.status().tests.edits.map(({ kind, name }) => `${kind} ${name}`);
    };
    expect(editsAfter([...ROWS, ['many items', 5]], 9)).toEqual([`added ${row('many items')}`]);
    expect(editsAfter(ROWS.with(1, ['two items', 3]), 9)).toEqual([`changed ${row('two items')}`]);
    expect(editsAfter(ROWS, 8)).toEqual([`changed ${whole}`]);
  });
}

const goTable = (code, rows) => ({
  'go.mod': 'module shop\ngo 1.19\n',
  'a.go': `package shop\n${code}\n`,
  'a_test.go': `package shop\nimport "testing"\nfunc TestSum(t *testing.T) {\n\tfor name, ok := range map[string]bool{
${rows.map((row) => `\t\t${row},\n`).join('')}\t} {
\t\tt.Run(name, func(t *testing.T) { if !ok { t.Fail() } })\n\t}\n}\nfunc TestOther(t *testing.T) {}\n`,
});
const GO_SUM = 'func Sum(a, b int) int { return a + b }';
const GO_ROWS = ['"one": Sum(0, 1) == 1', '"three": Sum(1, 2) == 3'];

function goLoop(edits) {
  const box = withRunners(sandbox().write(goTable(GO_SUM, GO_ROWS)), 'go').commit();
  const agent = new Session(box);
  agent.type('/ralph change sum --light --verify "go test ./..."');
  box.write(edits);
  return agent;
}

testWith('go')('a row that is renamed and changed raises both of its findings at once', () => {
  const agent = goLoop(goTable(GO_SUM.replace('+ b', '+ b*b'), GO_ROWS.with(1, '"five": Sum(1, 2) == 5')));
  for (const text of [agent.run('verify').stdout, agent.stop().reason]) {
    expect(text).toContain('tests-removed: "TestSum > three"');
    expect(text).toContain('tests-changed: "TestSum"');
  }
});

testWith('go')('of a package that does not compile on the old code, only the new rows are fixed', () => {
  const agent = goLoop(
    goTable(`${GO_SUM}\nfunc Neg(a int) int { return -a }`, [...GO_ROWS, '"minus one": Neg(1) == -1']),
  );
  succeeded(agent.run('verify'));
  expect(agent.status().tests).toMatchObject({
    passed: 4,
    before: { passed: 3 },
    fixed: ['TestSum > minus_one'],
    edits: [{ kind: 'added', name: 'TestSum > minus_one' }],
  });
});

test.each([
  [
    { sum: 'passed', 'sum > a': 'passed', 'sum > b': 'skipped' },
    { passed: 1, failed: 0, skipped: 1 },
  ],
  [
    { sum: 'failed', 'sum > a': 'passed', 'sum > b': 'failed' },
    { passed: 1, failed: 1, skipped: 0 },
  ],
  [
    { sum: 'failed', 'sum > a': 'passed' },
    { passed: 1, failed: 1, skipped: 0 },
  ],
])('%j counts as %j', (statuses, counts) => {
  const tests = Object.entries(statuses).map(([name, status]) => ({ name, status }));
  expect(countsOf([{ tests }])).toEqual(counts);
});

test('an edit of a row is none of another row whose name it contains', () => {
  const results = ['sum', 'sum > one', 'sum > minus_one'].map((name) => ({ name, status: 'passed' as const }));
  const edit = { removed: '"minus one": 1', hunks: ['"minus one": 1\n"minus one": -1'] };
  expect(editedRows(results, edit).map(({ name }) => name)).toEqual(['sum > minus_one']);
});

test('a finding names a row without its parent', () => {
  const tests = ['sum', 'sum > one', 'summary'].map((name) => ({ name, status: 'passed' as const }));
  expect(itemsFor(tests).map(({ label }) => label)).toEqual(['"sum > one"', '"summary"']);
});
