// A run on another tree leaves the user's files, dependencies and databases as they were.
import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, linkSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { NO_HOST } from '../../../src/support/confinement/no-host.ts';
import { branch } from '../../support/branches.ts';
import { PASS, storyProject, WRITE } from '../../support/runner-project.ts';
import { testWith, withRunners } from '../../support/runners.ts';
import { ADDS, CHECK, FIX, HEADER, ZERO } from '../../support/sum-project.mjs';
import { contentOf } from '../../support/tree-project.ts';
import { UNCONFINED, withoutPerl } from '../../support/unconfined.ts';

/** `script` runs on the old code alone, since `prove` gives the branch's own run the user's servers. */
function withOldScript(script, ignored, tracked = {}) {
  const check = `if grep -q 'a - b' sum.js; then (${script}); fi; ${CHECK}\n`;
  return branch(FIX, { '.gitignore': ignored.join('\n'), 'check.sh': check, ...tracked });
}

const ASKED_FOR_SERVER = 'old code asks for your database';
const PROVE = ['prove', '--base', 'main', '--verify', 'sh check.sh'];
const prove = (box, env = {}) => box.cli(PROVE, { env });

/** Adds files to the base, for content that has to name the sandbox. */
function onMain(box, files) {
  box.git('checkout', '-q', 'main');
  box.write(files).git('add', '-f', ...Object.keys(files));
  box.git('commit', '-qm', 'more');
  box.git('rebase', '-q', 'main', 'work');
}

test('whatever a check writes or deletes, by any path that it is given', async () => {
  const temps = [];
  const PLACES = [
    'sum.js',
    'storage/dev.sqlite',
    'storage/uploads/3000',
    'latest/1',
    'absolute/2',
    'outside/kept',
    'node_modules/.prisma/client.js',
    'node_modules/linked/index.js',
    'node_modules/dep/hard.js',
    '$editable/package.json',
    '$named/storage/uploads/4',
    '$UPLOADS/3',
    '$APP_ROOT/storage/uploads/5',
    '.venv/lib/project.pth',
    '$indexed/storage/uploads/6',
  ];
  const DEEDS = [(it) => `echo spoilt >> "${it}"`, (it) => `rm -f "${it}"`, (it) => `chmod 400 "${it}"`];
  const deedsAtEachPlace = fc.array(fc.constantFrom(...DEEDS), { minLength: PLACES.length, maxLength: PLACES.length });
  const holds = (deeds) => {
    // It stops at the first step that fails, so no path is ever read as empty.
    const reads =
      'set -eu; . ./.env; editable=$(cat .venv/lib/project.pth); named=$(cat node_modules/dep/where); indexed=$(tail -n 1 node_modules/dep/large)';
    const script = [reads, ...PLACES.map((it, n) => deeds[n](it)), 'touch "$TEST_CACHE/done"'].join('; ');
    const box = withOldScript(script, ['storage', 'node_modules', '.venv', '.env', 'latest', 'absolute', 'outside']);
    box.write({
      ...Object.fromEntries(Array.from({ length: 3001 }, (_, n) => [`storage/uploads/${n}`, 'upload'])),
      'storage/dev.sqlite': 'rows',
      '../elsewhere/kept': 'kept',
      '.env': `UPLOADS=${box.path('storage/uploads')}\n`,
      '.venv/pyvenv.cfg': '',
      '.venv/lib/project.pth': box.project,
      'node_modules/.prisma/client.js': 'client',
      'node_modules/dep/where': box.project,
      'node_modules/dep/large': `${'line\n'.repeat(300_000)}${box.project}`,
      'node_modules/.store/linked/index.js': 'linked',
    });
    linkSync(box.path('../elsewhere/kept'), box.path('node_modules/dep/hard.js'));
    symlinkSync(box.path('node_modules/.store/linked'), box.path('node_modules/linked'));
    symlinkSync('storage/uploads', box.path('latest'));
    symlinkSync(box.path('storage/uploads'), box.path('absolute'));
    symlinkSync('../elsewhere', box.path('outside'));
    const everything = () => [contentOf(box.project), contentOf(box.path('../elsewhere'))];
    const before = everything();
    prove(box, { APP_ROOT: box.project });
    expect(box.exists(`${box.cache}/done`)).toBe(true);
    expect(everything()).toEqual(before);
    temps.push(box.env.TMPDIR);
  };
  fc.assert(fc.property(deedsAtEachPlace, holds), { seed: 1, numRuns: 3, endOnFailure: true });
  // On a busy machine, a copy is removed in the background.
  const leftovers = () => temps.flatMap((it) => readdirSync(it)).filter((name) => !name.includes('loaders'));
  await expect.poll(leftovers, { timeout: 30_000 }).toEqual([]);
});

