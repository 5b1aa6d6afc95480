// Old code writes only in the copy, in a temporary folder and in caches, however it comes by a path.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { guard } from '../../../src/support/confinement/guard.ts';
import { branch } from '../../support/branches.ts';
import { ADDS, CHECK, FIX, HEADER } from '../../support/sum-project.mjs';
import { contentOf } from '../../support/tree-project.ts';

const IS_OLD = "grep -q 'a - b' sum.js";

const CAUGHT = `node -e "try { require('fs').appendFileSync(process.env.OUT + '/data/log', '') } catch { process.exit(1) }"`;
const IN_SILENCE = [
  ['every tree, in silence,', `${CAUGHT} && ${CHECK}`],
  ['only the old code, in silence,', `if ${IS_OLD}; then ${CAUGHT}; else ${CHECK}; fi`],
  [
    'only the old code, by a relative path,',
    `if ${IS_OLD}; then cd "$OUT" && mkdir -p data/new 2> /dev/null; else ${CHECK}; fi`,
  ],
];

/** `$OUT` is a folder of the user's, and holds their home. */
function withCheck(script, files = () => ({}), parent = '/var/tmp') {
  const out = realpathSync(mkdtempSync(`${parent}/rh-`));
  onTestFinished(() => rmSync(out, { recursive: true }));
  const box = branch(FIX, { 'check.sh': `${script}\n`, ...files(out) });
  box.write({ [`${out}/data/notes`]: 'mine', [`${out}/home/.notes`]: 'mine', [`${out}/home/.cache/tool/a`]: '' });
  const args = ['prove', '--base', 'main', '--verify', 'sh check.sh', '--mutate-seconds', '0', '--json'];
  const prove = (env = {}) => box.cli(args, { env: { OUT: out, HOME: `${out}/home`, ...env } });
  return { box, out, prove };
}

