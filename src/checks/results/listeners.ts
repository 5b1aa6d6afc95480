import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { namesIn } from '../../support/files.ts';
import { readProjectFile } from '../../support/tree-reader.ts';
import { addShim, quoted } from '../shims.ts';
import bunListener from './listeners/bun.sh?raw';
import pythonEnvironment from './listeners/environment.py?raw';
import minitestListener from './listeners/minitest.rb?raw';
import nodeListener from './listeners/node.cjs?raw';
import phpunitListener from './listeners/phpunit.php?raw';
import pytestListener from './listeners/pytest.py?raw';
import rubyRecords from './listeners/records.rb?raw';
import rspecListener from './listeners/rspec.rb?raw';
import siteCustomize from './listeners/sitecustomize.py?raw';
import unittestListener from './listeners/unittest.py?raw';
import { loadingOptions } from './loaders.ts';
import type { RawTest, RunnerReport } from './runner-report.ts';

/**
 * A listener writes a file of JSON lines for each start of its runner: `runner` and `folder`, each test,
 * any `partial` or `otherFailure`, and `exitCode` when the runner reaches its end.
 */
type ListenerLine = Partial<RawTest & Omit<RunnerReport, 'tests'>>;

/** How a listener gets into a runner: through an addition to a variable. */
interface Addition {
  variable: string;
  text: string;
  separator: string;
  /** The value when the user has none, if that is more than `text`. */
  alone?: string;
  /** Programs that can put the addition back when the check sets the variable itself. */
  programs: string[];
  /** A check that the addition would disturb. */
  unless?: RegExp;
}

const FILES = {
  'node.cjs': nodeListener,
  'bun.sh': bunListener,
  'phpunit.php': phpunitListener,
  'records.rb': rubyRecords,
  'rspec.rb': rspecListener,
  'minitest_listener.rb': minitestListener,
  'ruby/minitest.rb': "require_relative '../minitest_listener'\n",
  'ruby/minitest/autorun.rb': "require_relative '../../minitest_listener'\nrequire 'minitest/autorun'\n",
  'python/sitecustomize.py': siteCustomize,
  'python/ralph_hooks_environment.py': pythonEnvironment,
  'python/ralph_hooks_unittest.py': unittestListener,
  // Found as an installed plugin is. With PYTEST_PLUGINS, pytest would fail wherever PYTHONPATH is replaced.
  'python/ralph_hooks_listener.py': pytestListener,
  'python/ralph_hooks-0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: ralph-hooks\nVersion: 0\n',
  'python/ralph_hooks-0.dist-info/entry_points.txt': '[pytest11]\nralph_hooks_listener = ralph_hooks_listener\n',
};

function additionsFor(home: string, goFlags: string): Addition[] {
  const options = loadingOptions(home);
  // Go's cache of results misses what a test's child processes read. A count turns it off, and a flag overrides ours.
  const goCount = /-(?:test\.)?count=/.test(goFlags) ? '' : ' -test.count=1';
  const pythons = ['pytest', 'python', 'python3', 'uv', 'poetry', 'coverage'];
  return [
    {
      variable: 'NODE_OPTIONS',
      text: options.node,
      separator: ' ',
      programs: ['node'],
      unless: /--(?:experimental-)?permission\b/,
    },
    { variable: 'PYTHONPATH', text: join(home, 'python'), separator: delimiter, programs: pythons },
    { variable: 'RUBYLIB', text: join(home, 'ruby'), separator: delimiter, programs: ['ruby', 'rake', 'bundle'] },
    {
      variable: 'PHP_INI_SCAN_DIR',
      text: join(home, 'php'),
      separator: delimiter,
      // An empty entry stands for PHP's own folder, where its extensions are turned on.
      alone: delimiter + join(home, 'php'),
      programs: [],
      unless: /^(?![\s\S]*(?:phpunit|composer))|open_basedir/,
    },
    { variable: 'SPEC_OPTS', text: options.rspec, separator: ' ', programs: ['rspec', 'bundle'] },
    // Only `go test` knows the long name. A plain -v makes `go run` print more, and with -json `go vet` never fails.
    { variable: 'GOFLAGS', text: `-test.v=true${goCount}`, separator: ' ', programs: ['go'] },
  ];
}

