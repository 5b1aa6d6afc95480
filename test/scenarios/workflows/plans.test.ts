import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { armed, expectPass, project, succeeded } from '../../support/loops.ts';
import { CHECK, FIX } from '../../support/sum-project.mjs';

const PRD = '.ralph-hooks/plans/prd-20300102T000000Z-sum.md';
const SPEC = PRD.replace('prd-', 'test-spec-');
const INTERVIEW = '.ralph-hooks/specs/deep-interview-sum.md';
const plan = (hint) => `# Sum\n\n## Acceptance criteria\n- sum(2, 3) is 5\n- sum(4, 0) is 4\n\n${hint}\n`;
const PAIR = { [PRD]: plan('Start with `/ralph "make sum add"`'), [SPEC]: '# Tests', [INTERVIEW]: '# Interview' };
const OLDER = {
  '.ralph-hooks/plans/prd-20300101T000000Z-old.md': plan('/ralph "the old task"'),
  '.ralph-hooks/plans/test-spec-20300101T000000Z-old.md': '# Tests',
};

test('a bare /ralph takes the latest plan, and its criteria become the stories', () => {
  const { agent } = project({ ...PAIR, ...OLDER });
  expect(agent.type('/ralph').context).toMatch(/Task: make sum add.*0 of 2 stories done/s);
  const status = agent.status();
  expect(status).toMatchObject({
    approved_plan_path: PRD,
    approved_plan: {
      source_path: PRD,
      test_spec_paths: [SPEC],
      command: '/ralph "make sum add"',
      task: 'make sum add',
    },
    approved_test_spec_paths: [SPEC],
    approved_deep_interview_spec_paths: [INTERVIEW],
    available_agent_types: expect.arrayContaining(['implementer']),
    staffing_allocations: expect.arrayContaining([{ role: 'implementer', count: 1, reason: expect.any(String) }]),
  });
  expect(status.stories.flatMap((story) => story.acceptanceCriteria)).toEqual(['sum(2, 3) is 5', 'sum(4, 0) is 4']);
});

test.each([
  [['--json'], PRD],
  [['start', '--json'], PRD],
  [['start', 'the old task', '--json'], Object.keys(OLDER)[0]],
  [['start', 'something else', '--json'], undefined],
])('ralph-hooks %j starts from %s', (args, path) => {
  expect(succeeded(project({ ...PAIR, ...OLDER }).box.cli(args)).json.approved_plan_path).toBe(path);
});

test.each([
  ['no plan', {}],
  ['no launch hint', { ...PAIR, [PRD]: plan('```\n/ralph "hidden"\n```') }],
  ['2 launch hints', { ...PAIR, [PRD]: plan('/ralph "one"\n\n/ralph "two"') }],
  ['no test spec', { [PRD]: PAIR[PRD] }],
])('with %s nothing is armed, and the message says so', (cause, files) => {
  const { box, agent } = project(files);
  expect(agent.type('/ralph').reason).toMatch(new RegExp(`${cause}.*ralph-plan`));
  expect(agent.run('plan', 'handoff', '--mode', 'ralph')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining(cause),
  });
  expect(box.exists('.ralph-hooks/loops')).toBe(false);
});

test('`plan handoff` only inspects, from any folder of the project', () => {
  const { box, agent } = project(PAIR);
  agent.cwd = 'test';
  expect(agent.run('plan', 'handoff', '--mode', 'ralph', '--json').json).toMatchObject({ approved_plan_path: PRD });
  expect(box.exists('.ralph-hooks/loops')).toBe(false);
});

test('artifacts live in their folders and nowhere else', () => {
  const { box, agent } = project();
  succeeded(agent.run('artifact', 'write', { path: 'reports/a.md', content: 'héllo' }));
  expect(agent.run('artifact', 'list', '--json').json.artifacts).toEqual([
    { path: '.ralph-hooks/reports/a.md', bytes: 6 },
  ]);
  expect(agent.run('artifact', 'read', { path: 'reports/a.md', max_bytes: 3 }, '--json').json).toMatchObject({
    content: 'hé',
    truncated: true,
  });
  symlinkSync(box.project, box.path('.ralph-hooks/specs'));
  for (const path of ['../sum.js', 'loops/x/ledger.jsonl', 'specs/sum.js']) {
    expect(agent.run('artifact', 'write', { path, content: '' }).code, path).toBe(3);
  }
  expect(box.git('status', '--porcelain')).toBe('');
});

test('`state` reads the status, and writes only what closes no gate', () => {
  expect(project().agent.run('state', 'read', { mode: 'ralph' }).json).toEqual({ exists: false });
  const { agent } = armed();
  succeeded(agent.run('state', 'write', { phase: 'complete', note: 'A dead end', host_objective: 'Ship it' }));
  expect(agent.run('state', 'write', { iteration: 0 })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"iteration"'),
  });
  expect(agent.run('state', 'read', { mode: 'ralph' }).json).toMatchObject({
    status: 'running',
    phase: 'complete',
    host_objective: 'Ship it',
    host_objective_source: 'agent',
  });
  expect(agent.stop().blocked).toBe(true);
});

test("a plan's outcome and check are not asked for again, and a bare /ralph says when it has passed", () => {
  const [plan, spec] = Object.keys(PAIR);
  const { box, agent } = project({ ...PAIR, [spec]: `# Test spec\n\nWhole suite: \`${CHECK}\`\n` });
  expect(agent.type('/ralph --light').context).toContain('verify` before any edit');
  agent.run('verify');
  box.write(FIX);
  agent.run('verify');
  for (const { id } of agent.status().stories) agent.run('story', 'pass', id, '--evidence', 'seen');
  agent.run('verify');
  expectPass(agent);
  expect(agent.type('/ralph').reason).toContain(`The plan ${plan} has passed already`);
  expect(agent.type('/ralph "make sum add"').context).not.toContain('say what done means');
});