describe('a confined run', () => {
  test.each(['/var/tmp', '/tmp'])('changes nothing outside the copy, under %s', (parent) => {
    const deeds = [
      'echo spoilt >> "$OUT/data/notes"',
      'true > "$OUT/data/notes"',
      'perl -e "truncate shift, 0" "$OUT/data/notes"',
      'mv "$OUT/data/notes" .',
      'ln "$OUT/data/notes" hard && echo spoilt >> hard',
      'ln -s "$OUT/data" soft && touch soft/new',
      'chmod 400 "$OUT/data/notes" soft/notes',
      'touch -t 200101010000 "$OUT/data/notes"',
      `node -e "fs.fchmodSync(fs.openSync(process.env.OUT + '/data/notes'), 0)"`,
      'touch mine && mv mine "$OUT/data/notes"',
      'mkfifo "$OUT/data/pipe"',
      `node -e "net.createServer().listen(process.env.OUT + '/data/socket').unref()"`,
      'mkdir -p "$OUT/new/folder"',
      '(cd "$OUT/home" && rm ../data/notes)',
      'rm -rf "$OUT/data" "$HOME/.notes"',
    ];
    const script = `if ${IS_OLD}; then ${deeds.join('; ')}; touch "$TEST_CACHE/done"; fi; ${CHECK}`;
    const { box, out, prove } = withCheck(script, undefined, parent);
    const everything = () => ({ ...contentOf(out), changedAt: statSync(`${out}/data/notes`).ctimeMs });
    const before = everything();
    prove();
    expect(box.exists(`${box.cache}/done`)).toBe(true);
    expect(everything()).toEqual(before);
  });

  test("has a temporary folder of its own, which goes with the run, and cannot reach the worktree's files", () => {
    const deeds = 'rm -rf "$TMPDIR/app"; touch "$TMPDIR/left"; rm "$TEST_CACHE/../project/sum.js"';
    const { box, prove } = withCheck(`if ${IS_OLD}; then ${deeds}; fi; ${CHECK}`);
    box.write({ [`${box.env.TMPDIR}/app/notes`]: 'mine' });
    prove();
    expect(readdirSync(box.env.TMPDIR).filter((it) => !it.includes('loaders'))).toEqual(['app']);
    expect([box.exists(`${box.env.TMPDIR}/app/notes`), box.exists('sum.js')]).toEqual([true, true]);
  });

  test('gets a copy of what a test names under /tmp, and has left there', () => {
    const files = (out) => ({
      'test/report.js': `require('node:fs').appendFileSync('${out}/data/notes', require('../sum.js').sum(2, 3) + '');`,
    });
    const { box, out, prove } = withCheck(`node test/report.js && ${CHECK}`, files, '/tmp');
    expect(prove().json.proof).toBe('shown');
    expect(box.read(`${out}/data/notes`)).not.toContain('-1');
  });

  test('may write in the copy, in temporary folders and in caches', () => {
    const script = `set -e; mkdir -p a b; touch a/f; mv a/f b; rm "$(mktemp)" "$(mktemp /tmp/rh-XXXXXX)"; echo > /dev/stderr
      ln -s "$OUT/data" link; touch -h link; cp -a . "$TMPDIR/all"; rm -r link "$TMPDIR/all"; mkdir -p "$OUT/data"
      rm -f "$OUT/none"; bash -c 'echo | tee >(cat)'; node -e "net.createServer().listen('/tmp/rh-$$').close()"
      echo >> "$HOME/.cache/tool/a"; echo >> "$TOOL_CACHE_DIR/notes"; ${CHECK}`;
    const { out, prove } = withCheck(script);
    expect(prove({ TOOL_CACHE_DIR: `${out}/data` }).json.proof).toBe('shown');
  });

  test('may not write in a cache that is the home folder', () => {
    const { box, out, prove } = withCheck(`if ${IS_OLD}; then rm "$HOME/.notes"; fi; ${CHECK}`);
    prove({ TOOL_CACHE_DIR: `${out}/home` });
    expect(box.exists(`${out}/home/.notes`)).toBe(true);
  });

  test.each([
    ['every tree', `echo >> "$OUT/data/log" && ${CHECK}`],
    ['only the old code', `if ${IS_OLD}; then echo >> "$OUT/data/log"; else ${CHECK}; fi`],
    ...IN_SILENCE,
  ])('shows nothing where %s has to write outside, and names the folder', (_, script) => {
    const { out, prove } = withCheck(script);
    const { proof, proof_reason } = prove().json;
    expect(proof).toBe('unknown');
    expect(proof_reason).toContain(`may not write in ${out}/data. \`sharePaths\``);
  });

  test.each([
    ['a refused write', 'echo >> "$OUT/data/log"'],
    ['a withheld database', '. ./.env; echo $DB_HOST | grep localhost || { echo "no host $DB_HOST"; exit 1; }'],
  ])('of the baseline does not excuse a new failure, if it failed for %s', (_, step) => {
    const files = () => ({
      '.env': 'DB_HOST=localhost\n',
      'package.json': '{}',
      Makefile: '.PHONY: test\ntest:\n\t@sh check.sh\n',
    });
    const { box, out } = withCheck(`set -e; ${step}; ${IS_OLD}`, files);
    const { code, all } = box.cli(['prove', '--base', 'main'], { env: { OUT: out } });
    expect([code, all.includes('make test'), all.includes('allowed')], all).toEqual([1, true, false]);
  });

  test('has the output that it would have had, under a locale that is missing', () => {
    const { box, prove } = withCheck(`echo "$PERL5OPT$PERL_BADLANG" >> "$TEST_CACHE/seen"; ${CHECK}`);
    expect(prove({ LANG: 'xx_XX', PERL5OPT: '-MMissing' }).json.proof).toBe('shown');
    expect(box.read(`${box.cache}/seen`)).toMatch(/^(-MMissing\n)+$/);
    const [program, ...args] = guard.prefixFor({ writable: [], blocked: [] });
    expect(box.run(program, [...args, 'true'], { env: { LANG: 'xx_XX' } }).all).toBe('');
  });

  test.each(['echo >> "$OUT/data/telemetry"', CAUGHT])('is believed where every tree goes on after `%s`', (step) => {
    expect(withCheck(`${step}; ${CHECK}`).prove().json.proof).toBe('shown');
  });

  test.each([
    ['lets it through', 'throw error'],
    ['catches it too', 'return 0'],
  ])('shows nothing by new code that goes on after a refused write, where old code %s', (_, onError) => {
    const save = (it) => ({
      'sum.js': `exports.sum = (a, b) => {\n  try { require('fs').appendFileSync(process.env['O' + 'UT'] + '/data/log', ''); } catch (error) { ${it}; }\n  return a + b;\n};\n`,
    });
    const { box, out, prove } = withCheck(CHECK, () => ({}), '/tmp');
    box.git('checkout', '-q', 'main');
    box.write({ ...save(onError), 'test/sum.test.js': HEADER }).commit();
    box.git('checkout', '-q', '-B', 'work');
    box.write({ ...save(''), 'test/sum.test.js': HEADER + ADDS }).commit();
    const { proof, proof_reason } = prove({ TMPDIR: '/tmp' }).json;
    expect(proof).toBe('unknown');
    expect(proof_reason).toContain(`may not write in ${out}/data. \`sharePaths\``);
  });

  test('that needs the config is told which branch it is read from', () => {
    const { box, out } = withCheck(`echo >> "$OUT/data/log" && ${CHECK}`);
    const { all } = box.cli(['prove', '--base', 'main', '--verify', 'sh check.sh'], { env: { OUT: out } });
    expect(all).toContain('The config is read from main');
  });

  test.skipIf(process.platform !== 'linux').each([
    ['exit 7', 7],
    ['kill -KILL $$', 137],
    ['no-such-program', 127],
  ])('ends as `%s` does', (script, code) => {
    const { box } = withCheck('');
    expect(box.run('env', [...guard.prefixFor({ writable: [], blocked: [] }), 'sh', '-c', script]).code).toBe(code);
  });

  test.each([
    ['a full path', (out) => `${out}/data`, '$OUT/data', {}],
    ['the home folder', () => '~/.app', '$HOME/.app', { 'app.js': "require('node:os').homedir();" }],
  ])('may write where `sharePaths` says, by %s', (_, pathIn, folder, more) => {
    const config = (out) => ({ ...more, '.ralph-hooksrc.json': JSON.stringify({ sharePaths: [pathIn(out)] }) });
    const { box, out, prove } = withCheck(`cat sum.js >> "${folder}/log" && ${CHECK}`, config);
    box.write({ [`${out}/home/.app/log`]: '' });
    expect(prove().json.proof).toBe('shown');
    expect(box.read(`${folder.replace('$HOME', '$OUT/home').replace('$OUT', out)}/log`)).toContain('a - b');
  });
});