/** Writes the listeners into `home`, and returns the environment that loads them. `scripts` is the text behind the check. */
export function installListeners(home: string, userEnv: NodeJS.ProcessEnv, scripts: string): NodeJS.ProcessEnv {
  const env = { ...userEnv };
  const added: string[] = [];
  const goFlags = [goFlagsIn(env), ...(scripts.match(/\bGOFLAGS\b.*/g) ?? [])].join(' ');
  for (const { variable, text, separator, alone = text, programs, unless } of additionsFor(home, goFlags)) {
    if (unless?.test(scripts)) continue;
    added.push(`${variable}=${text}\n`);
    // A default, as in `GOFLAGS ?= -race`, holds only while the variable is unset.
    if (!RegExp(`\\b${variable} *\\?=|\\{${variable}:?[-=]`).test(scripts)) {
      const value = variable === 'GOFLAGS' ? goFlagsIn(env) : env[variable];
      env[variable] = value ? `${value}${separator}${text}` : alone;
    }
    // Turborepo's strict mode drops most variables, but passes the PATH on.
    if (!RegExp(`\\b${variable} *[:?]?=|\\{${variable}:?-|\\bturbo\\b`).test(scripts)) continue;
    const saved = variable === 'GOFLAGS' ? '[ -n "$GOFLAGS" ] || GOFLAGS=$(go env GOFLAGS)\n' : '';
    const addBack = `case $${variable} in *${quoted(text)}*) ;; *) export ${variable}="\${${variable}:+$${variable}${separator}}"${quoted(text)} ;; esac`;
    for (const shim of programs.flatMap((program) => addShim(home, env, program, saved + addBack) ?? []))
      added.push(`PATH=${shim}\n`);
  }
  // Only here is the plugin named, since pytest fails on a named plugin that it cannot import.
  const isAutoloadOff = env.PYTEST_DISABLE_PLUGIN_AUTOLOAD || /disable[-_]plugin[-_]autoload/i.test(scripts);
  if (isAutoloadOff && !env.PYTEST_PLUGINS && !/\bPYTHONPATH *[:?]?=|python\S* -\w*[IE]\b|\btox\b/.test(scripts)) {
    env.PYTEST_PLUGINS = 'ralph_hooks_listener';
    added.push(`PYTEST_PLUGINS=${env.PYTEST_PLUGINS}\n`);
  }
  const bunShim = /\bbun\b/.test(scripts) && addShim(home, env, 'bun', `rh_home=${quoted(home)}; . "$rh_home/bun.sh"`);
  if (bunShim) added.push(`PATH=${bunShim}\n`);
  const phpSettings = `auto_prepend_file="${join(home, 'phpunit.php').replace(/["$\\]/g, '\\$&')}"\n`;
  for (const [name, text] of Object.entries({ ...FILES, 'php/ralph-hooks.ini': phpSettings, added: added.join('') })) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return env;
}

/** The variable, or else what `go env -w` saved, which the variable would hide. */
export function goFlagsIn({ GOFLAGS, GOENV, APPDATA, XDG_CONFIG_HOME, HOME = '' }: NodeJS.ProcessEnv): string {
  const onMac = process.platform === 'darwin' && join(HOME, 'Library', 'Application Support');
  const file = GOENV || join(APPDATA || onMac || XDG_CONFIG_HOME || join(HOME, '.config'), 'go', 'env');
  return GOFLAGS || (readProjectFile(file).match(/^GOFLAGS=(.*)/m)?.[1] ?? '');
}

export function isRunnerWatching(home: string): boolean {
  return existsSync(join(home, 'watching'));
}

export function hasRecordedFailure(home: string): boolean {
  const files = namesIn(home).filter((name) => name.endsWith('.jsonl'));
  return files.some((name) => /"status": ?"failed".*\n/.test(readFileSync(join(home, name), 'utf8')));
}

export function readListeners(home: string): RunnerReport[] {
  const names = namesIn(home).filter((name) => name.endsWith('.jsonl'));
  const reports = names.sort().map((name) => reportIn(readFileSync(join(home, name), 'utf8')));
  if (!reports.some(({ tests }) => tests.some(({ isFallback }) => isFallback))) return reports;
  const files = new Map<string | undefined, RawTest>();
  // A failure says more than a pass, a test more than its file, and a long error more than a short one.
  const rank = ({ status, isFallback, error = '' }: RawTest): number =>
    (status === 'failed' ? 2 : 0) + (isFallback ? 1 - 1 / (1 + error.length) : 1);
  for (const test of reports.flatMap(({ tests }) => tests)) {
    const best = files.get(test.file);
    if (!best || rank(test) > rank(best)) files.set(test.file, test);
  }
  return reports.map((it) => ({
    ...it,
    tests: it.tests.filter((test) => !test.isFallback || files.get(test.file) === test),
  }));
}

export function reportIn(records: string): RunnerReport {
  const report: RunnerReport = { runner: 'a test runner', folder: '', tests: [] };
  try {
    // The last line is empty, or was cut short by a kill.
    for (const line of records.split('\n').slice(0, -1)) {
      const entry: ListenerLine = JSON.parse(line);
      if (entry.status) report.tests.push(entry as RawTest);
      else Object.assign(report, entry);
    }
  } catch {
    return { ...report, unknown: `the results of ${report.runner} are damaged` };
  }
  if (report.exitCode === undefined)
    report.otherFailure ??= report.partial ??= `${report.runner} ended before it had finished`;
  return report;
}

/** In a monorepo, a package that is left with no test would keep the other packages' tests from running. */
export function allowNoTests(home: string): void {
  writeFileSync(join(home, 'lacks-tests'), '');
}
