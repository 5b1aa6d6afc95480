// The verdict and the plan of runs, from made-up runs. A run is written as its tests: `a+ b- c?` passes a, fails b and
// skips c. `FILE-` is a test file that did not load, and `exit N` gives an exit code that no test explains.
import { describe, expect, test } from 'vitest';
import { planRuns } from '../../../src/proof/experiments.ts';
import { compareRuns } from '../../../src/proof/verdict/compare.ts';
import { judgeFailure } from '../../../src/proof/verdict/failed-run.ts';

const STATUSES = { '+': 'passed', '-': 'failed', '?': 'skipped' };
const FILE = 'a.test.js';

function here(text, more = {}) {
  const tests = [...text.matchAll(/(\w+)([-+?])/g)].map(([, name, sign]) => {
    return { name, file: FILE, status: STATUSES[sign], ...(name === 'FILE' && { wholeFile: true }) };
  });
  const exit = /exit (\w+)/.exec(text)?.[1] ?? Number(text.includes('-'));
  const results = tests.length > 0 ? { tests } : { noResultsReason: 'no runner' };
  return { exitCode: exit === 'late' ? null : Number(exit), excerpt: '', scratch: false, ...results, ...more };
}

const copy = (text, more = {}) => here(text, { scratch: true, ...more });
const changeOf = (path) => ({ path, kind: 'modified', content: '1' });
const pastRun = (tree, run) => ({ tree, exitCode: run.exitCode, results: JSON.stringify(run), read: () => run });

/** With no `oldTests` and `newTests`, only the code changed. Unless told, the control and the second run agree. */
function verdict({ change = {}, earlier = [], complete = true, ...runs }) {
  const testSide = 'oldTests' in runs || 'newTests' in runs ? [changeOf(FILE)] : [];
  const sides = testSide.length > 0 ? {} : { oldTests: runs.final, newTests: runs.base };
  const again = (run) => run && { ...run, scratch: true };
  const onOldCode = runs.newTests ?? runs.base;
  const agreeing = onOldCode?.exitCode ? { control: again(runs.final), repeat: again(onOldCode) } : {};
  const history = [...earlier, pastRun('final', runs.final)];
  const all = [{ command: 'check', history, ...sides, ...agreeing, ...runs }];
  const nothing = { scanned: [], editedCases: [], suppressions: [], changedLines: () => '' };
  const found = compareRuns(
    'final',
    all,
    { changes: [changeOf('a.js'), ...testSide], testSide, ...nothing, ...change },
    complete,
  );
  return {
    proof: found.proof.status,
    reason: found.proof.reason,
    ...Object.fromEntries(['fixed', 'broken', 'known', 'flaky'].map((key) => [key, found[key].first])),
    findings: found.findings.map(({ kind, items }) => `${kind} ${items.map((it) => it.test ?? it.file).join()}`),
    edits: found.edits.first.map(({ kind, name }) => `${kind} ${name}`),
    cleared: found.cleared,
  };
}