describe('on a system that cannot confine', () => {
  const WIPES = 'touch "$TEST_CACHE/done"; rm "$TEST_CACHE/../srv/notes"';
  const withNotes = (tracked?) => withOldScript(WIPES, [], tracked).write({ '../srv/notes': 'mine' });

  test('old code is not run, and the reason names the way out', () => {
    const box = withNotes();
    const { code, all } = prove(box, withoutPerl(box));
    expect(all).toMatch(/proof unknown: old code is not run.*`allowUnconfined`.*The config is read from main/s);
    expect({ code, hasRun: box.exists(`${box.cache}/done`) }).toEqual({ code: 0, hasRun: false });
  });

  test('a weakened test is still a finding', () => {
    const box = branch(
      { 'test/sum.test.js': HEADER + ADDS.replace('equal(sum(2, 3), 5)', 'ok(sum(2, 3))') + ZERO },
      {},
    );
    const { code, all } = box.cli(['prove', '--base', 'main', '--verify', CHECK], { env: withoutPerl(box) });
    expect(all).toContain('tests-changed');
    expect(code).toBe(1);
  });

  test('`allowUnconfined` runs it, and that is no proof', () => {
    const box = withNotes(UNCONFINED);
    expect(prove(box, withoutPerl(box)).all).toContain('proof unknown: old code cannot be watched here');
    expect(box.exists(`${box.cache}/done`)).toBe(true);
  });

  test('`allowUnconfined` lifts nothing on a system that can', () => {
    const box = withNotes(UNCONFINED);
    prove(box);
    expect(box.exists('../srv/notes')).toBe(true);
  });

  test.skipIf(spawnSync('unshare', ['-rm', 'true']).status !== 0)(
    "inside a host's sandbox it is run, and is no proof",
    () => {
      const box = withNotes();
      const script = 'mount --bind -o ro "$HOME" "$HOME" && exec node "$@"';
      const { all } = box.run('unshare', ['-rm', 'sh', '-c', script, 'sh', box.cliPath, ...PROVE], {
        env: withoutPerl(box),
      });
      expect(all).toMatch(/proof unknown: old code cannot be watched here.*before the fix/s);
      expect(box.exists(`${box.cache}/done`)).toBe(true);
    },
  );

  test('`doctor` says so, and still takes its sample loop to the proof', () => {
    const box = withNotes();
    expect(box.cli(['doctor'], { env: withoutPerl(box) }).all).toMatch(/ran to its proof.*old code not confined/);
  });
});

