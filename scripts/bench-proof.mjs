// The benchmark's cases for results by test. bench.mjs runs them.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, CLI, Sandbox } from '../test/support/sandbox.mjs';
import { InstalledSession } from '../test/support/session.mjs';
import { medianOf, PAIRS, peakMemory } from './measure.mjs';

const VITEST = 'node node_modules/vitest/vitest.mjs run';
const range = (count) => Array.from({ length: count }, (_, n) => n);

/** The seconds that a program takes, by the clock and in CPU time with its children. */
function timed(box, ...command) {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@" >/dev/null 2>&1';
  const { code, stderr } = box.run('bash', ['-c', script, 'bash', ...command]);
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}.`);
  const [clock, user, system] = stderr.trim().split(' ').map(Number);
  return { clock, cpu: user + system };
}

const timedVerify = (box, ...flags) => timed(box, process.execPath, CLI, 'verify', ...flags);

function startLoop(box, check) {
  const { code, all } = box.cli(['start', 'change it', '--light', '--verify', check]);
  if (code !== 0) throw new Error(all);
}

/** A loop after its first `verify`, on 20 Vitest files of 1,000 tests. The code has changed since, so the check runs again. */
function largeSuite(box) {
  const header = "import { expect, test } from 'vitest';\nimport sum from '../sum.js';\n";
  for (const file of range(20)) {
    const cases = range(1000).map((n) => `test('adds ${n}', () => expect(sum(${n}, ${file})).toBe(${n + file}));\n`);
    box.write({ [`test/${file}.test.js`]: header + cases.join('') });
  }
  box.write({ '.gitignore': 'node_modules\n', 'node_modules/.keep': '' });
  symlinkSync(join(CHECKOUT, 'node_modules/vitest'), box.path('node_modules/vitest'));
  box.write({ 'sum.js': 'export default (a, b) => a + b;\n' }).commit();
  startLoop(box, VITEST);
  timedVerify(box);
  box.write({ 'sum.js': 'export default (a, b) => b + a;\n' });
}

function expectResults(box, count) {
  const { passed, failed } = box.cli(['status', '--json']).json.tests ?? {};
  if (passed + failed !== count) throw new Error(`${passed + failed} tests were read, of ${count}.`);
}

/** One pair, since each run takes many seconds. */
function verifyOverhead(box) {
  largeSuite(box);
  const [bare, verify] = [timed(box, 'bash', '-c', VITEST), timedVerify(box)];
  expectResults(box, 20_000);
  const [value, cpu] = [verify.clock / bare.clock, verify.cpu / bare.cpu];
  return { value, text: `${value.toFixed(2)}x of ${bare.clock.toFixed(1)} s (CPU ${cpu.toFixed(2)}x)` };
}

function verifyMemory(box) {
  largeSuite(box);
  const value = peakMemory(box, [process.execPath, [CLI, 'verify'], {}]);
  expectResults(box, 20_000);
  return { value, text: `${value.toFixed(0)} MB` };
}

/** Runs 5,000 tests this often, each time on a new tree and with one failure fewer. Returns a function that times a stop. */
function afterRuns(box, runs) {
  let edits = 0;
  const edit = () => box.write({ 'code.txt': `${edits++}\n` });
  edit().commit().cli(['install', '--host', 'claude', '--yes']);
  const agent = new InstalledSession(box);
  agent.type(`/ralph change it --light --max-iterations 9999 --verify "cat ${box.folder}/results.tap && test -f done"`);
  for (const run of range(runs)) {
    const points = range(5000).map((n) => `${n < runs - run ? 'not ok' : 'ok'} ${n + 1} case number ${n}\n`);
    box.write({ '../results.tap': `1..5000\n${points.join('')}` });
    if (run > 0) edit();
    agent.run('verify');
  }
  expectResults(box, 5000);
  const call = agent.hookCall('stop', agent.payload('stop'));
  return () => {
    edit();
    const start = performance.now();
    const { stdout } = box.run(...call);
    if (!stdout.includes('ITERATION')) throw new Error(`The stop did not block: ${stdout}`);
    return performance.now() - start;
  };
}

function stopAfterManyRuns(box) {
  const other = new Sandbox();
  try {
    const [afterMany, afterOne] = [afterRuns(box, 50), afterRuns(other, 1)];
    const value = medianOf(
      range(PAIRS).map(() => ({ ratio: afterMany() / afterOne() })),
      'ratio',
    );
    return { value, text: `${value.toFixed(2)}x` };
  } finally {
    other.dispose();
  }
}

export const PROOF_CASES = [
  ['`verify` against the bare check, 20,000 tests', '1.15x', verifyOverhead],
  ['Peak memory of `verify`, 20,000 tests', '150 MB', verifyMemory],
  // A tenth is allowed for noise, and for the fifty runs' own lines in the ledger.
  ['Stop after 50 runs of 5,000 tests, against one run', '1.1x', stopAfterManyRuns],
];