describe('proof', () => {
  test.each([
    ['a red test turns green', { base: here('a- b+'), final: here('a+ b+') }, { proof: 'shown', fixed: ['a'] }],
    ['a refactor', { base: here('a+'), final: here('a+') }, { proof: 'not-shown', fixed: [] }],
    [
      'a new test that needs the change',
      { base: here('a+'), oldTests: copy('a+'), newTests: copy('a+ b-'), control: copy('a+ b+'), final: here('a+ b+') },
      { proof: 'shown', fixed: ['b'], edits: ['added b'] },
    ],
    [
      'a new test that passes on the old code',
      { base: here('a+'), oldTests: copy('a+'), newTests: copy('a+ b+'), final: here('a+ b+') },
      { proof: 'not-shown' },
    ],
    [
      'old code that does not load without a dependency that is gone',
      { base: copy('FILE-'), final: here('a+'), dependencies: { dropped: 'pad' } },
      { proof: 'unknown', fixed: [], reason: expect.stringContaining('pad') },
    ],
    [
      'a fix that drops a dependency',
      { base: copy('a-'), final: here('a+'), dependencies: { dropped: 'pad' } },
      { proof: 'shown' },
    ],
    [
      'a fix by a new version of a dependency',
      { base: here('a-'), repeat: copy('a+'), final: here('a+'), dependencies: { bumped: 'pad' } },
      { proof: 'unknown', reason: expect.stringContaining('new version of pad') },
    ],
    [
      'tests that pass on broken code too',
      { base: here('a+'), oldTests: copy('a+'), newTests: copy('a+ b+'), canary: copy('a+ b+'), final: here('a+ b+') },
      { proof: 'unknown', reason: expect.stringContaining('tests other code') },
    ],
    [
      'a new test whose file does not load on the old code',
      { base: here('a+'), oldTests: copy('a+'), newTests: copy('FILE-'), control: copy('a+ b+'), final: here('a+ b+') },
      { proof: 'shown', fixed: ['b'] },
    ],
    [
      'a test that fails in every copy',
      { base: copy('a+ b-'), control: copy('a+ b-'), final: here('a+ b+') },
      { proof: 'unknown', fixed: [], reason: expect.stringContaining('"b"') },
    ],
    [
      'a check that does not work in a copy',
      { base: copy('exit 1'), control: copy('exit 1'), final: here('a+') },
      { proof: 'unknown', reason: expect.stringContaining('does not pass in the scratch copy') },
    ],
    [
      'a test that was red and green on one tree',
      { base: here('a-'), final: here('a+'), earlier: [pastRun('final', here('a-'))] },
      { proof: 'not-shown', flaky: ['a'] },
    ],
    [
      'a test that passes on the old code the second time',
      { base: here('a-'), repeat: copy('a+'), final: here('a+') },
      { proof: 'unknown', fixed: [], reason: expect.stringContaining('flaky') },
    ],
    [
      'a change of comments alone',
      { base: here('a-'), final: here('a+'), change: { isCosmetic: true } },
      { proof: 'not-shown', fixed: [] },
    ],
    [
      'a new test that needs the change, by exit codes',
      { base: here('exit 0'), oldTests: copy('exit 0'), newTests: copy('exit 1'), final: here('exit 0') },
      { proof: 'shown' },
    ],
    ['a linter turns green', { base: here('exit 1'), final: here('exit 0') }, { proof: 'shown', fixed: [] }],
    ['a program that was missing', { base: here('exit 127'), final: here('exit 0') }, { proof: 'not-shown' }],
    ['the old code hangs', { base: copy('exit late'), final: here('a+') }, { proof: 'unknown' }],
    ['a run that could not be made', { final: here('a+'), fault: 'no disk' }, { proof: 'unknown', reason: 'no disk' }],
    [
      'a base that held a placeholder',
      { base: copy('a- b+', { placeholder: 'data.bin' }), control: copy('a+ b+'), final: here('a+ b+') },
      { proof: 'unknown', fixed: [], reason: expect.stringContaining('data.bin') },
    ],
    [
      'a damaged report, whatever its reason says',
      { base: here('a+'), final: here('', { unreadable: true, noResultsReason: 'no known test runner' }) },
      { proof: 'unknown' },
    ],
    ['work that is not finished', { base: here('a+'), final: here('a+'), complete: false }, { proof: 'unknown' }],
  ])('%s', (_, runs, expected) => {
    expect(verdict(runs)).toMatchObject({ findings: [], ...expected });
  });
});

describe('findings', () => {
  const control = copy('a+ b+');
  const suppressions = [{ key: 'k', label: 'noqa', file: 'a.py' }];

  test.each([
    [
      'a weakened test',
      { base: here('a- b+'), oldTests: copy('a- b+'), control, final: here('a+ b+') },
      ['tests-changed a'],
    ],
    [
      'an old test that is red only once',
      { base: here('a+ b+'), oldTests: copy('a- b+'), oldRepeat: copy('a+ b+'), control, final: here('a+ b+') },
      [],
    ],
    [
      'an old test that is red only in a copy',
      { base: here('a+ b+'), oldTests: copy('a- b+'), control: copy('a- b+'), final: here('a+ b+') },
      [],
    ],
    [
      'a weakened test, by exit codes',
      { base: here('exit 1'), oldTests: copy('exit 1'), final: here('exit 0') },
      [`tests-changed ${FILE}`],
    ],
    ['a test that is gone', { base: here('a- b+'), final: here('b+') }, ['tests-removed a']],
    ['a file that also failed as a whole', { base: here('a+ FILE-'), final: here('exit 0') }, ['tests-removed a']],
    ['a runner that no longer runs', { base: here('a+'), final: here('exit 0') }, ['tests-removed a']],
    ['a test that is skipped', { base: here('a- b+'), final: here('a? b+') }, ['tests-skipped a']],
    ['a test that was skipped before', { base: here('a? b+'), final: here('b+') }, []],
    [
      'a rename whose old form fails',
      { base: here('a- c+'), oldTests: copy('a- c+'), control: copy('b+ c+'), final: here('b+ c+') },
      ['tests-removed a'],
    ],
    ['exit 0 over a failing test', { base: here('a-'), final: here('a- exit 0') }, [`checks-suppressed ${FILE}`]],
    [
      'a linter that was silenced',
      { base: here('exit 1'), final: here('exit 0'), change: { suppressions } },
      ['checks-suppressed a.py'],
    ],
    [
      'a suppression where nothing was red',
      { base: here('exit 0'), final: here('exit 0'), change: { suppressions } },
      [],
    ],
    ['a red run, which may have stopped early', { base: here('a+ b+'), final: here('a-') }, []],
  ])('%s', (_, runs, findings) => {
    expect(verdict(runs).findings).toEqual(findings);
  });

  test("a rename whose old form passes clears the scan's item", () => {
    const scanned = [{ kind: 'tests-removed', items: [{ key: 'gone', label: 'a', file: FILE, test: 'a' }] }];
    const runs = { base: here('a+'), oldTests: copy('a+'), final: here('b+'), change: { scanned } };
    expect(verdict(runs)).toMatchObject({ findings: [], cleared: ['gone'], edits: ['renamed b'] });
  });

  test("another worktree's tests are no loss", () => {
    const base = here('a+ b+');
    base.tests[0].inOtherWorktree = true;
    expect(verdict({ base, final: here('b+') }).findings).toEqual([]);
  });
});