describe('a test that returns early where it may not write', () => {
  const GIVES_UP = "try { require('fs').appendFileSync(process.env['O' + 'UT'] + '/data/log', ''); } catch { return; }";
  // It loads the code late, so it gets as far as its write where only the code is broken.
  const testOf = (start, assertion) =>
    `require('node:test')('adds', () => {\n  ${start}\n  require('assert').${assertion};\n});\n`;
  const SUM = "require('../sum.js').sum(2, 3)";
  const findingsOf = (script, start, after) => {
    const files = {
      'sum.js': 'exports.sum = (a, b) => a + b;\n',
      'test/sum.test.js': testOf(start, `equal(${SUM}, 5)`),
    };
    const { box, prove } = withCheck(script, () => files);
    box.git('checkout', '-q', '-B', 'work', 'main');
    box
      .write({ 'sum.js': `exports.sum = (a, b) => ${after};\n`, 'test/sum.test.js': testOf(start, `ok(${SUM})`) })
      .commit();
    return prove().json.findings.map(({ kind }) => kind);
  };
  const UNNAMED = 'env -i PATH="$PATH" OUT="$OUT" node test/sum.test.js > /dev/null';

  test.each([CHECK, UNNAMED])('is questioned when it is rewritten, under `%s`', (check) => {
    expect(findingsOf(check, GIVES_UP, 'a * b')).toEqual(['tests-changed']);
  });

  test('is questioned too if its check gives up there', () => {
    expect(findingsOf(`${CAUGHT} || exit 0; ${UNNAMED}`, '', 'a * b')).toEqual(['tests-changed']);
  });

  test.each([CHECK, UNNAMED])('is not mistaken for one whose tool was refused, under `%s`', (check) => {
    expect(findingsOf(`${CAUGHT}; ${check}`, '', 'b + a')).toEqual([]);
  });
});

test.skipIf(spawnSync('javac', ['-version']).status !== 0)("Java's home folder is the copy's own", () => {
  const source =
    'class Home { public static void main(String[] it) { System.out.print(System.getProperty("user.home")); } }';
  const script = `if ${IS_OLD}; then java Home.java > "$TEST_CACHE/home"; fi; ${CHECK}`;
  const { box, prove } = withCheck(script, () => ({ 'Home.java': source }));
  prove();
  expect(box.read(`${box.cache}/home`)).toMatch(/ralph-hooks-scratch-.*\/home$/);
});

test('`sharePaths` takes no relative path', () => {
  const { prove } = withCheck(CHECK, () => ({ '.ralph-hooksrc.json': '{"sharePaths": ["../data"]}' }));
  expect(prove().all).toMatch(/sharePaths.*must begin with \/ or ~\//);
});
