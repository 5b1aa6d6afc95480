// The benchmark's cases for what the runs on other trees cost. bench.mjs runs them.
import { ADDS, FIX, HEADER, SUM_PROJECT, ZERO } from '../test/support/sum-project.mjs';

const SLOW_CHECK = 'node --test --test-concurrency=1';
const NO_MUTANTS = ['--mutate-seconds', '0'];
const WITHOUT_ADDS = { ...SUM_PROJECT, 'test/sum.test.js': HEADER + ZERO };
const CHANGE = { ...FIX, 'test/sum.test.js': HEADER + ZERO + ADDS };

function secondsOf(run, expected) {
  const start = performance.now();
  const { code, all } = run();
  if (code !== 0 || !all.includes(expected)) throw new Error(`The measured run went wrong: ${all}`);
  return (performance.now() - start) / 1000;
}

/** Twenty test files that take a second each, the changed one among them. */
function slowSuite(box) {
  const wait = "require('node:test')('waits', () => new Promise((done) => setTimeout(done, 1000)));\n";
  for (let n = 1; n < 20; n++) box.write({ [`test/${n}.test.js`]: wait });
  box.write({ ...WITHOUT_ADDS, 'test/sum.test.js': WITHOUT_ADDS['test/sum.test.js'] + wait }).commit();
  return { ...CHANGE, 'test/sum.test.js': CHANGE['test/sum.test.js'] + wait };
}

function againstBare(box, seconds) {
  const bare = secondsOf(() => box.run('bash', ['-c', SLOW_CHECK]), 'pass');
  return { value: seconds / bare, text: `${(seconds / bare).toFixed(2)}x of ${bare.toFixed(1)} s` };
}

function lastVerify(box, flags = NO_MUTANTS) {
  const change = slowSuite(box);
  box.cli(['start', 'fix sum', '--light', '--verify', SLOW_CHECK, ...flags]);
  box.cli(['verify']);
  box.write(change);
  return againstBare(
    box,
    secondsOf(() => box.cli(['verify']), 'Fixed'),
  );
}

function prove(box) {
  const change = slowSuite(box);
  box.git('checkout', '-q', '-b', 'work');
  box.write(change).commit();
  return againstBare(
    box,
    secondsOf(() => box.cli(['prove', '--base', 'main', '--verify', SLOW_CHECK, ...NO_MUTANTS]), 'Proof shown'),
  );
}

/** Two `verify` calls in one loop, each with a control and a second red run. Only the first has to copy. */
function copyCost(box, files) {
  for (let n = 0; n < files; n++) box.write({ [`node_modules/${n % 500}/${n}.js`]: `// ${n}\n`.padEnd(2048, 'x') });
  box.write({ ...SUM_PROJECT, '.gitignore': 'node_modules\n' }).commit();
  box.cli(['start', 'fix sum', '--light', '--verify', 'npm test', ...NO_MUTANTS]);
  box.cli(['verify']);
  const [first, second] = ['a + b', 'b + a'].map((sum) => {
    box.write({ 'sum.js': `exports.sum = (a, b) => ${sum};\n` });
    return secondsOf(() => box.cli(['verify']), 'PASS').toFixed(1);
  });
  const megabytes = Number.parseInt(box.run('du', ['-sm', box.env.TMPDIR]).stdout, 10);
  return { value: Number(first), text: `${first} s, and ${second} s the next time; ${megabytes} MB` };
}

/** The runner lists the top folder, where the copy lacks `dist`. So each cross run is made twice. */
function withBuild(box) {
  const files = Array.from({ length: 500 }, (_, n) => [`dist/${n}.js`, `// ${n}\n`.padEnd(2048, 'x')]);
  return box.write({ '.gitignore': 'dist\n', ...Object.fromEntries(files) });
}

export const COPY_CASES = [
  ['The last `verify` against the bare check, slow suite', '1.5x', (box) => lastVerify(box)],
  ['The same with mutants, slow suite', 'none', (box) => lastVerify(box, [])],
  ['The same with an ignored build and no mutants, slow suite', '1.5x', (box) => lastVerify(withBuild(box))],
  ['`prove` against the bare check, slow suite', '2x', prove],
  ['The same with an ignored build, slow suite', '2x', (box) => prove(withBuild(box))],
  ['`verify` with a copy of 5,000 files of dependencies', 'none', (box) => copyCost(box, 5000)],
  ['`verify` with a copy of 50,000 files of dependencies', 'none', (box) => copyCost(box, 50_000)],
];
