// Preloaded into every Node process of a check. It watches test runners, which keep their reporters and exit code,
// and gives a few tools an option that a check needs. The records are described in ../listeners.ts.
const EventEmitter = require('node:events');
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { inspect } = require('node:util');

const LONGEST_ERROR = 20_000;
const TURBO_OPTIONS = [
  '--continue=dependencies-successful',
  '--log-order=grouped',
  '--log-prefix=none',
  '--output-logs=full',
];
const script = process.argv[1] ?? '';
let records;
let unwritten = '';
let isExiting = false;

/** A fault of ours must never reach the runner. */
function safely(action) {
  return (...args) => {
    try {
      return action(...args);
    } catch {}
  };
}

function record(entry) {
  unwritten += `${JSON.stringify(entry)}\n`;
  if (!isExiting && /^(?:passed|skipped)$/.test(entry.status) && unwritten.length < 65_536) return;
  fs.appendFileSync(records, unwritten);
  unwritten = '';
}

function start(runner, atExit = () => {}) {
  if (records) return;
  records = path.join(__dirname, `${Date.now()}-${process.pid}.jsonl`);
  record({ runner, folder: process.cwd() });
  process.on(
    'exit',
    safely((code) => {
      isExiting = true;
      atExit(code);
      record({ exitCode: Number(process.exitCode ?? code) });
    }),
  );
}

/** The tests get the environment that the user gave, so a runner that they start is not read. */
function restoreEnvironment() {
  for (const [, name, added] of fs.readFileSync(path.join(__dirname, 'added'), 'utf8').matchAll(/^(\w+)=(.*)/gm)) {
    if (!process.env[name]?.includes(added)) continue;
    const [before, ...after] = process.env[name].split(added);
    const value = before ? before.slice(0, -1) + after.join('') : after.join('').slice(1);
    if (value) process.env[name] = value;
    else delete process.env[name];
  }
}

function noteWatching() {
  fs.writeFileSync(path.join(__dirname, 'watching'), '');
}

function textOf(error) {
  if (typeof error !== 'object' || !error) return String(error);
  const { name = 'Error', message = '', stack = '', diff, cause } = error;
  if (!message && !stack) return inspect(error);
  // Vitest gives a diff apart from the message. Node has a one-word option of the same name.
  const frames = String(stack).match(/^ +at .*/gm) ?? [];
  const text = [`${name}: ${message}`, /\n/.test(diff) && diff, cause?.message && `Caused by: ${cause.message}`].filter(
    Boolean,
  );
  return [text.join('\n').slice(0, LONGEST_ERROR), ...frames].join('\n');
}

function recordFileFailure(file, error) {
  record({ file, status: 'failed', wholeFile: true, error });
}

/** `domain` uses this same hook. It is the one way to reach an emitter that its module keeps private. */
function onNewEmitter(isWanted, listen) {
  const { init } = EventEmitter;
  EventEmitter.init = function (...args) {
    init.apply(this, args);
    if (isWanted(this)) safely(listen)(this);
  };
}

/**
 * Under `node --test`, each file's own process records its tests, and the parent only whole files:
 * in a sandbox with no network, the children's results never reach the parent.
 */
