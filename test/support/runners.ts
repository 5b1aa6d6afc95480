// The real test runners on this machine, and what makes each one usable in a Sandbox.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'vitest';
import { CHECKOUT } from './sandbox.mjs';

// Tests replace this process's environment with a sandbox's.
const OUTER_ENV = { ...process.env };

/** What a program prints, in the real environment. Undefined when it is missing or fails. */
function ask(program, ...args) {
  const { status, stdout } = spawnSync(program, args, { env: OUTER_ENV, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

const which = (program) => ask('sh', '-c', `command -v ${program}`);
const inFolder = (bin, more = {}) => bin && { bin, ...more };

function npmPackage(modules, name) {
  return existsSync(join(CHECKOUT, modules, name)) && { modules: join(CHECKOUT, modules), name };
}

function python(modules, program) {
  const bin = ask(program, '-c', `import os, sys, ${modules}; print(os.path.dirname(sys.executable))`);
  return inFolder(bin, { env: { PYTHONDONTWRITEBYTECODE: '1' } });
}

/** The first Python on the PATH that has this major version of a package, or a later one. */
function pythonWith(name, major = 0) {
  const script = `import os, sys; from importlib.metadata import version
assert int(version('${name}').split('.')[0]) >= ${major}; print(os.path.dirname(sys.executable))`;
  const pythons = ask('bash', '-c', 'type -ap python3')?.split('\n') ?? [];
  const bin = pythons.reduce((found, python) => found ?? ask(python, '-c', script), undefined);
  return inFolder(bin, { env: { PYTHONDONTWRITEBYTECODE: '1' } });
}

/** Each asks for the real program: a version manager's shim would not work with another HOME. */
const FINDERS = {
  node: () => ({}),
  vitest: () => npmPackage('node_modules', 'vitest'),
  jest: () => npmPackage('test/runners/node_modules', 'jest'),
  mocha: () => npmPackage('test/runners/node_modules', 'mocha'),
  eslint: () => npmPackage('test/runners/node_modules', 'eslint'),
  unittest: () => python('unittest', 'python3'),
  django: () => python('django, tblib', '/usr/bin/python3') ?? python('django, tblib', 'python3'),
  bun() {
    // Install scripts are off, so the program is only in its platform's package.
    const cpu = process.arch === 'arm64' ? 'aarch64' : process.arch;
    const bin = join(CHECKOUT, `test/runners/node_modules/@oven/bun-${process.platform}-${cpu}/bin`);
    return inFolder(existsSync(bin) && bin, { env: { DO_NOT_TRACK: '1' } });
  },
  minitest: () => inFolder(which('rake') && ask('ruby', '-rminitest', '-e', 'puts RbConfig::CONFIG["bindir"]')),
  phpunit: () => inFolder(which('phpunit') && dirname(which('phpunit')), { ignore: '.phpunit.*\n' }),
  turbo() {
    const env = { TURBO_TELEMETRY_DISABLED: '1', TURBO_NO_UPDATE_NOTIFIER: '1', npm_config_update_notifier: 'false' };
    const turbo = npmPackage('test/runners/node_modules', 'turbo');
    return turbo && { ...turbo, env, ignore: '.turbo\n' };
  },
  pytest: () => pythonWith('pytest'),
  'pytest-rerunfailures': () => pythonWith('pytest-rerunfailures', 16),
  go() {
    const home = ask('go', 'env', 'GOROOT');
    // One cache for all sandboxes, or each would compile the standard library.
    const env = { GOCACHE: join(OUTER_ENV.TMPDIR ?? '/tmp', 'rh-go-cache'), GOPROXY: 'off', GOTOOLCHAIN: 'local' };
    return inFolder(home && join(home, 'bin'), { env });
  },
  cargo() {
    const home = which('cargo') && ask('rustc', '--print', 'sysroot');
    return inFolder(home && join(home, 'bin'), { ignore: 'target\nCargo.lock\n' });
  },
  rspec: () => inFolder(which('rspec') && dirname(which('rspec'))),
  // Debian keeps the server's programs off the PATH.
  postgres: () => inFolder(ask('sh', '-c', 'ls -d /usr/lib/postgresql/*/bin/initdb')?.split('\n').map(dirname).at(-1)),
  pwsh: () =>
    inFolder(which('pwsh') && dirname(which('pwsh')), {
      env: {
        POWERSHELL_TELEMETRY_OPTOUT: '1',
        POWERSHELL_UPDATECHECK: 'Off',
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
      },
    }),
};

const found = new Map();

function find(runner) {
  if (!found.has(runner)) found.set(runner, FINDERS[runner]());
  return found.get(runner);
}

export function hasRunner(runner) {
  return Boolean(find(runner));
}

/** Vitest's `test`, or `test.skip` with a word of why when a runner is missing. CI sets REQUIRE_RUNNERS. */
export function testWith(...runners) {
  const missing = runners.filter((runner) => !found.has(runner) && !hasRunner(runner));
  if (missing.length > 0)
    console.warn(`Not installed, so its tests are skipped: ${missing}. See src/checks/README.md.`);
  if (runners.every(hasRunner)) return test;
  // Debian lacks these, so CI cannot always get them.
  if (OUTER_ENV.REQUIRE_RUNNERS && !runners.some((runner) => ['pwsh', 'pytest-rerunfailures'].includes(runner)))
    throw new Error(`Install ${runners.filter((runner) => !hasRunner(runner))}.`);
  return test.skip;
}

/** Puts runners on a sandbox's PATH or in its node_modules, and has git ignore what they write. Call it before `commit`. */
export function withRunners(box, ...runners) {
  const ignored = ['node_modules\n', '.pytest_cache\n'];
  for (const { bin, env, modules, name, ignore = '' } of runners.map(find)) {
    Object.assign(box.env, env);
    if (bin && !box.env.PATH.split(':').includes(bin)) box.env.PATH = `${bin}:${box.env.PATH}`;
    ignored.push(ignore);
    if (!modules) continue;
    mkdirSync(box.path('node_modules/.bin'), { recursive: true });
    for (const entry of [name, `.bin/${name}`]) symlinkSync(join(modules, entry), box.path(`node_modules/${entry}`));
  }
  return box.write({ '.gitignore': ignored.join('') + (box.exists('.gitignore') ? box.read('.gitignore') : '') });
}
