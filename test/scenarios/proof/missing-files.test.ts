// Old code may fail, or pass, only because the copy lacks a file that the user has.
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { branch } from '../../support/branches.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { CHECKOUT } from '../../support/sandbox.mjs';
import { ADDS, CHECK, FIX, HEADER } from '../../support/sum-project.mjs';
import { withoutPerl } from '../../support/unconfined.ts';

const BOXES = tmpdir();
const LOADS = `${HEADER}test('loads', () => {});\n`;
const RATE = { '../rates/one': '1' };
const UPLOADS = Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`storage/${n}`, '']));
const LACKED = {
  proof: 'unknown',
  proof_reason: expect.stringMatching(/old code reads .*one.*, which the copy lacks/),
};

const read = (path) => `require('node:fs').readFileSync(${path}, 'utf8')`;
const sumWith = (rate) => ({ 'sum.js': `exports.sum = (a, b) => a + b * ${rate};\n` });
const orElse = (rate, fallback) => `(() => { try { return ${rate}; } catch { return ${fallback}; } })()`;
const hidden = (path) => orElse(read(path), 0);

function proved({ old, now = FIX, files = {}, check = CHECK, tests = LOADS, isConfined = true, ...more }) {
  const { sharePaths = [], runners = [], links = {}, socket } = more;
  const base = { ...sumWith(old), 'test/sum.test.js': tests, '.gitignore': 'storage' };
  const box = branch({ ...now, 'test/sum.test.js': HEADER + ADDS }, base);
  const config = { allowUnconfined: true, sharePaths: sharePaths.map((it) => box.path(it)) };
  box.git('checkout', '-q', 'main');
  withRunners(box, ...runners)
    .write({ '.ralph-hooksrc.json': JSON.stringify(config) })
    .commit();
  box.git('checkout', '-q', 'work');
  box.git('rebase', '-q', 'main');
  for (const [path, text] of Object.entries(files)) box.write({ [path.replace('~', box.home)]: text });
  for (const [path, target] of Object.entries(links)) symlinkSync(target, box.path(path));
  const server = socket && createServer().listen(box.path(socket));
  onTestFinished(() => void server?.close());
  const args = ['prove', '--base', 'main', '--verify', check, '--mutate-seconds', '0', '--json'];
  return box.cli(args, { env: isConfined ? {} : withoutPerl(box) }).json;
}

describe('old code fails for a file that the change stops reading', () => {
  test.each([
    ['beside the project', hidden("'../rates/one'"), RATE],
    ['there, and the error shows', read("['..', 'ra' + 'tes', 'one'].join('/')"), RATE],
    ['there, by its full path', hidden("require('node:path').join(__dirname, '..', 'rates', 'one')"), RATE],
    ['there, as a module', orElse("require('../rates/one.json')", 0), { '../rates/one.json': '1' }],
    ['beside a stand-in', hidden("process.env.TEST_CACHE + '/../rates/one'"), RATE],
    ['in the home folder', hidden("require('node:os').homedir() + '/.rates/one'"), { '~/.rates/one': '1' }],
    ['in its cache there', hidden("require('node:os').homedir() + '/.cache/app/one'"), { '~/.cache/app/one': '1' }],
    ['among more data than a copy takes', hidden("'storage/rates/one'"), { ...UPLOADS, 'storage/rates/one': '1' }],
  ])('which is no proof if the user has it %s', (_, old, files) => {
    expect(proved({ old, files })).toMatchObject(LACKED);
  });

  test('which is proof if the user lacks it too', () => {
    expect(proved({ old: hidden("'../rates/one'") }).proof).toBe('shown');
  });

  test('which is no proof where reads are not watched, even with `allowUnconfined`', () => {
    const found = proved({ old: hidden("['..', 'ra' + 'tes', 'one'].join('/')"), files: RATE, isConfined: false });
    expect(found).toMatchObject({ proof: 'unknown', proof_reason: expect.stringContaining('cannot be watched') });
  });
});

