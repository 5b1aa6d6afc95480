// Benchmark cases for unattended runs: how much `--jobs` saves, and how the store of checkpoints grows.
import { readdirSync, statSync } from 'node:fs';

const AGENT_SECONDS = 30;
const STORIES = ['A', 'B', 'C', 'D'];

/** Runs the stories with an agent that sleeps and writes one file. Returns the seconds that the whole run took. */
function night(box, seconds, flags) {
  const userStories = STORIES.map((id) => ({ id, title: `Write ${id}`, acceptanceCriteria: [`${id}.txt exists`] }));
  box.write({ 'prd.json': JSON.stringify({ userStories }), 'code.txt': 'fine\n' }).commit();
  const agent = `S=$RALPH_HOOKS_STORY; sleep ${seconds}; echo $S > $S.txt; ralph-hooks story pass $S --evidence $S.txt`;
  const start = performance.now();
  const terms = ['--prd', 'prd.json', '--light', '--verify', 'grep -q fine code.txt'];
  const { code, all } = box.cli(['run', '--agent', agent, ...terms, ...flags]);
  if (code !== 0) throw new Error(`The measured run went wrong: ${all}`);
  return (performance.now() - start) / 1000;
}

/** As a share of the time with one job, so that less is better, as in every other case. */
function jobs(box) {
  const one = night(box, AGENT_SECONDS, ['--jobs', '1']);
  box.git('switch', '-q', 'main');
  const four = night(box, AGENT_SECONDS, ['--jobs', '4']);
  const text = `${(four / one).toFixed(2)}x (${four.toFixed(0)} s against ${one.toFixed(0)} s)`;
  return { value: four / one, text };
}

function storeSize(box) {
  for (let n = 0; n < 5000; n++) box.write({ [`src/${n % 500}/${n}.js`]: `// ${n}\n`.padEnd(2048, 'x') });
  night(box, 0, []);
  const folder = box.path('.ralph-hooks/trees');
  const files = readdirSync(folder, { recursive: true }).map((path) => statSync(`${folder}/${path}`));
  const value = files.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0) / 1000;
  return { value, text: `${value.toFixed(0)} KB` };
}

export const NIGHT_CASES = [
  [`Four stories of ${AGENT_SECONDS} s with \`--jobs 4\`, against one job`, '0.33x', jobs],
  ['Store after four stories, 5,000 files of 10 MB in all', '300 KB', storeSize],
];
