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

/** The seconds that are left of the whole once the suite's runs are taken off. */
function proveOnce(box) {
  const [log, probe] = ['runs', 'probe.cjs'].map((name) => `${box.cache}/${name}`);
  const note = `require('node:fs').appendFileSync(${JSON.stringify(log)}, process.uptime() + '\\n')`;
  box.write({ [log]: '', [probe]: `process.on('exit', () => ${note});` });
  const start = performance.now();
  const result = box.cli([
    'prove',
    '--base',
    'main',
    '--require-proof',
    '--mutate-seconds=0',
    '--verify',
    CHECK.replace(' ', ` -r ${probe} `),
  ]);
  const seconds = (performance.now() - start) / 1000;
  if (!result.stdout.includes('Proof shown by 2 tests')) throw new Error(`The measured run went wrong: ${result.all}`);
  const runs = box.read(log).trim().split('\n').map(Number);
  return { own: runs.reduce((rest, run) => rest - run, seconds) };
}

function ownTime(box) {
  const rounds = Array.from({ length: ROUNDS }, () => proveOnce(box));
  const value = medianOf(rounds, 'own');
  return { value, text: `${value.toFixed(2)} s` };
}

export const PROVE_CASES = [
  ['`prove`, its own time, small repository', 'none', (box) => ownTime(branched(box, 0))],
  ['`prove`, its own time, 5,000 files', 'none', (box) => ownTime(branched(box, 5000))],
];
