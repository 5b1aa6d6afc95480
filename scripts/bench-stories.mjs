// Benchmark cases for long task lists: how the cost grows with the number of stories.
import { CLI, Sandbox } from '../test/support/sandbox.mjs';
import { CHECK, SUM_PROJECT } from '../test/support/sum-project.mjs';

/** How much longer three commands take on ten times the stories. Linear time gives 10x at the most. */
function longList(box, heading = () => '') {
  const [few, many] = [800, 8000].map((count) => {
    const id = `list-${count}`;
    const list = Array.from({ length: count }, (_, n) => `${heading(n)}- [ ] Do thing number ${n}\n`).join('');
    box.write({ ...SUM_PROJECT, [`${id}.md`]: list }).commit();
    const calls = [
      ['start', '--prd', `${id}.md`, '--verify', CHECK],
      ['story', 'pass', 'US-001', '--evidence', 'seen'],
      ['status'],
    ];
    const start = performance.now();
    for (const args of calls) if (box.cli([...args, '--id', id]).code !== 0) throw new Error(`${args[0]} failed.`);
    return performance.now() - start;
  });
  return { value: many / few, text: `${(many / few).toFixed(2)}x (${many.toFixed(0)} ms)` };
}

/** The CPU seconds of a whole run and all that it starts. The agent writes one file for each story, and passes it. */
function cpuOfRun(count) {
  const box = new Sandbox();
  try {
    const story = (_, n) => ({
      id: `S${n}`,
      title: `Write ${n}`,
      acceptanceCriteria: [`S${n}.txt exists`],
      passes: false,
    });
    const userStories = Array.from({ length: count }, story);
    box.write({ 'prd.json': JSON.stringify({ userStories }, null, 2), 'code.txt': 'fine\n' }).commit();
    const agent = 'S=$RALPH_HOOKS_STORY; echo $S > $S.txt; ralph-hooks story pass $S --evidence $S.txt';
    const terms = ['--prd', 'prd.json', '--light', '--verify', 'grep -q fine code.txt', '--max-iterations', '999'];
    const run = [process.execPath, CLI, 'run', '--agent', agent, ...terms];
    const { code, all, stdout } = box.run('sh', ['-c', '"$@" >&2 && times', 'sh', ...run]);
    if (code !== 0) throw new Error(`The measured run went wrong: ${all}`);
    return [...stdout.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, m, s]) => sum + m * 60 + Number(s), 0);
  } finally {
    box.dispose();
  }
}

function longRun() {
  const [few, many] = [20, 200].map(cpuOfRun);
  return { value: many / few, text: `${(many / few).toFixed(1)}x (${many.toFixed(0)} s against ${few.toFixed(1)} s)` };
}

export const STORY_CASES = [
  ['8,000 stories against 800: start, pass one, status', '10x', (box) => longList(box)],
  [
    'The same 8,000 stories, in phases of four',
    '10x',
    (box) => longList(box, (n) => (n % 4 ? '' : `## Phase ${n / 4}\n`)),
  ],
  ['CPU of a `run` of 200 stories against 20', '10x', longRun],
];