function listenToNodeTest() {
  // Without isolation, Node makes its stream before it loads us.
  if (/test-isolation[= ]none/.test(process.execArgv.join(' '))) return;
  const isParent = process.execArgv.includes('--test');
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const isTestFile = isChild || (!isParent && safely(importsNodeTest)());
  const begin = () => {
    start('node:test');
    if (!isParent) restoreEnvironment();
    if (process.execArgv.includes('--watch')) noteWatching();
  };
  const recordWhole = (file, status, error) => record({ file, status, wholeFile: true, isFallback: true, error });
  if (isTestFile) {
    // It may end before it has named a test.
    begin();
    const crashed = (error) =>
      process.listenerCount('uncaughtException') || recordWhole(script, 'failed', textOf(error));
    process.on('uncaughtExceptionMonitor', safely(crashed));
  }

  const titles = [];
  const errorOutput = new Map();
  const fileOf = ({ file = script }) => (file.startsWith('file:') ? fileURLToPath(file) : path.resolve(file));
  const finished = (test) => {
    const { name, nesting, details } = test;
    if (isParent && nesting > 0) return;
    const file = isTestFile ? script : fileOf(test);
    const { failureType, cause = details.error?.message } = details.error ?? {};
    const isExcused = test.skip || test.todo || (test.expectFailure && !details.error);
    const status = isExcused ? 'skipped' : details.error ? 'failed' : 'passed';
    const error = status === 'failed' ? textOf(cause) : undefined;
    if (!isTestFile && nesting === 0 && path.resolve(name) === file) {
      recordWhole(file, status, error && (errorOutput.get(file) ?? error));
    } else if (isParent) return;
    else if (details.type !== 'suite')
      record({ file, name: [...titles.slice(0, nesting), name].join(' > '), status, error });
    else if (error && !/subtestsFailed|cancelledByParent/.test(failureType)) recordFileFailure(file, error);
  };
  let isListening = false;
  const listen = (stream) => {
    isListening = true;
    begin();
    const on = (event, action) => stream.on(event, safely(action));
    on('test:start', ({ name, nesting }) => titles.splice(nesting, titles.length, name));
    on('test:pass', finished);
    on('test:fail', finished);
    on('test:stderr', (it) => {
      errorOutput.set(fileOf(it), `${errorOutput.get(fileOf(it)) ?? ''}${it.message}`.slice(-LONGEST_ERROR));
    });
    on('test:diagnostic', ({ message, nesting }) => {
      const isFault = /^(?:Error|Warning): .*(?:asynchronous activity|does not meet threshold)/.test(message);
      if (nesting === 0 && isFault) record({ otherFailure: message });
    });
  };
  // Once another runner has begun in this process, a stream belongs to one of its tests.
  onNewEmitter((it) => it.constructor?.name === 'TestsStream' && !isListening && (isTestFile || !records), listen);
}