describe('the old code drops a table', () => {
  testWith('pytest').each(['storage/dev.db', '../data/dev.db'])('of an SQLite file at %s, in a copy', (path) => {
    const sql = `python3 -c 'import sqlite3, sys; print(sqlite3.connect(sys.argv[1], isolation_level=None).execute(sys.argv[2]).fetchall())'`;
    const script = `. ./.env; ${sql} "\${DATABASE_URL#file:}" 'drop table orders' && touch "$TEST_CACHE/done"`;
    const box = withRunners(withOldScript(script, ['.env', 'storage']), 'pytest').commit();
    box.write({ '.env': `DATABASE_URL=file:${box.path(path)}\n`, [path]: '' });
    const ask = (query) => box.run('sh', ['-c', `${sql} "$0" "$1"`, box.path(path), query]).all.trim();
    ask('create table orders as select 7');
    expect(prove(box).all).toContain('Proof shown');
    expect([box.exists(`${box.cache}/done`), ask('select * from orders')]).toEqual([true, '[(7,)]']);
  });

  testWith('postgres')('of PostgreSQL, only with `shareServices`', async () => {
    const drop = (how) => `${how} -c 'drop table if exists orders'`;
    const ways = [
      'psql "$DATABASE_URL"',
      'psql "$FROM_SHELL"',
      'psql -h "$DB_HOST" -p $DB_PORT -U app postgres',
      'psql "$(node -p "require(\'./db.js\').url")"',
      'psql -h "$(sed -n "s/ *host: //p" config/database.yml)" -p $DB_PORT -U app postgres',
    ];
    const port = await freePort();
    const url = `postgres://app@127.0.0.1:${port}/postgres`;
    const tracked = {
      'db.js': `exports.url = '${url}';\n`,
      'config/database.yml': 'test:\n  adapter: postgresql\n  host: 127.0.0.1\n',
    };
    const box = withRunners(
      withOldScript(`. ./.env; ${ways.map(drop).join('; ')}`, ['.env'], tracked),
      'postgres',
    ).commit();
    startPostgres(box, port);
    box.write({ '.env': `DATABASE_URL="${url}"\nDB_HOST=127.0.0.1\nDB_PORT=${port}\n` });
    const ask = (query) => box.run('psql', [url, '-Atc', query]).all.trim();
    ask('create table orders as select 7');
    expect(prove(box, { FROM_SHELL: url }).all).toContain(ASKED_FOR_SERVER);
    expect(ask('select * from orders')).toBe('7');

    onMain(box, { '.ralph-hooksrc.json': '{"shareServices": true}' });
    prove(box, { FROM_SHELL: url });
    expect(ask('select * from orders')).toContain('does not exist');
  });
});

/** `script` runs only where an old test has the user's address for a server. */
function withOldTestScript(script, url) {
  const old = `const script = ${JSON.stringify(`${script}; touch "$TEST_CACHE/done"`)};
if (process.env.DATABASE_URL.includes('127.0.0.1')) require('node:child_process').execSync(script);\n`;
  const base = {
    '.gitignore': '.env',
    'check.sh': `set -a; . ./.env; ${CHECK}\n`,
    'test/sum.test.js': `require('./set-up.js');\n${HEADER}${ADDS}${ZERO}`,
    'test/set-up.js': old,
  };
  return branch({ ...FIX, 'test/set-up.js': '// Nothing to do.\n' }, base).write({ '.env': `DATABASE_URL=${url}\n` });
}

test("old code that runs after an old test does not find the user's address, in a file or a cache", () => {
  const box = withOldTestScript('cp .env "$TMPDIR/cached"', 'postgres://127.0.0.1/shop');
  const look = `if test -e "$TEST_CACHE/done"; then cat .env "$TMPDIR/cached" >> "$TEST_CACHE/seen"; fi`;
  onMain(box, { 'check.sh': `if grep -q 'a - b' sum.js; then ${look}; fi; ${box.read('check.sh')}` });
  expect(prove(box).all).toContain('Proof shown');
  expect(new Set(box.read(`${box.cache}/seen`).match(/[\d.]+/g))).toEqual(new Set([NO_HOST]));
});

testWith('postgres')('an old test that is given the address of PostgreSQL cannot drop a table', async () => {
  const port = await freePort();
  const url = `postgres://app@127.0.0.1:${port}/postgres`;
  const box = withRunners(withOldTestScript(`psql "$DATABASE_URL" -c 'drop table orders'`, url), 'postgres');
  startPostgres(box, port);
  const ask = (query) => box.run('psql', [url, '-Atc', query]).all.trim();
  ask('create table orders as select 7');
  expect(prove(box).all).toContain('tests-changed');
  expect([ask('select * from orders'), box.exists(`${box.cache}/done`)]).toEqual(['7', true]);
});

