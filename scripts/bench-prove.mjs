// The cases of `prove`, for bench.mjs.
import { readdirSync } from 'node:fs';
import { ADDS, CHECK, FIX, HEADER, SUM_PROJECT, ZERO } from '../test/support/sum-project.mjs';
import { medianOf } from './measure.mjs';

const ROUNDS = 7;
const NEW_TEST = "test('adds a negative', () => assert.equal(sum(1, -1), 0));\n";

/** A branch that changes code and tests, which needs every cross run. */
function branched(box, files) {
  box.write(SUM_PROJECT);
  for (let n = 0; n < files; n++) box.write({ [`src/${n % 500}/${n}.js`]: `// ${n}\n`.padEnd(2048, 'x') });
  // Git rereads files that are as new as its index, and those of a real project are older.
  box.run('sleep', ['1.1']);
  box.commit().git('checkout', '-q', '-b', 'work');
  return box.write({ ...FIX, 'test/sum.test.js': HEADER + ADDS + ZERO + NEW_TEST }).commit();
}

const isCopy = (name) => name.startsWith('ralph-hooks-scratch-');

/** The runs of the suite, the seconds until its copy is gone, and those that are left of the whole once they are taken off. */
function proveOnce(box) {
  const [log, probe] = ['runs', 'probe.cjs'].map((name) => `${box.folder}/${name}`);
  const note = `require('node:fs').appendFileSync(${JSON.stringify(log)}, process.uptime() + '\\n')`;
  box.write({ [log]: '', [probe]: `process.on('exit', () => ${note});` });
  const start = performance.now();
  const result = box.cli([
    'prove',
    '--base',
    'main',
    '--require-proof',
    '--verify',
    CHECK.replace(' ', ` -r ${probe} `),
  ]);
  const seconds = (performance.now() - start) / 1000;
  if (!result.stdout.includes('Proof shown by 2 tests')) throw new Error(`The measured run went wrong: ${result.all}`);
  while (readdirSync(box.env.TMPDIR).some(isCopy)) box.run('sleep', ['0.01']);
  const removal = (performance.now() - start) / 1000 - seconds;
  const runs = box.read(log).trim().split('\n').map(Number);
  return { runs: runs.length, removal, own: runs.reduce((rest, run) => rest - run, seconds) };
}

function ownTime(box) {
  const rounds = Array.from({ length: ROUNDS }, () => proveOnce(box));
  const [value, removal] = ['own', 'removal'].map((key) => medianOf(rounds, key));
  const later = removal >= 0.01 ? `, and its copy is gone ${removal.toFixed(2)} s later` : '';
  return { value, text: `${value.toFixed(2)} s${later}` };
}

function suiteRuns(box) {
  const { runs } = proveOnce(box);
  return { value: runs, text: `${runs} runs` };
}

export const PROVE_CASES = [
  ['`prove`, runs of the suite', '4 runs', (box) => suiteRuns(branched(box, 0))],
  ['`prove`, its own time, small repository', '1 s', (box) => ownTime(branched(box, 0))],
  ['`prove`, its own time, 5,000 files', '1 s', (box) => ownTime(branched(box, 5000))],
];
