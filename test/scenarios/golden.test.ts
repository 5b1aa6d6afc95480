import { expect, test } from 'vitest';
import { project } from '../support/loops.ts';
import { CHECK as GREP, project as runnerProject } from '../support/runner-project.ts';
import { CHECK, CLEANUP, FIX, HEADER, INTAKE, SUM_PROJECT, ZERO } from '../support/sum-project.mjs';

// Everything that four whole loops print. After a deliberate change: npx vitest run golden --update

/** What differs between two runs of one loop. */
const VARYING = [
  [/-[\da-f]{4}\b(?!-)/g, '-xxxx'],
  [/\b[\da-f]{12}(?:[\da-f]{28})?\b/g, '<hash>'],
  [/\d{4}-?\d\d-?\d\dT[\d:.]+Z/g, '<time>'],
  [/\b[\d.]+ s\b/g, '<n> s'],
  [/("(?:running_seconds|duration_ms)": )\d+/g, '$10'],
  [/^.*\bat .*node:.*\n/gm, ''],
];

class Transcript {
  parts = [];

  constructor(box) {
    this.box = box;
  }

  hook(title, reply) {
    const said = ['context', 'reason', 'notice'].flatMap((key) => (reply[key] ? `[${key}]\n${reply[key]}` : []));
    this.parts.push([`> ${title}`, ...said].join('\n'));
  }

  /** Returns a function that runs a command, and notes its output. */
  shell(run) {
    return (...args) => {
      const { code, stdout, all } = run(...args);
      const words = args.map((arg) => (typeof arg === 'string' ? arg : `--input ${JSON.stringify(arg)}`));
      const output = args.includes('--json') ? JSON.stringify(JSON.parse(stdout), null, 2) : all.trimEnd();
      this.parts.push(`$ ${words.join(' ')}\n${output}\n[exit ${code}]`);
    };
  }

  async matches(name) {
    const text = `${this.parts.join('\n\n')}\n`.replaceAll(this.box.folder, '<tmp>');
    const steady = VARYING.reduce((all, [pattern, constant]) => all.replace(pattern, constant), text);
    await expect(steady).toMatchFileSnapshot(`../fixtures/golden/${name}.txt`);
  }
}

test('a loop that a hook drives', async () => {
  const { box, agent } = project();
  const log = new Transcript(box);
  const run = log.shell((...args) => agent.run(...args));
  log.hook('/ralph', agent.type(`/ralph fix the failing test --verify "${CHECK}"`));
  run('start', INTAKE);
  run('verify');
  log.hook('stop', agent.stop());
  box.write({ 'test/sum.test.js': HEADER + ZERO });
  run('verify');
  log.hook('stop', agent.stop());
  run('ask', 'May I drop the test?');
  log.hook('stop', agent.stop());
  log.hook('No', agent.type('No'));
  box.write({ ...SUM_PROJECT, ...FIX });
  run('verify');
  run('story', 'pass', 'US-001', '--evidence', "test 'adds two numbers' passes");
  run('record', CLEANUP);
  log.hook('compaction', agent.begin('compact'));
  run('brief');
  agent.review('APPROVE', 'Strings are not handled.');
  run('complete');
  log.hook('stop', agent.stop());
  for (const args of [['status'], ['status', '--json'], ['progress'], ['report']]) run(...args);
  await log.matches('hook');
});

test('a loop that `next` drives', async () => {
  const { box } = project();
  const log = new Transcript(box);
  const run = log.shell((...args) => box.cli(args));
  run('start', 'fix sum', '--id', 'sum', '--light', '--verify', CHECK, '--max-iterations', '1');
  run('next');
  run('next');
  run('resume');
  run('resume', '--add', '1');
  box.write(FIX);
  run('verify', '--json');
  run('next');
  run('audit');
  run('list', '--json');
  await log.matches('manual');
});

test('a verifier loop', async () => {
  const { box } = project();
  const log = new Transcript(box);
  const run = log.shell((...args) => box.cli(args));
  run('start', '--goal', 'a high score', '--id', 'score', '--keep-policy', 'score_improvement');
  run('next');
  run('check', '--verifier-exit', '1', '--note', 'too low', '--score', '40');
  run('next', '--json');
  box.write(FIX);
  run('check', '--verifier-exit', '0', '--score', '90');
  run('progress');
  await log.matches('verifier');
});

test('a loop that `run` drives', async () => {
  const stories = [{ id: 'A', title: 'Fix it', acceptanceCriteria: ['code.txt says fixed'], passes: false }];
  const box = runnerProject(
    `ralph-hooks start --input '{"desired_outcome":"It is fixed"}'
    echo fixed > code.txt; ralph-hooks story pass A --evidence code.txt:1
    ralph-hooks record --input '${JSON.stringify(CLEANUP)}'; echo Fixed it.`.replace(
      /(ralph-hooks [^;\n]*)/g,
      '$1 >/dev/null',
    ),
    { files: { 'prd.json': JSON.stringify({ goal: 'Fix the code', userStories: stories }) } },
  );
  const log = new Transcript(box);
  log.shell(box.ralph)('--prd', 'prd.json', '--verify', GREP, '--id', 'night');
  log.parts.push(box.prompt(1), box.prompt(1, 'architect'));
  log.shell((...args) => box.cli(args))('status', '--json');
  await log.matches('run');
});