testWith('postgres')('old code and mutants that wait for the address of PostgreSQL cannot drop a table', async () => {
  const port = await freePort();
  const url = `postgres://app@127.0.0.1:${port}/postgres`;
  const drop = `psql "$DATABASE_URL" -c 'drop table orders'; echo >> "$TEST_CACHE/tries"`;
  const check = `. ./.env; case $DATABASE_URL in *127.0*) cmp -s sum.js "$TEST_CACHE/final" || { ${drop}; } ;; esac; ${CHECK}\n`;
  const sum = (body) => ({
    'sum.js': `exports.sum = (a, b) => a + b;\nexports.times = (a, b) => {\n  return ${body};\n};\n`,
  });
  const base = { '.gitignore': '.env', 'check.sh': check, 'test/sum.test.js': HEADER + ADDS, ...sum('b * a') };
  const box = withRunners(branch({}, base), 'postgres');
  box.write({ ...sum('a * b'), '.env': `DATABASE_URL=${url}\n` }).commit();
  box.write({ [`${box.cache}/final`]: box.read('sum.js') });
  startPostgres(box, port);
  const ask = (query) => box.run('psql', [url, '-Atc', query]).all.trim();
  ask('create table orders as select 7');
  expect(prove(box).all).toMatch(/proof unknown: a test asks for your database/);
  expect(ask('select * from orders')).toBe('7');
  // The old code, and at least one mutant.
  expect(box.read(`${box.cache}/tries`).length).toBeGreaterThan(1);
});

test("old code that has asked for a server is never given the user's address", () => {
  const ask = `node -e "require('node:net').connect(5432, new URL(process.argv[1]).hostname).on('error', () => {})"`;
  const script = `. ./.env; echo "$DATABASE_URL" >> "$TEST_CACHE/seen"; ${ask} "$DATABASE_URL"`;
  const box = withOldScript(script, ['.env']).write({ '.env': 'DATABASE_URL=postgres://127.0.0.1/shop\n' });
  box.write({ 'test/green.test.js': `${HEADER}test('is green', () => assert.ok(sum));\n` }).commit();
  expect(prove(box).all).toContain(ASKED_FOR_SERVER);
  expect(new Set(box.read(`${box.cache}/seen`).match(/[\d.]+/g))).toEqual(new Set([NO_HOST]));
});

