// Old code may fail, or pass, only because the copy lacks the user's ignored build.
import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { ADDS, CHECK, FIX, HEADER } from '../../support/sum-project.mjs';

const LOADS = `${HEADER}test('loads', () => {});\n`;
const rate = (value = 1) => `module.exports = ${value};\n`;
const BUILT = { 'dist/rate.js': rate() };
const NEEDED = {
  proof: 'unknown',
  proof_reason: expect.stringMatching(/another result with your ignored (dist|build)/),
};

const sumWith = (factor) => ({ 'sum.js': `exports.sum = (a, b) => a + b * ${factor};\n` });
const hidden = (path, fallback = 0) => `(() => { try { return require('${path}'); } catch { return ${fallback}; } })()`;
const building = (build) => ({ 'package.json': JSON.stringify({ scripts: { build } }), 'rate.src': rate() });
const WITHOUT_BUILD = "if (!require('node:fs').existsSync('dist')) return;";

function proved({ base, change = FIX, ignored = BUILT, checks = [CHECK], prepare, mutateSeconds = 0, runners = [] }) {
  const box = branch(
    { 'test/sum.test.js': HEADER + ADDS, ...change },
    { '.gitignore': 'dist\nbuild\ntarget\nother\nalias\n.*cache\n', 'test/sum.test.js': LOADS, ...base },
  ).write(ignored);
  box.write({ [`${box.home}/.npm/keep`]: '' });
  withRunners(box, ...runners).git('checkout', '.gitignore');
  prepare?.(box);
  const verify = checks.flatMap((it) => ['--verify', it]);
  return box.cli(['prove', '--base', 'main', ...verify, '--mutate-seconds', `${mutateSeconds}`, '--json']).json;
}

describe('old code that hides a missing build, which no check makes', () => {
  test.each([
    ['loads it', hidden('./dist/rate.js'), BUILT],
    ['only lists the folder above it', "require('node:fs').readdirSync('.').includes('dist')", BUILT],
    ["loads CMake's", hidden('./build/rate.json'), { 'build/CMakeCache.txt': '', 'build/rate.json': '1' }],
    ['loads a tagged cache', hidden('./build/rate.json'), { 'build/CACHEDIR.TAG': '', 'build/rate.json': '1' }],
  ])('gives no proof if it %s', (_, old, ignored) => {
    expect(proved({ base: sumWith(old), ignored })).toMatchObject(NEEDED);
  });

  test.each([
    ['its folder', 'dist', './alias/rate.js'],
    ['its file', 'dist/rate.js', './alias'],
  ])('nor through a link to %s', (_, target, path) => {
    const prepare = (box) => symlinkSync(target, box.path('alias'));
    expect(proved({ base: sumWith(hidden(path)), prepare })).toMatchObject(NEEDED);
  });

  test('nor from a cache that holds scripts', () => {
    const found = proved({ base: sumWith(hidden('./.cache/rate.js')), ignored: { '.cache/rate.js': rate() } });
    expect(found.proof_reason).toContain('your ignored .cache');
  });

  test('nor to a check that names no test', () => {
    const checks = ['env -i "$(command -v node)" test/sum.test.js > /dev/null'];
    expect(proved({ base: sumWith(hidden('./dist/rate.js')), checks })).toMatchObject(NEEDED);
  });

  testWith('pytest')("nor where Python's import only lists the folder", () => {
    const code = (head) => ({ 'app/total.py': `${head}\n\ndef total(a, b):\n    return a + b * RATE\n` });
    const tests = (body) => ({
      'test_total.py': `from app.total import total\n\ndef test_loads():\n    pass\n${body}`,
    });
    const { proof_reason } = proved({
      base: { ...code('try:\n    from app.build.rate import RATE\nexcept ImportError:\n    RATE = 0'), ...tests('') },
      change: { ...code('RATE = 1'), ...tests('\ndef test_adds():\n    assert total(2, 3) == 5\n') },
      ignored: { 'app/build/rate.py': 'RATE = 1\n' },
      checks: ['python3 -m pytest'],
      runners: ['pytest'],
    });
    expect(proof_reason).toContain('your ignored app/build');
  });

  test("starts no build for it, and takes nothing from another test's proof", () => {
    const built = `test('built', (t) => require('node:fs').existsSync('dist') || t.skip());\n`;
    const found = proved({
      base: { ...building('sleep 600'), 'test/sum.test.js': HEADER + built },
      change: { ...FIX, 'test/sum.test.js': HEADER + built + ADDS },
    });
    expect(found).toMatchObject({ proof: 'shown', findings: [] });
  });

  test('is no refactor if it passes only without it', () => {
    const found = proved({ base: sumWith(hidden('./dist/rate.js', 1)), ignored: { 'dist/rate.js': rate(2) } });
    expect(found).toMatchObject(NEEDED);
  });

  test('has no known failure for lack of it', () => {
    const base = { ...sumWith(hidden('./dist/rate.js')), 'test/sum.test.js': HEADER + ADDS };
    expect(proved({ base, change: sumWith(0) }).tests).toMatchObject({ failed: 1, known: [] });
  });

  test.each([
    ['fails', -1, 'shown'],
    ['passes', 1, 'not-shown'],
  ])('is believed if it %s with it too', (_, factor, proof) => {
    expect(proved({ base: sumWith(`(${hidden('./dist/rate.js')}, ${factor})`) }).proof).toBe(proof);
  });
});

