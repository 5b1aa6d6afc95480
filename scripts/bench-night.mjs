// Benchmark cases for unattended runs: how much `--jobs` saves, and how the store of checkpoints grows.
import { readdirSync, statSync } from 'node:fs';

const AGENT_SECONDS = 30;
const RESOLVE_SECONDS = 10;

const PASS = 'ralph-hooks story pass $S --evidence $S.txt';
const sleeper = (seconds) => `S=$RALPH_HOOKS_STORY; sleep ${seconds}; echo $S > $S.txt; ${PASS}`;
/** It adds a line to the end of two shared files, so any two stories that overlap in time conflict. */
const SHARER = `S=$RALPH_HOOKS_STORY
  if grep -q '^<<<<<<<' routes.txt; then sleep ${RESOLVE_SECONDS}; sed -i '/^[<|=>]\\{7\\}/d' routes.txt menu.txt
  else sleep ${AGENT_SECONDS}; echo $S | tee $S.txt -a routes.txt >> menu.txt; fi; ${PASS}`;

/** Runs a story for each letter. Returns the seconds that the whole run took. */
function night(box, ids, agent, flags) {
  const userStories = [...ids].map((id) => ({ id, title: `Write ${id}`, acceptanceCriteria: [`${id}.txt exists`] }));
  const files = { 'code.txt': 'fine\n', 'routes.txt': 'routes\n', 'menu.txt': 'menu\n' };
  box.write({ 'prd.json': JSON.stringify({ userStories }), ...files }).commit();
  const start = performance.now();
  const terms = ['--prd', 'prd.json', '--light', '--verify', 'grep -q fine code.txt'];
  const { code, all } = box.cli(['run', '--agent', agent, ...terms, ...flags]);
  if (code !== 0) throw new Error(`The measured run went wrong: ${all}`);
  return (performance.now() - start) / 1000;
}

/** As a share of the time with one job, so that less is better, as in every other case. */
function againstOneJob(box, ids, agent, jobs) {
  const one = night(box, ids, agent, ['--jobs', '1']);
  box.git('switch', '-q', 'main');
  const many = night(box, ids, agent, ['--jobs', jobs]);
  const text = `${(many / one).toFixed(2)}x (${many.toFixed(0)} s against ${one.toFixed(0)} s)`;
  return { value: many / one, text };
}

function storeSize(box) {
  for (let n = 0; n < 5000; n++) box.write({ [`src/${n % 500}/${n}.js`]: `// ${n}\n`.padEnd(2048, 'x') });
  night(box, 'ABCD', sleeper(0), []);
  const folder = box.path('.ralph-hooks/trees');
  const files = readdirSync(folder, { recursive: true }).map((path) => statSync(`${folder}/${path}`));
  const value = files.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0) / 1000;
  return { value, text: `${value.toFixed(0)} KB` };
}

export const NIGHT_CASES = [
  [
    `Four stories of ${AGENT_SECONDS} s with \`--jobs 4\`, against one job`,
    '0.33x',
    (box) => againstOneJob(box, 'ABCD', sleeper(AGENT_SECONDS), '4'),
  ],
  [
    'Six stories that add to two shared files with `--jobs 3`, against one job',
    '1x',
    (box) => againstOneJob(box, 'ABCDEF', SHARER, '3'),
  ],
  ['Store after four stories, 5,000 files of 10 MB in all', '300 KB', storeSize],
];