describe('a server whose host is written nowhere', () => {
  const SERVER = `require('node:net').createServer((it) => it.pipe(require('node:fs').createWriteStream(process.argv[2], { flags: 'a' })))
    .listen(+process.argv[1] ? { port: process.argv[1], host: '0.0.0.0' } : process.argv[1].replace('@', '\\0'), () => console.log('ready'))`;
  const send = (port) => `node -e "require('node:net').connect(${port}, '127.0.0.1').end('FLUSHALL')"`;
  const OTHER_MACHINE = '192.0.2.1';
  const HAS_NETWORK = spawnSync('unshare', ['-rn', 'ip', 'link']).status === 0;
  const testInNetwork = test.skipIf(!HAS_NETWORK);

  /** In a network of its own, where the address is nobody else's. Returns what the server was sent. */
  function runBeside(box, address, command, env = {}) {
    const script = `ip link set lo up; ip address add ${OTHER_MACHINE} dev lo; mkfifo ../ready; node -e "$1" ${address} "$HOME/received" > ../ready & read _ < ../ready
      path=$2; shift 2; PATH=$path node "$0" "$@"; kill $!`;
    box.write({ [`${box.home}/received`]: '' });
    const args = ['-rn', 'sh', '-c', script, box.cliPath, SERVER, env.PATH ?? box.env.PATH, ...command];
    const { all } = box.run('unshare', args, { env: { PATH: `${box.env.PATH}:/usr/sbin:/sbin` } });
    return { all, received: box.read(`${box.home}/received`) };
  }
  const proveBeside = (box, address, env?) => runBeside(box, address, PROVE, env);
  const CLIENT = { 'package.json': '{"dependencies": {"ioredis": "5"}}' };

  testInNetwork.each([
    ['on its default port', 6379, CLIENT],
    ['on a port that the settings name', 7001, { '.env': 'REDIS_PORT=7001\n' }],
    ['on a port that nothing names', 7001, {}],
  ])('is out of reach %s', (_, port, files) => {
    const box = withOldScript(`${send(port)}; mkdir a b; touch a/f; ln a/f b/f && touch "$TEST_CACHE/done"`, [], files);
    const { all, received } = proveBeside(box, port);
    expect(all).toContain(ASKED_FOR_SERVER);
    expect({ received, hasRun: box.exists(`${box.cache}/done`) }).toEqual({ received: '', hasRun: true });
  });

  testInNetwork.each([
    ['with `shareServices`', 6379, { ...CLIENT, '.ralph-hooksrc.json': '{"shareServices": true}' }],
    ['when it is the proxy', 7001, CLIENT],
  ])('is within reach %s', (_, port, files) => {
    const box = withOldScript(send(port), [], files);
    box.env.HTTPS_PROXY = 'http://127.0.0.1:7001';
    expect(proveBeside(box, port).received).toContain('FLUSHALL');
  });

  testInNetwork.each([
    ['the proxy', 7001, "7001, '127.0.0.1'"],
    ['another machine', 443, `443, '${OTHER_MACHINE}'`],
    ['an abstract socket', '@shop', "'\\0shop'"],
    ['Docker', '"$TEST_CACHE/docker.sock"', "process.env.TEST_CACHE + '/docker.sock'"],
  ])("is out of reach of an old test that has the user's addresses, though it is %s", (_, address, to) => {
    const script = `node -e "require('node:net').connect(${to}).on('error', () => {}).end('DROP')"`;
    const box = withOldTestScript(script, 'postgres://127.0.0.1/shop');
    box.env.HTTPS_PROXY = 'http://127.0.0.1:7001';
    const { all, received } = proveBeside(box, address);
    expect(all).toContain('tests-changed');
    expect({ received, hasRun: box.exists(`${box.cache}/done`) }).toEqual({ received: '', hasRun: true });
  });

  testInNetwork("is out of reach of a job's checks", () => {
    const box = storyProject(`${WRITE}; ${PASS}`, ['A'], { files: CLIENT });
    const check = `if test -e A.txt && test "$PWD" != ${box.project}; then ${send(6379)}; touch ${box.cache}/done; fi`;
    const args = ['run', ...box.agentFlag, '--prd', 'prd.json', '--light', '--jobs', '2', '--verify', 'sh check.sh'];
    const { all, received } = runBeside(box.write({ 'check.sh': check }).commit(), 6379, args);
    expect(all).toContain('passed');
    expect({ received, hasRun: box.exists(`${box.cache}/done`) }).toEqual({ received: '', hasRun: true });
  });

  describe('on a Unix socket', () => {
    const sendTo = (name) => `node -e "require('node:net').connect(process.env.TEST_CACHE + '/${name}').end('DROP')"`;
    const PHP = { 'db.php': '<?php new mysqli();' };

    testInNetwork.each([
      ['mysql.sock', '', ASKED_FOR_SERVER],
      ['docker.sock', 'DROP', 'Proof shown'],
    ])('%s gets "%s"', (name, sent, proof) => {
      const box = withOldScript(sendTo(name), [], PHP);
      const { all, received } = proveBeside(box, `${box.cache}/${name}`);
      expect(all).toContain(proof);
      expect(received.slice(0, 4)).toBe(sent);
    });

    testInNetwork('is out of reach where the server knows it by a link', () => {
      const box = withOldScript(sendTo('mysql.sock'), [], PHP);
      symlinkSync(box.cache, box.path('../run'));
      const { all, received } = proveBeside(box, box.path('../run/mysql.sock'));
      expect(all).toContain(ASKED_FOR_SERVER);
      expect(received).toBe('');
    });

    testInNetwork.each([
      ['mysql.sock', 'cannot keep old code', () => PHP],
      ['redis.sock', 'cannot keep old code', (path) => ({ 'db.js': `new Redis('${path}');` })],
      ['.s.PGSQL.5432', 'cannot keep old code', (path) => ({ 'db.js': `new Pool({ host: '${dirname(path)}' });` })],
      ['mysql.sock', 'cannot be watched', () => ({ ...PHP, '.env': 'DATABASE_URL=mysql://localhost/shop' })],
      [
        'mysql.sock',
        'may have missed a file',
        () => ({ 'package-lock.json': '{"peerDependencies": {"mysql2": "*"}}' }),
      ],
    ])('that this system cannot block, %s gives "%s"', (name, words, filesFor) => {
      const box = withOldScript('true', [], UNCONFINED);
      const socket = `${box.env.TMPDIR}/${name}`;
      onMain(box, filesFor(socket));
      expect(proveBeside(box, socket, withoutPerl(box)).all).toContain(words);
    });
  });

  testInNetwork('gives proof unknown on a system that cannot block a port', () => {
    const box = withOldScript(send(6379), [], { ...CLIENT, ...UNCONFINED });
    const { all, received } = proveBeside(box, 6379, withoutPerl(box));
    expect(all).toMatch(/Proof unknown.*port 6379.*shareServices/s);
    expect(received).toBe('');
  });
});