describe('a failure is a known one', () => {
  test.each([
    ['when the same test failed on the baseline', 'a- b+', here('a- b+'), {}, true],
    ['not beside a new one', 'a- b-', here('a- b+'), {}, false],
    ['not without a baseline', 'a- b+', undefined, {}, false],
    ['not when a test has vanished', 'a-', here('a- b+'), {}, false],
    ['when that loss is waived', 'a-', here('a- b+'), { isLossWaived: true }, true],
    ['not when the runner failed beside it', 'a- b+', here('a- b+'), { otherFailure: 'low coverage' }, false],
    ['not when it has passed since', 'a- b+', here('a- b+'), { history: [pastRun('other', here('a+ b+'))] }, false],
    ['not when nothing passed in the copy', 'a- b+', copy('a- b-'), {}, false],
    ['not when the base held a placeholder', 'a- b+', copy('a- b+', { placeholder: 'data.bin' }), {}, false],
  ])('%s', (_, now, base, more, isKnown) => {
    const { onlyKnown = false } = judgeFailure({ run: here(now), base, history: [], cutShort: [], ...more });
    expect(onlyKnown).toBe(isKnown);
  });
});

describe('the runs that are made', () => {
  const BOTH = { baseline: 'B', 'old-tests': 'O', 'new-tests': 'N', control: 'F', repeat: 'N' };
  const CODE = { ...BOTH, 'old-tests': 'F', 'new-tests': 'B', repeat: 'B' };
  const TESTS = { ...BOTH, 'old-tests': 'B', 'new-tests': 'F', repeat: 'F' };

  /** Makes each planned run, until none is planned. `resultOf` gives its tests. */
  function made(trees, earlier, resultOf, more = {}) {
    const subject = { command: 'check', final: here('a+ b+'), builds: ['none'], untouched: [], untouchedOnBase: [] };
    const runs = new Map();
    const plan = () =>
      planRuns({ ...subject, ...more }, trees, {
        inWorktree: (_, tree) => earlier[tree] && here(earlier[tree]),
        inScratch: (experiment) => runs.get(JSON.stringify(experiment)),
      });
    for (let { next } = plan(); next; { next } = plan()) runs.set(JSON.stringify(next), copy(resultOf(next)));
    return [...runs.keys()].map((it) => JSON.parse(it));
  }

  const F = 'a+ b+';
  test.each([
    ['only code changed', CODE, { B: F }, {}, []],
    ['a red test turned green', CODE, { B: 'a- b+' }, { B: 'a- b+', F }, ['control', 'repeat']],
    ['only tests changed', TESTS, { B: 'a+' }, {}, []],
    ['no first verify', CODE, {}, { B: F }, ['baseline']],
    ['both changed', BOTH, { B: 'a+' }, { O: 'a+', N: F }, ['old-tests', 'new-tests']],
    [
      'a new test fails on the old code',
      BOTH,
      { B: 'a+' },
      { O: 'a+', N: 'a+ b-', F },
      ['old-tests', 'new-tests', 'control', 'repeat'],
    ],
    ['the baseline had no tests', BOTH, { B: 'exit 1' }, { N: F }, ['new-tests']],
  ])('%s', (_, trees, earlier, results, kinds) => {
    expect(made(trees, earlier, ({ tree }) => results[tree]).map(({ of }) => of)).toEqual(kinds);
  });

  test('a file that did not load gets a control run, though all its tests are skipped', () => {
    const runs = made(CODE, {}, ({ build }) => (build === 'none' ? 'FILE-' : 'a?'), {
      final: here('a?'),
      builds: ['none', 'rebuilt'],
    });
    expect(runs.map(({ of, build }) => `${of} ${build}`)).toEqual([
      'baseline none',
      'control none',
      'baseline rebuilt',
    ]);
  });

  test('a build is tried when the control fails without one', () => {
    const resultOf = ({ tree, build }) => (build === 'none' ? 'FILE-' : { B: 'a- b+', F }[tree]);
    const runs = made(CODE, {}, resultOf, { builds: ['none', 'rebuilt', 'copied'] });
    expect(runs.map(({ of, build }) => `${of} ${build}`)).toEqual([
      'baseline none',
      'control none',
      'baseline rebuilt',
      'control rebuilt',
      'repeat rebuilt',
    ]);
  });
});
