// Times the commands that `install` registers, as whole processes, and prints the table of README.md in this folder.
import { readdirSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { CLI, Sandbox } from '../test/support/sandbox.mjs';
import { InstalledSession } from '../test/support/session.mjs';
import { CHECK, FIX, INTAKE, SUM_PROJECT } from '../test/support/sum-project.mjs';
import { COPY_CASES } from './bench-copy.mjs';
import { NIGHT_CASES } from './bench-night.mjs';
import { PROOF_CASES } from './bench-proof.mjs';
import { PROVE_CASES } from './bench-prove.mjs';
import { STORY_CASES } from './bench-stories.mjs';
import { PAIRS, peakMemory, ratioToNode, sideBySide, timeOf } from './measure.mjs';
import { RELEASE, releasedCli } from './release.mjs';

const TASK = 'fix the failing test';
const DIRTY_FILES = 40;
const pathOf = (n) => `src/${n % 500}/${n}.js`;

/** A project of this many 2 KB files, with the hooks installed. */
function installed(box, files = 0) {
  box.write(SUM_PROJECT);
  for (let n = 0; n < files; n++) box.write({ [pathOf(n)]: `// ${n}\n`.padEnd(2048, 'x') });
  // Git rereads files that are as new as its index, and those of a real project are older.
  box.run('sleep', ['1.1']);
  // A clone's objects are packed.
  box.commit().git('gc', '-q');
  box.cli(['install', '--host', 'claude', '--yes']);
  return new InstalledSession(box);
}

/** A full loop in mid-work: a story, a failing check, and edited files. */
function working(box, files = 0) {
  const agent = installed(box, files);
  agent.type(`/ralph ${TASK} --verify "${CHECK}" --max-iterations 9999`);
  agent.run('start', INTAKE);
  for (let n = 0; n < Math.min(files, DIRTY_FILES); n++) box.write({ [pathOf(n)]: 'edited' });
  agent.run('verify');
  return agent;
}

const stopCall = (agent) => agent.hookCall('stop', agent.payload('stop'));
const times = ({ ratio, ms }) => ({ value: ratio, text: `${ratio.toFixed(2)}x (${ms.toFixed(0)} ms)` });
const amount = (value, unit, digits = 0) => ({ value, text: `${value.toFixed(digits)} ${unit}` });

function idle(box, event) {
  const agent = installed(box);
  const call = agent.hookCall(event, agent.payload(event, { prompt: 'explain this function' }));
  return times(ratioToNode(box, call, ({ code, all }) => code === 0 && all === ''));
}

/** Each of these returns a function that times one run of a hook. */
function blocking(agent) {
  let edits = 0;
  return () => {
    agent.box.write({ 'sum.js': `// attempt ${edits++}\n` });
    return timeOf(agent.box, stopCall(agent), ({ stdout }) => stdout.includes('ITERATION'));
  };
}

function hook(agent, event, fields) {
  return () => timeOf(agent.box, agent.hookCall(event, agent.payload(event, fields)), ({ code }) => code === 0);
}

/** Each loop is the first of its project, so the whole baseline is stored. */
function arming(agent) {
  const call = agent.hookCall('prompt', agent.payload('prompt', { prompt: `/ralph ${TASK} --verify "${CHECK}"` }));
  return () => {
    const ms = timeOf(agent.box, call, ({ stdout }) => stdout.includes('is armed'));
    agent.type('/ralph cancel');
    agent.box.cli(['list', '--prune', '--older-than', '0']);
    return ms;
  };
}

/** This build against the last release, each in a project of its own. */
function againstRelease(prepare, pairs) {
  return (box) => {
    const released = new Sandbox({ cli: releasedCli() });
    try {
      return times(sideBySide(prepare(box), prepare(released), pairs));
    } finally {
      released.dispose();
    }
  };
}

/** Lengthens the ledger through the CLI: each `verify` of a hundred checks adds a hundred runs. */
function withLongLedger(agent, events) {
  agent.run('start', { checks: Array.from({ length: 100 }, (_, n) => `test -e sum.js -a ${n} -ge 0`) });
  const ledger = `.ralph-hooks/loops/${agent.status().id}/ledger.jsonl`;
  while (agent.box.read(ledger).split('\n').length <= events) agent.run('verify', '--force');
  return agent;
}

function hugeOutput(box) {
  const agent = installed(box);
  agent.type(`/ralph ${TASK} --verify "yes 'Error: a line of output' | head -c 1073741824; exit 1"`);
  return amount(peakMemory(box, [process.execPath, [CLI, 'verify'], agent.shellOptions()]), 'MB');
}

function bytesIn(folder) {
  const all = readdirSync(folder, { recursive: true }).map((path) => statSync(join(folder, path)));
  return all.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}

function runtimeSize({ box }) {
  const folder = join(box.home, '.local/share/ralph-hooks');
  const paths = readdirSync(folder, { recursive: true });
  if (paths.some((path) => path.includes('node_modules'))) throw new Error('The runtime holds node_modules.');
  return amount(bytesIn(folder) / 1e6, 'MB', 2);
}

/** All that the agent reads from us in a task of five calls. */
function smallTask(box) {
  const agent = installed(box);
  const said = [agent.type(`/ralph ${TASK} --verify "${CHECK}"`).context];
  const run = (...args) => said.push(agent.run(...args).all);
  run('start', '--outcome', 'sum adds', '--story', 'Make sum add', '--criterion', 'sum(2, 3) is 5');
  run('verify');
  box.write(FIX);
  run('verify');
  run('story', 'pass', 'US-001', '--evidence', "test 'adds two numbers' passes", '--cleanup', 'Nothing to tidy');
  agent.review();
  run('complete');
  if (!agent.stop().notice?.startsWith('Ralph: passed')) throw new Error('The task did not pass.');
  return amount(Buffer.byteLength(said.join('')) / 1000, 'KB', 2);
}

function judgingTurns(box, files) {
  const agent = installed(box, files);
  box.cli(['install', '--host', 'claude', '--always', '--yes']);
  for (let n = 0; n < Math.min(files, DIRTY_FILES); n++) box.write({ [pathOf(n)]: `edited ${n}` });
  return agent;
}

/** Each prompt follows a turn that was judged, and an edit of the user's. */
function turnPrompt(agent) {
  let edits = 0;
  return () => {
    agent.box.write({ 'sum.js': `// by the agent ${edits++}\n` });
    agent.stop();
    agent.box.write({ 'sum.js': `// by the user ${edits++}\n` });
    return hook(agent, 'prompt', { prompt: 'go on' })();
  };
}

/** Times the hooks of a whole turn: a prompt, and four stops, since the agent never verifies. */
function wholeTurn(agent) {
  let edits = 0;
  return (stops = 4) => {
    let ms = hook(agent, 'prompt', { prompt: 'go on' })();
    agent.box.write({ 'sum.js': `// ${Math.random()} ${edits++}\n` });
    for (let n = 0; n < stops; n++)
      ms += timeOf(agent.box, stopCall(agent), ({ stdout }) => /RALPH|Ralph/.test(stdout));
    return ms;
  };
}

function withOtherBox(use) {
  const other = new Sandbox();
  try {
    return use(other);
  } finally {
    other.dispose();
  }
}

function after500Turns(box, other) {
  const [old, fresh] = [box, other].map((it) => wholeTurn(judgingTurns(it, 0)));
  for (let n = 0; n < 500; n++) old(1);
  const time = times(sideBySide(old, fresh));
  const kilobytes = (it) =>
    Math.round(
      (bytesIn(it.home) + bytesIn(it.path('.ralph-hooks')) - bytesIn(join(it.home, '.local/share/ralph-hooks/dist'))) /
        1000,
    );
  return { ...time, text: `${time.text}; ${kilobytes(box)} KB against ${kilobytes(other)} KB` };
}

/** Another project is judged, and as many sessions of it are remembered as ever are. */
function besideJudgedProject(box, event) {
  box.write({ '../judged/a.js': '' }).git('init', '-q', '../judged');
  box.cli(['install', '--host', 'claude', '--always', '--yes'], { cwd: '../judged' });
  for (let n = 0; n < 16; n++)
    Object.assign(new InstalledSession(box, `other-${n}`), { cwd: '../judged' }).type('hello');
  return idle(box, event);
}

const CASES = [
  ['Stop, no loop', '0.15x', (box) => idle(box, 'stop')],
  ['Ordinary prompt, no loop', '0.15x', (box) => idle(box, 'prompt')],
  ...[
    ['Stop that blocks, small repository', (box) => blocking(working(box))],
    ['Stop that blocks, 5,000 files', (box) => blocking(working(box, 5000))],
    ['Stop that blocks, 50,000 files', (box) => blocking(working(box, 50_000))],
    ['Stop that blocks, ledger of 2,000 events', (box) => blocking(withLongLedger(working(box), 2000))],
    ['Arming, small repository', (box) => arming(installed(box))],
    ['Arming, 5,000 files', (box) => arming(installed(box, 5000))],
    ['Arming, 50,000 files', (box) => arming(installed(box, 50_000)), 7],
    ['Prompt in a loop', (box) => hook(working(box), 'prompt', { prompt: 'go on' })],
    ['Session start in a loop', (box) => hook(working(box), 'session-start', { source: 'compact' })],
    ['Subagent stop in a loop', (box) => hook(working(box), 'subagent-stop')],
  ].map(([name, prepare, pairs]) => [`${name}, against ${RELEASE}`, '1.1x', againstRelease(prepare, pairs)]),
  ['Peak memory of Stop, 5,000 files', '60 MB', (box) => amount(peakMemory(box, stopCall(working(box, 5000))), 'MB')],
  ['Peak memory of `verify`, 1 GB of output', '100 MB', hugeOutput],
  [
    'Continuation prompt, beside the task',
    '1.5 KB',
    (box) => amount((Buffer.byteLength(working(box).stop().reason) - TASK.length) / 1000, 'KB', 2),
  ],
  ['Our output in a small task', '4 KB', smallTask],
  [
    '--always: a prompt against a blocking stop, 5,000 files',
    '1x',
    (box) =>
      withOtherBox((other) => times(sideBySide(turnPrompt(judgingTurns(box, 5000)), blocking(working(other, 5000))))),
  ],
  [
    '--always: the hooks of a turn after 500 turns, against the first',
    '1.1x',
    (box) => withOtherBox((other) => after500Turns(box, other)),
  ],
  ['--always: a stop in another project', '0.15x', (box) => besideJudgedProject(box, 'stop')],
  ['--always: a prompt in another project', '0.15x', (box) => besideJudgedProject(box, 'prompt')],
  ...STORY_CASES,
  ...PROOF_CASES,
  ...COPY_CASES,
  ['Installed runtime', 'none', (box) => runtimeSize(installed(box))],
  ...NIGHT_CASES,
  ...PROVE_CASES,
];

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}. Medians of ${PAIRS} pairs.\n`);
console.log('| Case | Measured | Budget |\n|---|---|---|');
for (const [name, budget, measure] of CASES.filter(([name]) => name.includes(process.argv[2] ?? ''))) {
  const box = new Sandbox();
  try {
    const { value, text } = measure(box);
    console.log(`| ${name} | ${text} | ${budget}${value > Number.parseFloat(budget) ? ', missed' : ''} |`);
  } finally {
    box.dispose();
  }
}