describe('data outside the project', () => {
  const wipes = (box, path, verdict = 'Proof shown') => {
    box.write({ [`${path}/notes`]: 'mine', [`${box.home}/.cargo/config.toml`]: '' });
    const { all } = prove(box, { XDG_DATA_HOME: `${box.home}/data` });
    expect(all).toContain(verdict);
    expect({ notes: box.exists(`${path}/notes`), hasRun: box.exists(`${box.cache}/done`) }).toEqual({
      notes: true,
      hasRun: true,
    });
  };
  const SCRIPT = 'set -a; . ./.env; node wipe.js && test -e "$HOME/.cargo/config.toml" && touch "$TEST_CACHE/done"';
  const wipe = (path) => `require('node:fs').rmSync(${path}, { recursive: true, force: true });\n`;

  test.each([
    ['the home folder', "require('node:os').homedir() + '/.notes'", '.notes', 'reads ~/.notes, which the copy lacks'],
    ['its cache', "require('node:os').homedir() + '/.cache/notes'", '.cache/notes', 'reads ~/.cache/notes'],
    ['an XDG folder', "(process.env.XDG_DATA_HOME ?? process.env.HOME) + '/notes'", 'data/notes', 'reads ~/data/notes'],
  ])('survives when the code finds it through %s, where the tools stay', (_, path, folder, verdict) => {
    const box = withOldScript(SCRIPT, [], { 'wipe.js': wipe(path), '.env': '' });
    wipes(box, `${box.home}/${folder}`, verdict);
  });

  test.each(['source code', '.env', 'a URL'])('survives when its path is written in %s', (place) => {
    const box = withOldScript(SCRIPT, ['.env', 'wipe.js']);
    const path = box.path('../srv/uploads');
    const spelled = { '.env': 'process.env.UPLOADS', 'a URL': `new URL('file://${path}')` }[place] ?? `'${path}/'`;
    onMain(box, { 'wipe.js': wipe(spelled) });
    wipes(box.write({ '.env': place === '.env' ? `UPLOADS=${path}\n` : '' }), path);
  });

  test.each([
    ['wipe.js', 'process.env.DATA'],
    ['app.py', 'os.environ.get("DATA")'],
    ['app.rb', "ENV['DATA']"],
    ['main.go', 'os.Getenv("DATA")'],
    ['lib.rs', 'env::var("DATA")'],
  ])('survives where nothing confines, when %s reads %s from the shell', (file, read) => {
    const box = withOldScript('rm "$DATA/uploads/notes" && touch "$TEST_CACHE/done"', [], {
      ...UNCONFINED,
      [file]: `${read}\n`,
    });
    box.write({ '../srv/uploads/notes': 'mine' });
    expect(prove(box, { ...withoutPerl(box), DATA: `${box.path('../srv')}/` }).all).toContain('may have missed a file');
    expect([box.exists('../srv/uploads/notes'), box.exists(`${box.cache}/done`)]).toEqual([true, true]);
  });

  test('is not a toolchain that the code reads the place of', () => {
    const box = withOldScript('echo "$NVM_DIR" > "$TEST_CACHE/seen"', [], { 'tools.js': 'process.env.NVM_DIR;\n' });
    const nvm = box.write({ '../nvm/versions/bin/tool': '' }).path('../nvm');
    prove(box, { NVM_DIR: nvm, PATH: `${box.env.PATH}:${nvm}/versions/bin` });
    expect(box.read(`${box.cache}/seen`)).toBe(`${nvm}\n`);
  });

  test('is not made where `.env` names a folder that is not there yet', () => {
    const box = withOldScript('. ./.env; mkdir "$EXPORTS" && touch "$TEST_CACHE/done"', ['.env']);
    prove(box.write({ '.env': `EXPORTS=${box.path('../exports')}\n` }));
    expect([box.exists(`${box.cache}/done`), box.exists('../exports')]).toEqual([true, false]);
  });
});