describe('where reads are watched', () => {
  test.each([
    ['works out the path as it runs', hidden("['..', 'ra' + 'tes', 'one'].join('/')"), FIX],
    ['only asks whether it is there', "require('node:fs').existsSync('../rates/one')", FIX],
    ['asks another program', "(1 - require('node:child_process').spawnSync('cat', ['../rates/one']).status)", FIX],
    ['differs only in what it does without it', hidden("'../rates/one'"), sumWith(orElse(read("'../rates/one'"), 1))],
  ])('it is no proof if old code %s', (_, old, now) => {
    expect(proved({ old, now, files: RATE })).toMatchObject(LACKED);
  });

  test.each([
    ['beside the project', "'..'", { '../one': '' }],
    ['at home', "require('node:os').homedir()", { '~/one': '' }],
    ['of data that was left out', "'storage/rates'", { ...UPLOADS, 'storage/rates/one': '' }],
  ])('nor if it only lists the files %s', (_, folder, files) => {
    const { proof, proof_reason } = proved({ old: `require('node:fs').readdirSync(${folder}).includes('one')`, files });
    expect(proof).toBe('unknown');
    expect(proof_reason).toMatch(/lists the files in [^*]+, which the copy lacks/);
    expect(proof_reason.includes('sharePaths')).toBe(!folder.includes('storage'));
  });

  test('nor if a tool lists them too', () => {
    const old = "require('node:fs').readdirSync('..').includes('one')";
    const { proof_reason } = proved({ old, check: `ls .. > /dev/null; ${CHECK}`, files: { '../one': '' } });
    expect(proof_reason).toContain('which the copy lacks');
  });

  test.each([
    ['a `.env`', `set -a; name=env; . ../.$name; ${CHECK}`, { '../.env': 'RATE=1' }],
    ['a file that it names', `RATE=$(cat ../rates/one) ${CHECK}`, RATE],
  ])('nor if the check reads it for the code, from %s', (_, check, files) => {
    expect(proved({ old: '(process.env.RATE || 0)', check, files }).proof_reason).toContain('which the copy lacks');
  });

  test('nor if it goes through a link to a folder above, which the copy leaves out', () => {
    expect(proved({ old: hidden("'storage/rates/one'"), files: RATE, links: { storage: '..' } })).toMatchObject(LACKED);
  });

  test('nor if it asks a server whose socket lies in the project', () => {
    const asks = "require('net').connect('storage/one.sock', () => process.exit(0)).on('error', () => process.exit(1))";
    const old = `(1 - require('node:child_process').spawnSync('node', ['-e', ${JSON.stringify(asks)}]).status)`;
    expect(proved({ old, files: { 'storage/log': '' }, socket: 'storage/one.sock' })).toMatchObject(LACKED);
  });

  test('nor if a bundler seeks it, as a module', () => {
    const bundle = `${CHECKOUT}/node_modules/.bin/esbuild sum.js --bundle --platform=node --outfile=storage/sum.js`;
    const check = `${bundle} && node -e 'process.exit(require("./storage/sum.js").sum(2, 3) - 5)'`;
    expect(proved({ old: "require('../one')", check, files: { '../one.json': '1' } })).toMatchObject(LACKED);
  });

  test('nor if it searches the folders above for its own dot file', () => {
    const old = orElse(read("['..', '../..'].map((it) => it + '/.onerc').find(require('node:fs').existsSync)"), 0);
    expect(proved({ old, files: { '../.onerc': '1' } })).toMatchObject(LACKED);
  });

  test.each([
    ['1', 'not-shown'],
    ['2', 'shown'],
  ])('`sharePaths` gives the copy a folder beside the project, with the rate %s', (rate, proof) => {
    const files = { '../rates/one': rate };
    expect(proved({ old: hidden("'../rates/one'"), files, sharePaths: ['../rates'] }).proof).toBe(proof);
  });

  test('and one that lies further up', () => {
    const shared = mkdtempSync(`${BOXES}/rh-`);
    onTestFinished(() => rmSync(shared, { recursive: true }));
    const [old, files] = [hidden(`'../../${basename(shared)}/one'`), { [`${shared}/one`]: '1' }];
    expect(proved({ old, files })).toMatchObject(LACKED);
    expect(proved({ old, files, sharePaths: [shared] }).proof).toBe('not-shown');
  });

  test('a package that is installed in a folder above is in the copy', () => {
    const files = { '../node_modules/one/index.js': 'module.exports = 1;' };
    expect(proved({ old: orElse("require('one')", 0), files }).proof).toBe('not-shown');
  });

  test('so is ignored data in a folder that git has only since the change', () => {
    const [now, files] = [{ ...FIX, 'data/README': 'Rates' }, { 'data/storage/one': '1' }];
    expect(proved({ old: hidden("'data/storage/one'"), now, files }).proof).toBe('not-shown');
  });

  test("and the application's own cache", () => {
    expect(proved({ old: hidden("'storage/.cache/one'"), files: { 'storage/.cache/one': '1' } }).proof).toBe(
      'not-shown',
    );
  });

  test('old code that passes only for lack of it does not make the change a refactor', () => {
    const old = orElse(read("'../rates/one'"), 1);
    expect(proved({ old, files: { '../rates/one': '2' } })).toMatchObject(LACKED);
  });

  test('a failure of the baseline for lack of it is no known failure', () => {
    const old = hidden("'../rates/one'");
    const { tests } = proved({ old, now: sumWith(0), tests: HEADER + ADDS, files: RATE });
    expect(tests).toMatchObject({ failed: 1, known: [] });
  });

  test.each([
    ['searches the folders above', 'npm test --silent', { '../package.json': '{}', '../node_modules/a/index.js': '' }],
    ['reads its settings whatever the code is', `name=rc; cat ../.tool$name; ${CHECK}`, { '../.toolrc': '' }],
    ['lists the folder above', `ls .. > /dev/null; ${CHECK}`, RATE],
  ])('a tool that %s takes nothing from the proof', (_, check, files) => {
    expect(proved({ old: '-1', check, files }).proof).toBe('shown');
  });

  test('nor does a file that the copy had, and the code removed', () => {
    const old = `(require('node:fs').rmSync('storage/one'), ${hidden("'storage/one'")})`;
    expect(proved({ old, files: { 'storage/one': '1' } }).proof).toBe('shown');
  });
});

describe('under Bun, which lists every folder above by itself', () => {
  const underBun = (old, files) => proved({ old, files, check: 'bun test', runners: ['bun'] });
  const lists = (folder) => `require('node:fs').readdirSync(${folder}).includes('one')`;

  testWith('bun')('that takes nothing from the proof', () => {
    expect(underBun('-1', RATE).proof).toBe('shown');
  });

  testWith('bun').each([
    ['lists the folder above too', lists("'..'"), { '../one': '' }],
    ['lists the home folder', lists("require('node:os').homedir()"), { '~/one': '' }],
    ['lists data that was left out', lists("'storage/rates'"), { ...UPLOADS, 'storage/rates/one': '' }],
    ['loads a module from the folder above', orElse("require('../one')", 0), { '../one.json': '1' }],
  ])('it is no proof if old code %s', (_, old, files) => {
    expect(underBun(old, files).proof_reason).toContain('which the copy lacks');
  });
});