/** Whether the script is a test file. One that calls `run()` starts test files. */
function importsNodeTest() {
  const source = /test|spec/.test(script) ? fs.readFileSync(script, 'utf8') : '';
  return (
    /(?:from |require\()['"]node:test['"]/.test(source) &&
    !/\brun\b[^\n;]{0,80}node:test|node:test['"]\)\.run\b/.test(source)
  );
}

function listenToMocha() {
  // Mocha reports a file that does not load only on the console.
  const { error: print } = console;
  console.error = function (...args) {
    if (typeof args[0] === 'string' && args[0].includes('Exception during run')) {
      safely(() => {
        recordFileFailure(undefined, textOf(args[1]));
        record({ partial: 'Mocha stops when a file does not load' });
      })();
    }
    return print.apply(this, args);
  };
  start('mocha');
  if (process.argv.some((word) => /^(?:-w|--watch)$/.test(word))) noteWatching();
  const { on } = EventEmitter.prototype;
  const listen = (runner) => {
    EventEmitter.prototype.on = on;
    restoreEnvironment();
    console.error = print;
    let count = 0;
    const finished = (status) => (test, error) => {
      const { file = test.parent?.file, type } = test;
      const text = error && textOf(error) + comparisonOf(error);
      if (status !== 'failed' || type === 'test') {
        count++;
        record({ file, name: test.titlePath().join(' > '), status, error: text });
      } else if (type === 'hook') recordFileFailure(file, `${test.title}\n${text}`);
      else record({ otherFailure: `${test.title}: ${error.message}` });
    };
    const ended = () =>
      runner.failures > 0 && count < runner.total && record({ partial: 'Mocha stopped at a failure' });
    runner.on('pass', safely(finished('passed'))).on('pending', safely(finished('skipped')));
    runner.on('fail', safely(finished('failed'))).on('end', safely(ended));
  };
  // Every version's runner subscribes to itself as it is made. Old ones never call the constructor of an emitter.
  let isListening = false;
  EventEmitter.prototype.on = function (...args) {
    if (!isListening && 'runSuite' in this) {
      isListening = true;
      safely(listen)(this);
    }
    return on.apply(this, args);
  };
}

/** Chai's messages shorten objects. Node's own assertions hold the difference already. */
function comparisonOf({ showDiff, actual, expected }) {
  if (!showDiff || typeof expected !== 'object') return '';
  return `\nexpected: ${inspect(expected)}\nactual: ${inspect(actual)}`.slice(0, LONGEST_ERROR);
}

/** Every file's result passes through `addResult`, even when Jest then bails out. */
function listenToJest() {
  const load = Module._load;
  let total;
  const started = safely((summary) => {
    total ??= summary;
    start('jest', () => {
      const done = total.numPassedTestSuites + total.numFailedTestSuites + total.numPendingTestSuites;
      if (done < total.numTotalTestSuites) record({ partial: 'Jest stopped before its last file' });
      if (total.runExecError) record({ otherFailure: total.runExecError.message });
    });
    restoreEnvironment();
    if (process.argv.some((word) => /^--watch(?:All)?(?:=true)?$/.test(word))) noteWatching();
  });
  const finished = safely((summary, { testFilePath: file, testResults, testExecError, failureMessage }) => {
    if (summary !== total) return;
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const name = [...ancestorTitles, title].join(' > ');
      const error = status === 'failed' ? failureMessages[0]?.slice(-10 * LONGEST_ERROR) : undefined;
      record({ file, name, status: /passed|failed/.test(status) ? status : 'skipped', error });
    }
    if (testExecError) recordFileFailure(file, failureMessage ?? textOf(testExecError));
  });
  Module._load = function (...args) {
    const loaded = load.apply(this, args);
    if (args[0] !== '@jest/test-result') return loaded;
    return {
      ...loaded,
      __esModule: true,
      makeEmptyAggregatedTestResult() {
        const summary = loaded.makeEmptyAggregatedTestResult();
        started(summary);
        return summary;
      },
      addResult(summary, result) {
        finished(summary, result);
        return loaded.addResult(summary, result);
      },
    };
  };
}

/** A `--reporter` flag would replace those in the config. So we wait until a reporter or the sequencer meets Vitest. */
async function listenToVitest() {
  const home = path.dirname(fs.realpathSync(script));
  const load = (name) => import(pathToFileURL(path.join(home, 'dist', name)));
  const api = await load('node.js');
  const { ReportersMap } = api.ReportersMap ? api : await load('reporters.js');
  const met = safely((vitest) => {
    start('vitest', () => recordVitest(vitest));
    restoreEnvironment();
    if (vitest.config.watch) noteWatching();
  });
  const spy = ({ prototype }, name, vitestOf) => {
    const method = prototype[name];
    prototype[name] = function (...args) {
      met(vitestOf(this, ...args));
      return method?.apply(this, args);
    };
  };
  for (const reporter of Object.values(ReportersMap)) spy(reporter, 'onInit', (_, vitest) => vitest);
  spy(api.BaseSequencer, 'sort', (sequencer) => sequencer.ctx);
}

/** Vitest 2 watches by default, and a config may say so. `CI=1` would end that too, but then no snapshot is written. */
function runVitestOnce() {
  const hasMode = process.argv.some((word) => /^(?:run|watch|dev|-w|--(?:run|watch|standalone)(?:=.*)?)$/.test(word));
  if (!hasMode) addOption('--run');
}

function allowNoTests() {
  const isAllowed = process.argv.some((word) => /^--pass-?with-?no-?tests/i.test(word));
  if (!isAllowed && fs.existsSync(path.join(__dirname, 'lacks-tests'))) addOption('--passWithNoTests');
}

function addOption(option) {
  const end = process.argv.indexOf('--');
  process.argv.splice(end < 0 ? process.argv.length : end, 0, option);
}

function recordVitest({ state, config }) {
  const visit = (task, file, titles) => {
    const { state: outcome, errors = [] } = task.result ?? {};
    const error = errors[0] && textOf(errors[0]);
    if (task.tasks) {
      for (const inner of task.tasks) visit(inner, file, [...titles, inner.name]);
      if (outcome === 'fail' && error) recordFileFailure(file, error);
      return;
    }
    const status = { pass: 'passed', fail: 'failed' }[outcome] ?? 'skipped';
    record({ file, name: titles.join(' > '), status, error: status === 'failed' ? error : undefined });
  };
  const files = state.getFiles().sort((a, b) => String(a.projectName).localeCompare(String(b.projectName)));
  for (const file of files) visit(file, file.filepath, []);
  if (config.bail && state.getCountOfFailedTests() >= config.bail) record({ partial: 'Vitest bailed out' });
  for (const { message } of state.getUnhandledErrors()) record({ otherFailure: `an unhandled error: ${message}` });
}

/**
 * Turborepo ends every package's tests at the first failure, and mixes their output. Here, unlike in ../../caches.ts,
 * its version and options are known, so a recent one also gets no cache at all.
 */
function runEveryTurboTask() {
  // A global turbo hands over to the project's own.
  const paths = [process.cwd(), path.dirname(fs.realpathSync(script))];
  const [major, minor] = require(require.resolve('turbo/package.json', { paths })).version.split('.').map(Number);
  const { argv, env } = process;
  if (major < 2 || (major === 2 && minor < 5)) return;
  for (let at = argv.includes('--') ? argv.indexOf('--') : argv.length; --at > 1; ) {
    if (/^--(?:cache(?:=|$)|no-cache|remote-only|remote-cache-read-only)/.test(argv[at]))
      argv.splice(at, argv[at] === '--cache' || /^(?:true|false)$/.test(argv[at + 1]) ? 2 : 1);
  }
  for (const name of ['FORCE', 'REMOTE_ONLY', 'REMOTE_CACHE_READ_ONLY']) delete env[`TURBO_${name}`];
  env.TURBO_CACHE = 'local:,remote:';
  if (!argv.some((word) => /^(?:run|test(?::.*)?)$/.test(word))) return;
  for (const option of TURBO_OPTIONS)
    if (!argv.some((word) => word.startsWith(option.split('=')[0]))) addOption(option);
}

function listen() {
  if (!require('node:worker_threads').isMainThread) return;
  // A shim takes itself off the PATH. The scripts that a package manager goes on to run need it again.
  const shim = path.join(__dirname, 'shims', 'node');
  if (fs.existsSync(shim) && !process.env.PATH.includes(shim)) process.env.PATH = `${shim}:${process.env.PATH}`;

  if (/bin[\\/]turbo$/.test(script)) runEveryTurboTask();
  else if (/[\\/]vitest(?:\.mjs)?$/.test(script)) {
    if (/^(?:list|bench|init)$/.test(process.argv[2])) return;
    runVitestOnce();
    allowNoTests();
    const { runMain } = Module;
    Module.runMain = (...args) => {
      const run = () => runMain(...args);
      listenToVitest().then(run, run);
    };
  } else if (/[\\/](?:\.?bin[\\/]_?mocha(?:\.c?js)?|mocha[\\/]lib[\\/]cli[\\/]cli\.c?js)$/.test(script))
    listenToMocha();
  else {
    listenToNodeTest();
    if (/bin[\\/]jest(?:\.js)?$/.test(script)) allowNoTests();
    if (!records && /jest|react-scripts|craco|vue-cli-service|run-executor/.test(script)) listenToJest();
  }
}

safely(listen)();

// Our folder holds a config that tells Prettier to pass over it, which --config overrides.
if (/(?:^|[\\/-])prettier(?:\.c?js)?$/.test(script) && / --(?:no-)?config\b/.test(process.argv.join(' '))) {
  const checksFiles = process.argv.some((word) => /^(?:-c|-l|--check|--list-different)$/.test(word));
  if (checksFiles && !process.argv.join(' ').includes('--stdin')) process.argv.push('!**/.ralph-hooks/**');
}

// ESLint reads no nested ignore file, and some configs lint Markdown and YAML.
if (/[\\/](?:\.bin[\\/]eslint|bin[\\/]eslint\.js)$/.test(script)) addOption('--ignore-pattern=**/.ralph-hooks/**');