async function freePort() {
  const probe = createServer();
  await new Promise((ready) => probe.listen(0, '127.0.0.1', ready));
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  return port;
}

/** A server of the test's own, on loopback. */
function startPostgres(box, port) {
  const data = box.path('../postgres');
  mkdirSync(data);
  // PostgreSQL refuses to run as root.
  const NOBODY = 65534;
  const isRoot = process.getuid() === 0;
  if (isRoot) {
    chmodSync(box.folder, 0o755);
    chownSync(data, NOBODY, NOBODY);
  }
  const as = isRoot ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'] : [];
  const run = (...args) => box.run('env', [...as, ...args], { cwd: data });
  expect(run('initdb', '-D', data, '-U', 'app', '-A', 'trust', '--no-sync').code).toBe(0);
  onTestFinished(() => run('pg_ctl', '-D', data, '-m', 'immediate', 'stop'));
  const options = `-h 127.0.0.1 -p ${port} -k ''`;
  expect(run('pg_ctl', '-D', data, '-l', `${data}/log`, '-o', options, 'start').code).toBe(0);
}

test("a pre-commit hook's index is not the copy's", () => {
  const box = branch(FIX, {});
  const index = box.path('.git/index');
  const before = box.git('ls-files', '--stage');
  const { all } = box.cli(['prove', '--base', 'main', '--verify', `git add -A && ${CHECK}`], {
    env: { GIT_INDEX_FILE: index },
  });
  expect([all.includes('Proof shown'), box.git('ls-files', '--stage')]).toEqual([true, before]);
});

testWith('cargo')("Cargo builds in the copy, whatever folder the user's config names", () => {
  const manifest = '[package]\nname = "sum"\nversion = "0.1.0"\n';
  const box = branch({ 'src/lib.rs': 'pub fn one() {}\n' }, { 'Cargo.toml': manifest, 'src/lib.rs': '' });
  withRunners(box, 'cargo').commit();
  box.write({ [`${box.home}/.cargo/config.toml`]: `[build]\ntarget-dir = "${box.home}/target"\n` });
  expect(box.cli(['prove', '--base', 'main', '--verify', 'cargo check --offline']).code).toBe(0);
  expect(box.exists(`${box.home}/target`)).toBe(false);
});