describe("where a check builds, old code gets its own tree's", () => {
  const BUILD = 'mkdir -p dist && cp rate.src dist/rate.js';

  test.each([
    [1, 'not-shown'],
    [2, 'shown'],
  ])('with the old rate %s', (value, proof) => {
    const base = { ...sumWith(hidden('./dist/rate.js')), ...building(BUILD), 'rate.src': rate(value) };
    expect(proved({ base, change: { ...FIX, 'rate.src': rate() }, checks: ['npm run build', CHECK] }).proof).toBe(
      proof,
    );
  });

  test('but not a part that another command makes', () => {
    const base = { ...sumWith(hidden('./dist/extra.js')), ...building(BUILD) };
    const ignored = { ...BUILT, 'dist/extra.js': rate() };
    expect(proved({ base, ignored, checks: ['npm run build', CHECK] })).toMatchObject(NEEDED);
  });

  test.each([
    ['is a check', ['npm run build', CHECK]],
    ['is part of the check', [`npm run -s build && ${CHECK}`]],
    ['is no check', [CHECK]],
  ])('and never a module that the change adds, when the build %s', (_, checks) => {
    const added = `test('adds', () => assert.equal(${hidden('../dist/rate.js')}, 1));\n`;
    const { proof } = proved({
      base: { ...FIX, ...building('mkdir -p dist && cp src/* dist'), 'src/a.js': '' },
      change: {
        'src/rate.js': rate(),
        'test/sum.test.js': `${LOADS}require('node:fs').readdirSync('dist');\n${added}`,
      },
      ignored: { ...BUILT, 'dist/a.js': '', 'dist/stale.js': '' },
      checks,
    });
    expect(proof).toBe('shown');
  });
});

describe('a test that gives up without the build', () => {
  const expecting = (value) => ({
    'test/sum.test.js': `${HEADER}test('adds', () => { ${WITHOUT_BUILD} assert.equal(sum(2, 3), ${value}); });\n`,
  });

  test('does not excuse its own weakening', () => {
    const { findings } = proved({ base: { ...FIX, ...expecting(5) }, change: { ...sumWith(-1), ...expecting(-1) } });
    expect(findings).toMatchObject([{ kind: 'tests-changed' }]);
  });

  test('is named with the cause, if it skips itself', () => {
    const skips = {
      'test/sum.test.js': HEADER + ADDS.replace('() =>', "{ skip: !require('node:fs').existsSync('dist') }, () =>"),
    };
    expect(proved({ base: skips, change: { ...FIX, ...skips } })).toMatchObject(NEEDED);
  });

  test('leaves no mutant as a survivor', () => {
    const change = { ...sumWith(1), ...expecting(5) };
    const { mutants } = proved({ base: { ...FIX, ...expecting(5) }, change, mutateSeconds: 30 });
    expect(mutants).toMatchObject({ survivors: [], untried_reasons: [expect.stringContaining('your ignored build')] });
  });
});

describe('what is never copied', () => {
  test.each([
    ["Cargo's target folder", 'target/release', (box) => box.write({ 'target/.rustc_info.json': '{}' })],
    ['another worktree', 'other/one', (box) => box.git('worktree', 'add', '-q', '--detach', 'other/one')],
  ])('is missed by old code that looks in %s', (_, folder, make) => {
    const prepare = (box) => [make(box), box.write({ [`${folder}/rate.json`]: '1' })];
    const found = proved({ base: sumWith(hidden(`./${folder}/rate.json`)), ignored: {}, prepare });
    expect(found.proof_reason).toContain(`old code reads ${folder}`);
    expect(proved({ base: sumWith(-1), ignored: {}, prepare }).proof).toBe('shown');
  });

  test("is no cache of the application's own", () => {
    const ignored = { '.rates_cache/rate.json': '1' };
    expect(proved({ base: sumWith(hidden('./.rates_cache/rate.json')), ignored }).proof).toBe('not-shown');
  });
});
